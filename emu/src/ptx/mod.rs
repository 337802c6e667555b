//! The PTX emulator.

use crate::{Error, ErrorKind, Kernel, Result};

pub(crate) fn load(_bytes: &[u8]) -> Result<Vec<Kernel>> {
    Err(Error::new(ErrorKind::InvalidModule, "PTX is not supported"))
}
