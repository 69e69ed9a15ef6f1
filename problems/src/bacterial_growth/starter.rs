/// Predicts the target of one row from its inputs `x`. `p` holds at least 10 parameters, and more than there are inputs.
pub fn equation(x: &[f64], p: &[f64]) -> f64 {
    let input = |index: usize| x[index % x.len()];
    let (density, substrate) = (input(0), input(1));
    let heat = (input(2) - 30.0 * p[1]) / 10.0;
    let acidity = (input(3) - 6.0 * p[2]) / 2.0;
    let stress = 1.0 + 0.5 * heat * heat + 0.5 * acidity * acidity;
    (p[0] * density + 0.1 * p[3] * substrate) / stress + 0.1 * p[4]
}
