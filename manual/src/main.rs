//! Holds every Rust snippet of the manual, and runs the program that `SNIPPET` names.

use std::process::ExitCode;

type Program = (&'static str, fn() -> ExitCode);

include!(concat!(env!("OUT_DIR"), "/snippets.rs"));

fn main() -> ExitCode {
    let wanted = std::env::var("SNIPPET").unwrap_or_default();
    if let Some((_, run)) = PROGRAMS.iter().find(|(name, _)| *name == wanted) {
        return run();
    }
    let names: Vec<_> = PROGRAMS.iter().map(|(name, _)| name).collect();
    eprintln!("set SNIPPET to one of {names:?}");
    ExitCode::from(2)
}
