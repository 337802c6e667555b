//! The choice, at each launch, among a kernel's ordinary, proved and coarse binaries.

use crate::driver::{Driver, Function};
use crate::grid::Shape;
use crate::kernel::Level;
use crate::{Kernel, Properties, Result, Target};
use isowave_lean::*;
use isowave_precondition::{Input, Precondition};

/// Which of a kernel's binaries a launch runs.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    Ordinary,
    Proved,
    /// With the blocks that each of its own stands for.
    Coarse(u32),
}

/// The launches that run a coarse binary, where there is one.
#[derive(Clone, Copy)]
pub(crate) struct Large {
    /// The least threads that it must still have.
    pub threads: u64,
    /// The least blocks along x, since the last of a row may have to do its work in turns.
    pub row: u32,
}

impl Large {
    /// Twice what a card holds at once. An emulator gains nothing, and checks each thread by itself.
    pub fn on(device: &Properties) -> Self {
        let resident = device.multiprocessors * device.max_threads_per_multiprocessor;
        let threads = if device.is_emulator {
            u64::MAX
        } else {
            2 * resident as u64
        };
        Self { threads, row: 16 }
    }

    #[inline]
    fn includes(
        self,
        Shape {
            blocks: [x, y, z],
            threads,
        }: Shape,
        factor: u32,
    ) -> bool {
        let block = u64::from(threads[0] * threads[1] * threads[2]);
        let blocks = u64::from(x) * u64::from(y) * u64::from(z);
        x >= self.row && blocks.saturating_mul(block) >= self.threads.saturating_mul(factor.into())
    }
}

/// A binary, which the driver gets when a launch first needs it.
struct Code {
    binary: &'static [u8],
    function: Option<Function>,
}

impl Code {
    fn new(binary: &'static [u8]) -> Self {
        let function = None;
        Self { binary, function }
    }
}

#[cold]
fn report_fallback(kernel: &Kernel) {
    eprintln!(
        "isowave: a launch of `{}` fails its precondition, and runs the slower binary: see docs/bounds-checks.md",
        kernel.name()
    );
}

/// The binaries of one kernel for one device.
pub(crate) struct Forms {
    kernel: &'static Kernel,
    ordinary: Code,
    /// A quicker one, for the launches that meet the precondition.
    proved: Option<(Precondition, Code)>,
    /// A form of the quicker of the two for large launches, and the blocks that each of its own stands for.
    coarse: Option<(u32, Code)>,
    /// The user wants to hear of a launch that fails the precondition, and has yet to.
    reports_fallback: bool,
}

impl Forms {
    pub fn new(kernel: &'static Kernel, chosen: &Level, device: &Properties) -> Self {
        let proof = (chosen.proved.iter()).find(|proof| proof.target == device.target);
        let proved = proof.and_then(|proof| {
            let precondition = Precondition::decode(proof.precondition)?;
            Some((precondition, Code::new(proof.binary)))
        });
        let applies = device.target == Target::Ptx && proof.is_some() == proved.is_some();
        let coarse = chosen.coarse.first().filter(|_| applies);
        Self {
            kernel,
            ordinary: Code::new(chosen.binary),
            proved,
            coarse: coarse.map(|coarse| (coarse.blocks, Code::new(coarse.binary))),
            reports_fallback: std::env::var_os("ISOWAVE_FALLBACKS")
                .is_some_and(|value| !value.is_empty() && value != "0"),
        }
    }

    /// The quickest binary that suits the launch which `read` describes.
    #[inline]
    pub fn choose(&mut self, shape: Shape, large: Large, read: impl Fn(Input) -> u64) -> Form {
        let mut form = Form::Ordinary;
        if let Some((precondition, _)) = &mut self.proved {
            if !precondition.holds(read) {
                if std::mem::take(&mut self.reports_fallback) {
                    report_fallback(self.kernel);
                }
                return form;
            }
            form = Form::Proved;
        }
        match self.coarse {
            Some((blocks, _)) if large.includes(shape, blocks) => Form::Coarse(blocks),
            _ => form,
        }
    }

    #[inline]
    pub fn function(&mut self, driver: &dyn Driver, form: Form) -> Result<&Function> {
        let code = match (form, &mut self.proved, &mut self.coarse) {
            (Form::Proved, Some((_, code)), _) | (Form::Coarse(_), _, Some((_, code))) => code,
            _ => &mut self.ordinary,
        };
        match &mut code.function {
            Some(function) => Ok(function),
            absent => Ok(absent.insert(driver.load(code.binary, self.kernel.name())?)),
        }
    }
}
