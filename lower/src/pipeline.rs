//! From a kernel's IR to its binaries.

use isowave_ir::lean::*;
use isowave_ir::{Error, Flags, Isa, Loc, Module};

use isowave_opt::Questions;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Ptx,
    Gfx1100,
    Gfx1201,
    Gfx942,
}

impl Target {
    fn chip(self) -> Option<(&'static isowave_amdgpu::Chip, Isa)> {
        match self {
            Target::Ptx => None,
            Target::Gfx1100 => Some((&isowave_amdgpu::GFX1100, Isa::Gfx1100)),
            Target::Gfx1201 => Some((&isowave_amdgpu::GFX1201, Isa::Gfx1201)),
            Target::Gfx942 => Some((&isowave_amdgpu::GFX942, Isa::Gfx942)),
        }
    }

    fn wave_size(self) -> u32 {
        self.chip()
            .map_or(isowave_ptx::WAVE_SIZE, |(chip, _)| chip.wave_size)
    }

    /// The instruction sets that the kernel may have a binary for, lowest first, and how many of
    /// them may fail before one works. Unless the user named levels of PTX, those are all that the
    /// kernel can tell apart, and it is enough that the highest works.
    fn isas(self, module: &Module, questions: &Questions) -> (Vec<Isa>, usize) {
        if let Some((_, isa)) = self.chip() {
            return (vec![isa], 0);
        }
        if !module.kernel.levels.is_empty() {
            return (module.kernel.levels.clone(), 0);
        }
        let mut isas = questions.isas.clone();
        isas.keep(|&isa| isa.is_nvidia() && isa > Isa::Sm75);
        let optional = isas.len();
        isas.insert(0, Isa::Sm75);
        (isas, optional)
    }

    /// `work` on the module for the lowest instruction set on which it succeeds.
    fn lowest<T>(
        self,
        module: &Module,
        work: impl Fn(Module) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (isas, optional) = self.isas(module, &Questions::of(module));
        for &isa in &isas[..optional] {
            if let Ok(result) = work(copy_for(module, isa)) {
                return Ok(result);
            }
        }
        work(copy_for(module, isas[optional]))
    }
}

fn copy_for(module: &Module, isa: Isa) -> Module {
    let mut copy = module.clone();
    copy.kernel.isa = isa;
    copy
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub optimise: bool,
    /// Checks the IR after each pass, and proves the register allocation.
    pub verify: bool,
    /// Also gives the assembly text of machine code.
    pub listing: bool,
    /// For tests: AMD keeps values in at most this many registers of each file.
    pub scarce_registers: Option<u32>,
}

impl Options {
    fn for_amd(&self, target: Target) -> isowave_amdgpu::Options {
        let defaults = isowave_amdgpu::Options::default();
        isowave_amdgpu::Options {
            target: target.chip().map_or(defaults.target, |(chip, _)| chip),
            optimise: self.optimise,
            verify: self.verify,
            assembly: self.listing,
            scarce_registers: self.scarce_registers.or(defaults.scarce_registers),
            ..defaults
        }
    }

    fn for_optimiser(&self, target: Target) -> isowave_opt::Options {
        isowave_opt::Options {
            wave_size: target.wave_size(),
            optimise: self.optimise,
            verify: self.verify,
            samplers: target != Target::Gfx942,
            buffers: target != Target::Ptx,
        }
    }
}

pub struct Binary {
    pub target: Target,
    pub isa: Isa,
    pub bytes: Vec<u8>,
    pub listing: Option<String>,
    pub can_panic: bool,
    pub shared_bytes: u32,
    pub uses_waves: bool,
    pub proved: Option<Proved>,
    pub coarse: Option<Coarse>,
}

impl Binary {
    /// Whether it is PTX of a higher level than the lowest among the kernel's `binaries`.
    pub fn is_upgrade(&self, binaries: &[Binary]) -> bool {
        (binaries.iter()).any(|other| other.target == self.target && other.isa < self.isa)
    }
}

/// A second binary, with the same name and interface, for the launches that pass a test. It lacks
/// the checks that those cannot fail, computes in 32 bits what they keep small, and relies on their alignment.
pub struct Proved {
    pub bytes: Vec<u8>,
    pub listing: Option<String>,
    /// Steps of `isowave-precondition`.
    pub precondition: Vec<u8>,
}

/// PTX for large launches, in which each block does the work of several. It is made of the proved binary,
/// if there is one. Before the status pointer it takes the launch's own number of blocks along x.
pub struct Coarse {
    pub bytes: Vec<u8>,
    pub blocks: u32,
}

#[cfg(feature = "build")]
pub fn compile(
    module: Module,
    targets: &[Target],
    options: &Options,
) -> Result<Vec<Binary>, Error> {
    with_deep_stack(|| compile_on_deep_stack(&module, targets, options))
}

/// Whether the kernel passes the uniformity check. It needs as deep a stack as the next function.
pub(crate) fn is_uniform_enough(module: &Module) -> bool {
    isowave_opt::check_uniformity(module, &isowave_opt::Options::default()).is_ok()
}

/// For the front end's thread, since the passes recurse as deep as calls and control flow nest.
pub(crate) fn compile_on_deep_stack(
    module: &Module,
    targets: &[Target],
    options: &Options,
) -> Result<Vec<Binary>, Error> {
    isowave_opt::check_uniformity(module, &options.for_optimiser(Target::Ptx))?;
    let mut compilation = Compilation {
        questions: Questions::of(module),
        uses_waves: module.contains(|op| op.is(Flags::WHOLE_WAVE)),
        module,
        options,
        optimised: Vec::new(),
    };
    let mut binaries = Vec::new();
    for &target in targets {
        binaries.append(&mut compilation.levels(target)?);
    }
    Ok(binaries)
}

struct Compilation<'a> {
    module: &'a Module,
    options: &'a Options,
    questions: Questions,
    /// Asked before optimisation, so that which launches are refused does not depend on it.
    uses_waves: bool,
    optimised: Vec<Optimised>,
}

/// The kernel for all targets that give these answers to its questions.
struct Optimised {
    answers: isowave_opt::Options,
    module: Module,
    proved: Option<isowave_opt::Proved>,
}

impl Compilation<'_> {
    /// A target's binaries, lowest first, each different from the one before.
    fn levels(&mut self, target: Target) -> Result<Vec<Binary>, Error> {
        let (isas, optional) = target.isas(self.module, &self.questions);
        let mut levels: Vec<Binary> = Vec::new();
        for (index, isa) in isas.into_iter().enumerate() {
            let binary = match self.binary(target, isa) {
                Err(_) if levels.is_empty() && index < optional => continue,
                binary => binary?,
            };
            if levels
                .last()
                .is_none_or(|lower| code(lower) != code(&binary))
            {
                levels.push(binary);
            }
        }
        Ok(levels)
    }

    fn binary(&mut self, target: Target, isa: Isa) -> Result<Binary, Error> {
        let (options, uses_waves) = (self.options, self.uses_waves);
        let Optimised { module, proved, .. } = self.optimised(target, isa)?;
        module.kernel.isa = isa;
        let mut binary = back_end(module, target, options, uses_waves)?;
        if let Some(proved) = proved {
            proved.module.kernel.isa = isa;
            let second = back_end(&proved.module, target, options, uses_waves)?;
            binary.shared_bytes = binary.shared_bytes.max(second.shared_bytes);
            binary.proved = (second.bytes != binary.bytes).then(|| Proved {
                bytes: second.bytes,
                listing: second.listing,
                precondition: proved.precondition.clone(),
            });
        }
        let best = match proved {
            Some(proved) if binary.proved.is_some() => &proved.module,
            _ => module,
        };
        if target == Target::Ptx
            && options.optimise
            && let Some((coarse, blocks)) = isowave_opt::coarsen(best)
            // Its parameters may just exceed the limit.
            && coarse.kernel.status_piece().offset < isowave_ptx::MAX_PARAMS
        {
            let bytes = back_end(&coarse, target, options, uses_waves)?.bytes;
            binary.coarse = Some(Coarse { bytes, blocks });
        }
        Ok(binary)
    }

    fn optimised(&mut self, target: Target, isa: Isa) -> Result<&mut Optimised, Error> {
        let answers = self.options.for_optimiser(target);
        let is_alike = |other: &Optimised| {
            let theirs = (other.module.kernel.isa, &other.answers);
            self.questions.have_same_answers(theirs, (isa, &answers))
                && (!other.module.is_for_one_vendor || theirs.0.is_nvidia() == isa.is_nvidia())
        };
        if let Some(index) = self.optimised.iter().position(is_alike) {
            return Ok(&mut self.optimised[index]);
        }
        let mut module = copy_for(self.module, isa);
        let proved = isowave_opt::optimise_and_prove(&mut module, &answers)?;
        Ok(self.optimised.push_mut(Optimised {
            answers,
            module,
            proved,
        }))
    }
}

/// PTX without its `.version` and `.target` lines.
fn code(binary: &Binary) -> Option<&[u8]> {
    binary.bytes.splitn(3, |&byte| byte == b'\n').last()
}

/// The IR as the target's back end gets it.
pub fn optimise(module: Module, target: Target, options: &Options) -> Result<Module, Error> {
    with_deep_stack(|| target.lowest(&module, |copy| optimised(copy, target, options)))
}

/// The IR of the target's second binary, if it has one.
#[cfg(feature = "build")]
pub fn proved(module: Module, target: Target, options: &Options) -> Result<Option<Module>, Error> {
    let answers = options.for_optimiser(target);
    let prove = |mut copy| isowave_opt::optimise_and_prove(&mut copy, &answers);
    let proved = with_deep_stack(|| target.lowest(&module, prove))?;
    Ok(proved.map(|proved| proved.module))
}

/// The name of each pass that the optimiser runs, and the IR after it.
#[cfg(feature = "build")]
pub fn passes(
    module: Module,
    target: Target,
    options: &Options,
) -> Result<Vec<(String, Module)>, Error> {
    let watch = |mut module| {
        let (answers, mut stages) = (options.for_optimiser(target), Vec::new());
        isowave_opt::optimise_watched(&mut module, &answers, &mut |pass, module| {
            stages.push((format!("{pass:?}"), module.clone()))
        })?;
        if target == Target::Ptx && options.optimise {
            isowave_opt::shape_for_nvidia(&mut module);
            stages.push(("Nvidia".into(), module));
        }
        Ok(stages)
    };
    with_deep_stack(|| target.lowest(&module, watch))
}

/// The IR as the uniformity check sees it.
#[cfg(feature = "build")]
pub fn analysed(module: &Module, options: &Options) -> Result<Module, Error> {
    with_deep_stack(|| isowave_opt::analysed(module, &options.for_optimiser(Target::Ptx)))
}

/// All that the AMD back end can tell of a kernel, its listing and scalarisation report included.
#[cfg(feature = "build")]
pub fn amd_output(
    module: Module,
    target: Target,
    options: &Options,
) -> Result<isowave_amdgpu::Output, Error> {
    with_deep_stack(|| {
        let module = target.lowest(&module, |copy| optimised(copy, target, options))?;
        let options = isowave_amdgpu::Options {
            report: true,
            assembly: true,
            ..options.for_amd(target)
        };
        isowave_amdgpu::compile(&module, &options)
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
            let mut module = module.clone();
            if options.optimise {
                isowave_opt::shape_for_nvidia(&mut module);
            }
            if options.verify {
                isowave_ir::verify(&module)?;
            }
            let output = isowave_ptx::compile(&module, options.verify)?;
            (output.text.into_bytes(), None, output.shared_bytes)
        }
        Target::Gfx1100 | Target::Gfx1201 | Target::Gfx942 => {
            let output = isowave_amdgpu::compile(module, &options.for_amd(target))?;
            (output.code_object, output.assembly, output.shared_bytes)
        }
    };
    let can_panic = module.contains(|op| op.is(Flags::PANICS));
    Ok(Binary {
        target,
        isa: module.kernel.isa,
        bytes,
        listing,
        can_panic,
        shared_bytes,
        uses_waves,
        proved: None,
        coarse: None,
    })
}

fn with_deep_stack<T: Send>(work: impl Fn() -> Result<T, Error> + Sync) -> Result<T, Error> {
    let mut result = None;
    isowave_front::on_deep_stack(&mut || result = Some(work()))
        .map_err(|message| Error::new(Loc::KERNEL, message))?;
    result.expect("the thread has run")
}
