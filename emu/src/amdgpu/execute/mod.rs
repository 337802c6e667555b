//! Runs one wave for one turn.

mod image;
mod lanes;
mod memory;
mod plain;
mod unreleased;
mod vector;

use super::instruction::{Claim, Code, Condition, EXEC, ExecUpdate, Operation, Scalar};
use super::wave::{Registers, State, Wave};
use super::{CODE_BASE, bit, lanes_of};
use crate::buffer::Buffer;
use crate::{Error, ErrorKind, Launch, Result, Stats, View};
use unreleased::Unreleased;
use vector::Alu;

/// The branches that a wave may take before the next one has its turn.
const BRANCHES_PER_TURN: u32 = 128;

/// What the waves of a block share.
pub struct Group<'a> {
    code: &'a Code,
    memory: &'a View,
    launch: &'a Launch<'a>,
    has_barrier: bool,
    /// Whether a 64-bit store might be an atomic one, and so must not tear.
    has_wide_atomics: bool,
    alus: [Alu; 2],
    pub lds: Buffer,
    pub unreleased: Unreleased,
    pub stats: Stats,
    /// Counts of stores and of atomics that changed something, and of all global accesses.
    pub writes: u64,
    pub global_accesses: u64,
}

impl<'a> Group<'a> {
    pub fn new(
        code: &'a Code,
        memory: &'a View,
        launch: &'a Launch<'a>,
        lds: Buffer,
        has_barrier: bool,
        has_wide_atomics: bool,
    ) -> Self {
        Self {
            code,
            memory,
            launch,
            has_barrier,
            has_wide_atomics,
            alus: Default::default(),
            lds,
            unreleased: Unreleased::default(),
            stats: Stats::default(),
            writes: 0,
            global_accesses: 0,
        }
    }
}

/// Runs until the wave ends, reaches a barrier, or has used up its turn.
pub fn run_wave(wave: &mut Wave, group: &mut Group<'_>) -> Result<()> {
    run(wave, group).map_err(|error| {
        error.at_instruction(group.code.instructions[wave.registers.pc - 1].describe())
    })
}

fn run(wave: &mut Wave, group: &mut Group<'_>) -> Result<()> {
    let code = group.code;
    let mut branches = BRANCHES_PER_TURN;
    let (mut exec, mut active) = (0, 0);
    while branches > 0 {
        let registers = &mut wave.registers;
        let instruction = &code.instructions[registers.pc];
        registers.pc += 1;
        if !instruction.claims.is_empty() && group.launch.check_uniformity {
            check_claims(&instruction.claims, registers)?;
        }
        if matches!(instruction.operation, Operation::Filler) {
            continue;
        }
        if instruction.uses.meets(&wave.waits.blocked) {
            wave.waits.check(instruction)?;
        }
        if exec != registers.exec() {
            exec = registers.exec();
            active = exec.count_ones().into();
        }
        group.stats.wave_instructions += 1;
        group.stats.lane_instructions += active;
        match &instruction.operation {
            Operation::Filler | Operation::Nothing => {}
            Operation::Vector(vector) => {
                let alu = &mut group.alus[0];
                alu.compute(vector, registers);
                alu.commit(vector, registers);
            }
            Operation::Dual(pair) => {
                let [x, y] = &mut group.alus;
                x.compute(&pair[0], registers);
                y.compute(&pair[1], registers);
                x.commit(&pair[0], registers);
                y.commit(&pair[1], registers);
            }
            Operation::Scalar(op) => scalar(op, registers),
            Operation::Lanes(op) => lanes::run(op, wave)?,
            Operation::ScalarLoad(load) => {
                memory::scalar_load(load, &mut wave.registers, group)?;
                wave.waits.start_scalar_load(instruction.writes);
            }
            Operation::Memory(access) => memory::access(access, &instruction.writes, wave, group)?,
            Operation::Image(access) => image::access(access, &instruction.writes, wave, group)?,
            Operation::Wait(counts) => wave.waits.wait(*counts),
            Operation::Branch(condition, target) => {
                let taken = match *condition {
                    Condition::Always => true,
                    Condition::Scc(value) => registers.scc == value,
                    Condition::Mask(register, any) => (registers.scalar(register) != 0) == any,
                };
                if taken {
                    registers.pc = *target;
                    branches -= 1;
                }
            }
            Operation::Jump { target, link } => {
                let address = registers.uniform(*target);
                registers.set_pair(*link, CODE_BASE + u64::from(instruction.address) + 4);
                registers.pc = code.find(address).ok_or_else(|| {
                    let message = format!("a jump to {address:#x} does not lead to an instruction");
                    Error::new(ErrorKind::WildAddress, message)
                })?;
                branches -= 1;
            }
            Operation::Sleep => break,
            Operation::Barrier => {
                if wave.waits.lds_write_in_flight() {
                    let message =
                        "a write to the LDS reaches a barrier before its `s_waitcnt lgkmcnt`";
                    return Err(Error::new(ErrorKind::Hazard, message));
                }
                wave.state = State::AtBarrier;
                break;
            }
            Operation::End => {
                wave.state = State::Ended;
                break;
            }
            Operation::Trap => return Err(Error::new(ErrorKind::Trap, "the kernel trapped")),
            Operation::Invalid(reason) => {
                return Err(Error::new(ErrorKind::IllegalInstruction, &**reason));
            }
        }
    }
    Ok(())
}

#[inline]
fn scalar(op: &Scalar, registers: &mut Registers) {
    let (a, b) = (
        registers.uniform(op.sources[0]),
        registers.uniform(op.sources[1]),
    );
    let result = (op.run)(a, b, &mut registers.scc);
    if op.wide {
        registers.set_pair(op.dest, result);
    } else if op.exec == ExecUpdate::None {
        registers.set_scalar(op.dest, result as u32);
    } else {
        let saved = if op.exec == ExecUpdate::Save {
            b
        } else {
            result
        };
        registers.set_scalar(EXEC, result as u32);
        registers.set_scalar(op.dest, saved as u32);
    }
}

#[cold]
fn check_claims(claims: &[Claim], registers: &Registers) -> Result<()> {
    for &claim in claims {
        let value = |lane: usize| match claim {
            Claim::Vector(register) => registers.vector(register)[lane],
            Claim::Mask(register) => bit(registers.scalar(register), lane as u32).into(),
        };
        let mut lanes = lanes_of(registers.exec());
        if let Some(first) = lanes.next()
            && let Some(other) = lanes.find(|&lane| value(lane) != value(first))
        {
            let name = match claim {
                Claim::Vector(register) => format!("v{register}"),
                Claim::Mask(register) => format!("the mask in s{register}"),
            };
            let (a, b) = (value(first), value(other));
            let message = format!(
                "{name} is claimed to be uniform, but is {a:#x} in lane {first} and {b:#x} in lane {other}"
            );
            return Err(Error::new(ErrorKind::NotUniform, message));
        }
    }
    Ok(())
}
