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
    candidates.iter().position_min_by_key(|candidate| (candidate.start, candidate.duration)).unwrap()
}
