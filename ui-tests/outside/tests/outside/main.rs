//! What a user sees who depends on isowave from outside its checkout.

mod programs;
mod repeated;

use isowave_outside::{PACKAGES, checkout, children, is_released};
use std::fs;

const PLAIN: &str = "[dependencies]\nisowave = { ORIGIN }\n";

#[test]
fn each_released_package_has_the_licences_and_the_readme() {
    let released: Vec<_> = children(&PACKAGES).filter(|p| is_released(p)).collect();
    assert_eq!(released.len(), 13);
    for package in released {
        for name in ["LICENSE-APACHE", "LICENSE-MIT", "README.md"] {
            let (copy, original) = (package.join(name), checkout().join(name));
            let is_same = fs::read(&copy).ok() == Some(fs::read(original).unwrap());
            assert!(is_same, "{}", copy.display());
        }
    }
}
