// Idea: Peel a broad pool of good tours with multi-rule backjumping on rival and own gaps, rebuild with cached deferral, and move fuel from stalled search to the costliest fault.
use std::cell::RefCell;

thread_local! {
    static PLAN: RefCell<Vec<usize>> = RefCell::new(Vec::new());
}
const EPS: f64 = 1e-10;

struct Search<'a> {
    n: usize,
    w: &'a [f64],
    near: &'a [Vec<usize>],
    t: Vec<usize>,
    pos: Vec<usize>,
    queue: Vec<usize>,
    active: Vec<bool>,
    work: usize,
}

impl Search<'_> {
    #[inline(always)]
    fn step(&self, a: usize, forward: bool) -> usize {
        self.t[(self.pos[a] + if forward { 1 } else { self.n - 1 }) % self.n]
    }
    /// Replaces edges ab and cd with ac and bd.
    fn exchange(&mut self, a: usize, b: usize, c: usize, d: usize) {
        let n = self.n;
        let (x, y) = if self.step(a, true) == b { (b, c) } else { (c, b) };
        let (mut i, mut j) = (self.pos[x], self.pos[y]);
        let mut len = (j + n - i) % n + 1;
        if 2 * len > n { (i, j, len) = ((j + 1) % n, (i + n - 1) % n, n - len); }
        for _ in 0..len / 2 {
            let (p, q) = (self.t[i], self.t[j]);
            self.t[i] = q;
            self.t[j] = p;
            self.pos[p] = j;
            self.pos[q] = i;
            i = (i + 1) % n;
            j = (j + n - 1) % n;
        }
        for v in [a, b, c, d] {
            if !std::mem::replace(&mut self.active[v], true) { self.queue.push(v); }
        }
        self.work += 380 + 45 * len;
    }
    fn improve(&mut self, a: usize) -> f64 {
        let (n, w, near) = (self.n, self.w, self.near);
        for dir in [true, false] {
            let b = self.step(a, dir);
            let pb = self.pos[b];
            let offset = |p: usize| (if dir { p + n - pb } else { pb + n - p }) % n;
            self.work += 170;
            for &c in &near[b] {
                let g1 = w[a * n + b] - w[b * n + c];
                if !(g1 > EPS) { break; }
                for back in [true, false] {
                    let d = self.step(c, dir != back);
                    self.work += 170;
                    if d == a || d == b { continue; }
                    let g2 = g1 + w[c * n + d];
                    if back && g2 - w[a * n + d] > EPS {
                        self.exchange(a, b, d, c);
                        return g2 - w[a * n + d];
                    }
                    for &e in near[d].iter().take(6) {
                        let g3 = g2 - w[d * n + e];
                        if g3 <= EPS { break; }
                        self.work += 170;
                        let inside = offset(self.pos[e]) < offset(self.pos[c]);
                        if e == c || e == a || !(back || inside) { continue; }
                        let f = self.step(e, dir == inside);
                        let gain = g3 + w[e * n + f] - w[a * n + f];
                        if gain > EPS && f != d {
                            if back {
                                self.exchange(a, b, d, c);
                                self.exchange(a, d, f, e);
                            } else {
                                self.exchange(a, b, c, d);
                                self.exchange(a, c, f, e);
                                self.exchange(c, e, b, d);
                            }
                            return gain;
                        }
                    }
                }
            }
        }
        0.0
    }
    fn descend(&mut self, limit: usize) -> f64 {
        let mut gain = 0.0;
        while self.work < limit {
            let Some(a) = self.queue.pop() else { break };
            self.active[a] = false;
            gain += self.improve(a);
        }
        gain
    }
}

/// Imitates the skeleton, deferring cities whose cheapest edge is not their gap in the target.
/// Returns the cost, the order used, the tour, and the cities around the costliest fault.
fn build(plan: &[usize], target: &[usize], m: &Matrix, work: &mut usize) -> (f64, Vec<usize>, Vec<usize>, Vec<usize>) {
    let (n, w) = (m.rows(), m.values());
    let zero = target.iter().position(|&c| c == 0).unwrap();
    let mut rank = vec![0.0f64; n];
    for (i, &c) in target.iter().enumerate() { rank[c] = ((i + n - zero) % n) as f64; }
    let (mut t, mut order, mut fault) = (vec![0usize, 0], plan.to_vec(), Vec::new());
    let (mut cost, mut worst, limit) = (0.0, 0.0, *work + 20 * n * n + 1_500_000);
    // For a deferred city: its rival edge, the start and end of its own gap, and its regret.
    let mut blocked = vec![([0, n, 0, n], 0.0f64); n];
    let mut next = vec![0usize; n];
    for k in 1..n {
        let scan = |c: usize, work: &mut usize| {
            let row = &m[c];
            let gap = t[1..k].partition_point(|&v| rank[v] < rank[c]);
            let own = row[t[gap]] + row[t[gap + 1]] - w[t[gap] * n + t[gap + 1]];
            let (mut low, mut at, mut p) = (f64::INFINITY, 0usize, 0usize);
            for (i, &q) in t[1..].iter().enumerate() {
                let x = row[p] + row[q] - w[p * n + q];
                if x < low { (low, at) = (x, i); }
                p = q;
            }
            *work += 450 + 45 * k;
            // With two cities, the two choices are mirror images.
            (if k <= 2 { gap } else { at }, gap, low, own - low + EPS)
        };
        let (mut least, mut j, mut found) = (f64::INFINITY, k, None);
        for i in k..n.min(k + if *work < limit { 20 } else { 1 }) {
            let c = order[i];
            let e = blocked[c].0;
            *work += 80;
            if next[e[0]] != e[1] || next[e[2]] != e[3] {
                let r = scan(c, work);
                if r.0 == r.1 {
                    (j, found) = (i, Some(r));
                    break;
                }
                blocked[c] = ([t[r.0], t[r.0 + 1], t[r.1], t[r.1 + 1]], r.3);
            }
            if blocked[c].1 < least { (least, j) = (blocked[c].1, i); }
        }
        let c = order[j];
        let (at, gap, low, regret) = found.unwrap_or_else(|| scan(c, work));
        order[k..=j].rotate_right(1);
        if at != gap {
            if regret > 2.0 * worst {
                worst = regret;
                fault = vec![c, t[gap], t[gap + 1], t[at], t[at + 1]];
            }
            rank[c] = 0.5 * (rank[t[at]] + if at + 1 == k { n as f64 } else { rank[t[at + 1]] });
        }
        next[t[at]] = c;
        next[c] = t[at + 1];
        t.insert(at + 1, c);
        cost += low;
    }
    t.pop();
    (cost, order, t, fault)
}

/// Removes cities that would be put back in place; at a dead end, undoes a removal that caused it.
fn peel(t: &[usize], m: &Matrix, near: &[Vec<usize>], bias: &[f64], mut jumps: usize, work: &mut usize) -> Vec<usize> {
    let (n, w) = (t.len(), m.values());
    let (mut next, mut prev) = (vec![0usize; n], vec![0usize; n]);
    for i in 0..n {
        next[t[i]] = t[(i + 1) % n];
        prev[t[(i + 1) % n]] = t[i];
    }
    let add = |a: usize, c: usize, b: usize| w[c * n + a] + w[c * n + b] - w[a * n + b];
    let key = |a: usize, c: usize, b: usize| Reverse((add(a, c, b) * bias[c] * 1e8) as i64);
    let (mut alive, mut version) = (vec![true; n], vec![0u32; n]);
    let (mut made, mut wait) = (vec![0usize; n], vec![[0usize; 3]; n]);
    let mut heap: BinaryHeap<(Reverse<i64>, usize, u32)> = BinaryHeap::new();
    let mut log: Vec<(usize, usize)> = Vec::new();
    let mut stuck: Vec<(f64, usize, usize)> = Vec::new();
    let (mut moved, soft, limit) = (true, *work + 1_200_000, *work + 2_000_000 + 9000 * n);
    while log.len() + 1 < n {
        *work += 640;
        let left = n - log.len();
        let c = if let Some((_, c, v)) = heap.pop() {
            if !alive[c] || v != version[c] || wait[c].iter().any(|&x| x != 0 && alive[x]) { continue; }
            let own = add(prev[c], c, next[c]);
            let (mut low, mut rival) = (f64::INFINITY, 0);
            let mut test = |a: usize| {
                let x = add(a, c, next[a]);
                if x < low { (low, rival) = (x, a); }
            };
            if left > 3 && *work < limit {
                if left <= 160 {
                    let mut a = next[c];
                    while a != prev[c] {
                        test(a);
                        a = next[a];
                    }
                    *work += 70 * left;
                } else {
                    for &b in &near[c] {
                        // A removed neighbour stands for the edge that replaced it.
                        let mut a = b;
                        while !alive[a] {
                            a = prev[a];
                            *work += 25;
                        }
                        if a != c && next[a] != c { test(a); }
                        if a == b && prev[a] != c { test(prev[a]); }
                    }
                    *work += 1500;
                }
            }
            if own > low + EPS {
                // The biases vary which city is forced, and the rebuilt length judges that choice.
                stuck.push(((own - low) * bias[c].sqrt(), c, rival));
                continue;
            }
            c
        } else if !moved && !stuck.is_empty() {
            stuck.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            *work += 300 * stuck.len();
            let mut rule = None;
            if jumps > 0 && *work < soft {
                rule = stuck.iter().take(3)
                    .flat_map(|&(_, c, r)| [(made[r], c), (made[prev[c]], c), (made[c], c)])
                    .find(|&(x, c)| x != 0 && !wait[x].contains(&c) && !wait[c].contains(&x));
            }
            if let Some((culprit, c)) = rule {
                jumps -= 1;
                wait[culprit] = [c, wait[culprit][0], wait[culprit][1]];
                while let Some((x, old)) = log.pop() {
                    let (a, b) = (prev[x], next[x]);
                    next[a] = x;
                    prev[b] = x;
                    made[a] = old;
                    alive[x] = true;
                    *work += 80;
                    if x == culprit { break; }
                }
                moved = true;
                continue;
            }
            // Rules that led nowhere are dropped before any city is forced.
            if (1..n).any(|x| alive[x] && wait[x].iter().any(|&y| y != 0 && alive[y])) {
                wait.fill([0; 3]);
                *work += 40 * n;
                moved = true;
                continue;
            }
            *work += 20 * n;
            stuck[0].1
        } else {
            if !moved { wait.fill([0; 3]); }
            heap.extend((1..n).filter(|&c| alive[c]).map(|c| (key(prev[c], c, next[c]), c, version[c])));
            *work += 15 * n;
            moved = false;
            stuck.clear();
            continue;
        };
        let (a, b) = (prev[c], next[c]);
        next[a] = b;
        prev[b] = a;
        alive[c] = false;
        moved = true;
        log.push((c, made[a]));
        made[a] = c;
        for v in [a, b] {
            if v != 0 {
                version[v] += 1;
                heap.push((key(prev[v], v, next[v]), v, version[v]));
            }
        }
    }
    std::iter::once(0).chain(log.iter().rev().map(|e| e.0)).collect()
}

struct Target {
    cost: f64,
    tour: Vec<usize>,
    bias: Vec<f64>,
    built: f64,
    fault: Vec<usize>,
    tries: usize,
}

fn offer(pool: &mut Vec<Target>, cost: f64, t: &[usize]) {
    let p = pool.partition_point(|e| e.cost < cost - 1e-8);
    if p < 24 && pool.get(p).map_or(true, |e| e.cost > cost + 1e-8) {
        pool.insert(p, Target { cost, tour: t.to_vec(), bias: vec![], built: f64::INFINITY, fault: vec![], tries: 0 });
        pool.truncate(24);
    }
}

fn make_plan(m: &Matrix) -> Vec<usize> {
    let n = m.rows();
    if n < 5 { return (0..n).collect(); }
    let mut near: Vec<Vec<usize>> = Vec::new();
    for a in 0..n {
        let (row, mut limit) = (&m[a], f64::INFINITY);
        let mut list: Vec<usize> = Vec::with_capacity(11);
        for (b, &x) in row.iter().enumerate() {
            if x < limit && a != b {
                let p = list.partition_point(|&e| row[e] <= x);
                list.insert(p, b);
                list.truncate(10);
                if list.len() == 10 { limit = row[list[9]]; }
            }
        }
        near.push(list);
    }
    let (mut t, mut pos) = (vec![0usize], vec![n; n]);
    pos[0] = 0;
    while t.len() < n {
        let a = t[t.len() - 1];
        let c = near[a].iter().copied().find(|&c| pos[c] == n).unwrap_or_else(|| {
            (0..n).filter(|&c| pos[c] == n).min_by(|&x, &y| m[a][x].total_cmp(&m[a][y])).unwrap()
        });
        pos[c] = t.len();
        t.push(c);
    }
    let mut s = Search { n, w: m.values(), near: &near, queue: t.clone(), t, pos, active: vec![true; n], work: 0 };
    let limit = 36_000_000usize.max(n * 15_000);
    s.descend(limit);
    let mut rng = Random::seed_from_u64(3);
    let (mut kept, mut kept_pos) = (s.t.clone(), s.pos.clone());
    let mut cost: f64 = (0..n).map(|i| m[kept[i]][kept[(i + 1) % n]]).sum();
    let mut pool: Vec<Target> = Vec::new();
    offer(&mut pool, cost, &kept);
    let slack = if n <= 200 { 0.5 * cost / n as f64 * (50.0 / n as f64).min(1.0) } else { 0.0 };
    // Where each search phase and each repair phase ends on the shared work meter.
    let single = 22_000_000usize.saturating_sub(n * 25_000).max(11_000_000);
    let phases: Vec<(usize, usize)> = if n <= 150 {
        vec![(15_000_000, 22_000_000), (27_000_000, 33_000_000)]
    } else {
        vec![(single, single + 7_000_000)]
    };
    let (mut order, mut record): (Vec<usize>, f64) = ((0..n).collect(), f64::INFINITY);
    let mut trouble: Vec<usize> = Vec::new();
    for (budget, end) in phases {
        let mut stale = 0;
        while s.work < budget && (stale < 10 * n || record <= pool[0].cost + 1e-8) {
            s.work += 1150 + 3 * n;
            let span = ((n - 2) / 3).min(16);
            let i = if !trouble.is_empty() && rng.random_bool(0.3) {
                s.pos[trouble[rng.random_range(0..trouble.len())]]
            } else {
                rng.random_range(0..n)
            };
            let j = i + rng.random_range(1..=span);
            let k = j + rng.random_range(1..=span);
            let l = k + rng.random_range(1..=span);
            let [a, b, c, d, e, f, g, h] = [i, i + 1, j, j + 1, k, k + 1, l, l + 1].map(|p| s.t[p % n]);
            let mut delta = m[a][f] + m[g][d] + m[e][b] + m[c][h] - m[a][b] - m[c][d] - m[e][f] - m[g][h];
            s.exchange(a, b, g, h);
            s.exchange(a, g, f, e);
            s.exchange(g, e, d, c);
            s.exchange(e, c, b, h);
            delta -= s.descend(limit);
            stale = if cost + delta < pool[0].cost - 1e-8 { 0 } else { stale + 1 };
            offer(&mut pool, cost + delta, &s.t);
            if delta < EPS + 2.0 * slack * rng.random::<f64>() * (1.0 - s.work as f64 / budget as f64) {
                kept.copy_from_slice(&s.t);
                kept_pos.copy_from_slice(&s.pos);
                cost += delta;
            } else {
                s.t.copy_from_slice(&kept);
                s.pos.copy_from_slice(&kept_pos);
            }
        }
        if n > 500 { return peel(&pool[0].tour, m, &near, &vec![1.0; n], 0, &mut s.work); }
        let mut trial = 0usize;
        while record.is_infinite() || s.work < end {
            let useful = pool.partition_point(|e| e.cost < record - 1e-8);
            if useful == 0 { break; }
            // Alternate between untried targets and those with the most gain for their failures.
            let promise = |i: usize| OrderedFloat((record.min(1e9) - pool[i].cost) / (1.0 + pool[i].tries as f64));
            let index = match (0..useful).find(|&i| pool[i].tries == 0) {
                Some(i) if trial % 2 == 0 => i,
                _ if trial % 3 == 0 => (0..useful).min_by_key(|&i| OrderedFloat(pool[i].built)).unwrap(),
                _ if trial % 6 == 1 => 0,
                _ => (0..useful).max_by_key(|&i| promise(i)).unwrap(),
            };
            let e = &mut pool[index];
            trial += 1;
            e.tries += 1;
            let mut bias = e.bias.clone();
            if bias.is_empty() {
                bias = vec![1.0; n];
            } else if e.fault.is_empty() || rng.random_bool(0.3) {
                let noise: f64 = rng.random_range(1.0..6.0);
                bias = (0..n).map(|_| (noise * (rng.random::<f64>() - 0.5)).exp()).collect();
            } else {
                for &c in &e.fault {
                    bias[c] = (8.0 * (rng.random::<f64>() - 0.5)).exp();
                    bias[near[c][rng.random_range(0..4usize)]] = (6.0 * (rng.random::<f64>() - 0.5)).exp();
                }
            }
            let jumps = if e.tries == 1 { 3 } else { [0, 3, 8, 16][rng.random_range(0..4usize)] };
            let plan = peel(&e.tour, m, &near, &bias, jumps, &mut s.work);
            let (real, used, tour, fault) = build(&plan, &e.tour, m, &mut s.work);
            s.work += 3000 + 550 * n;
            if real < e.built + EPS {
                e.built = real;
                e.bias = bias;
                e.fault = fault.clone();
            }
            if real < record - EPS {
                (record, order, trouble) = (real, used, fault);
                // The built tour, once polished, is a new target.
                s.t = tour;
                for i in 0..n { s.pos[s.t[i]] = i; }
                s.queue = s.t.clone();
                s.active.fill(true);
                let gain = s.descend(limit);
                offer(&mut pool, real - gain, &s.t);
                s.t.copy_from_slice(&kept);
                s.pos.copy_from_slice(&kept_pos);
            }
        }
    }
    order
}

/// Returns the city to insert next, which must be one of `unvisited`.
pub fn select_city(coordinates: &[[f64; 2]], tour: &[usize], unvisited: &[usize], distance: &Matrix) -> usize {
    let _ = coordinates;
    PLAN.with(|cell| {
        let mut plan = cell.borrow_mut();
        if tour.len() == 1 || plan.len() != distance.rows() {
            *plan = make_plan(distance);
        }
        plan.iter().skip(tour.len()).copied().find(|c| unvisited.binary_search(c).is_ok()).unwrap_or(unvisited[0])
    })
}
