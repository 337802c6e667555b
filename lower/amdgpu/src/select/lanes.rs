//! What is known of each lane at compile time, so that a shuffle can become a fixed exchange.
//!
//! A value that is computed from the lane's number alone has a *pattern*. And a shuffle need only be
//! right in the lanes that use it: those that a branch or a select on a pattern does not rule out.

use isowave_ir::lean::*;
use isowave_ir::{Flags, Function, Imm, Inst, Kind, Op, Region, Stmt, Table, Value, eval};

#[derive(Default)]
pub(super) struct Lanes {
    size: u32,
    /// The bits of a thread's x that are those of its lane, and whether the others are zero.
    thread_bits: (u32, bool),
    patterns: Map<Value, Vec<u64>>,
    wanted: Table<Value, u64>,
    /// Bits of the lane's number on which a value does not depend.
    ignored: Map<Value, u32>,
}

/// One round of a butterfly: `inst` combines `input` with `shuffled`, its like in another lane.
pub(super) struct Round<'f> {
    pub inst: &'f Inst,
    pub input: Value,
    pub shuffled: Value,
    pub mask: u32,
}

impl<'f> Round<'f> {
    pub fn of(func: &'f Function, value: Value) -> Option<Round<'f>> {
        let inst = func.def(value).filter(|inst| inst.op.is(Flags::COMMUTES))?;
        let &[a, b] = &inst.args[..] else { return None };
        [(a, b), (b, a)].each().find_map(|(input, shuffled)| {
            let args = func
                .args_of(shuffled, Op::ShuffleXor)
                .filter(|args| args[0] == input)?;
            let mask = func.as_const(args[1])? as u32;
            Some(Round {
                inst,
                input,
                shuffled,
                mask,
            })
        })
    }
}

impl Lanes {
    /// Knows nothing of a function without shuffles.
    pub fn of(func: &Function, size: u32, block: Option<[u32; 3]>) -> Lanes {
        let thread_bits = match block {
            Some([x, y, z]) if y * z == 1 || x.is_multiple_of(size) => (size - 1, x <= size),
            _ => (0, false),
        };
        let (mut this, mut shuffles) = (
            Lanes {
                size,
                thread_bits,
                ..Lanes::default()
            },
            false,
        );
        func.walk_insts(func.body, |inst| {
            shuffles |= inst.op.is(Flags::WHOLE_WAVE) && inst.args.len() == 2
        });
        if shuffles {
            this.wanted.grow(func.values.len(), 0);
            func.walk_insts(func.body, |inst| this.evaluate(func, inst));
            this.demand(func, func.body, this.all());
        }
        this
    }

    /// Whether a thread's x is its lane's number, modulo the size of a wave.
    pub fn follow_threads(&self) -> bool {
        self.thread_bits.0 != 0
    }

    pub fn all(&self) -> u64 {
        u64::MAX >> (64 - self.size)
    }

    pub fn at(&self, func: &Function, value: Value, lane: u32) -> Option<u64> {
        let own = || Some(self.patterns.get(&value)?[lane as usize]);
        func.as_const(value).or_else(own)
    }

    /// The lanes in which a condition holds.
    pub fn mask(&self, cond: Value) -> Option<u64> {
        Some(
            self.patterns
                .get(&cond)?
                .iter()
                .rfold(0, |mask, bit| mask << 1 | bit),
        )
    }

    pub fn wanted(&self, value: Value) -> u64 {
        self.wanted.get(value).copied().unwrap_or(0)
    }

    pub fn ignored(&self, value: Value) -> u32 {
        self.ignored.get(&value).copied().unwrap_or(0)
    }

    fn evaluate(&mut self, func: &Function, inst: &Inst) {
        if inst.results.len() != 1 {
            return;
        }
        if let Some(round) =
            Round::of(func, inst.result()).filter(|round| round.mask.is_power_of_two())
        {
            self.ignored
                .insert(inst.result(), self.ignored(round.input) | round.mask);
        }
        let in_lane = |lane: u32| {
            let is_x = |inst: &Inst| inst.op == Op::ThreadId && inst.imm == Imm::Axis(0);
            if inst.op == Op::LaneId || is_x(inst) && self.thread_bits.1 {
                return Some(lane.into());
            }
            if inst.op == Op::And
                && func.def(inst.args[0]).is_some_and(is_x)
                && let Some(bits) = func.as_const(inst.args[1])
                && bits & !u64::from(self.thread_bits.0) == 0
            {
                return Some(u64::from(lane) & bits);
            }
            let first = *inst.args.first().filter(|_| inst.op.is_pure())?;
            let mut args = Few::None;
            for &arg in &inst.args {
                args.push(self.at(func, arg, lane)?);
            }
            eval(inst.op, func.ty(first), func.ty(inst.result()), &args)
        };
        if let Some(pattern) = (0..self.size).map(in_lane).collect_some() {
            self.patterns.insert(inst.result(), pattern);
        }
    }

    fn want(&mut self, values: &[Value], lanes: u64) {
        for &value in values {
            self.wanted[value] |= lanes;
        }
    }

    /// `lanes` where a condition may be true, and where it may be false.
    fn split(&self, cond: Value, lanes: u64) -> (u64, u64) {
        self.mask(cond)
            .map_or((lanes, lanes), |mask| (lanes & mask, lanes & !mask))
    }

    /// Walks back over a region that at most the `active` lanes run.
    fn demand(&mut self, func: &Function, region: Region, active: u64) {
        let region = &func.regions[region];
        self.want(region.exit.args(), active);
        for &stmt in region.stmts.iter().rev() {
            match stmt {
                Stmt::Construct(label) => {
                    let construct = &func.constructs[label];
                    let sides = match construct.kind {
                        Kind::If { cond, .. } => self.split(cond, active),
                        _ => (active, 0),
                    };
                    for (inner, lanes) in construct.regions().beside([sides.0, sides.1]) {
                        self.demand(func, inner, lanes);
                    }
                    self.want(construct.args(), active);
                }
                Stmt::Inst(inst) => match &func.insts[inst] {
                    inst if inst.op == Op::Select => {
                        let lanes = self.wanted(inst.result());
                        let (yes, no) = self.split(inst.args[0], lanes);
                        for (arg, lanes) in inst.args.chunks(1).beside([lanes, yes, no]) {
                            self.want(arg, lanes);
                        }
                    }
                    inst if inst.op.is_pure() => self.want(&inst.args, self.wanted(inst.result())),
                    inst => self.want(&inst.args, active),
                },
            }
        }
    }
}
