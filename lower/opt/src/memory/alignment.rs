//! How each pointer is aligned, and what more a launch must vouch for to allow wider accesses.
//!
//! A buffer starts on 256 bytes, but a parameter may be a part of one, so only its type's alignment is certain.

use isowave_ir::lean::*;
use isowave_ir::{Exit, Function, Imm, Label, Op, Region, Stmt, Table, Value};
use isowave_precondition::{Id, Input, Step};

/// No access needs more low bits to be zero.
const MOST: u32 = 4;
/// If so many walks do not settle the parameters of loops, nothing is assumed of any.
const MAX_WALKS: u32 = 8;

/// The alignments, beyond those of their types, with which buffers allow wider accesses.
#[derive(Default)]
pub struct Wishes {
    /// Accesses of up to so many bytes are made, and a launch must test for their alignment.
    pub widest: u32,
    /// The least that any access asks for.
    pub least: Option<u32>,
    /// Those that are granted, each by its parameter's place among the pieces.
    granted: Map<usize, u32>,
}

impl Wishes {
    /// Notes that an access of so many bytes needs these pieces aligned, and says whether it may be made.
    pub fn ask(&mut self, pieces: &[usize], bytes: u32) -> bool {
        self.least = Some(self.least.map_or(bytes, |least| least.min(bytes)));
        let is_granted = bytes <= self.widest;
        for &piece in pieces.iter().such_that(|_| is_granted) {
            self.grant(piece, bytes);
        }
        is_granted
    }

    /// A launch must give a multiple of this power of two for the piece.
    pub fn grant(&mut self, piece: usize, multiple: u32) {
        let known = self.granted.entry(piece).or_insert(0);
        *known = multiple.max(*known);
    }

    /// Adds those that are granted to a precondition. `None` if that has no room.
    pub fn demand(&self, steps: &mut Vec<Step>) -> Option<()> {
        for (&piece, &align) in self.granted.iter() {
            let first = Id::try_from(steps.len() + 3).ok()? - 3;
            // The lowest byte seldom changes, so the launcher seldom tests it again.
            steps.extend_from_slice(&[
                Step::Input(Input::Param {
                    piece: piece.try_into().ok()?,
                    offset: 0,
                    bytes: 1,
                }),
                Step::Unsigned(align.ilog2() as u8, first),
                Step::Const(0),
                Step::AtMost(first + 1, first + 2),
            ]);
        }
        Some(())
    }
}

/// How many low bits are zero in each integer, and in each pointer's distance from the start of its object.
pub fn trailing_zeros(func: &Function) -> Table<Value, u32> {
    let mut zeros = Zeros {
        func,
        counts: Table::filled(func.values.len(), 0),
        returning: Table::filled(func.values.len(), MOST),
        is_settled: false,
    };
    for walk in 0.. {
        if walk == MAX_WALKS {
            zeros.returning = Table::filled(func.values.len(), 0);
        }
        zeros.is_settled = true;
        zeros.region(func.body);
        if zeros.is_settled {
            break;
        }
    }
    zeros.counts
}

struct Zeros<'f> {
    func: &'f Function,
    counts: Table<Value, u32>,
    /// What is assumed of the values that a loop's rounds give its parameters. It only falls.
    returning: Table<Value, u32>,
    /// No round has given less than its parameter was taken to have.
    is_settled: bool,
}

impl Zeros<'_> {
    fn of(&self, value: Value) -> u32 {
        let constant = self.func.as_const(value);
        constant.map_or(self.counts[value], |bits| bits.trailing_zeros().min(MOST))
    }

    fn region(&mut self, region: Region) {
        let func = self.func;
        for &stmt in &func.regions[region].stmts {
            let inst = match stmt {
                Stmt::Inst(inst) => &func.insts[inst],
                Stmt::Construct(label) => {
                    self.construct(label);
                    continue;
                }
            };
            let of = |at: usize| self.of(inst.args[at]);
            let count = match (inst.op, inst.imm) {
                (_, Imm::Object(_)) => MOST,
                (Op::Add | Op::Sub | Op::PtrAdd | Op::Or | Op::Xor, _) => of(0).min(of(1)),
                (Op::Select, _) => of(1).min(of(2)),
                (Op::Mul, _) => of(0) + of(1),
                (Op::And, _) => of(0).max(of(1)),
                (Op::Shl, _) => of(0) + func.as_const(inst.args[1]).map_or(0, |by| by as u32 % 32),
                (Op::ZExt | Op::SExt | Op::Trunc, _) => of(0),
                _ => continue,
            };
            self.counts[inst.result()] = count.min(MOST);
        }
        match &func.regions[region].exit {
            Exit::Break(label, args) => {
                for (&result, &arg) in func.constructs[*label].results.iter().beside(args) {
                    self.counts[result] = self.counts[result].min(self.of(arg));
                }
            }
            Exit::Continue(label, args) => {
                for (&param, &arg) in func.constructs[*label].params().iter().beside(args) {
                    self.is_settled &= self.of(arg) >= self.counts[param];
                    self.returning[param] = self.returning[param].min(self.of(arg));
                }
            }
            _ => {}
        }
    }

    fn construct(&mut self, label: Label) {
        let construct = &self.func.constructs[label];
        for &result in &construct.results {
            self.counts[result] = MOST;
        }
        for (&param, &first) in construct.params().iter().beside(construct.args()) {
            self.counts[param] = self.of(first).min(self.returning[param]);
        }
        for inner in construct.regions() {
            self.region(inner);
        }
    }
}
