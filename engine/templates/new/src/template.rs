/// Scores a waiting job at time `now`. The job with the highest score goes next; no score may be NaN.
pub fn priority(job: &Job, now: f64) -> f64 {
    let slack = (job.due - now - job.duration).max(0.0);
    1.0 * job.weight - 1.0 * job.duration - 1.0 * slack
}
