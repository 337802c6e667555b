//! Proves an allocation right by symbolic execution, after regalloc2's checker.
//!
//! Each place holds the set of virtual registers and constants that it is known to equal. The
//! allocator's moves copy these sets, a definition resets them, and they are intersected where
//! paths meet: scalar places along the linear graph, vector places along the logical one. Every
//! source must then be in the set of the place that it is read from. Nothing here uses the
//! allocator's live ranges.

use super::{Frame, Place};
use crate::isa::Op;
use crate::mir::{File, Inst, Operand, Program, Reg, insts_in};
use crate::target::Chip;
use crate::worklist::Worklist;
use isowave_ir::lean::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Symbol {
    Virtual(u32),
    Const(u32),
}

#[derive(Clone, Default)]
struct State(Map<Place, Vec<Symbol>>);

impl State {
    fn get(&self, place: Place) -> &[Symbol] {
        self.0.get(&place).map_or(&[], Vec::as_slice)
    }

    fn set(&mut self, place: Place, symbols: Vec<Symbol>) {
        // A whole-register write destroys the scalars kept in its lanes, and the reverse.
        match place {
            Place::Reg(Reg {
                file: File::Vector,
                index,
                ..
            }) if self.0.contains_key(&Place::Lane {
                register: index,
                lane: 0,
            }) =>
            {
                for lane in 0..64 {
                    self.0.remove(&Place::Lane {
                        register: index,
                        lane,
                    });
                }
            }
            Place::Lane { register, .. } => {
                self.0.remove(&Place::Reg(Reg::vector(register, 1)));
                self.0.entry(Place::Lane { register, lane: 0 }).or_default();
            }
            _ => {}
        }
        self.0.insert(place, symbols);
    }

    /// Keeps what `other` also knows; says whether anything was lost.
    fn meet(&mut self, other: &State) -> bool {
        let mut changed = false;
        for (&place, symbols) in self.0.iter_mut() {
            let before = symbols.len();
            symbols.keep(|symbol| other.get(place).contains(symbol));
            changed |= symbols.len() < before;
        }
        changed
    }
}

struct Checker<'a> {
    program: &'a Program,
    frame: &'a Frame,
    chip: &'a Chip,
    fixed: &'a Map<Reg, u32>,
    state: State,
}

impl Checker<'_> {
    fn place(&self, operand: Operand) -> Result<Place, String> {
        match operand {
            Operand::Reg(reg) => Ok(Place::Reg(reg)),
            Operand::M0 => Ok(Place::M0),
            _ => Err(format!("{operand:?} is not a place")),
        }
    }

    fn scratch(&self, inst: &Inst) -> Result<Place, String> {
        let base = match inst.srcs[1] {
            Operand::Null => 0,
            base => match self.state.get(self.place(base)?) {
                [Symbol::Const(base), ..] => *base,
                _ => return Err("a spill's address is unknown".into()),
            },
        };
        Ok(Place::Scratch(base + inst.imm as u32))
    }

    fn inserted(&mut self, inst: &Inst) -> Result<(), String> {
        let lane = |holder: Operand| match (holder, inst.srcs[1]) {
            (Operand::Reg(reg), Operand::Const(lane)) => Ok(Place::Lane {
                register: reg.index,
                lane,
            }),
            _ => Err("a spill's lane is unknown".to_string()),
        };
        let contents = |operand: Operand| match operand {
            Operand::Const(bits) => Ok::<_, String>(vec![Symbol::Const(bits)]),
            _ => Ok(self.state.get(self.place(operand)?).to_vec()),
        };
        let read = |place: Place| self.state.get(place).to_vec();
        let (to, symbols) = match inst.op {
            Op::s_mov_b32 | Op::v_mov_b32 => (self.place(inst.defs[0])?, contents(inst.srcs[0])?),
            Op::v_readlane_b32 => (self.place(inst.defs[0])?, read(lane(inst.srcs[0])?)),
            Op::v_writelane_b32 => (lane(inst.defs[0])?, contents(inst.srcs[0])?),
            Op::mem_load_b32 => (self.place(inst.defs[0])?, read(self.scratch(inst)?)),
            Op::mem_store_b32 => (self.scratch(inst)?, contents(inst.srcs[2])?),
            Op::v_swap_b32 => {
                let (first, second) = (contents(inst.defs[0])?, contents(inst.srcs[0])?);
                self.state.set(self.place(inst.srcs[0])?, first);
                (self.place(inst.defs[0])?, second)
            }
            _ => return Err("not a move".into()),
        };
        self.state.set(to, symbols);
        Ok(())
    }

    /// Pairs each virtual dword among `virtuals` with its place among `homes`.
    fn pair(&self, virtuals: &[Operand], homes: &[Operand]) -> Result<Vec<(u32, Place)>, String> {
        let mut pairs = Vec::new();
        for (operand, home) in virtuals.iter().beside(homes) {
            match (*operand, *home) {
                (Operand::Reg(reg), Operand::Reg(home))
                    if (reg.file, reg.size) == (home.file, home.size)
                        && home.index.is_multiple_of(self.chip.alignment(home))
                        && self
                            .fixed
                            .get(&reg)
                            .is_none_or(|&index| index == home.index)
                        && !home.overlaps(self.frame.spare) =>
                {
                    let dwords = 0..reg.size;
                    pairs.push_all(
                        dwords.map(|n| (reg.dword(n).index, self.frame.place(home.dword(n)))),
                    );
                }
                _ if operand == home && operand.reg().is_none() => {}
                _ => return Err(format!("{home:?} cannot stand for {operand:?}")),
            }
        }
        Ok(pairs)
    }

    /// Forgets the old values of those `defs` that have more than one definition.
    fn forget(&mut self, defs: &[(u32, Place)]) {
        let is_variable = |index: &u32| self.program.virtuals[*index as usize].variable;
        let stale: Set<u32> = defs
            .iter()
            .map(|def| def.0)
            .such_that(is_variable)
            .collect();
        if !stale.is_empty() {
            for (_, symbols) in self.state.0.iter_mut() {
                symbols.keep(|symbol| !matches!(symbol, Symbol::Virtual(v) if stale.contains(v)));
            }
        }
    }

    fn original(&mut self, inst: &Inst, allocated: &Inst) -> Result<(), String> {
        let shape = |inst: &Inst| (inst.op, inst.defs.len(), inst.srcs.len());
        if shape(inst) != shape(allocated) {
            return Err("it is not the original instruction".into());
        }
        let defs = self.pair(&inst.defs, &allocated.defs)?;
        let expect = |symbol: Symbol, place: Place| match self.state.get(place) {
            held if held.contains(&symbol) => Ok(()),
            held => Err(format!("{place:?} holds {held:?}, not {symbol:?}")),
        };
        if inst.op == Op::copy {
            // Its moves have run, so each result's place must hold its source.
            for (&(_, place), src) in defs.iter().beside(&inst.srcs) {
                match *src {
                    Operand::Reg(reg) => expect(Symbol::Virtual(reg.index), place)?,
                    Operand::Const(bits) => expect(Symbol::Const(bits), place)?,
                    _ => return Err(format!("{src:?} is copied")),
                }
            }
            // Every other place that holds a source holds its result too.
            let mut holders = defs.clone();
            for (&(index, to), src) in defs.iter().beside(&inst.srcs) {
                let Some(src) = src.reg().filter(|src| src.file == to.file()) else {
                    continue;
                };
                let holding = self.state.0.iter().such_that(|&(&place, held)| {
                    place != to && held.contains(&Symbol::Virtual(src.index))
                });
                holders.push_all(holding.map(|(&place, _)| (index, place)));
            }
            self.forget(&defs);
            for &(index, place) in &holders {
                self.state
                    .0
                    .entry(place)
                    .or_default()
                    .push(Symbol::Virtual(index));
            }
            return Ok(());
        }
        for &(index, place) in &self.pair(&inst.srcs, &allocated.srcs)? {
            expect(Symbol::Virtual(index), place)?;
        }
        let clobbers = |def: Reg| allocated.read().any(|src| src.overlaps(def));
        if inst.clobbers_early(self.chip) && allocated.written().any(clobbers) {
            return Err("its result overlaps a source".into());
        }
        if allocated
            .tie()
            .is_some_and(|(def, src)| def.index != src.index)
        {
            return Err("its result is not where its last source is".into());
        }
        self.forget(&defs);
        for &(index, place) in &defs {
            self.state.set(place, vec![Symbol::Virtual(index)]);
        }
        Ok(())
    }

    /// What is known of `file` alone; the other's registers may change along other edges.
    fn restricted(&self, file: File) -> State {
        let keeps = |symbol: &&Symbol| match symbol {
            Symbol::Virtual(index) => self.program.virtuals[*index as usize].tuple.file == file,
            Symbol::Const(_) => false,
        };
        let places = self
            .state
            .0
            .iter()
            .such_that(|(place, _)| place.file() == file);
        State(
            places
                .map(|(place, all)| (*place, all.iter().such_that(keeps).copied().collect_vec()))
                .collect(),
        )
    }
}

/// Checks that `allocated` computes what `program` does, or says where it does not.
pub fn check(
    program: &Program,
    allocated: &Program,
    frame: &Frame,
    chip: &Chip,
) -> Result<(), String> {
    let fixed = program.fixed.iter().copied().collect();
    let mut entries: Vec<[Option<State>; 2]> = vec![[None, None]; program.blocks.len()];
    entries[0] = [Some(State::default()), Some(State::default())];
    let mut work = Worklist::new(vec![false; program.blocks.len()]);
    work.insert(0);
    while let Some(at) = work.pop_first() {
        // What is known only shrinks, so a fault found before the fixed point is a fault.
        if entries[at][File::Scalar as usize].is_none() {
            continue;
        }
        let known = entries[at]
            .iter()
            .flat()
            .flat_each(|state| state.0.iter())
            .map(|(&place, symbols)| (place, symbols.clone()));
        let mut checker = Checker {
            program,
            frame,
            chip,
            fixed: &fixed,
            state: State(known.collect()),
        };
        let mut originals = program.blocks[at].insts.iter();
        for inst in &allocated.blocks[at].insts {
            let result = if inst.inserted {
                checker.inserted(inst)
            } else {
                let original = originals.next().ok_or("an instruction was added")?;
                checker.original(original, inst)
            };
            result.map_err(|why| format!("block {at}, {}: {why}", inst.op.row().name))?;
        }
        if originals.next().is_some() {
            return Err(format!("block {at}: an instruction was lost"));
        }
        for &file in &[File::Scalar, File::Vector] {
            if entries[at][file as usize].is_none() {
                continue;
            }
            let exit = checker.restricted(file);
            for &next in &program.successors(at, file) {
                let entry = &mut entries[next][file as usize];
                if entry.as_mut().is_none_or(|entry| entry.meet(&exit)) {
                    entry.get_or_insert_with(|| exit.clone());
                    work.insert(next);
                }
            }
        }
    }
    Ok(())
}

/// Checks that a callee changes only the registers, `clobbers`, that its callers expect to lose.
pub fn check_clobbers(allocated: &Program, clobbers: &[Reg], frame: &Frame) -> Result<(), String> {
    let insts = insts_in(&allocated.blocks);
    // Such lanes are spill slots, and the others write nothing.
    for inst in insts.such_that(|inst| {
        !matches!(
            inst.op,
            Op::v_writelane_b32 | Op::inputs | Op::copy | Op::undefined
        )
    }) {
        for reg in inst.written().such_that(|reg| !reg.overlaps(frame.spare)) {
            if (0..reg.size).any(|n| clobbers.binary_search(&reg.dword(n)).is_err()) {
                return Err(format!(
                    "{} overwrites its caller's {reg:?}",
                    inst.op.row().name
                ));
            }
        }
    }
    Ok(())
}
