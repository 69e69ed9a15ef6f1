// Idea: Run successive-halving races of soft-bubble basin hoppers, seeded from lattices and spliced past champions, with duplicate-basin cutoffs and augmented-Lagrangian hardening.
type P = [f64; 3];

fn dot(a: &[P], b: &[P]) -> f64 {
    a.iter().zip(b).map(|(p, q)| p[0] * q[0] + p[1] * q[1] + p[2] * q[2]).sum()
}
fn axpy(a: &mut [P], t: f64, b: &[P]) {
    for (p, q) in a.iter_mut().zip(b) {
        *p = [p[0] + t * q[0], p[1] + t * q[1], p[2] + t * q[2]];
    }
}
fn gap(a: &P, b: &P) -> f64 {
    ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt()
}
fn wall(p: &P) -> f64 {
    p[0].min(1.0 - p[0]).min(p[1]).min(1.0 - p[1])
}
fn total(x: &[P]) -> f64 {
    x.iter().map(|p| p[2]).sum()
}

fn repair(x: &mut [P]) {
    for p in x.iter_mut() {
        p[0] = p[0].clamp(1e-9, 1.0 - 1e-9);
        p[1] = p[1].clamp(1e-9, 1.0 - 1e-9);
        p[2] = p[2].min(wall(p)).max(0.0);
    }
    let n = x.len();
    for i in 0..n {
        for j in 0..i {
            let (d, s) = (gap(&x[i], &x[j]), x[i][2] + x[j][2]);
            if s > d {
                x[i][2] *= d / s;
                x[j][2] *= d / s;
            }
        }
    }
    for i in 0..n {
        let r = (0..n).filter(|&j| j != i).fold(wall(&x[i]), |r, j| r.min(gap(&x[i], &x[j]) - x[j][2]));
        x[i][2] = (r - 2e-15).max(0.0);
    }
}

struct Solver {
    n: usize,
    unit: f64,
    mu: f64,
    work: f64,
    pairs: Vec<(usize, usize, f64)>,
    walls: Vec<[f64; 5]>,
    anchor: Solution,
    best: Solution,
}

impl Solver {
    fn eval<const UPDATE: bool>(&mut self, x: &[P], g: &mut [P]) -> f64 {
        let skin = 0.45 * self.unit;
        if x.iter().zip(&self.anchor).any(|(p, a)| gap(p, a) + p[2] - a[2] > 0.5 * skin) {
            let old: Vec<_> = self.pairs.drain(..).filter(|p| p.2 > 0.0).collect();
            let mut k = 0;
            for (i, a) in x.iter().enumerate() {
                for (j, b) in x[..i].iter().enumerate() {
                    if k < old.len() && old[k].0 == i && old[k].1 == j {
                        self.pairs.push(old[k]);
                        k += 1;
                    } else if gap(a, b) < a[2] + b[2] + skin {
                        self.pairs.push((i, j, 0.0));
                    }
                }
            }
            self.anchor.copy_from_slice(x);
            self.work += (28 * self.n * self.n + 300 * self.n + 1000) as f64;
        }
        let mu = self.mu;
        let (mut e, mut sum) = (0.0, 0.0);
        for ((p, o), l) in x.iter().zip(g.iter_mut()).zip(self.walls.iter_mut()) {
            let r = p[2];
            let c = [r - p[0], r + p[0] - 1.0, r - p[1], r + p[1] - 1.0, -r];
            let mut f = [0.0; 5];
            for k in 0..5 {
                let v = l[k] + mu * c[k];
                e -= l[k] * l[k];
                if v > 0.0 {
                    f[k] = v;
                    e += v * v;
                }
            }
            *o = [f[1] - f[0], f[3] - f[2], f[0] + f[1] + f[2] + f[3] - f[4] - 1.0];
            sum += r;
            if UPDATE { *l = f; }
        }
        for p in self.pairs.iter_mut() {
            let (i, j, l) = *p;
            let (dx, dy) = (x[i][0] - x[j][0], x[i][1] - x[j][1]);
            let d = (dx * dx + dy * dy).sqrt() + 1e-18;
            let f = l + mu * (x[i][2] + x[j][2] - d);
            e -= l * l;
            if f > 0.0 {
                e += f * f;
                let (u, v) = (f / d * dx, f / d * dy);
                g[i] = [g[i][0] - u, g[i][1] - v, g[i][2] + f];
                g[j] = [g[j][0] + u, g[j][1] + v, g[j][2] + f];
            }
            if UPDATE { p.2 = f.max(0.0); }
        }
        self.work += (260 * self.n + 135 * self.pairs.len() + 200) as f64;
        e / (2.0 * mu) - sum
    }

    /// One L-BFGS descent and one multiplier update. Returns the dual estimate.
    fn descend(&mut self, x: &mut Solution, stiff: f64, steps: usize, tol: f64) -> f64 {
        const M: usize = 4;
        self.mu = stiff / self.unit;
        let mut g = x.clone();
        let (mut h, mut z, mut d) = (g.clone(), g.clone(), g.clone());
        let (mut s, mut y) = (vec![g.clone(); M], vec![g.clone(); M]);
        let (mut rho, mut al) = ([0.0; M], [0.0; M]);
        let (mut k, mut gamma) = (0usize, 0.2 / self.mu);
        let mut e = self.eval::<false>(x, &mut g);
        self.work += (5000 + 100 * self.n) as f64;
        'outer: for _ in 0..steps {
            if dot(&g, &g) < tol * tol { break; }
            self.work += (1300 * self.n + 1200) as f64;
            d.copy_from_slice(&g);
            for i in (k.saturating_sub(M)..k).rev().map(|i| i % M) {
                al[i] = rho[i] * dot(&s[i], &d);
                axpy(&mut d, -al[i], &y[i]);
            }
            for p in d.iter_mut() {
                *p = [p[0] * gamma, p[1] * gamma, p[2] * gamma];
            }
            for i in (k.saturating_sub(M)..k).map(|i| i % M) {
                let b = rho[i] * dot(&y[i], &d);
                axpy(&mut d, al[i] - b, &s[i]);
            }
            let slope = dot(&g, &d);
            let mut t = (self.unit / dot(&d, &d).sqrt()).min(1.0);
            for tries in 0..14 {
                z.copy_from_slice(x);
                axpy(&mut z, -t, &d);
                let f = self.eval::<false>(&z, &mut h);
                if f <= e - 1e-4 * t * slope + 1e-14 {
                    e = f;
                    break;
                }
                if tries == 13 { break 'outer; }
                t *= 0.35;
            }
            axpy(x, -1.0, &z);
            axpy(&mut g, -1.0, &h);
            let (sy, yy) = (dot(x, &g), dot(&g, &g));
            if sy > 1e-30 && yy > 1e-30 {
                std::mem::swap(&mut s[k % M], x);
                std::mem::swap(&mut y[k % M], &mut g);
                rho[k % M] = 1.0 / sy;
                gamma = sy / yy;
                k += 1;
            }
            std::mem::swap(x, &mut z);
            std::mem::swap(&mut g, &mut h);
        }
        self.eval::<true>(x, &mut g);
        -e
    }

    fn reset(&mut self) {
        self.pairs.clear();
        self.walls.fill([0.0; 5]);
        self.anchor.fill([9.0, 9.0, 0.0]);
    }

    /// Relaxes `x` and lets it replace the walker if it passes an annealed threshold.
    fn hop(&mut self, mut x: Solution, cur: &mut (f64, Solution), heat: f64, rng: &mut Random, keep: &mut dyn FnMut(&Solution)) {
        let bar = cur.0 + heat * self.unit * rng.random::<f64>().max(1e-9).ln();
        shake(&mut x, 0.02 * self.unit, rng);
        self.work += (2500 * self.n) as f64;
        self.reset();
        self.descend(&mut x, rng.random_range(2.5..10.0f64), 45, 0.02);
        if rng.random_bool(0.3) {
            self.reset();
            self.descend(&mut x, 22.0, 40, 0.02);
        }
        let mut v = 0.0;
        for (stiff, steps, tol, margin) in
            [(12.0, 60, 5e-3, 0.03), (18.0, 60, 2e-3, 0.006), (30.0, 80, 5e-4, 0.002), (50.0, 80, 1e-4, 0.0)]
        {
            v = self.descend(&mut x, stiff, steps, tol);
            if !(v + margin * self.unit >= bar) || (v - cur.0).abs() < 2e-6 { return; }
        }
        let record = total(&self.best);
        if v > record + 1e-7 {
            let mut z = x.clone();
            for k in 0..14 {
                let w = self.descend(&mut z, 80.0 + 40.0 * k as f64, 220, (1e-4 * 0.2f64.powi(k)).max(1e-11));
                if k > 1 && w < record + 1e-10 { break; }
            }
            repair(&mut z);
            self.work += 70.0 * (self.n * self.n) as f64;
            if total(&z) > record {
                keep(&z);
                self.best = z;
            }
        }
        *cur = (v, x);
    }
}

fn hole(x: &[P], tries: usize, rng: &mut Random) -> P {
    let mut best = [0.5, 0.5, -9.0];
    for _ in 0..tries {
        let mut p = [rng.random::<f64>(), rng.random::<f64>(), 0.0];
        p[2] = wall(&p) + 0.005;
        for q in x {
            let r = gap(&p, q) - q[2];
            if r < p[2] {
                p[2] = r;
                if r < best[2] { break; }
            }
        }
        if p[2] > best[2] { best = p; }
    }
    best[2] = 0.22 / (x.len() as f64 + 1.0).sqrt();
    best
}

fn shake(x: &mut [P], size: f64, rng: &mut Random) {
    for p in x {
        for k in 0..2 {
            p[k] = (p[k].clamp(0.01, 0.99) + size * rng.random_range(-1.0..1.0f64)).clamp(0.001, 0.999);
        }
    }
}

fn lattice(n: usize, rng: &mut Random) -> Solution {
    let root = (n as f64).sqrt();
    let rows = ((root * rng.random_range(0.92..1.22f64)).round() as usize).max(1);
    let cols = ((n + rng.random_range(0..rows)) / rows).max(1);
    let style = rng.random_range(0..7u32);
    let mut x = Vec::new();
    for i in 0..rows {
        let odd = i % 2;
        let (count, shift, width) = match style {
            0 | 1 => (cols - odd, 0.5 * odd as f64, cols as f64),
            2 => (cols + odd, 0.5 - 0.5 * odd as f64, cols as f64 + 1.0),
            3 => (cols, 0.0, cols as f64),
            _ => (cols, 0.5 * odd as f64, cols as f64 + 0.5),
        };
        for j in 0..count {
            x.push([(j as f64 + 0.5 + shift) / width, (i as f64 + 0.5) / rows as f64, 0.45 / root]);
        }
    }
    x.shuffle(rng);
    x.truncate(n);
    while x.len() < n {
        let p = hole(&x, 35, rng);
        x.push(p);
    }
    shake(&mut x, rng.random_range(0.02..0.22f64) / root, rng);
    x
}

fn splice(a: &[P], b: &[P], rng: &mut Random) -> Solution {
    let (mut a, mut b) = (a.to_vec(), b.to_vec());
    let flip = rng.random_range(0..8u32);
    for p in &mut b {
        if flip & 1 != 0 { p[0] = 1.0 - p[0]; }
        if flip & 2 != 0 { p[1] = 1.0 - p[1]; }
        if flip & 4 != 0 { p.swap(0, 1); }
    }
    let (s, c) = rng.random_range(0.0..6.2832f64).sin_cos();
    for v in [&mut a, &mut b] {
        v.sort_by_key(|p| OrderedFloat(c * p[0] + s * p[1]));
    }
    let k = (a.len() as f64 * rng.random_range(0.35..0.8f64)) as usize;
    a[k..].copy_from_slice(&b[k..]);
    a
}

fn mutate(from: &[P], unit: f64, rng: &mut Random) -> Solution {
    let (mut x, n) = (from.to_vec(), from.len());
    let mut i = rng.random_range(0..n);
    let o = x[i];
    match rng.random_range(0..11u32) {
        0..=4 => {
            for _ in 0..rng.random_range(0..8u32) {
                let j = rng.random_range(0..n);
                if x[j][2] < x[i][2] { i = j; }
            }
            x[i] = hole(from, rng.random_range(5..80usize), rng);
        }
        5 => {
            x.sort_by_key(|p| OrderedFloat(gap(p, &o)));
            shake(&mut x[..n.min(7)], 0.65 * unit, rng);
        }
        6 | 7 => shake(&mut x, rng.random_range(0.15..0.5f64) * unit, rng),
        8 => x = splice(from, from, rng),
        _ => {
            let (s, c) = (rng.random_range(0..12u32) as f64 * 0.5236).sin_cos();
            let amp = unit * rng.random_range(0.3..0.9f64);
            for p in x.iter_mut().filter(|p| ((p[0] - o[0]) * s - (p[1] - o[1]) * c).abs() < 0.45 * unit) {
                *p = [p[0] + amp * c, p[1] + amp * s, 0.85 * p[2]];
            }
        }
    }
    x
}

pub fn pack_circles(instance: &Instance, random: &mut Random, keep: &mut dyn FnMut(&Solution)) -> Solution {
    let n = instance.count;
    if n <= 1 { return vec![[0.5, 0.5, 0.5 - 1e-14]; n]; }
    let side = (n as f64).sqrt().ceil() as usize;
    let c = |i: usize| (i as f64 + 0.5) / side as f64;
    let best: Solution = (0..n).map(|i| [c(i % side), c(i / side), c(0) - 1e-12]).collect();
    keep(&best);
    let unit = 1.0 / (n as f64).sqrt();
    let mut s = Solver { n, unit, mu: 1.0, work: 0.0, pairs: vec![], walls: vec![[0.0; 5]; n], anchor: best.clone(), best };
    let budget = 1.08e10 * (n as f64 / 26.0).max(1.0);
    let mut hall: Vec<Solution> = Vec::new();
    while s.work < budget {
        let mut race: Vec<(f64, Solution)> = Vec::new();
        for _ in 0..16 {
            let mut cur = (0.0, s.best.clone());
            let cross = !hall.is_empty() && random.random_bool(s.work.min(budget) / budget);
            for _ in 0..4 {
                if s.work >= budget { return s.best; }
                let x = if cross {
                    splice(hall.choose(random).unwrap(), hall.choose(random).unwrap(), random)
                } else {
                    lattice(n, random)
                };
                s.hop(x, &mut cur, 0.0, random, keep);
            }
            race.push(cur);
        }
        if s.work > 0.6 * budget { race.push((total(&s.best), s.best.clone())); }
        for (hops, survivors) in [(7, 8), (14, 4), (28, 2), (45, 1)] {
            for elite in race.iter_mut() {
                let mut cur = elite.clone();
                for _ in 0..hops {
                    if s.work >= budget { return s.best; }
                    let x = mutate(&cur.1, unit, random);
                    s.hop(x, &mut cur, 0.009, random, keep);
                    if cur.0 > elite.0 { *elite = cur.clone(); }
                }
            }
            race.sort_by(|a, b| b.0.total_cmp(&a.0));
            race.dedup_by(|a, b| (a.0 - b.0).abs() < 1e-5);
            race.truncate(survivors);
            if survivors == 4 || survivors == 1 {
                for e in &race {
                    if hall.iter().all(|h| (total(h) - total(&e.1)).abs() > 3e-5) { hall.push(e.1.clone()); }
                }
            }
        }
        hall.sort_by(|a, b| total(b).total_cmp(&total(a)));
        hall.truncate(10);
    }
    s.best
}
