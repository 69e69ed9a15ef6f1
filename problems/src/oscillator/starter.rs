/// Predicts the target of one row from its inputs `x`. `p` holds at least 10 parameters, and more than there are inputs.
pub fn equation(x: &[f64], p: &[f64]) -> f64 {
    let position = x[x.len().saturating_sub(2)];
    let velocity = x[x.len() - 1];
    let spring = p[0] * position + p[1] * position * position;
    let damping = p[2] * velocity + p[3] * velocity * velocity.abs();
    let drive = p[4] * (1.0 * x[0]).sin();
    drive - spring - damping + p[5]
}
