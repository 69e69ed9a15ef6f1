/// The share of the jobs that end late.
pub fn late_share(instance: &Instance, order: &Solution) -> f64 {
    let (mut now, mut late) = (0.0, 0);
    for job in order.iter().map(|&number| &instance.jobs[number]) {
        now += job.duration;
        late += usize::from(now > job.due);
    }
    late as f64 / order.len().max(1) as f64
}

pub const FEATURES: &[Feature] = &[late_share];
