//! Episodes: the heuristic is a policy that sees a state and picks an action, until the goal or a limit of steps.
//!
//! The guest plays and hands in only its actions. The judge replays them, so it trusts no state that a guest computed.

use crate::guest::Illegal;

/// The state of a deterministic system. Take `sin` and the like from `libm`, so that guest and judge agree to the bit.
pub trait Environment: Clone {
    /// Actions are numbered from 0 to one less than this.
    const ACTIONS: usize;
    /// The most steps in an episode.
    const STEPS: usize;

    /// The state one step later.
    fn after(&self, action: usize) -> Self;

    /// Whether the episode ends in this state.
    fn at_goal(&self) -> bool;
}

/// The actions that `policy` takes from `start`. It is given the state and the actions so far.
pub fn play<E: Environment>(start: &E, mut policy: impl FnMut(&E, &[usize]) -> usize) -> Result<Vec<usize>, Illegal> {
    let (mut state, mut actions) = (start.clone(), Vec::new());
    while actions.len() < E::STEPS && !state.at_goal() {
        let action = policy(&state, &actions);
        state = step(&state, action, actions.len())?;
        actions.push(action);
    }
    Ok(actions)
}

/// Every state from `start` on. The actions must make up one whole episode, no more and no less.
pub fn replay<E: Environment>(start: &E, actions: &[usize]) -> Result<Vec<E>, Illegal> {
    let mut states = vec![start.clone()];
    loop {
        let taken = states.len() - 1;
        let is_over = taken == E::STEPS || states[taken].at_goal();
        match (actions.get(taken), is_over) {
            (Some(&action), false) => states.push(step(&states[taken], action, taken)?),
            (Some(_), true) => return Err(Illegal::at(taken, "the actions go on after the end of the episode")),
            (None, false) => return Err(Illegal::at(taken, "the actions end before the episode does")),
            (None, true) => return Ok(states),
        }
    }
}

fn step<E: Environment>(state: &E, action: usize, taken: usize) -> Result<E, Illegal> {
    if action >= E::ACTIONS {
        return Err(Illegal::at(taken, format!("action {action} is not one of 0 to {}", E::ACTIONS - 1)));
    }
    Ok(state.after(action))
}

/// One classical fourth-order Runge-Kutta step of a system whose rates of change are `rates(state)`.
pub fn runge_kutta<const N: usize>(state: [f64; N], duration: f64, rates: impl Fn([f64; N]) -> [f64; N]) -> [f64; N] {
    let ahead = |rates: [f64; N], time: f64| std::array::from_fn(|i| state[i] + time * rates[i]);
    let first = rates(state);
    let second = rates(ahead(first, duration / 2.0));
    let third = rates(ahead(second, duration / 2.0));
    let fourth = rates(ahead(third, duration));
    ahead(std::array::from_fn(|i| first[i] + 2.0 * second[i] + 2.0 * third[i] + fourth[i]), duration / 6.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Adds its actions up, to reach 2.
    #[derive(Clone, Debug, PartialEq)]
    struct Counter(usize);

    impl Environment for Counter {
        const ACTIONS: usize = 2;
        const STEPS: usize = 3;

        fn after(&self, action: usize) -> Counter {
            Counter(self.0 + action)
        }

        fn at_goal(&self) -> bool {
            self.0 == 2
        }
    }

    #[test]
    fn episode_ends_at_the_goal_or_the_limit() {
        assert_eq!(play(&Counter(0), |_, _| 1), Ok(vec![1, 1]));
        assert_eq!(play(&Counter(0), |_, _| 0), Ok(vec![0, 0, 0]));
        assert_eq!(play(&Counter(0), |_, _| 2), Err(Illegal::at(0, "action 2 is not one of 0 to 1")));
    }

    #[test]
    fn replay_takes_only_whole_episodes() {
        assert_eq!(replay(&Counter(0), &[1, 1]), Ok(vec![Counter(0), Counter(1), Counter(2)]));
        for (actions, step) in [(&[1][..], 1), (&[1, 1, 0], 2), (&[0, 0, 0, 0], 3), (&[2], 0)] {
            assert_eq!(replay(&Counter(0), actions).unwrap_err().step, Some(step));
        }
    }
}
