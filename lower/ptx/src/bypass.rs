//! Loops in which a thread can go round without coming to any test that could end the loop.
//!
//! All ways out then lie behind one branch, and ptxas takes a warp to be together there, though some
//! lanes may be rounds ahead. It would keep a count of the times that they came in a register of the whole warp.

use isowave_ir::lean::*;
use isowave_ir::{Divergence, Exit, Function, Kind, Label, Region, Stmt, Type};

use crate::writer::{Writer, emit};

/// What can happen from some point in a loop on.
#[derive(Clone, Copy)]
struct Onward {
    repeats: bool,
    /// It repeats by a path on which no branch has a side that leaves for good.
    bypasses: bool,
}

const LEAVES: Onward = Onward {
    repeats: false,
    bypasses: false,
};

struct Paths<'f> {
    func: &'f Function,
    own: Label,
    /// For the constructs that are open inside the loop, what follows them.
    ends: Map<Label, Onward>,
}

impl Paths<'_> {
    fn region(&mut self, region: Region) -> Onward {
        let (func, region) = (self.func, &self.func.regions[region]);
        let mut onward = match region.exit {
            Exit::Break(label, _) => self.ends.get(&label).copied().unwrap_or(LEAVES),
            Exit::Continue(label, _) => Onward {
                repeats: label == self.own || self.ends.contains_key(&label),
                bypasses: label == self.own,
            },
            Exit::Return(_) => LEAVES,
            // A panic is not relied on as a way out.
            Exit::Unreachable => Onward {
                repeats: true,
                bypasses: false,
            },
        };
        for &stmt in region.stmts.iter().rev() {
            let Stmt::Construct(label) = stmt else {
                continue;
            };
            self.ends.insert(label, onward);
            onward = match func.constructs[label].kind {
                Kind::Block { body } | Kind::Loop { body, .. } => self.region(body),
                Kind::If {
                    then, otherwise, ..
                } => {
                    let (a, b) = (self.region(then), self.region(otherwise));
                    Onward {
                        repeats: a.repeats | b.repeats,
                        bypasses: a.repeats & b.repeats & (a.bypasses | b.bypasses),
                    }
                }
            };
        }
        onward
    }
}

impl Writer<'_> {
    /// Before such a loop, makes each of its variables seem to differ between lanes.
    pub fn part_variables(&mut self, label: Label, body: Region) {
        let (func, construct) = (self.func, &self.func.constructs[label]);
        let mut paths = Paths {
            func,
            own: label,
            ends: Map::default(),
        };
        if !paths.region(body).bypasses {
            return;
        }
        let divergence = self.divergence.get_or_insert_with(|| Divergence::of(func));
        let mut parts = false;
        func.walk(body, &mut |stmt| {
            if let Stmt::Construct(inner) = stmt
                && let Kind::If { cond, .. } = func.constructs[inner].kind
            {
                parts |= divergence.is_divergent(cond);
            }
        });
        if !parts {
            return;
        }
        let (own, never) = (self.temporary(Type::I32), self.temporary(Type::Bool));
        emit!(self, "mov.u32 {own}, %lanemask_eq");
        emit!(self, "setp.eq.u32 {never}, {own}, 0");
        for &param in construct.params() {
            let register = self.operand(param);
            match func.ty(param) {
                Type::Bool => emit!(self, "xor.pred {register}, {register}, {never}"),
                ty => emit!(self, "@{never} not.b{} {register}, {register}", ty.bits()),
            }
        }
    }
}
