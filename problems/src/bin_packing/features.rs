/// The share of the bins in use that are exactly full.
pub fn full_bin_share(instance: &Instance, bins: &Solution) -> f64 {
    let mut loads = BTreeMap::<usize, u32>::new();
    bins.iter().zip(&instance.items).for_each(|(&bin, size)| *loads.entry(bin).or_default() += size);
    loads.values().filter(|&&load| load == instance.capacity).count() as f64 / loads.len() as f64
}

pub const FEATURES: &[Feature] = &[full_bin_share];
