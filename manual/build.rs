//! Writes each snippet that must compile as a module of one program.

#[allow(dead_code)]
mod pages;

use std::path::PathBuf;
use std::{env, fs, io};

use pages::Check;

const RUN: &str = "
pub(crate) fn run_snippet() -> std::process::ExitCode {
    std::process::Termination::report(main())
}
";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=../README.md");
    println!("cargo::rerun-if-changed=../docs");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let (mut modules, mut programs) = (String::new(), String::new());
    for snippet in pages::pages().iter().flat_map(pages::Page::snippets) {
        let (name, mut source) = (snippet.name, snippet.source);
        match snippet.check {
            Check::Compiles => {}
            Check::Runs | Check::Fails => {
                source += RUN;
                programs += &format!("({name:?}, {name}::run_snippet),\n");
            }
            _ => continue,
        }
        let path = out.join(format!("{name}.rs"));
        fs::write(&path, source)?;
        modules += &format!("#[allow(dead_code, unsafe_code)] #[path = {path:?}] mod {name};\n");
    }
    let table = format!("const PROGRAMS: &[Program] = &[\n{programs}];\n");
    fs::write(out.join("snippets.rs"), modules + &table)
}
