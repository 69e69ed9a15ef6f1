/// Returns the routes that the search starts from. They may leave requests out.
pub fn init_solution(instance: &Instance, random: &mut Random) -> Solution {
    let first = instance.requests.choose_multiple(random, instance.vehicles);
    first.map(|request| vec![0, request.pickup, request.delivery, 0]).collect()
}
