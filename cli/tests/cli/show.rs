//! `list` and `show`.

use crate::{folder_with, run_in};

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

fn run(command: &str) -> Result<String, String> {
    run_in(&folder_with(&[("k.rs", SOURCE)]), command)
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
    for chip in ["gfx1100", "gfx942", "gfx1201"] {
        assert!(show(chip).contains("s_endpgm") && show(chip).contains(chip));
        assert_eq!(
            run(&format!("show k.rs a::store -t {chip}")),
            Ok(show(chip))
        );
    }
    assert!(
        run("show k.rs fill_f32")
            .unwrap()
            .contains(".entry fill_f32")
    );
}

#[test]
fn shows_the_second_binary() {
    let source = "#[kernel] fn k(x: &mut [u32]) { x[global_idx().x] = 1 }";
    let folder = folder_with(&[("k.rs", source)]);
    for (stage, check) in [("opt", "assert"), ("ptx", "$failed")] {
        let show = |more| run_in(&folder, &format!("show k.rs k --as {stage}{more}")).unwrap();
        assert!(show("").contains(check) && !show(" --proved").contains(check));
    }
    let refusal = run("show k.rs square --as opt --proved").unwrap_err();
    assert!(refusal.contains("no second binary"), "{refusal}");
}

#[test]
fn shows_the_coarse_binary() {
    let source = "#[kernel] fn k(x: &mut [u32]) { x[global_idx().x] = 1 }";
    let folder = folder_with(&[("k.rs", source)]);
    let shown = run_in(&folder, "show k.rs k --coarse").unwrap();
    assert_eq!(shown.matches("st.global").count(), 4 + 1, "{shown}");
    let refusal = run_in(&folder, "show k.rs k --coarse --as gfx942").unwrap_err();
    assert!(refusal.contains("no coarse binary"), "{refusal}");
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
        ("show k.rs square --after polish", "no pass `polish`"),
        ("show k.rs square --after 0", "no pass `0`"),
        ("show k.rs square --as ptx -t gfx942", "different targets"),
        ("show k.rs square --as ir --proved", "goes with PTX"),
        ("show k.rs square --as opt --coarse", "goes with PTX"),
        ("show k.rs", "name one of the kernels"),
        ("list k.ptx", "not Rust source"),
        ("list .", "Cargo.toml"),
        ("show k.rs broken", "k.rs:12:46"),
    ] {
        let message = run(command).unwrap_err();
        assert!(message.contains(expected), "{command}: {message}");
    }
}

#[test]
fn shows_the_ir_after_each_pass() {
    let show = |words: &str| run(&format!("show k.rs a::store {words}")).unwrap();
    let passes = show("--as passes");
    let (number, name) = passes.lines().last().unwrap().split_once(' ').unwrap();
    assert_eq!(
        show(&format!("--after {number}")),
        show(&format!("--after {}", name.to_lowercase()))
    );
    assert!(show("--as ir").contains("= call") && !show("--after 1").contains("= call"));
}

#[test]
fn shows_source_above_what_it_became() {
    for (stage, product) in [
        ("ir", "fmul"),
        ("opt", "fmul"),
        ("ptx", "mul.rn"),
        ("gfx942", "v_mul_f32"),
    ] {
        let text = run(&format!("show k.rs square --source --as {stage}")).unwrap();
        let above = text[..text.find(product).unwrap()]
            .rsplit_once("k.rs:")
            .unwrap()
            .1;
        assert!(
            above.starts_with("13: #[kernel] fn square(x: f32"),
            "{text}"
        );
    }
}
