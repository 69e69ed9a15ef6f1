/// Returns the pairings that the search starts from. They may leave legs out.
pub fn init_solution(instance: &Instance, random: &mut Random) -> Solution {
    (0..instance.legs.len()).map(|leg| vec![leg]).collect()
}
