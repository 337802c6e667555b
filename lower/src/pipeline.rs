//! From a kernel's IR to its binaries.

use isowave_ir::{Error, Loc, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Ptx,
    Gfx1100,
}

pub struct Options {
    pub optimise: bool,
    pub verify: bool,
}

pub struct Binary {
    pub target: Target,
    pub bytes: Vec<u8>,
    pub can_panic: bool,
    pub shared_bytes: u32,
    pub uses_waves: bool,
}

pub fn compile(_: Module, _: &[Target], _: &Options) -> Result<Vec<Binary>, Error> {
    Err(Error::new(Loc::KERNEL, "there is no back end yet"))
}
