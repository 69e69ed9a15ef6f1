//! The JSON form that every instance has, whatever the problem's own file format.

use super::{File, Named, Problem};
use crate::guest::encode;
use anyhow::Result;
use serde::{Deserialize, Serialize};

/// Its one key tells it from any JSON that a problem reads itself.
#[derive(Serialize, Deserialize)]
struct Envelope<I> {
    wasm_ahd_instance: I,
}

pub(super) fn is_envelope(file: &File) -> bool {
    file.text.trim_start().strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with("\"wasm_ahd_instance\""))
}

/// The instances in a file, which is in the problem's own format or in the JSON form that `wasm-ahd instances` writes.
pub fn read<P: Problem>(problem: &P, file: &File) -> Result<Vec<Named<P::Instance>>> {
    match is_envelope(file) {
        true => Ok(vec![Named::new(file.name(), file.json::<Envelope<_>>()?.wasm_ahd_instance)]),
        false => problem.read(file),
    }
}

/// Plain JSON if the problem's reader gets the same instance back from that, and otherwise JSON in an envelope.
pub(super) fn write<P: Problem>(problem: &P, instance: &P::Instance) -> Result<String> {
    let plain = File::new("instance.json", serde_json::to_string(instance)? + "\n");
    match problem.recognises(&plain).then(|| problem.read(&plain).ok()).flatten().as_deref() {
        Some([read]) if encode(&read.instance) == encode(instance) => Ok(plain.text),
        _ => Ok(serde_json::to_string(&Envelope { wasm_ahd_instance: instance })? + "\n"),
    }
}
