/// Returns exactly `instance.count` circles. If fuel runs out first, the last packing passed to `keep` is judged.
pub fn pack_circles(instance: &Instance, random: &mut Random, keep: &mut dyn FnMut(&Solution)) -> Solution {
    let side = (instance.count as f64).sqrt().ceil() as usize;
    let centre = |cell: usize| (cell as f64 + 0.5) / side as f64;
    (0..instance.count).map(|i| [centre(i % side), centre(i / side), centre(0) - 1e-9]).collect()
}
