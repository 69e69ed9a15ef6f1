/// Returns exactly `instance.count` circles. If fuel runs out first, the last packing passed to `keep` is judged.
pub fn pack_circles(instance: &Instance, random: &mut Random, keep: &mut dyn FnMut(&Solution)) -> Solution {
    let mut circles: Solution = (0..instance.count).map(|_| [random.random(), random.random(), 0.0]).collect();
    let mut growth: f64 = 0.01;
    for _ in 0..1000 {
        for (a, b) in (0..circles.len()).tuple_combinations() {
            let (dx, dy) = (circles[a][0] - circles[b][0], circles[a][1] - circles[b][1]);
            let distance = (dx * dx + dy * dy).sqrt();
            let overlap = circles[a][2] + circles[b][2] - distance;
            if overlap > 0.0 && distance > 0.0 {
                let (push, shrink) = (0.2 * overlap / distance, 0.3 * overlap);
                circles[a] = [circles[a][0] + push * dx, circles[a][1] + push * dy, circles[a][2] - shrink];
                circles[b] = [circles[b][0] - push * dx, circles[b][1] - push * dy, circles[b][2] - shrink];
            }
        }
        for circle in &mut circles {
            circle[2] += growth;
            for axis in 0..2 {
                let outside = circle[axis].max(circle[2]).min(1.0 - circle[2]) - circle[axis];
                circle[axis] += 0.4 * outside;
                circle[2] -= 0.3 * outside.abs();
            }
        }
        growth *= 0.998;
    }
    legalise(circles)
}

/// Gives each circle in turn the largest radius that the walls and the others leave it.
fn legalise(mut circles: Solution) -> Solution {
    for i in (0..circles.len()).chain(0..circles.len()) {
        let [x, y] = [0, 1].map(|axis| circles[i][axis].clamp(0.0, 1.0));
        let others = circles.iter().enumerate().filter(|&(j, _)| j != i);
        let gaps = others.map(|(_, other)| (x - other[0]).hypot(y - other[1]) - other[2]);
        let radius = gaps.fold(x.min(y).min(1.0 - x).min(1.0 - y), f64::min);
        circles[i] = [x, y, (radius - 1e-12).max(0.0)];
    }
    circles
}
