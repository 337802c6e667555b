//! Runs one warp, whose lanes may be at different instructions.
//!
//! Lanes at the same place form a path. The ready path that is earliest in the text runs first,
//! and merges with any that it catches up with; that is how lanes reconverge. A path that seems to
//! spin is set aside until the others have had a turn, so none starves. Callees come
//! before their callers, so lanes that return wait for those that are still in the call.

use super::checks::{Checks, extend_context, observe};
use super::code::{Action, Code, Effect, Fault};
use super::engine::{Context, Engine};
use super::registers::{ALL, Mask, Reg, Registers, Row, active_lanes, every_lane, lanes_where};
use super::space::Spaces;
use crate::{Error, ErrorKind, Stats};
use isowave_lean::*;

/// A warp's turn ends at the first backward branch after this many instructions, or polls.
const TURN_INSTRUCTIONS: u64 = 1 << 14;
const TURN_POLLS: u32 = 4;
/// A path that loops without polling is set aside only after this many turns, since that costs
/// convergence.
const PATIENCE: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Ready,
    SetAside,
    AwaitingLanes,
    AtBarrier,
}

#[derive(Clone, Copy)]
pub struct Path {
    pub pc: usize,
    pub mask: Mask,
    pub state: State,
}

/// The lanes that have not exited.
#[derive(Default)]
pub struct Warp {
    pub paths: Vec<Path>,
    pub alive: Mask,
    long_turns: u32,
    /// Some lanes were let run ahead, so those that meet may be in different rounds of a loop.
    scattered: bool,
    /// A collective named a lane that had exited, as after a panic, so any value may be junk.
    pub tainted: bool,
}

/// What one turn of a warp works on.
pub struct Turn<'a, 'launch> {
    pub code: &'a Code,
    pub registers: &'a mut Registers,
    pub spaces: &'a Spaces<'a>,
    pub stats: &'a mut Stats,
    pub checks: &'a mut Checks<'launch>,
    pub engine: &'a mut Engine,
    /// The warp's place in its cluster.
    pub index: usize,
}

/// A fault and the instruction at which it arose.
pub type Failure = (usize, Fault);

impl Warp {
    pub fn start(&mut self, pc: usize, lanes: Mask) {
        self.paths.clear();
        self.add(pc, lanes, State::Ready);
        (self.alive, self.long_turns, self.scattered) = (lanes, 0, false);
        self.tainted = false;
    }

    pub fn can_run(&self) -> bool {
        self.paths
            .iter()
            .any(|path| matches!(path.state, State::Ready | State::SetAside))
    }

    /// Moves the paths of these lanes past the barriers at which they wait.
    pub fn pass_barrier(&mut self, lanes: Mask) {
        self.scattered &= self.paths.len() > 1;
        for path in self
            .paths
            .iter_mut()
            .such_that(|path| path.mask & lanes != 0)
        {
            (path.pc, path.state) = (path.pc + 1, State::Ready);
        }
    }

    /// Runs until every lane has exited or waits, or the turn is used up.
    pub fn take_turn(&mut self, turn: &mut Turn<'_, '_>) -> Result<(), Failure> {
        if !self.paths.iter().any(|path| path.state == State::Ready) {
            for path in self
                .paths
                .iter_mut()
                .such_that(|path| path.state == State::SetAside)
            {
                path.state = State::Ready;
            }
        }
        let deadline = turn.stats.wave_instructions + TURN_INSTRUCTIONS;
        let mut polls = 0;
        while let Some((path, next_pc)) = self.take_earliest() {
            let looped = self.run(path, next_pc, deadline, &mut polls, turn)?;
            if let Some(Path { pc, mask, .. }) = looped {
                let spinning = polls >= TURN_POLLS;
                if !spinning && turn.stats.wave_instructions < deadline {
                    self.add(pc, mask, State::Ready);
                    continue;
                }
                self.long_turns = (self.long_turns + 1) % PATIENCE;
                let aside = spinning || self.long_turns == 0;
                self.scattered |= aside && !self.paths.is_empty();
                self.add(pc, mask, if aside { State::SetAside } else { State::Ready });
                break;
            }
        }
        Ok(())
    }

    /// Removes the earliest ready path, and also returns where the next one is.
    fn take_earliest(&mut self) -> Option<(Path, usize)> {
        let (mut earliest, mut first_pc, mut next_pc) = (None, usize::MAX, usize::MAX);
        for (index, path) in self.paths.iter().enumerate() {
            if path.state == State::Ready {
                next_pc = next_pc.min(path.pc.max(first_pc));
                if path.pc < first_pc {
                    (earliest, first_pc) = (Some(index), path.pc);
                }
            }
        }
        Some((self.paths.swap_remove(earliest?), next_pc))
    }

    fn add(&mut self, pc: usize, mask: Mask, state: State) {
        if mask != 0 {
            match self
                .paths
                .iter_mut()
                .find(|path| path.pc == pc && path.state == state)
            {
                Some(path) => path.mask |= mask,
                None => self.paths.push(Path { pc, mask, state }),
            }
        }
    }

    /// Runs a path until it splits, waits or reaches `next_pc`. Lanes that have just branched
    /// backwards or made a call are returned; all others are put back among the paths.
    fn run(
        &mut self,
        Path { mut pc, mask, .. }: Path,
        next_pc: usize,
        deadline: u64,
        polls: &mut u32,
        turn: &mut Turn<'_, '_>,
    ) -> Result<Option<Path>, Failure> {
        let (ops, registers) = (turn.code.ops.as_slice(), &mut *turn.registers);
        let budget = deadline.saturating_sub(turn.stats.wave_instructions);
        let (mut count, mut looped, mut onward) = (0, None, mask);
        let (mut may_release, is_async) = (false, turn.code.is_async);
        while pc < next_pc && onward == mask {
            let (op, here) = (&ops[pc], pc);
            let active = mask & registers.predicate(op.guard);
            count += 1;
            pc += 1;
            if active == 0 {
                continue;
            }
            macro_rules! context {
                () => {
                    Context {
                        code: turn.code,
                        registers,
                        spaces: turn.spaces,
                        engine: turn.engine,
                        shadow: turn.checks.shadow.as_deref_mut(),
                        warp: turn.index,
                        pc: here,
                    }
                };
            }
            if is_async {
                context!().watch(active).map_err(|fault| (here, fault))?;
            }
            match &op.action {
                Action::Compute(run) => run(registers, active),
                Action::Lanewise(f, operands) => f.run(operands, registers, active),
                Action::Access(run) => {
                    let run = |registers: &mut Registers| run(registers, turn.spaces, active);
                    let effect = match &mut turn.checks.shadow {
                        None => run(registers),
                        Some(shadow) => {
                            let place = (&turn.code.notes[here], turn.index);
                            observe(shadow, place, registers, turn.spaces, active, run)
                        }
                    };
                    match effect {
                        Ok(Effect::Progress) => {}
                        Ok(Effect::Poll) => *polls += 1,
                        Err(fault) => return Err((here, fault)),
                    }
                }
                Action::WholeWarp(_) if active != ALL => {
                    if self.alive != ALL {
                        let lane = self.alive.trailing_ones();
                        let message = format!(
                            "a matrix instruction needs all 32 lanes, but lane {lane} is gone"
                        );
                        return Err(failure(
                            here,
                            active,
                            ErrorKind::IllegalInstruction,
                            &message,
                        ));
                    }
                    self.add(here, active, State::AwaitingLanes);
                    (onward, may_release) = (mask & !active, true);
                }
                Action::Engine(run) | Action::WholeWarp(run) => {
                    let effect = run(&mut context!(), active).map_err(|fault| (here, fault))?;
                    *polls += u32::from(effect == Effect::Poll);
                }
                Action::Call(call) => {
                    turn.spaces.copy_local(&call.arguments, active);
                    registers.fill(call.callee.link, active, pc as u64);
                    extend_context(call.context, call.callee.context, here, registers, active);
                    onward &= !active;
                    looped = Some(Path {
                        pc: call.callee.start,
                        mask: active,
                        state: State::Ready,
                    });
                }
                &Action::Return(link) => {
                    self.give_back(registers.row(link), active, turn.code, turn.spaces);
                    onward &= !active;
                }
                &Action::Branch(target) => {
                    let forward = target > here;
                    if active == mask && (forward || count < budget && *polls < TURN_POLLS) {
                        pc = target;
                        continue;
                    }
                    onward &= !active;
                    if forward {
                        self.add(target, active, State::Ready);
                    } else {
                        looped = Some(Path {
                            pc: target,
                            mask: active,
                            state: State::Ready,
                        });
                    }
                }
                Action::Collective { members, run } => {
                    let complete = self.complete_lanes(registers, *members, active);
                    if complete.map_err(|fault| (here, fault))? == active {
                        run(registers, active);
                        turn.checks
                            .sync_warp((&turn.code.notes[here], turn.index), active);
                    } else {
                        self.add(here, active, State::AwaitingLanes);
                        (onward, may_release) = (mask & !active, true);
                    }
                }
                Action::Claim(claim) => {
                    count -= 1;
                    let place = (here, turn.index, !self.scattered && !self.tainted);
                    let outcome = turn.checks.claim(claim, place, registers, active);
                    outcome.map_err(|fault| (here, fault))?;
                }
                Action::Barrier(_) => {
                    self.add(here, active, State::AtBarrier);
                    onward &= !active;
                }
                Action::Exit => {
                    self.alive &= !active;
                    (onward, may_release) = (mask & !active, true);
                }
                Action::Trap => {
                    return Err(failure(here, active, ErrorKind::Trap, "the kernel trapped"));
                }
            }
        }
        self.add(pc, onward, State::Ready);
        turn.stats.wave_instructions += count;
        turn.stats.lane_instructions += count * u64::from(mask.count_ones());
        if may_release {
            self.release_collectives(turn)?;
        }
        Ok(looped)
    }

    /// Returns lanes to their callers, who may differ.
    #[inline(never)]
    fn give_back(&mut self, links: &Row, mut mask: Mask, code: &Code, spaces: &Spaces<'_>) {
        while mask != 0 {
            let link = links[mask.trailing_zeros() as usize];
            let lanes = mask & lanes_where(|lane| links[lane] == link);
            if let Action::Call(call) = &code.ops[link as usize - 1].action {
                spaces.copy_local(&call.results, lanes);
            }
            self.add(link as usize, lanes, State::Ready);
            mask &= !lanes;
        }
    }

    /// Those of the `arrived` lanes whose living members have all arrived.
    fn complete_lanes(
        &mut self,
        registers: &Registers,
        members: Reg,
        arrived: Mask,
    ) -> Result<Mask, Fault> {
        let (members, missing) = (registers.row(members), self.alive & !arrived);
        if self.alive != ALL {
            active_lanes!(lane in arrived => { self.tainted |= members[lane] & !self.alive != 0; });
        }
        let mut named_by_all = ALL;
        every_lane!(lane => named_by_all &= members[lane]);
        if missing == 0 && named_by_all == ALL {
            return Ok(arrived);
        }
        let mut complete = 0;
        active_lanes!(lane in arrived => {
            if members[lane] >> lane & 1 == 0 {
                let message = format!("lane {lane} is not in its member mask {:#x}", members[lane]);
                return Err(Fault { lane, error: Error::new(ErrorKind::IllegalInstruction, message) });
            }
            complete |= u32::from(members[lane] & missing == 0) << lane;
        });
        Ok(complete)
    }

    fn release_collectives(&mut self, turn: &mut Turn<'_, '_>) -> Result<(), Failure> {
        for index in 0..self.paths.len() {
            let Path { pc, mask, state } = self.paths[index];
            if (state, mask) == (State::AwaitingLanes, self.alive)
                && let Action::WholeWarp(_) = turn.code.ops[pc].action
            {
                self.paths[index].state = State::Ready;
            }
            if state == State::AwaitingLanes
                && let Action::Collective { members, run } = &turn.code.ops[pc].action
            {
                let complete = self.complete_lanes(turn.registers, *members, mask);
                let complete = complete.map_err(|fault| (pc, fault))?;
                if complete != 0 {
                    run(turn.registers, complete);
                    turn.checks
                        .sync_warp((&turn.code.notes[pc], turn.index), complete);
                    self.paths[index].mask &= !complete;
                    self.add(pc + 1, complete, State::Ready);
                }
            }
        }
        self.paths.keep(|path| path.mask != 0);
        Ok(())
    }
}

/// An error of the first lane of `mask`.
#[cold]
pub fn failure(pc: usize, mask: Mask, kind: ErrorKind, message: &str) -> Failure {
    (
        pc,
        Fault {
            lane: mask.trailing_zeros() as usize,
            error: Error::new(kind, message),
        },
    )
}
