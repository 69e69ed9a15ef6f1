// Idea: Plan the whole tour once with greedy edges and fuel-metered 3-opt under local double-bridge kicks, journalled undo and a cooling threshold, then replay it.
use std::cell::RefCell;

thread_local! {
    static PLAN: RefCell<Vec<usize>> = RefCell::new(Vec::new());
}

struct Tour {
    n: usize,
    t: Vec<usize>,
    pos: Vec<usize>,
    log: Vec<(usize, usize)>,
    queue: VecDeque<usize>,
    active: Vec<bool>,
    work: usize,
}

impl Tour {
    #[inline(always)]
    fn step(&self, a: usize, forward: bool) -> usize {
        self.t[(self.pos[a] + if forward { 1 } else { self.n - 1 }) % self.n]
    }
    fn flip(&mut self, mut i: usize, len: usize) {
        let n = self.n;
        let mut j = (i + len + n - 1) % n;
        for _ in 0..len / 2 {
            let (a, b) = (self.t[i], self.t[j]);
            self.t[i] = b;
            self.t[j] = a;
            self.pos[a] = j;
            self.pos[b] = i;
            i = if i + 1 == n { 0 } else { i + 1 };
            j = if j == 0 { n - 1 } else { j - 1 };
        }
        self.work += 50 + 45 * len;
    }
    /// Replaces edges ab and cd with ac and bd.
    fn exchange(&mut self, a: usize, b: usize, c: usize, d: usize) {
        let n = self.n;
        let (x, y) = if self.step(a, true) == b { (b, c) } else { (c, b) };
        let (i, j) = (self.pos[x], self.pos[y]);
        let len = (j + n - i) % n + 1;
        let f = if 2 * len > n { ((j + 1) % n, n - len) } else { (i, len) };
        self.flip(f.0, f.1);
        self.log.push(f);
        for v in [a, b, c, d] {
            if !self.active[v] {
                self.active[v] = true;
                self.queue.push_back(v);
            }
        }
        self.work += 380;
    }
    fn swap_segments(&mut self, a: usize, b: usize, e: usize, f: usize, c: usize, d: usize) {
        self.exchange(a, b, c, d);
        self.exchange(a, c, f, e);
        self.exchange(c, e, b, d);
    }
    fn improve(&mut self, a: usize, w: &[f64], near: &[Vec<(usize, f64)>]) -> f64 {
        const EPS: f64 = 1e-10;
        let n = self.n;
        for dir in [true, false] {
            let b = self.step(a, dir);
            let (row, pb) = (&w[a * n..a * n + n], self.pos[b]);
            let offset = |p: usize| (if dir { p + n - pb } else { pb + n - p }) % n;
            self.work += 160;
            for &(c, bc) in &near[b] {
                let g1 = row[b] - bc;
                if g1 <= EPS {
                    break;
                }
                let oc = offset(self.pos[c]);
                self.work += 60;
                for back in [true, false] {
                    let d = self.step(c, dir != back);
                    self.work += 130;
                    if d == a || d == b {
                        continue;
                    }
                    let g2 = g1 + w[c * n + d];
                    if back && g2 - row[d] > EPS {
                        self.exchange(a, b, d, c);
                        return g2 - row[d];
                    }
                    for &(e, de) in near[d].iter().take(6) {
                        let g3 = g2 - de;
                        if g3 <= EPS {
                            break;
                        }
                        self.work += 75;
                        if e == c || e == a {
                            continue;
                        }
                        let inside = offset(self.pos[e]) < oc;
                        if back {
                            self.work += 80;
                            let f = self.step(e, dir == inside);
                            let gain = g3 + w[e * n + f] - row[f];
                            if gain > EPS && f != d {
                                self.exchange(a, b, d, c);
                                self.exchange(a, d, f, e);
                                return gain;
                            }
                        } else if inside {
                            self.work += 150;
                            let f = self.step(e, dir);
                            let gain = g3 + w[e * n + f] - row[f];
                            if gain > EPS {
                                self.swap_segments(a, b, e, f, c, d);
                                return gain;
                            }
                            let f = self.step(e, !dir);
                            let gain = g3 + w[e * n + f] - row[f];
                            if gain > EPS && e != b {
                                self.exchange(a, b, f, e);
                                self.exchange(b, e, c, d);
                                return gain;
                            }
                        }
                    }
                }
            }
        }
        0.0
    }
    fn descend(&mut self, w: &[f64], near: &[Vec<(usize, f64)>]) -> f64 {
        let mut gain = 0.0;
        while let Some(a) = self.queue.pop_front() {
            self.active[a] = false;
            gain += self.improve(a, w, near);
        }
        gain
    }
}

fn make_plan(start: usize, m: &Matrix) -> Vec<usize> {
    let (n, w) = (m.rows(), m.values());
    let k = 10.min(n - 1);
    let mut near = Vec::new();
    let mut edges = Vec::new();
    for a in 0..n {
        let mut list: Vec<(usize, f64)> = Vec::with_capacity(k + 1);
        let mut limit = f64::INFINITY;
        for (b, &x) in m[a].iter().enumerate() {
            if x < limit && a != b {
                let p = list.partition_point(|e| e.1 <= x);
                list.insert(p, (b, x));
                list.truncate(k);
                if list.len() == k {
                    limit = list[k - 1].1;
                }
            }
        }
        edges.extend(list.iter().filter(|e| e.0 > a).map(|e| (e.1.to_bits(), a, e.0)));
        near.push(list);
    }
    edges.sort_unstable_by_key(|e| e.0);
    let mut adj: Vec<Vec<usize>> = vec![Vec::new(); n];
    let mut end: Vec<usize> = (0..n).collect();
    for (_, a, b) in edges {
        if adj[a].len() < 2 && adj[b].len() < 2 && end[a] != b {
            let (x, y) = (end[a], end[b]);
            end[x] = y;
            end[y] = x;
            adj[a].push(b);
            adj[b].push(a);
        }
    }
    let mut ends: Vec<usize> = (0..n).filter(|&a| adj[a].len() < 2).collect();
    let (mut t, mut pos, mut c) = (Vec::new(), vec![n; n], start);
    while t.len() < n {
        ends.retain(|&a| pos[a] == n);
        let row = &m[c];
        let mut next = ends.iter().copied().min_by(|&a, &b| row[a].total_cmp(&row[b]));
        while let Some(a) = next {
            c = a;
            pos[a] = t.len();
            t.push(a);
            next = adj[a].iter().copied().find(|&b| pos[b] == n);
        }
    }
    let mut s = Tour { n, queue: t.iter().copied().collect(), t, pos, log: vec![], active: vec![true; n], work: 0 };
    s.descend(w, &near);
    let mut best = s.t.clone();
    let mut cost: f64 = (0..n).map(|i| m[best[i]][best[(i + 1) % n]]).sum();
    let mut low = cost;
    let nf = n as f64;
    let budget = (3.9e7 - 8000.0 * nf - (150.0 * nf * nf).min(1.4e7)).max(1.5e7);
    let mut rng = Random::seed_from_u64(11);
    while n >= 6 && (s.work as f64) < budget {
        s.log.clear();
        s.work += 700;
        // A true double bridge, which a single 3-opt move cannot undo.
        let span = ((n - 2) / 3).min(if rng.random_bool(0.5) { 8 } else { 30 });
        let i = rng.random_range(0..n);
        let j = i + rng.random_range(1..=span);
        let k = j + rng.random_range(1..=span);
        let l = k + rng.random_range(1..=span);
        let [a, b, c, d, e, f, g, h] = [i, i + 1, j, j + 1, k, k + 1, l, l + 1].map(|p| s.t[p % n]);
        let mut delta = m[a][f] + m[g][d] + m[e][b] + m[c][h] - m[a][b] - m[c][d] - m[e][f] - m[g][h];
        s.exchange(a, b, g, h);
        s.exchange(a, g, f, e);
        s.exchange(g, e, d, c);
        s.exchange(e, c, b, h);
        delta -= s.descend(w, &near);
        let slack = low / nf * (70.0 / nf).min(0.8) * (1.0 - s.work as f64 / budget).max(0.0);
        if delta < 1e-10 + slack * rng.random::<f64>() {
            cost += delta;
            if cost < low - 1e-9 {
                low = cost;
                best.copy_from_slice(&s.t);
                s.work += 4 * n;
            }
        } else {
            while let Some((i, len)) = s.log.pop() {
                s.flip(i, len);
            }
        }
    }
    let mut next = vec![0; n];
    for i in 0..n {
        next[best[i]] = best[(i + 1) % n];
    }
    next
}

/// Returns the next city, which must be one of `unvisited`.
pub fn select_next_node(current: usize, destination: usize, unvisited: &[usize], distance: &Matrix) -> usize {
    PLAN.with(|cell| {
        let mut next = cell.borrow_mut();
        if next.len() != distance.rows() || current == destination {
            *next = make_plan(destination, distance);
        }
        if unvisited.contains(&next[current]) { next[current] } else { unvisited[0] }
    })
}
