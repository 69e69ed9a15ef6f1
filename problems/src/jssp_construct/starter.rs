/// Returns the position in `candidates` of the operation to schedule next.
///
/// `candidates` is in order of jobs and never empty. `machine_free` and `job_free` say when the last scheduled operation
/// of each machine and of each job ends.
pub fn select_next_operation(
    instance: &Instance,
    machine_free: &[i64],
    job_free: &[i64],
    candidates: &[Candidate],
) -> usize {
    let score = |candidate: &Candidate| {
        let start = candidate.start as f64;
        let duration = candidate.duration as f64;
        let idle = (candidate.start - machine_free[candidate.machine]) as f64;
        let waited = (candidate.start - job_free[candidate.job]) as f64;
        let work = candidate.remaining_work as f64;
        let operations = candidate.remaining_operations as f64;
        1.0 * start + 0.1 * duration + 0.5 * idle - 0.01 * waited - 0.02 * work - 0.5 * operations
    };
    candidates.iter().map(score).position_min_by(f64::total_cmp).unwrap()
}
