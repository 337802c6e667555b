//! What a launch may ask for besides results: claims of uniformity, shadow memory, and cycles.

use crate::amdgpu::code::Code;
use crate::amdgpu::instruction::{Action, Instruction, Operation, Scope, Space, Transfer};
use crate::amdgpu::object::{Claim, Subject};
use crate::amdgpu::wave::{Registers, Wave};
use crate::amdgpu::{LANES, lanes_of, ones};
use crate::check::{self, Agreement, Ordering, Shadow};
use crate::{Error, ErrorKind, Launch, Result, View};
use isowave_lean::*;

pub struct Checks<'a> {
    code: &'a Code,
    launch: &'a Launch<'a>,
    pub shadow: Option<Box<Shadow<'a>>>,
    agreement: Agreement,
    /// How often each wave has passed each claim about the block.
    rounds: Map<(usize, usize), u64>,
}

impl<'a> Checks<'a> {
    pub fn new(code: &'a Code, memory: &'a View, launch: &'a Launch<'a>) -> Self {
        Self {
            code,
            launch,
            shadow: Shadow::new(launch, memory, &code.lines, code.family.halves * LANES),
            agreement: Agreement::default(),
            rounds: Map::default(),
        }
    }

    pub fn begin_block(&mut self) {
        self.agreement.clear();
        self.rounds.clear();
        if let Some(shadow) = &mut self.shadow {
            shadow.begin_block();
        }
    }

    /// Takes each instruction just before it runs.
    #[inline(never)]
    pub fn before(&mut self, instruction: &Instruction, wave: &mut Wave<'_>) -> Result<()> {
        if let Some(clock) = &mut wave.clock {
            clock.issue(instruction);
        }
        let notes = instruction.notes.as_deref();
        if let Some(notes) = notes.filter(|_| self.launch.check_uniformity) {
            for claim in &notes.claims {
                self.claim(claim, wave)?;
            }
        }
        let Some(shadow) = &mut self.shadow else {
            return Ok(());
        };
        let exec = wave.registers.exec();
        for &fence in notes.iter().flat_each(|notes| &notes.fences) {
            for lane in ones(exec) {
                shadow.fence(wave.first_thread(0) + lane, fence);
            }
        }
        Ok(())
    }

    fn claim(&mut self, claim: &Claim, wave: &Wave<'_>) -> Result<()> {
        let Some((lane, value)) = agreed(claim.subject, &wave.registers)? else {
            return Ok(());
        };
        if claim.across_block {
            let round = self.rounds.entry((wave.index, claim.number)).or_default();
            *round += 1;
            let thread = wave.first_thread(0) + lane;
            (self.agreement).claim(claim.number, *round, thread, value.into())?;
        }
        Ok(())
    }

    /// Tells the shadow memory, if there is one, of the lanes of one half that reach one space.
    pub fn access(
        &mut self,
        transfer: &Transfer,
        (wave, half): (&Wave<'_>, usize),
        space: Space,
        lanes: u32,
        address: impl Fn(usize) -> u64,
    ) -> Result<()> {
        let Some(shadow) = &mut self.shadow else {
            return Ok(());
        };
        let site = wave.registers.pc - 1;
        let instruction = &self.code.instructions[site];
        let notes = instruction.notes.as_deref();
        let is_atomic = match (transfer.action, &instruction.operation) {
            (Action::Atomic(_), _) => true,
            (_, Operation::Buffer(_)) => transfer.scope > Scope::Unit,
            _ => false,
        };
        let relaxed = is_atomic.then_some(Ordering {
            acquires: false,
            releases: false,
            scope: check::Scope::Device,
        });
        let access = check::Access {
            site,
            space: match space {
                Space::Local => check::Space::Shared,
                Space::Scratch => check::Space::Private,
                _ => check::Space::Global,
            },
            size: transfer.size.into(),
            reads: !matches!(transfer.action, Action::Store { .. }),
            writes: !matches!(transfer.action, Action::Load { .. }),
            atomic: notes.and_then(|notes| notes.atomic).or(relaxed),
            within: (notes.and_then(|notes| notes.within)).filter(|_| space == Space::Local),
            joins: notes.and_then(|notes| notes.joins),
        };
        let first = wave.first_thread(half);
        lanes_of(lanes).try_for_each(|lane| shadow.access(&access, first + lane, address(lane)))
    }
}

/// The first active lane, and the value on which all agree.
fn agreed(subject: Subject, registers: &Registers) -> Result<Option<(usize, u32)>> {
    let value = |lane: usize| match subject {
        Subject::Vector(register) => registers.lane(register, lane),
        Subject::Scalar(register) => registers.scalar(register),
        Subject::Mask(register) => (registers.mask(register) >> lane) as u32 & 1,
    };
    let mut lanes = ones(registers.exec());
    let Some(first) = lanes.next() else {
        return Ok(None);
    };
    let Some(other) = lanes.find(|&lane| value(lane) != value(first)) else {
        return Ok(Some((first, value(first))));
    };
    let name = match subject {
        Subject::Vector(register) => format!("v{register}"),
        Subject::Scalar(register) | Subject::Mask(register) => format!("the mask in s{register}"),
    };
    let (a, b) = (value(first), value(other));
    let message = format!(
        "{name} is claimed to be uniform, but is {a:#x} in lane {first} and {b:#x} in lane {other}"
    );
    Err(Error::new(ErrorKind::NotUniform, message))
}
