//! The register of cases.

use crate::Outcome;
use isowave::Device;

/// One named check.
pub struct Case {
    pub(crate) path: &'static str,
    pub(crate) run: fn(&Device) -> Outcome,
    pub(crate) depends_on_wave_size: bool,
}

impl Case {
    /// The function's path below `cases`, such as `wave::ballots`.
    pub fn name(&self) -> &'static str {
        self.path.trim_start_matches("isowave_conformance::cases::")
    }

    /// Runs the case. It is an error if the device gave a wrong result.
    pub fn run(&self, device: &Device) -> Outcome {
        let mut output = (self.run)(device)?;
        output.wave_size = (self.depends_on_wave_size).then(|| device.target().wave_size());
        Ok(output)
    }
}

inventory::collect!(Case);

/// Every case, sorted by name.
pub fn cases() -> Vec<&'static Case> {
    let mut cases: Vec<_> = inventory::iter::<Case>.into_iter().collect();
    cases.sort_by_key(|case| case.name());
    cases
}

/// Registers functions as cases. One that is left out gets a dead-code warning.
///
/// A list that starts with `by_wave_size:` holds cases whose right result depends on that.
macro_rules! cases {
    (by_wave_size: $($name:ident),+ $(,)?) => {
        cases!(@all true, $($name),+);
    };
    ($($name:ident),+ $(,)?) => {
        cases!(@all false, $($name),+);
    };
    (@all $depends:literal, $($name:ident),+) => {$(
        inventory::submit!($crate::Case {
            path: concat!(module_path!(), "::", stringify!($name)),
            run: $name,
            depends_on_wave_size: $depends,
        });
    )+};
}
