/// Predicts the target of one row from its inputs `x`. `p` holds at least 10 parameters, and more than there are inputs.
pub fn equation(x: &[f64], p: &[f64]) -> f64 {
    x.iter().zip(p).map(|(input, weight)| input * weight).sum::<f64>() + p[x.len()]
}
