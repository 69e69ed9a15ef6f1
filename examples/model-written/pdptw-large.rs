// Idea: Anneal string removals in two epochs while grafting every cheaper closed group of routes into an elite, then free strings at both ends of a seed request or related pairs.

#[inline(always)]
fn hi(a: f64, b: f64) -> f64 { if a > b { a } else { b } }

#[derive(Clone, Copy)]
struct Leg { node: usize, leave: f64, late: f64, load: f64, len: f64 }

fn leg(node: usize) -> Leg { Leg { node, leave: 0.0, late: 0.0, load: 0.0, len: 0.0 } }

fn length(r: &[Leg]) -> f64 { r.iter().map(|x| x.len).sum() }

fn retime(ins: &Instance, r: &mut [Leg], work: &mut u64) {
    *work += 100 + 130 * r.len() as u64;
    let (mut t, mut load) = (0.0, 0.0);
    for i in 1..r.len() {
        let v = &ins.nodes[r[i].node];
        let d = ins.distance[r[i - 1].node][r[i].node];
        r[i - 1].len = d;
        t = hi(t + d, v.earliest) + v.service;
        load += v.demand;
        r[i].leave = t;
        r[i].load = load;
    }
    let (mut late, end) = (ins.nodes[0].latest, r.len() - 1);
    r[end].late = late;
    for x in r[..end].iter_mut().rev() {
        let v = &ins.nodes[x.node];
        late -= x.len + v.service;
        if v.latest < late { late = v.latest; }
        x.late = late;
    }
}

/// Cheapest insertion that adds less than `low`; returns the added distance and the route.
fn insert(ins: &Instance, routes: &mut [Vec<Leg>], k: usize, mut low: f64, rng: &mut Random, work: &mut u64) -> Option<(f64, usize)> {
    let (p, d) = (ins.requests[k].pickup, ins.requests[k].delivery);
    let (np, nd, dp, dd) = (&ins.nodes[p], &ins.nodes[d], &ins.distance[p], &ins.distance[d]);
    let (room, ready) = (ins.capacity - np.demand, np.earliest + np.service);
    let (mut at, mut w) = (None, 350u64);
    for (ri, r) in routes.iter().enumerate() {
        let from = r[1..].iter().take_while(|x| x.late < ready).count();
        w += 70 + 18 * from as u64;
        for i in from..r.len() - 1 {
            w += 75;
            let (a, b) = (&r[i], &r[i + 1]);
            let arrive = a.leave + dp[a.node];
            if arrive > np.latest { break; }
            let extra = dp[a.node] + dp[b.node] - a.len;
            if extra >= low || a.load > room { continue; }
            let mut t = hi(arrive, np.earliest) + np.service;
            let (mut last, mut edge) = (p, dp[b.node]);
            for j in i + 1..r.len() {
                w += 50;
                let x = &r[j];
                if t + edge > x.late || t + dd[last] > nd.latest { break; }
                w += 85;
                let c = extra + dd[last] + dd[x.node] - edge;
                if c < low && hi(t + dd[last], nd.earliest) + nd.service + dd[x.node] <= x.late {
                    w += 50;
                    if rng.random::<u32>() % 50 != 0 { low = c; at = Some((ri, i + 1, j)); }
                }
                if x.load > room { break; }
                let v = &ins.nodes[x.node];
                t = hi(t + edge, v.earliest) + v.service;
                last = x.node;
                edge = x.len;
            }
        }
    }
    *work += w;
    let (ri, i, j) = at?;
    let r = &mut routes[ri];
    r.insert(j, leg(d));
    r.insert(i, leg(p));
    retime(ins, r, work);
    Some((low, ri))
}

/// Swaps the tails of two routes at points where both vehicles are empty.
fn cross(ins: &Instance, s: &mut [Vec<Leg>], a: usize, b: usize, noise: f64, rng: &mut Random, work: &mut u64) {
    let (mut low, mut at) = (f64::INFINITY, None);
    let (x, y) = (&s[a], &s[b]);
    for i in 0..x.len() - 1 {
        *work += 30;
        if x[i].load > 1e-9 { continue; }
        for j in 0..y.len() - 1 {
            *work += 70;
            if y[j].load > 1e-9 || i + j == 0 || (i + 2 == x.len() && j + 2 == y.len()) { continue; }
            let (u, v) = (ins.distance[x[i].node][y[j + 1].node], ins.distance[y[j].node][x[i + 1].node]);
            if x[i].leave + u > y[j + 1].late || y[j].leave + v > x[i + 1].late { continue; }
            let c = u + v - x[i].len - y[j].len + noise * rng.random::<f64>();
            if c < low { low = c; at = Some((i + 1, j + 1)); }
        }
    }
    if let Some((i, j)) = at {
        let (u, v) = (s[a].split_off(i), s[b].split_off(j));
        s[a].extend(v);
        s[b].extend(u);
        *work += 1200;
        retime(ins, &mut s[a], work);
        retime(ins, &mut s[b], work);
    }
}

fn root(up: &mut [usize], mut a: usize) -> usize {
    while up[a] != a { up[a] = up[up[a]]; a = up[a]; }
    a
}

/// Copies into the complete `best` each cheaper group of `cur` routes with the same requests; returns the gain.
fn graft(ins: &Instance, best: &mut [Vec<Leg>], cur: &[Vec<Leg>], bank: &[usize]) -> f64 {
    let m = best.len();
    let mut home = vec![0usize; ins.nodes.len()];
    let mut up: Vec<usize> = (0..m).collect();
    for (i, r) in best.iter().enumerate() { for x in r { home[x.node] = i; } }
    for r in cur.iter().filter(|r| r.len() > 2) {
        let a = root(&mut up, home[r[1].node]);
        for x in &r[2..r.len() - 1] {
            let b = root(&mut up, home[x.node]);
            up[b] = a;
        }
    }
    for i in 0..m { let a = root(&mut up, i); up[i] = a; }
    let mut gain = vec![0.0f64; m];
    for i in 0..m {
        gain[up[i]] += length(&best[i]);
        if cur[i].len() > 2 { gain[up[home[cur[i][1].node]]] -= length(&cur[i]); }
    }
    for &k in bank { gain[up[home[ins.requests[k].pickup]]] = -1.0; }
    let mut total = 0.0;
    for g in (0..m).filter(|&g| gain[g] > 1e-6) {
        let slots: Vec<usize> = (0..m).filter(|&i| best[i].len() == 2 || (up[i] == g && up[home[best[i][1].node]] == g)).collect();
        let fresh: Vec<&Vec<Leg>> = cur.iter().filter(|r| r.len() > 2 && up[home[r[1].node]] == g).collect();
        if fresh.len() > slots.len() { continue; }
        for (j, &i) in slots.iter().enumerate() {
            if j < fresh.len() { best[i].clone_from(fresh[j]); } else {
                best[i] = vec![leg(0), leg(0)];
                retime(ins, &mut best[i], &mut 0);
            }
        }
        total += gain[g];
    }
    total
}

pub fn init_solution(ins: &Instance, rng: &mut Random) -> Solution {
    let (n, m) = (ins.requests.len(), ins.vehicles);
    if n == 0 || m == 0 { return vec![]; }
    let budget = n.min(110) as u64 * (if n < 90 { 35_000_000 } else { 50_000_000 }) + n.saturating_sub(250) as u64 * 15_000_000;
    let mut work = 0u64;
    let mut cur = vec![vec![leg(0), leg(0)]; m];
    for r in &mut cur { retime(ins, r, &mut work); }
    let mut bank: Vec<usize> = (0..n).collect();
    bank.shuffle(rng);
    bank.retain(|&k| insert(ins, &mut cur, k, f64::INFINITY, rng, &mut work).is_none());
    let mut cost: f64 = cur.iter().map(|r| length(r)).sum();
    let (mut best, mut trial, mut record) = (cur.clone(), cur.clone(), (bank.len(), cost));
    let crossing = ins.requests.iter().all(|q| ins.nodes[q.pickup].demand > 1e-6);
    let (mut price, mut gone) = (vec![4.0f64; n], vec![false; n]);
    let mut close: Vec<(u64, usize, usize)> = vec![];
    let (mut out, mut left, mut dirty) = (Vec::<usize>::new(), Vec::<usize>::new(), Vec::<usize>::new());
    let (mut packed, mut step, mut stuck, mut polished) = (0u64, 0u32, 0usize, false);
    while work < budget {
        work += (75 * n + 220 * m + 80 * bank.len() + 3500) as u64;
        step += 1;
        let eager = record.0 > 0;
        if eager { packed = work.min(budget - 1); }
        let t = work.saturating_sub(packed) as f64 / (budget - packed) as f64;
        stuck = if bank.is_empty() { 0 } else { stuck + 1 };
        if !eager && (stuck > 2000 || (t > 0.94 && !polished)) {
            polished = t > 0.94;
            cur.clone_from(&best);
            trial.clone_from(&best);
            bank.clear();
            cost = record.1;
        }
        let unit = record.1 / n as f64 + 1e-9;
        let temp = if eager { 0.5 } else if t < 0.55 { 0.9 * 0.08f64.powf(t / 0.55) } else { 0.7 * 0.08f64.powf((t - 0.55) / 0.45) };
        bank.shuffle(rng);
        let seed = if !bank.is_empty() && rng.random_bool(0.5) { bank[0] } else { rng.random_range(0..n) };
        let q = &ins.requests[seed];
        let (centre, mate) = if rng.random_bool(0.5) { (q.pickup, q.delivery) } else { (q.delivery, q.pickup) };
        let (row, far, c) = (&ins.distance[centre], &ins.distance[mate], &ins.nodes[centre]);
        let when = c.earliest + (c.latest - c.earliest) * rng.random::<f64>();
        let wt = 0.5 * rng.random::<f64>().powi(2);
        let both = if rng.random_bool(0.5) { 0.7 } else { 0.0 };
        close.clear();
        for (ri, r) in cur.iter().enumerate() {
            let (mut low, mut at) = (f64::INFINITY, 0);
            for i in 1..r.len() - 1 {
                let x = row[r[i].node] + wt * (r[i].leave - when).abs();
                if x < low { low = x; at = i; }
            }
            if at > 0 {
                let key = (low + both * far[r[at].node] + 0.2 * unit) * (0.3 + rng.random::<f64>());
                close.push((key.to_bits(), ri, at));
            }
        }
        let count = rng.random_range(2..6usize);
        if close.len() > count { close.select_nth_unstable_by_key(count, |e| e.0); }
        close.truncate(count);
        out.clear();
        left.clear();
        gone.fill(false);
        let longest = if rng.random_bool(0.12) { 18usize } else { 7 };
        for &(_, ri, at) in &close {
            let r = &mut trial[ri];
            let len = rng.random_range(1..longest);
            let from = at.saturating_sub(rng.random_range(0..len)).max(1);
            for x in &r[from..(from + len).min(r.len() - 1)] {
                let k = ins.request_of[x.node];
                if !gone[k] { gone[k] = true; out.push(k); }
            }
            r.retain(|x| x.node == 0 || !gone[ins.request_of[x.node]]);
            retime(ins, r, &mut work);
            work += 500 + 80 * r.len() as u64;
            dirty.push(ri);
        }
        if crossing && close.len() > 1 && rng.random_bool(0.2) {
            cross(ins, &mut trial, close[0].1, close[1].1, 2.0 * unit, rng, &mut work);
        }
        let take = bank.len().min(3);
        out.extend_from_slice(&bank[..take]);
        out.shuffle(rng);
        let order = rng.random_range(0..6u32);
        if order < 3 {
            out.sort_by_key(|&k| {
                let (p, d) = (ins.requests[k].pickup, ins.requests[k].delivery);
                OrderedFloat(match order {
                    0 => -price[k],
                    1 => ins.nodes[d].latest - ins.nodes[p].earliest - ins.distance[p][d],
                    _ => -ins.distance[0][p] - ins.distance[0][d],
                })
            });
            work += 400 * out.len() as u64;
        }
        work += 150 * out.len() as u64;
        let owed: f64 = bank[..take].iter().map(|&k| price[k]).sum();
        let mut delta: f64 = dirty.iter().map(|&r| length(&trial[r]) - length(&cur[r])).sum();
        let mut spare = unit * (owed - temp * rng.random::<f64>().max(1e-9).ln()) - delta;
        for &k in &out {
            match insert(ins, &mut trial, k, if eager { f64::INFINITY } else { spare }, rng, &mut work) {
                Some((add, r)) => {
                    delta += add;
                    spare -= add;
                    if !dirty.contains(&r) { dirty.push(r); }
                }
                None => { left.push(k); spare -= unit * price[k]; }
            }
            if spare < 0.0 && (!eager || left.len() >= take) { break; }
        }
        let accept = spare >= 0.0 || (eager && left.len() < take && left.len() + bank.len() - take < record.0);
        for r in dirty.drain(..) {
            if accept { cur[r].clone_from(&trial[r]); } else { trial[r].clone_from(&cur[r]); }
            work += 150;
        }
        if accept {
            bank.drain(..take);
            bank.extend_from_slice(&left);
            cost += delta;
            if !eager && delta < -1e-6 && step % 3 == 0 {
                record.1 -= graft(ins, &mut best, &cur, &bank);
                work += (260 * n + 350 * m + 1500) as u64;
            }
            if (bank.len(), cost + 1e-7) < record {
                record = (bank.len(), cost);
                best.clone_from(&cur);
                work += (150 * m + 20 * n) as u64;
            }
        }
        for &k in &bank { price[k] += 0.05; }
        if step % 64 == 0 {
            let fade = if bank.is_empty() { 0.99 } else { 0.998 };
            for p in &mut price { *p = 4.0 + (*p - 4.0) * fade; }
        }
    }
    best.iter().filter(|r| r.len() > 2).map(|r| r.iter().map(|x| x.node).collect()).collect()
}

pub fn score(ins: &Instance, state: &State, random: &mut Random) -> Vec<f64> {
    let n = ins.requests.len();
    if n == 0 { return vec![]; }
    let seed = if !state.bank.is_empty() && random.random_bool(0.5) {
        let (a, b) = (*state.bank.choose(random).unwrap(), *state.bank.choose(random).unwrap());
        if state.absences[a] > state.absences[b] { a } else { b }
    } else { random.random_range(0..n) };
    let s = &ins.requests[seed];
    let (centre, mate) = if random.random_bool(0.5) { (s.pickup, s.delivery) } else { (s.delivery, s.pickup) };
    let mode = random.random_range(0..100u32);
    let pace = 0.5 * random.random::<f64>().powi(2);
    let probe = |c: usize| {
        let (row, open, close) = (&ins.distance[c], ins.nodes[c].earliest, ins.nodes[c].latest);
        move |v: usize, start: f64| row[v] + pace * hi(0.0, hi(open - start, start - close))
    };
    let mut result = vec![-1e18; n];
    if mode < 60 {
        let (misfit, far) = (probe(centre), &ins.distance[mate]);
        let both = if random.random_bool(0.5) { 0.7 } else { 0.0 };
        let mut rivals: Vec<(u64, usize, usize, usize)> = Vec::with_capacity(state.routes.len());
        for (k, r) in state.routes.iter().enumerate().filter(|e| e.1.len() > 2) {
            let (mut low, mut other, mut at, mut second) = (1e18f64, 1e18f64, 1, 1);
            for &v in r {
                if let Some(w) = &state.visits[v] {
                    let d = misfit(v, w.start);
                    if d < low { low = d; at = w.position; }
                    if far[v] < other { other = far[v]; second = w.position; }
                }
            }
            let key = (low + both * other) * (0.3 + random.random::<f64>());
            rivals.push((key.to_bits(), k, at, second));
        }
        if rivals.len() > 7 {
            rivals.select_nth_unstable_by_key(7, |e| e.0);
            rivals.truncate(7);
        }
        rivals.sort_unstable_by_key(|e| e.0);
        let stride = [0.6, 1.3, 2.2, 3.5, 6.0][random.random_range(0..5usize)];
        let two = random.random_bool(0.3);
        for (rank, &(_, k, at, second)) in rivals.iter().enumerate() {
            let r = &state.routes[k];
            let middle = at as f64 + random.random_range(-1.5..1.5f64);
            for p in at.saturating_sub(20).max(1)..(r.len() - 1).min(at + 20) {
                let mut x = (p as f64 - middle).abs();
                if two { x = x.min(p.abs_diff(second) as f64 + 0.3); }
                let key = if mode < 7 && rank == 0 && r.len() <= 20 { 5.0 - 0.01 * x }
                    else { -x - stride * rank as f64 - random.random::<f64>() };
                let i = ins.request_of[r[p]];
                result[i] = hi(result[i], key);
            }
        }
        return result;
    }
    let noise = [0.3, 1.0, 2.5][random.random_range(0..3usize)];
    let mix = random.random_range(0.2..0.8f64);
    let (fp, fq, fc) = (probe(s.pickup), probe(s.delivery), probe(centre));
    for (i, r) in ins.requests.iter().enumerate() {
        let (Some(p), Some(q)) = (&state.visits[r.pickup], &state.visits[r.delivery]) else { continue };
        let key = if mode < 86 {
            let d = mix * fp(r.pickup, p.start) + (1.0 - mix) * fq(r.delivery, q.start);
            hi(d - 0.2 * (p.detour + q.detour), 0.3 * d)
        } else {
            fc(r.pickup, p.start).min(fc(r.delivery, q.start))
        };
        result[i] = -key * (1.0 + noise * random.random::<f64>());
    }
    result
}
