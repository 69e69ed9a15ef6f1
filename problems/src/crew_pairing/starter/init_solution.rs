/// Returns the pairings that the search starts from: each leg in turn joins the crew that suits it best.
pub fn init_solution(instance: &Instance, random: &mut Random) -> Solution {
    let mut crews: Vec<(Vec<usize>, Duty)> = Vec::new();
    for (leg, flight) in instance.legs.iter().enumerate() {
        let offers = crews.iter().enumerate().filter_map(|(crew, (legs, duty))| {
            let last = legs[legs.len() - 1];
            let rested = instance.gap(last, leg) >= MIN_REST;
            let duty = if rested { Duty::of(flight) } else { duty.join(Duty::of(flight)) };
            let (pay, gap) = (instance.link_cost(Some(last), leg), instance.gap(last, leg) as f64);
            let price = 1.0 * pay + 0.1 * gap + 0.2 * duty.flying as f64;
            (instance.can_follow(last, leg) && duty.is_legal()).then_some((price, crew, duty))
        });
        match offers.min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((price, crew, duty)) if price < 0.9 * instance.link_cost(None, leg) => {
                crews[crew].0.push(leg);
                crews[crew].1 = duty;
            }
            _ => crews.push((vec![leg], Duty::of(flight))),
        }
    }
    crews.into_iter().map(|(legs, _)| legs).collect()
}
