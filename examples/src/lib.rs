//! What the examples share: picture files and a progress report.

mod picture;
mod progress;

use isowave::Device;
pub use picture::{Output, read, read_grey};
pub use progress::Progress;

/// The devices for tests to run on: the one that `ISOWAVE_DEVICE` names, else every emulator.
pub fn test_devices() -> isowave::Result<Vec<Device>> {
    if std::env::var_os("ISOWAVE_DEVICE").is_some() {
        return Ok(vec![Device::best()?]);
    }
    let targets = isowave::Target::ALL.iter();
    targets.map(|t| Device::open(&format!("emu:{t}"))).collect()
}
