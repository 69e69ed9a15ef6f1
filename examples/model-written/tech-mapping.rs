// Idea: Breed an elite by partition crossover from learned-flow restarts, subsidy mutations and anneals that evict shared LUTs by moving all their readers at once, then free fragile LUTs by a regional lottery.

fn cover(ins: &Instance, choice: &[usize], refs: &mut [u32]) {
    refs.fill(0);
    refs[..ins.first_gate].fill(1 << 20);
    for o in &ins.outputs { refs[o.node()] += 1; }
    for g in (ins.first_gate..refs.len()).rev() {
        if refs[g] > 0 {
            for &l in ins.cuts[g][choice[g]].leaves() { refs[l] += 1; }
        }
    }
}

fn find(parent: &mut [usize], mut v: usize) -> usize {
    while parent[v] != v {
        parent[v] = parent[parent[v]];
        v = parent[v];
    }
    v
}

struct Map<'a> {
    ins: &'a Instance,
    choice: Vec<usize>,
    refs: Vec<u32>,
    elite: Vec<usize>,
    elite_refs: Vec<u32>,
    cost: Vec<f32>,
    stack: Vec<usize>,
    log: Vec<usize>,
    work: u64,
}

impl<'a> Map<'a> {
    /// The two mappings differ in regions bounded by common LUTs; the elite takes the cheaper side of each.
    fn breed(&mut self) {
        let ins = self.ins;
        let (n, first) = (ins.cuts.len(), ins.first_gate);
        let (a, b) = (&self.elite_refs, &self.refs);
        let side: Vec<i32> = a.iter().zip(b).map(|(&x, &y)| (x > 0) as i32 - (y > 0) as i32).collect();
        let mut parent: Vec<usize> = (0..n).collect();
        let mut gain = side.clone();
        for g in first..n {
            if side[g] == 0 && (a[g] == 0 || self.elite[g] == self.choice[g]) { continue; }
            for (used, k) in [(a[g], self.elite[g]), (b[g], self.choice[g])] {
                if used == 0 { continue; }
                self.work += 230;
                for &l in ins.cuts[g][k].leaves() {
                    if side[l] == 0 { continue; }
                    let (x, y) = (find(&mut parent, g), find(&mut parent, l));
                    if x != y {
                        parent[x] = y;
                        gain[y] += gain[x];
                    }
                    self.work += 100;
                }
            }
        }
        for g in first..n {
            if b[g] > 0 && gain[find(&mut parent, g)] >= 0 { self.elite[g] = self.choice[g]; }
        }
        cover(ins, &self.elite, &mut self.elite_refs);
        self.work += 1500 + 180 * n as u64;
    }

    fn adopt(&mut self) {
        self.choice.copy_from_slice(&self.elite);
        self.refs.copy_from_slice(&self.elite_refs);
    }

    fn pick(&mut self, g: usize) -> f32 {
        let cuts = &self.ins.cuts[g];
        let (mut low, mut best) = (f32::INFINITY, 0);
        for (k, c) in cuts.iter().enumerate() {
            let mut sum = 0.0;
            for &l in c.leaves() { sum += self.cost[l]; }
            if sum < low { (low, best) = (sum, k); }
        }
        self.work += 100 + 140 * cuts.len() as u64;
        self.choice[g] = best;
        (1.0 + low).min(1e6)
    }

    fn walk(&mut self, cut: &Cut, add: bool, limit: usize) -> usize {
        let ins = self.ins;
        let (mut leaves, mut changed) = (cut.leaves(), 0);
        self.stack.clear();
        loop {
            for &l in leaves {
                let r = &mut self.refs[l];
                *r = if add { *r + 1 } else { *r - 1 };
                self.log.push(l);
                if *r == add as u32 {
                    changed += 1;
                    self.stack.push(l);
                }
            }
            self.work += 380;
            match self.stack.pop() {
                Some(g) if changed <= limit => leaves = ins.cuts[g][self.choice[g]].leaves(),
                _ => return changed,
            }
        }
    }

    /// Moves all readers of a shared LUT together; later readers reuse what earlier ones added.
    fn evict(&mut self, temp: f32, rng: &mut Random) {
        let ins = self.ins;
        let (n, first) = (ins.cuts.len(), ins.first_gate);
        let mut readers = vec![([0usize; 6], 0usize); n];
        for g in first..n {
            if self.refs[g] == 0 { continue; }
            for &l in ins.cuts[g][self.choice[g]].leaves() {
                let r = &mut readers[l];
                if r.1 < 6 { r.0[r.1] = g; }
                r.1 += 1;
            }
            self.work += 250;
        }
        self.work += 1000 + 80 * n as u64;
        // Gate, its old cut, and its three marks in the log.
        let mut undo: Vec<[usize; 5]> = Vec::new();
        for v in (first..n).rev() {
            let (mut list, count) = readers[v];
            if count < 2 || count > 6 || self.refs[v] as usize != count { continue; }
            list[..count].rotate_left(rng.random_range(0..count));
            let slack = 0.02 - temp * rng.random::<f32>().max(1e-9).ln();
            self.log.clear();
            undo.clear();
            self.work += 450;
            let (mut delta, mut ok) = (0i32, true);
            for &g in &list[..count] {
                let (cuts, old) = (&ins.cuts[g], self.choice[g]);
                if self.refs[g] == 0 || !cuts[old].leaves().contains(&v) { continue; }
                let (mut low, mut best) = (3.9f32, old);
                let mut bits = rng.random::<u32>();
                'cuts: for (k, c) in cuts.iter().enumerate() {
                    bits = bits.wrapping_mul(1664525).wrapping_add(1013904223);
                    let mut sum = (bits >> 24) as f32 * 1.2e-3;
                    for &l in c.leaves().iter().rev() {
                        let r = self.refs[l];
                        sum += if r == 0 { self.cost[l].max(1.0) } else { 0.15 / r as f32 };
                        if l == v || sum >= low { continue 'cuts; }
                    }
                    (low, best) = (sum, k);
                }
                self.work += 300 + 150 * cuts.len() as u64;
                if best == old { ok = false; break; }
                let start = self.log.len();
                let added = self.walk(&cuts[best], true, 5);
                let split = self.log.len();
                ok = added <= 5;
                if ok { delta += added as i32 - self.walk(&cuts[old], false, usize::MAX) as i32; }
                self.choice[g] = best;
                undo.push([g, old, start, split, self.log.len()]);
                if !ok || delta > 3 { ok = false; break; }
            }
            if ok && delta as f32 <= slack { continue; }
            for &[g, old, start, split, end] in undo.iter().rev() {
                for &l in &self.log[split..end] { self.refs[l] += 1; }
                for &l in &self.log[start..split] { self.refs[l] -= 1; }
                self.choice[g] = old;
            }
            self.work += 28 * self.log.len() as u64;
        }
    }

    /// Remaps the elite with some LUTs at full price and some unused gates subsidised.
    fn mutate(&mut self, rng: &mut Random) {
        let ins = self.ins;
        let rate = rng.random_range(0.04..0.25f32);
        for g in ins.first_gate..ins.cuts.len() {
            let (flow, u) = (self.pick(g), rng.random::<f32>());
            let r = self.elite_refs[g];
            self.cost[g] = if r > 0 {
                if u < 0.5 * rate { flow + 0.5 } else { flow.min(2.0) * (0.3 + 0.3 * u) / r as f32 }
            } else if u < rate && ins.fanouts[g] > 1 {
                0.1 * flow
            } else {
                flow * (0.7 + 0.3 * u)
            };
        }
        cover(ins, &self.choice, &mut self.refs);
        self.work += 1000 + 170 * ins.cuts.len() as u64;
        self.sweep(0.0, 0.3, true, rng);
        self.evict(0.0, rng);
        self.breed();
    }

    fn sweep(&mut self, temp: f32, alpha: f32, all: bool, rng: &mut Random) {
        let ins = self.ins;
        self.work += 300;
        for g in ins.first_gate..ins.cuts.len() {
            let cuts = &ins.cuts[g];
            if self.refs[g] == 0 {
                let bits = rng.random::<u32>();
                let sum = if all || bits & 1 == 0 { self.pick(g) } else {
                    1.0 + cuts[self.choice[g]].leaves().iter().map(|&l| self.cost[l]).sum::<f32>()
                };
                self.cost[g] = sum.min(1e6) + (bits >> 24) as f32 * 4e-4;
                self.work += 130;
                continue;
            }
            let offset = rng.random_range(0..cuts.len());
            let slack = 0.02 - temp * rng.random::<f32>().max(1e-9).ln();
            self.work += 250;
            for k in (offset..cuts.len()).chain(0..offset) {
                if k == self.choice[g] { continue; }
                let (old, new) = (&cuts[self.choice[g]], &cuts[k]);
                let fresh = new.leaves().iter().filter(|&&l| self.refs[l] == 0).count();
                let frail = old.leaves().iter().filter(|&&l| self.refs[l] == 1).count();
                self.work += 260;
                if fresh as f32 > frail as f32 + slack { continue; }
                let privacy = |c: &Cut, refs: &[u32]| c.leaves().iter().map(|&l| 1.0 / refs[l] as f32).sum::<f32>();
                let before = privacy(old, &self.refs);
                self.log.clear();
                let added = self.walk(new, true, 6);
                let split = self.log.len();
                if added <= 6 {
                    let removed = self.walk(old, false, usize::MAX);
                    let pull = (alpha * (privacy(new, &self.refs) - before)).clamp(-0.45, 0.45);
                    self.work += 400;
                    if added as f32 - removed as f32 + pull <= slack {
                        self.choice[g] = k;
                        continue;
                    }
                }
                for &l in &self.log[split..] { self.refs[l] += 1; }
                for &l in &self.log[..split] { self.refs[l] -= 1; }
                self.work += 22 * self.log.len() as u64;
            }
            self.cost[g] = 0.12 / self.refs[g] as f32;
        }
    }
}

pub fn init_solution(instance: &Instance, rng: &mut Random) -> Vec<usize> {
    let (n, first) = (instance.cuts.len(), instance.first_gate);
    if n <= first { return vec![0; n]; }
    let mut m = Map {
        ins: instance, choice: vec![0; n], refs: vec![0; n], elite: vec![0; n], elite_refs: vec![0; n],
        cost: vec![0.0; n], stack: vec![], log: vec![], work: 0,
    };
    cover(instance, &m.elite, &mut m.elite_refs);
    let budget = (n as u64 * 1_500_000).min(520_000_000);
    let mut share: Vec<f32> = instance.fanouts.iter().map(|&f| f.max(1) as f32).collect();
    let least = if n > 60_000 { 2 } else { 4 };
    let mut round = 0;
    while round < least || m.work < budget / 3 {
        if round % 7 == 6 {
            let bias = rng.random_range(0.7..1.8f32);
            let guided = round % 21 == 20;
            for g in first..n {
                let f = if guided && m.elite_refs[g] > 0 { m.elite_refs[g] as f32 } else { instance.fanouts[g] as f32 };
                share[g] = (f * bias * rng.random_range(0.7..1.3f32)).max(1.0);
            }
        }
        for g in first..n { m.cost[g] = m.pick(g) / share[g]; }
        cover(instance, &m.choice, &mut m.refs);
        if round > 0 { m.sweep(0.0, 0.3, true, rng); }
        if round > 1 && n < 20_000 { m.evict(0.0, rng); }
        m.breed();
        for g in first..n {
            let seen = if m.refs[g] > 0 { m.refs[g] as f32 } else { 1.0 + 0.25 * (share[g] - 1.0) };
            share[g] = 0.45 * share[g] + 0.55 * seen;
        }
        m.work += 1000 + 150 * n as u64;
        round += 1;
    }
    let cycles: u64 = if n < 1000 { 5 } else if n < 4000 { 2 } else { 1 };
    for cycle in 0..cycles {
        let stop = m.work + budget.saturating_sub(m.work) / (cycles - cycle) / 5;
        while m.work < stop { m.mutate(rng); }
        m.adopt();
        let start = m.work;
        let span = budget.saturating_sub(start) / (cycles - cycle);
        let heat = if n < 4000 { [0.3, 0.22, 0.2, 0.36, 0.24][cycle as usize] } else { 0.15 };
        let mut step = 0;
        while m.work < start + span {
            let left = 1.0 - (m.work - start) as f32 / span as f32;
            let temp = heat * (1.15 * left - 0.15).max(0.0);
            m.sweep(temp, 0.25 + 0.15 * left, step == 0, rng);
            m.evict(temp, rng);
            if left < 0.6 || step % 2 == 0 { m.breed(); }
            step += 1;
        }
    }
    m.adopt();
    if n <= 60_000 { m.sweep(0.0, 0.3, true, rng); }
    m.choice
}

pub fn score(instance: &Instance, state: &State, rng: &mut Random) -> Vec<f64> {
    const LUT: [f64; 8] = [0.0, 1.0, 1.0, 0.85, 0.7, 0.55, 0.45, 0.3];
    let offer = rng.random_range(0.45..1.1f64);
    let dormant = [0.0, 0.6 * offer, offer, 1.15 * offer];
    let mut seed = rng.random::<u32>();
    let mut scores = vec![0.0; instance.cuts.len()];
    let rows = state.references.chunks(32).zip(state.idle.chunks(32)).zip(instance.fanouts.chunks(32));
    for (out, ((refs, idle), fans)) in scores.chunks_mut(32).zip(rows) {
        // Nearby gates share a bonus, so that an offer and a removal can meet in one step.
        let region = 0.6 + rng.random::<f64>();
        for (o, ((&r, &i), &f)) in out.iter_mut().zip(refs.iter().zip(idle).zip(fans)) {
            seed = seed.wrapping_mul(1664525).wrapping_add(1013904223);
            let weight = if r > 0 { LUT[r.min(7)] } else { dormant[f.min(3)] };
            *o = region * weight / ((seed as f64 + 1e8) * (i as f64 + 4.0));
        }
    }
    scores[..instance.first_gate].fill(-1.0);
    for o in &instance.outputs { scores[o.node()] = -1.0; }
    scores
}
