//! From a kernel's IR to its binaries.

use std::{panic, thread};

use isowave_ir::{Error, Flags, Function, Loc, Module, Op};

/// The passes recurse as deep as calls and control flow nest, which they bound. The memory is only
/// reserved, not touched.
const STACK_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Ptx,
    Gfx1100,
}

impl Target {
    fn wave_size(self) -> u32 {
        match self {
            Target::Ptx => isowave_ptx::WAVE_SIZE,
            Target::Gfx1100 => isowave_amdgpu::GFX1100.wave_size,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub optimise: bool,
    /// Checks the IR after each pass, and proves the register allocation.
    pub verify: bool,
    /// Also gives the assembly text of machine code.
    pub listing: bool,
}

impl Options {
    fn for_amd(&self) -> isowave_amdgpu::Options {
        isowave_amdgpu::Options {
            optimise: self.optimise,
            verify: self.verify,
            assembly: self.listing,
            ..Default::default()
        }
    }

    fn for_optimiser(&self, target: Target) -> isowave_opt::Options {
        isowave_opt::Options {
            wave_size: target.wave_size(),
            optimise: self.optimise,
            verify: self.verify,
        }
    }
}

pub struct Binary {
    pub target: Target,
    pub bytes: Vec<u8>,
    pub listing: Option<String>,
    pub can_panic: bool,
    pub shared_bytes: u32,
    pub uses_waves: bool,
}

pub fn compile(
    module: Module,
    targets: &[Target],
    options: &Options,
) -> Result<Vec<Binary>, Error> {
    with_deep_stack(|| {
        // Asked before optimisation, so that which launches are refused does not depend on it.
        let is_wave_op = |op: Op| op.is(Flags::WHOLE_WAVE);
        let uses_waves = module
            .functions
            .values()
            .any(|func| contains(func, is_wave_op));
        isowave_opt::check_uniformity(&module, &options.for_optimiser(Target::Ptx))?;
        let mut binaries = Vec::new();
        for alike in targets.chunk_by(|a, b| a.wave_size() == b.wave_size()) {
            let optimised = optimised(module.clone(), alike[0], options)?;
            for &target in alike {
                binaries.push(back_end(&optimised, target, options, uses_waves)?);
            }
        }
        Ok(binaries)
    })
}

/// The IR as the target's back end gets it.
pub fn optimise(module: Module, target: Target, options: &Options) -> Result<Module, Error> {
    with_deep_stack(|| optimised(module, target, options))
}

/// The uniform values that an AMD kernel computes on the vector unit, each with its place and reason.
pub fn scalarisation(
    module: Module,
    options: &Options,
) -> Result<Vec<isowave_amdgpu::Unscalarised>, Error> {
    with_deep_stack(|| {
        let module = optimised(module, Target::Gfx1100, options)?;
        let options = isowave_amdgpu::Options {
            report: true,
            ..options.for_amd()
        };
        Ok(isowave_amdgpu::compile(&module, &options)?
            .unscalarised
            .unwrap_or_default())
    })
}

fn optimised(mut module: Module, target: Target, options: &Options) -> Result<Module, Error> {
    isowave_opt::optimise(&mut module, &options.for_optimiser(target))?;
    Ok(module)
}

fn back_end(
    module: &Module,
    target: Target,
    options: &Options,
    uses_waves: bool,
) -> Result<Binary, Error> {
    let (bytes, listing, shared_bytes) = match target {
        Target::Ptx => {
            let output = isowave_ptx::compile(module, options.verify)?;
            (output.text.into_bytes(), None, output.shared_bytes)
        }
        Target::Gfx1100 => {
            let output = isowave_amdgpu::compile(module, &options.for_amd())?;
            (output.code_object, output.assembly, output.shared_bytes)
        }
    };
    let can_panic = contains(module.entry(), |op| op.is(Flags::PANICS));
    Ok(Binary {
        target,
        bytes,
        listing,
        can_panic,
        shared_bytes,
        uses_waves,
    })
}

fn contains(func: &Function, wanted: impl Fn(Op) -> bool) -> bool {
    let mut found = false;
    func.walk_insts(func.body, |inst| found |= wanted(inst.op));
    found
}

fn with_deep_stack<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    thread::scope(|scope| {
        let worker = thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, work);
        let worker = worker.map_err(|error| {
            Error::new(
                Loc::KERNEL,
                format!("cannot start the compiler's thread: {error}"),
            )
        })?;
        worker
            .join()
            .unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}
