//! The crate embeds its prompts and templates, and cargo cannot see a file added there.

fn main() {
    println!("cargo::rerun-if-changed=prompts");
    println!("cargo::rerun-if-changed=templates");
}
