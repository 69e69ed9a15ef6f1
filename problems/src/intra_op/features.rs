/// The share of the nodes whose strategy holds more memory than their leanest.
pub fn roomy_node_share(instance: &Instance, solution: &Solution) -> f64 {
    let is_roomy =
        |&(node, &strategy): &(&Node, &usize)| node.usages.iter().any(|&usage| usage < node.usages[strategy]);
    instance.nodes.iter().zip(solution).filter(is_roomy).count() as f64 / solution.len() as f64
}

pub const FEATURES: &[Feature] = &[roomy_node_share];
