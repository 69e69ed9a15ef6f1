// Idea: Replace point-to-point relatedness by substitution cost (the detour plus lateness of putting a node into another's slot), and follow it along ejection chains from a start packed with adaptive bank prices.
#[derive(Clone)]
struct Trip {
    path: Vec<usize>,
    // Departure time, latest start and load at each position.
    info: Vec<[f64; 3]>,
    length: f64,
}

impl Trip {
    fn refresh(&mut self, ins: &Instance) {
        let m = self.path.len();
        self.info.clear();
        self.info.resize(m, [0.0, ins.nodes[0].latest, 0.0]);
        self.length = 0.0;
        for i in 1..m {
            let v = &ins.nodes[self.path[i]];
            let d = ins.distance[self.path[i - 1]][self.path[i]];
            self.length += d;
            self.info[i][0] = (self.info[i - 1][0] + d).max(v.earliest) + v.service;
            self.info[i][2] = self.info[i - 1][2] + v.demand;
        }
        for i in (1..m - 1).rev() {
            let v = &ins.nodes[self.path[i]];
            let d = ins.distance[self.path[i]][self.path[i + 1]];
            self.info[i][1] = v.latest.min(self.info[i + 1][1] - d - v.service);
        }
    }

    fn place(&self, ins: &Instance, r: &Request, bound: &mut f64, work: &mut u64) -> Option<(usize, usize)> {
        let (p, q) = (&ins.nodes[r.pickup], &ins.nodes[r.delivery]);
        let d = &ins.distance;
        let (dp, dq) = (&d[r.pickup], &d[r.delivery]);
        let (path, info) = (&self.path, &self.info);
        let room = ins.capacity - p.demand;
        let mut best = None;
        *work += 100;
        for i in 0..path.len() - 1 {
            *work += 75;
            let (a, b) = (path[i], path[i + 1]);
            let arrival = info[i][0] + dp[a];
            if arrival > p.latest { break; }
            let mut t = arrival.max(p.earliest) + p.service;
            if info[i][2] > room || t + dp[b] > info[i + 1][1] { continue; }
            let base = dp[a] + dp[b] - d[a][b];
            if base >= *bound { continue; }
            let mut last = r.pickup;
            for j in i + 1..path.len() {
                *work += 140;
                let c = path[j];
                if t + dq[last] > q.latest { break; }
                let leg = d[last][c];
                let extra = base + dq[last] + dq[c] - leg;
                if extra < *bound && (t + dq[last]).max(q.earliest) + q.service + dq[c] <= info[j][1] {
                    *bound = extra;
                    best = Some((i + 1, j));
                }
                if t + leg > info[j][1] || info[j][2] > room { break; }
                t = (t + leg).max(ins.nodes[c].earliest) + ins.nodes[c].service;
                last = c;
            }
        }
        best
    }
}

pub fn init_solution(instance: &Instance, random: &mut Random) -> Solution {
    let (n, d, rs) = (instance.requests.len(), &instance.distance, &instance.requests);
    if n == 0 || instance.vehicles == 0 { return vec![]; }
    let mut empty = Trip { path: vec![0, 0], info: vec![], length: 0.0 };
    empty.refresh(instance);
    let mut current = vec![empty; instance.vehicles];
    let mut trial = current.clone();
    let mut best = current.clone();
    let mut bank: Vec<usize> = (0..n).collect();
    let unit = d[0].iter().sum::<f64>() / d[0].len() as f64 + 1e-9;
    let mut price = vec![2.0 * unit; n];
    let (mut record, mut length, mut work) = ((n + 1, 0.0f64), 1e18f64, 0u64);
    let budget = (n as u64 * 16_000_000).min(850_000_000);
    // Search on for a while only if some request is still unserved.
    while work < budget || (record.0 > 0 && work < budget * 3 / 2) {
        for (t, c) in trial.iter_mut().zip(&current) {
            t.path.clone_from(&c.path);
            t.info.clone_from(&c.info);
            t.length = c.length;
        }
        let seed = if !bank.is_empty() && random.random_bool(0.4) {
            bank[random.random_range(0..bank.len())]
        } else {
            random.random_range(0..n)
        };
        let (dp, dq) = (&d[rs[seed].pickup], &d[rs[seed].delivery]);
        let w = random.random::<f64>();
        let mut order: Vec<(f64, usize)> = rs.iter().enumerate().map(|(i, r)| {
            ((w * dp[r.pickup] + (1.0 - w) * dq[r.delivery]) * (0.15 + random.random::<f64>()), i)
        }).collect();
        let k = random.random_range(3..13usize).min(n);
        order.select_nth_unstable_by(k - 1, |a, b| a.0.total_cmp(&b.0));
        let mut gone = vec![false; n];
        let mut out = bank.clone();
        for &(_, r) in &order[..k] {
            gone[r] = true;
            if !bank.contains(&r) { out.push(r); }
        }
        for t in &mut trial {
            let before = t.path.len();
            t.path.retain(|&v| v == 0 || !gone[instance.request_of[v]]);
            if t.path.len() != before {
                t.refresh(instance);
                work += 150 * t.path.len() as u64;
            }
        }
        out.shuffle(random);
        if random.random_bool(0.3) { out.sort_by(|&a, &b| price[b].total_cmp(&price[a])); }
        let weight = |b: &[usize]| b.iter().map(|&r| price[r]).sum::<f64>();
        let temp = unit * (0.06 + 0.4 * (1.0 - work as f64 / budget as f64).max(0.0));
        let limit = length + weight(&bank) - temp * random.random::<f64>().max(1e-12).ln();
        let mut total: f64 = trial.iter().map(|t| t.length).sum();
        let (mut left, mut owed, mut accepted) = (Vec::new(), 0.0, true);
        for r in out {
            let (mut bound, mut at) = (f64::INFINITY, None);
            for (v, t) in trial.iter().enumerate() {
                if let Some((i, j)) = t.place(instance, &rs[r], &mut bound, &mut work) { at = Some((v, i, j)); }
            }
            if let Some((v, i, j)) = at {
                let t = &mut trial[v];
                t.path.insert(j, rs[r].delivery);
                t.path.insert(i, rs[r].pickup);
                t.refresh(instance);
                total += bound;
                work += 300 + 150 * t.path.len() as u64;
            } else {
                left.push(r);
                owed += price[r];
            }
            // The cost only grows, so a hopeless repair stops early.
            if total + owed > limit && (left.len(), total) >= record {
                accepted = false;
                break;
            }
        }
        work += 4000 + 400 * n as u64;
        if accepted {
            if (left.len(), total) < record {
                record = (left.len(), total);
                best.clone_from(&trial);
            }
            std::mem::swap(&mut current, &mut trial);
            bank = left;
            length = total;
        }
        for &r in &bank { price[r] += 0.02 * unit; }
        if bank.is_empty() {
            for p in &mut price { *p = (*p * 0.997).max(0.7 * unit); }
        }
    }
    best.into_iter().map(|t| t.path).filter(|p| p.len() > 2).collect()
}

// Detour plus weighted lateness if `v` took the slot of the served node `u`.
fn substitution(ins: &Instance, state: &State, v: usize, u: usize, tw: f64) -> f64 {
    let Some(x) = &state.visits[u] else { return 1e15 };
    let route = &state.routes[x.route];
    let (a, b) = (route[x.position - 1], route[x.position + 1]);
    let (node, row) = (&ins.nodes[v], &ins.distance[v]);
    let arrival = x.start - x.wait - ins.distance[a][u] + row[a];
    let due = state.visits[b].as_ref().map_or(ins.nodes[0].latest, |y| y.start + y.slack);
    let late = (arrival - node.latest).max(arrival.max(node.earliest) + node.service + row[b] - due).max(0.0);
    0.35 * (row[a] + row[b] - ins.distance[a][b]) + 0.4 * row[u] + tw * late
}

pub fn score(instance: &Instance, state: &State, random: &mut Random) -> Vec<f64> {
    let (n, d, rs) = (instance.requests.len(), &instance.distance, &instance.requests);
    if n == 0 { return vec![]; }
    let detour = |v: usize| state.visits[v].as_ref().map_or(0.0, |x| x.detour);
    let saving = |r: usize| detour(rs[r].pickup) + detour(rs[r].delivery);
    let route_of = |r: usize| state.visits[rs[r].pickup].as_ref().map(|x| x.route);
    let mut seed = random.random_range(0..n);
    if !state.bank.is_empty() && random.random_bool(0.5) {
        seed = state.bank[random.random_range(0..state.bank.len())];
    } else if random.random_bool(0.4) {
        let other = random.random_range(0..n);
        if saving(other) > saving(seed) { seed = other; }
    }
    let scale = d[0].iter().sum::<f64>() / d[0].len() as f64 + 1e-9;
    let tw = 0.5 * random.random::<f64>().powi(2);
    let noise = random.random_range(0.4..2.4f64);
    let greed = 0.6 * random.random::<f64>().powi(2);
    let mode = random.random_range(0..100u32);
    if mode >= 93 {
        return (0..n).map(|r| random.random::<f64>() * (scale + 2.0 * greed * saving(r))).collect();
    }
    let mut scores = vec![-1e18; n];
    if mode >= 40 {
        // A cluster, or a chain in which each link takes the slots of the next on another route.
        let links = if mode < 62 { 1 } else { random.random_range(2..4usize) };
        let mix = random.random::<f64>();
        for link in 0..links {
            scores[seed] = 1e9 - link as f64;
            let (s, home) = (&rs[seed], route_of(seed));
            let mut next = (-1e14, seed);
            for (i, r) in rs.iter().enumerate() {
                if scores[i] > 1e8 { continue; }
                let a = substitution(instance, state, s.pickup, r.pickup, tw);
                let b = substitution(instance, state, s.delivery, r.delivery, tw);
                let cost = mix * a + (1.0 - mix) * b + 0.1 * scale;
                let value = greed * saving(i) - cost * (1.0 + noise * random.random::<f64>());
                scores[i] = value.max(scores[i]);
                if value > next.0 && route_of(i) != home { next = (value, i); }
            }
            seed = next.1;
        }
        return scores;
    }
    // Strings or tails around the best slots of the few most receptive routes.
    let p = if random.random_bool(0.5) { rs[seed].pickup } else { rs[seed].delivery };
    let mut anchors = Vec::with_capacity(state.routes.len());
    for (k, route) in state.routes.iter().enumerate() {
        let mut best = (f64::INFINITY, k, 0);
        for i in 1..route.len() - 1 {
            if 0.4 * d[p][route[i]] >= best.0 { continue; }
            let cost = substitution(instance, state, p, route[i], tw);
            if cost < best.0 { best = (cost, k, i); }
        }
        if best.2 > 0 {
            best.0 = (best.0 + 0.05 * scale) * (1.0 + noise * random.random::<f64>());
            anchors.push(best);
        }
    }
    anchors.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let width = random.random_range(2..5usize);
    let spread = if mode % 4 == 0 { 12.0 } else { 2.0 };
    let (back, ahead) = match mode % 7 {
        0 => (3.0, 0.4),
        1 => (0.4, 3.0),
        _ => (1.0, 1.0),
    };
    for (rank, &(_, k, at)) in anchors.iter().take(8).enumerate() {
        let lift = if rank >= width {
            -100.0 * rank as f64
        } else if mode < 5 && rank == 0 {
            30.0
        } else {
            2.0 * random.random::<f64>()
        };
        let route = &state.routes[k];
        for i in 1..route.len() - 1 {
            let offset = i.abs_diff(at) as f64 * if i < at { back } else { ahead };
            let r = instance.request_of[route[i]];
            scores[r] = (lift - offset + spread * random.random::<f64>()).max(scores[r]);
        }
    }
    scores
}
