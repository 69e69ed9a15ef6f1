//! Parameter fitting: the heuristic is the form of an equation, and Levenberg-Marquardt finds its constants.

use crate::Matrix;

/// The relative step of forward differences: the square root of `f64::EPSILON`.
const DIFFERENCE_STEP: f64 = 1.490_116_119_384_765_6e-8;
/// A step that lowers the error by a smaller share is the last. Being relative, this lets small errors keep falling.
const LEAST_GAIN: f64 = 1e-9;
/// Under more damping than this, a step is too short to matter.
const MOST_DAMPING: f64 = 1e12;

/// Parameters near `start` that minimise the sum of the squares of `residuals(parameters)`.
///
/// Each of at most `steps` steps calls `residuals` once for each parameter, and on average about twice more. The result
/// is never worse than `start`. Residuals that are not finite only shorten a step.
pub fn least_squares(start: Vec<f64>, steps: usize, residuals: impl Fn(&[f64]) -> Vec<f64>) -> Vec<f64> {
    let mut point = Point::new(start, &residuals);
    let mut damping = 1e-3;
    let mut scales = vec![0.0; point.parameters.len()];
    for _ in 0..steps {
        let linear = Linearisation::new(&point, &residuals, &mut scales);
        let next = loop {
            match linear.step(&point.parameters, damping).map(|parameters| Point::new(parameters, &residuals)) {
                Some(next) if next.error < point.error => break next,
                _ if damping > MOST_DAMPING => return point.parameters,
                _ => damping *= 5.0,
            }
        };
        // A heavily damped step gains little even far from a minimum.
        if damping <= 1.0 && next.error > point.error * (1.0 - LEAST_GAIN) {
            return next.parameters;
        }
        (point, damping) = (next, (damping / 5.0).max(f64::EPSILON));
    }
    point.parameters
}

struct Point {
    parameters: Vec<f64>,
    residuals: Vec<f64>,
    error: f64,
}

impl Point {
    fn new(parameters: Vec<f64>, residuals: impl Fn(&[f64]) -> Vec<f64>) -> Point {
        let residuals = residuals(&parameters);
        Point { parameters, error: dot(&residuals, &residuals), residuals }
    }

    /// How the residuals change with one parameter, unless they do not, or not finitely.
    fn slopes(&self, index: usize, residuals: impl Fn(&[f64]) -> Vec<f64>) -> Option<Vec<f64>> {
        let mut moved = self.parameters.clone();
        moved[index] += DIFFERENCE_STEP * moved[index].abs().max(1.0);
        let step = moved[index] - self.parameters[index];
        let mut slopes = residuals(&moved);
        slopes.iter_mut().zip(&self.residuals).for_each(|(slope, before)| *slope = (*slope - before) / step);
        dot(&slopes, &slopes).is_normal().then_some(slopes)
    }
}

/// The normal equations at a point, over the parameters that have an effect there.
struct Linearisation {
    active: Vec<usize>,
    /// Only the lower triangle is filled.
    curvature: Matrix,
    gradient: Vec<f64>,
    scales: Vec<f64>,
}

impl Linearisation {
    /// `scales` keeps each parameter's largest curvature so far: damping by it stops one whose effect fades from
    /// running off to infinity.
    fn new(point: &Point, residuals: impl Fn(&[f64]) -> Vec<f64>, scales: &mut [f64]) -> Linearisation {
        let (active, slopes): (Vec<usize>, Vec<Vec<f64>>) =
            (0..scales.len()).filter_map(|index| Some((index, point.slopes(index, &residuals)?))).unzip();
        let size = active.len();
        let curvature = Matrix::from_fn(size, size, |i, j| if j <= i { dot(&slopes[i], &slopes[j]) } else { 0.0 });
        for (i, &index) in active.iter().enumerate() {
            scales[index] = scales[index].max(curvature[i][i]);
        }
        let gradient = slopes.iter().map(|slopes| dot(slopes, &point.residuals)).collect();
        Linearisation { scales: active.iter().map(|&index| scales[index]).collect(), active, curvature, gradient }
    }

    /// The parameters after one damped step, by Cholesky's method, unless rounding defeats it.
    fn step(&self, parameters: &[f64], damping: f64) -> Option<Vec<f64>> {
        let (mut factor, mut change) = (self.curvature.clone(), self.gradient.clone());
        for i in 0..change.len() {
            for j in 0..i {
                factor[i][j] = (factor[i][j] - dot(&factor[i][..j], &factor[j][..j])) / factor[j][j];
            }
            factor[i][i] = (factor[i][i] + damping * self.scales[i] - dot(&factor[i][..i], &factor[i][..i])).sqrt();
            change[i] = (change[i] - dot(&factor[i][..i], &change[..i])) / factor[i][i];
        }
        let mut parameters = parameters.to_vec();
        for i in (0..change.len()).rev() {
            change[i] =
                (change[i] - (i + 1..change.len()).map(|j| factor[j][i] * change[j]).sum::<f64>()) / factor[i][i];
            parameters[self.active[i]] -= change[i];
        }
        parameters.iter().all(|parameter| parameter.is_finite()).then_some(parameters)
    }
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_a_curved_valley_and_leaves_idle_parameters_alone() {
        let fitted = least_squares(vec![-1.2, 1.0, 7.0], 100, |p| vec![10.0 * (p[1] - p[0] * p[0]), 1.0 - p[0]]);
        assert!((fitted[0] - 1.0).abs() < 1e-9 && (fitted[1] - 1.0).abs() < 1e-9 && fitted[2] == 7.0, "{fitted:?}");
    }

    #[test]
    fn trial_point_that_gives_nan_only_shortens_the_step() {
        let fitted = least_squares(vec![1.0], 100, |p| vec![p[0].sqrt() - 0.1]);
        assert!((fitted[0] - 0.01).abs() < 1e-9, "{fitted:?}");
    }

    #[test]
    fn fit_does_not_depend_on_the_size_of_the_error() {
        let fitted = least_squares(vec![1.0, 1.0], 100, |p| vec![1e-12 * (p[0] * p[1] - 3.0)]);
        assert!((fitted[0] * fitted[1] - 3.0).abs() < 1e-12, "{fitted:?}");
    }
}
