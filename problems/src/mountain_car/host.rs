//! The trusted half.

use super::skeleton::{GOAL, LEFT_END, RIGHT_END, TOP_SPEED};
use super::types::State;
use crate::control::{Control, Task};
use crate::input::Stream;
use wasm_ahd_sdk::problem::{Brief, Function, Part};
use wasm_ahd_sdk::skeleton::episode::Environment;

/// The settings of `mountain-car`.
pub type MountainCar = Control<State>;

impl Task for State {
    const AXES: [&'static str; 2] = ["position", "velocity"];

    fn brief() -> Brief {
        let function = Function::new("choose_action", Part::Sole, include_str!("template.rs"));
        Brief {
            summary: "Mountain Car: a policy that drives out of a valley".into(),
            description: include_str!("description.md").into(),
            types: include_str!("types.rs").into(),
            functions: vec![function.starter(include_str!("starter.rs"))],
            ..Brief::default()
        }
    }

    fn start(stream: &mut Stream) -> State {
        State { position: stream.between(-0.6, -0.4), velocity: 0.0 }
    }

    fn is_possible(&self) -> bool {
        (LEFT_END..=RIGHT_END).contains(&self.position) && self.velocity.abs() <= TOP_SPEED
    }

    fn cost(&self, steps: usize) -> f64 {
        match self.at_goal() {
            true => (steps - 1) as f64 / State::STEPS as f64,
            false => 1.0 + (GOAL - self.position).max(0.0),
        }
    }

    fn plotted(&self, _step: usize) -> [f64; 2] {
        [self.position, self.velocity]
    }
}
