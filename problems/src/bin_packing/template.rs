/// Returns one score for each entry of `bins`; none may be NaN.
///
/// `bins` is the room left in every bin that the item fits, in the order of the bins. It includes all the empty ones,
/// so its largest entry is the capacity.
pub fn priority(item: f64, bins: &[f64]) -> Vec<f64> {
    bins.iter().map(|room| item - room).collect()
}
