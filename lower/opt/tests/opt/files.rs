//! Each file in `files/` is a module, a line `--- PASSES`, and the functions that those passes leave.
//! `all` is the whole pipeline, `proved` its second form of the kernel, and `nvidia` the last touches
//! for PTX. `ISOWAVE_BLESS=1` rewrites the expected part.

use std::path::Path;
use std::{env, fs};

use isowave_ir::parse;
use isowave_opt::{Pass, optimise, optimise_and_prove, run_passes, shape_for_nvidia};

use crate::OPTIONS;

fn run(input: &str, passes: &str) -> String {
    let mut module = parse(input).unwrap();
    let find = |name: &str| {
        Pass::ALL
            .iter()
            .copied()
            .find(|pass| format!("{pass:?}").eq_ignore_ascii_case(name))
            .expect(name)
    };
    match passes {
        "all" => optimise(&mut module, &OPTIONS),
        "proved" => optimise_and_prove(&mut module, &OPTIONS)
            .map(|proved| module = proved.expect("a second form").module),
        "nvidia" => {
            shape_for_nvidia(&mut module);
            Ok(())
        }
        _ => run_passes(
            &mut module,
            &passes.split(' ').map(find).collect::<Vec<_>>(),
            &OPTIONS,
        ),
    }
    .unwrap();
    let text = module.to_string();
    assert_eq!(
        parse(&text).unwrap().to_string(),
        text,
        "the text form reads back"
    );
    let functions: Vec<String> = module.functions.values().map(|f| f.to_string()).collect();
    functions.join("\n")
}

#[test]
fn passes_give_what_the_files_expect() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/opt/files");
    let paths: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!paths.is_empty());
    for path in paths {
        println!("{}", path.display());
        let text = fs::read_to_string(&path).unwrap().replace('\r', "");
        let (input, rest) = text
            .split_once("--- ")
            .expect("a line that names the passes");
        let (passes, expected) = rest.split_once('\n').unwrap();
        let found = run(input, passes);
        if env::var_os("ISOWAVE_BLESS").is_some() {
            fs::write(&path, format!("{input}--- {passes}\n{found}")).unwrap();
        } else {
            assert!(found == expected, "{} now gives:\n{found}", path.display());
        }
    }
}
