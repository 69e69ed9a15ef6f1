// Idea: Price each residual room by its queueing risk of going unused before the stream ends, and evolve the price law online on simulated futures drawn from the items seen.
use std::cell::RefCell;

const DIM: usize = 9;
type Genes = [f64; DIM];

#[derive(Clone, Default)]
struct Market {
    cap: usize,
    count: Vec<u32>,
    open: Vec<usize>,
    rate: Vec<f64>,
    weight: Vec<f64>,
    base: Vec<f64>,
    up: Vec<f64>,
    down: Vec<f64>,
    offset: f64,
    power: f64,
    time: f64,
    fee: f64,
    fee_now: f64,
}

impl Market {
    fn configure(&mut self, g: &Genes, hist: &[f64]) {
        let c = self.cap;
        let total: f64 = hist.iter().sum();
        let mut cdf = vec![0.0; c + 1];
        for r in 1..=c { cdf[r] = cdf[r - 1] + hist[r] / total; }
        let (a, b, e) = (12.0 * g[0].exp(), 0.5 * g[1].exp(), 1.2 * (0.4 * g[2]).exp());
        let (gamma, tilt) = (0.8 + 0.25 * g[3], 0.01 * g[4].exp());
        for r in 1..c {
            let x = r as f64 / c as f64;
            let lo = r.saturating_sub(3);
            let density = (cdf[r] - cdf[lo]) / (r - lo) as f64 * 50.0;
            self.rate[r] = a * (density + b * cdf[r].powf(e) + 1e-4);
            self.weight[r] = x.powf(gamma);
            self.base[r] = tilt * x.sqrt() * (1.0 - x);
        }
        self.offset = 0.6 * g[5].exp();
        self.power = (0.65 + 0.15 * g[6]).clamp(0.1, 1.3);
        self.fee = 0.01 * g[7] + 0.005;
        self.fee_now = 0.0;
        let bend = 0.3 * g[8];
        for r in 1..c { self.rate[r] *= (bend * (5.0 * r as f64 / c as f64 - 1.5)).exp(); }
    }

    fn quote(&mut self, r: usize) {
        let k = self.count[r] as f64 + self.offset;
        let (s, w, b) = (self.rate[r] * self.time, self.weight[r], self.base[r]);
        self.up[r] = b + w * k / (k + s);
        let j = (k - 1.0).max(1e-9);
        self.down[r] = b + w * j / (j + s);
    }

    fn horizon(&mut self, left: usize) {
        self.time = ((left as f64 + 0.01) / 1000.0).powf(self.power);
        self.fee_now = if left < 3 { 1.0 } else { self.fee };
        for r in 1..self.cap { self.quote(r); }
    }

    /// Places an item and returns the room that its bin had.
    fn place(&mut self, s: usize, work: &mut u64) -> usize {
        let mut best = self.cap;
        let mut low = self.up[best - s] + self.fee_now;
        let from = self.open.partition_point(|&r| r < s);
        for &r in &self.open[from..] {
            let v = self.up[r - s] - self.down[r];
            if v < low { low = v; best = r; }
        }
        *work += 750 + 36 * (self.open.len() - from) as u64;
        if best < self.cap {
            self.count[best] -= 1;
            if self.count[best] == 0 {
                let p = self.open.partition_point(|&r| r < best);
                self.open.remove(p);
            }
            self.quote(best);
        }
        let rest = best - s;
        if rest > 0 {
            if self.count[rest] == 0 {
                let p = self.open.partition_point(|&r| r < rest);
                self.open.insert(p, rest);
            }
            self.count[rest] += 1;
            self.quote(rest);
        }
        best
    }
}

struct Packer {
    market: Market,
    genes: Genes,
    hist: Vec<f64>,
    seen: Vec<usize>,
    n: usize,
    rng: Random,
}

impl Packer {
    fn evolve(&mut self, budget: u64, sigma: f64) {
        let left = (self.n - self.seen.len()).min(5000);
        let cap = self.market.cap;
        let mut work = 0u64;
        while work < budget {
            let sigma = sigma * (1.0 - 0.45 * work as f64 / budget as f64);
            let future: Vec<usize> = (0..left).map(|_| *self.seen.choose(&mut self.rng).unwrap()).collect();
            work += 100 * left as u64;
            let mut pool: Vec<(f64, Genes)> = vec![];
            for _ in 0..6 {
                let mut z = [0.0; DIM];
                for v in &mut z { *v = sigma * self.rng.random_range(-1.7..1.7); }
                for sign in [1.0, -1.0] {
                    let g: Genes = std::array::from_fn(|i| (self.genes[i] + sign * z[i]).clamp(-5.0, 5.0));
                    let mut m = self.market.clone();
                    m.configure(&g, &self.hist);
                    work += 1000 * cap as u64;
                    let (mut used, mut due) = (0.0, 0);
                    for (i, &s) in future.iter().enumerate() {
                        if i == due {
                            m.horizon(left - i - 1);
                            due += 1 + (left - i) / 6;
                            work += 120 * cap as u64;
                        }
                        if m.place(s, &mut work) == cap { used += 1.0; }
                    }
                    let spare: f64 = m.open.iter().map(|&r| m.count[r] as f64 * (r as f64 / cap as f64).powi(2)).sum();
                    pool.push((used - 0.2 * spare, g));
                }
            }
            pool.sort_by(|a, b| a.0.total_cmp(&b.0));
            for i in 0..DIM {
                let target: f64 = pool.iter().zip([0.3, 0.25, 0.2, 0.15, 0.1]).map(|(p, w)| w * p.1[i]).sum();
                self.genes[i] += 0.75 * (target - self.genes[i]);
            }
        }
    }
}

thread_local! {
    static PACKER: RefCell<Option<Packer>> = RefCell::new(None);
}

pub fn priority(item: f64, bins: &[f64]) -> Vec<f64> {
    PACKER.with(|cell| {
        let mut slot = cell.borrow_mut();
        if slot.as_ref().map_or(true, |p| p.seen.len() >= p.n) {
            let cap = bins.iter().fold(0.0f64, |a, &b| a.max(b)) as usize;
            if cap > 3000 || cap < 2 { return bins.iter().map(|r| item - r).collect(); }
            let z = vec![0.0; cap + 1];
            let market = Market {
                cap, count: vec![0; cap + 1], rate: z.clone(), weight: z.clone(), base: z.clone(),
                up: z.clone(), down: z, ..Default::default()
            };
            *slot = Some(Packer {
                market, genes: [0.0; DIM], hist: vec![1.0 / cap as f64; cap + 1],
                seen: vec![], n: bins.len(), rng: Random::seed_from_u64(5),
            });
        }
        let p = slot.as_mut().unwrap();
        let s = (item as usize).clamp(1, p.market.cap);
        p.seen.push(s);
        p.hist[s] += 1.0;
        let (t, n) = (p.seen.len(), p.n);
        let budget = (n as f64 * 1.3e6).min(6.5e9);
        let mut refresh = t < 40 || t % 20 == 0;
        for (at, share, sigma) in [(3, 0.3, 0.9), (10, 0.27, 0.6), (30, 0.2, 0.5), (60, 0.12, 0.45), (85, 0.07, 0.45), (96, 0.04, 0.45)] {
            if n >= 200 && t == n * at / 100 {
                p.evolve((budget * share) as u64, sigma);
                refresh = true;
            }
        }
        if refresh { p.market.configure(&p.genes, &p.hist); }
        if refresh || n - t < 100 { p.market.horizon((n - t).min(5000)); }
        let room = p.market.place(s, &mut 0) as f64;
        let mut out = vec![0.0; bins.len()];
        if let Some(i) = bins.iter().position(|&r| r == room) { out[i] = 1.0; }
        out
    })
}
