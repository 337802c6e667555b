//! The same source built again: in another folder, and after an edit.

use crate::PLAIN;
use isowave_outside::{Package, checkout, children, target};
use std::fs;

const FOLDERS: [&str; 2] = ["app", "a longer/päth to the/app"];

#[test]
fn a_program_has_the_same_bytes_in_any_folder() {
    let [first, second] = FOLDERS.map(|folder| {
        let package = Package::in_folder(folder, "same", 2024, PLAIN);
        package.write("src/main.rs", include_str!("../../programs/saxpy.rs"));
        package.cargo_afresh("build");
        let program = format!("debug/same{}", std::env::consts::EXE_SUFFIX);
        fs::read(target().join(program)).unwrap()
    });
    assert!(first == second);
}

/// Cargo itself gives such a library's symbols names that depend on its folder, so the programs
/// cannot be compared whole.
#[test]
fn kernels_from_a_library_in_another_folder_expand_to_the_same_text() {
    let [first, second] = FOLDERS.map(|folder| {
        let tables = format!("{PLAIN}tour.path = '../library'");
        let package = Package::in_folder(folder, "expanded", 2024, &tables);
        package.write(
            "../library/Cargo.toml",
            "[package]\nname = 'tour'\nedition = '2021'\n\
             [dependencies]\ngpu = { package = 'isowave', ORIGIN }",
        );
        package.write("../library/src/lib.rs", "pub mod kernels;");
        let kernels = include_str!("../../programs/kernels.rs");
        package.write("../library/src/kernels.rs", kernels);
        package.write("src/main.rs", include_str!("../../programs/downstream.rs"));
        let line = 1 + kernels
            .lines()
            .position(|l| l.contains("values[i]"))
            .unwrap();
        let binaries = package.cargo_afresh("run");
        assert!(binaries.starts_with(&format!("tour/src/kernels.rs:{line} src/main.rs:")));
        let expansion = package.cargo_afresh("rustc -- -Zunpretty=expanded");
        assert!(
            expansion.contains(".entry read") && expansion.contains(".entry scaled_twice_Twice")
        );
        for place in [checkout(), package.folder.parent().unwrap()] {
            let place = place.to_str().unwrap();
            assert!(!binaries.contains(place) && !expansion.contains(place));
        }
        (binaries, expansion)
    });
    assert!(first == second);
}

#[test]
fn a_rebuild_compiles_only_the_kernels_that_changed() {
    let package = Package::new("rebuilt", 2024, PLAIN);
    let run = |above: &str, divisor: &str, host: &str| {
        let source = format!(
            "{above}#[isowave::device] const DIVISOR: u32 = {divisor};
            #[isowave::kernel] fn rebuilt(x: &mut [u32]) {{ x[0] = 12 / DIVISOR; }}
            fn main() -> isowave::Result<()> {{
                let device = isowave::Device::best()?;
                let mut x = device.zeros(1)?;
                rebuilt::launch(&device, isowave::Grid::new(1, 1), &mut x)?;
                print!(\"{host} {{:?}} {{}}\", x.to_vec()?, rebuilt::KERNEL.descriptor().panics[0].line);
                Ok(())
            }}"
        );
        package.write("src/main.rs", &source);
        package.cargo("run")
    };
    let entry = || {
        let is_ours = |text: String| text.contains("DIVISOR");
        let path = children(&target().join("debug/isowave"))
            .find(|path| fs::read_to_string(path).is_ok_and(is_ours))
            .unwrap();
        (fs::metadata(&path).unwrap().modified().unwrap(), path)
    };
    assert_eq!(run("", "3", "first"), "first [4] 2");
    let first = entry();
    assert_eq!(run("/* moved */", "3", "host"), "host [4] 2");
    assert_eq!(entry(), first);
    assert_eq!(run("", "4", "item"), "item [3] 2");
    assert_eq!(run("\n", "4", "line"), "line [3] 3");

    let text = fs::read(&first.1).unwrap();
    fs::write(&first.1, &text[..text.len() - 100]).unwrap();
    assert_eq!(run("\n", "4", "damaged"), "damaged [3] 3");
}
