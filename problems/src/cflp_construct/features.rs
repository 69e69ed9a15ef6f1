/// The share of customers who are not served by their cheapest facility.
pub fn displaced_share(instance: &Instance, facilities: &Solution) -> f64 {
    let displaced = facilities.iter().enumerate().filter(|&(customer, &facility)| {
        instance.costs.iter().any(|costs| costs[customer] < instance.costs[facility][customer])
    });
    displaced.count() as f64 / facilities.len() as f64
}

pub const FEATURES: &[Feature] = &[displaced_share];
