//! The trusted half.

use super::skeleton::within_limits;
use super::types::State;
use crate::control::{Control, Task};
use crate::input::Stream;
use wasm_ahd_sdk::problem::{Brief, Function, Part};
use wasm_ahd_sdk::skeleton::episode::Environment;

/// The settings of `acrobot`.
pub type Acrobot = Control<State>;

impl Task for State {
    const AXES: [&'static str; 2] = ["step", "height of the free end"];

    fn brief() -> Brief {
        let function = Function::new("choose_action", Part::Sole, include_str!("template.rs"));
        Brief {
            summary: "Acrobot: a policy that swings a double pendulum up".into(),
            description: include_str!("description.md").into(),
            types: include_str!("types.rs").into(),
            functions: vec![function.starter(include_str!("starter.rs"))],
            ..Brief::default()
        }
    }

    fn start(stream: &mut Stream) -> State {
        let [theta1, theta2, omega1, omega2] = std::array::from_fn(|_| stream.between(-0.1, 0.1));
        State { theta1, theta2, omega1, omega2 }
    }

    fn is_possible(&self) -> bool {
        within_limits(*self) == *self
    }

    fn cost(&self, steps: usize) -> f64 {
        match self.at_goal() {
            true => steps as f64 / State::STEPS as f64,
            false => 2.0 - self.height(),
        }
    }

    fn plotted(&self, step: usize) -> [f64; 2] {
        [step as f64, self.height()]
    }
}
