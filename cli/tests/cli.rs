//! The program, run as cargo runs it.

use std::fs;
use std::process::Command;

const SOURCE: &str = "
    #[kernel(instantiate(<u8>, <f32>))]
    fn fill<T: Copy>(value: T, out: &mut T) { *out = value }

    mod a {
        fn seven() -> u32 { 3 + 4 }
        #[kernel] fn store(out: &mut u32) { *out = seven() }
    }

    mod b {
        #[kernel(targets(ptx))] fn store() {}
        #[kernel] fn broken() { other_crate::helper() }
        #[kernel] fn square(x: f32, out: &mut f32) { *out = x * x }
    }
";

/// What it prints on success, or else its error.
fn run(command: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.rs"), SOURCE).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_cargo-isowave"))
        .args(command.split(' '))
        .current_dir(&folder)
        .output()
        .unwrap();
    match output.status.success() {
        true => Ok(String::from_utf8(output.stdout).unwrap()),
        false => Err(String::from_utf8(output.stderr).unwrap()),
    }
}

#[test]
fn lists_kernels_with_or_without_cargo() {
    let expected = "fill_u8\nfill_f32\na::store\nb::store\nb::broken\nb::square\n";
    assert_eq!(run("isowave list k.rs").unwrap(), expected);
    assert_eq!(run("list k.rs").unwrap(), expected);
}

#[test]
fn shows_each_stage() {
    let show = |stage| run(&format!("isowave show k.rs a::store --as {stage}")).unwrap();
    assert!(show("ir").contains("seven"));
    assert!(!show("opt").contains("seven") && show("opt").contains("store"));
    assert!(show("ptx").contains(".entry store"));
    assert!(show("gfx1100").contains("s_endpgm"));
    assert!(
        run("show k.rs fill_f32")
            .unwrap()
            .contains(".entry fill_f32")
    );
}

#[test]
fn reports_uniform_values_on_the_vector_unit() {
    let report = |kernel| run(&format!("show k.rs {kernel} --as scalarisation")).unwrap();
    assert_eq!(report("a::store"), "");
    assert!(report("square").starts_with("k.rs:13: v_mul_f32"));
}

#[test]
fn errors_name_their_cause() {
    for (command, expected) in [
        ("list gone.rs", "cannot read gone.rs"),
        ("show k.rs fil", "there are fill_u8, fill_f32"),
        ("show k.rs store", "any of a::store, b::store"),
        ("show k.rs b::store --as gfx1100", "leaves this target out"),
        ("show k.rs broken", "k.rs:12:46"),
    ] {
        let message = run(command).unwrap_err();
        assert!(message.contains(expected), "{command}: {message}");
    }
}
