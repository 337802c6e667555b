//! Gives a short loop a copy for each answer to a question that all its rounds ask alike, such as a
//! parameter that says whether a matrix is transposed.

use isowave_ir::lean::*;
use isowave_ir::{Def, Exit, Function, Kind, Label, Op, Stmt, Unroll, Value};

use super::Rewriter;
use super::loops::Source;
use crate::shape::{self, is_shared_by_block};

/// Each choice or branch that goes is worth a second copy of so many statements.
const WORTH: usize = 24;

/// The condition to split a loop of up to `most` statements by. All threads of a block agree on it, so they
/// stay together.
pub fn question(func: &Function, label: Label, most: usize) -> Option<Value> {
    let (mut size, mut gain, mut inside) = (0, 0, Vec::new());
    let (body, mut best) = (shape::body(func, label), None);
    if func.regions[body].stmts.len() > most {
        return None;
    }
    func.walk(body, &mut |stmt| {
        size += 1;
        let cond = match stmt {
            _ if size > most => return,
            Stmt::Inst(id) => {
                inside.push(id);
                func.insts[id]
                    .args
                    .first()
                    .filter(|_| func.insts[id].op == Op::Select)
            }
            Stmt::Construct(inner) => match &func.constructs[inner].kind {
                Kind::If { cond, .. } => Some(cond),
                Kind::Block { .. } => None,
                Kind::Loop { .. } => return size += most,
            },
        };
        if let Some(&cond) = cond
            && matches!(func.values[cond].def, Def::Inst(id) if !inside.contains(&id))
            && is_shared_by_block(func, cond, 7)
        {
            gain += WORTH;
            // Of a chain of choices the last decides first, and of nested branches the first.
            if best.is_none() || matches!(stmt, Stmt::Inst(_)) {
                best = Some(cond);
            }
        }
    });
    best.filter(|_| size <= most.min(gain))
}

impl Rewriter<'_> {
    pub(super) fn split(&mut self, source: &Source, inits: &[Value], unroll: Unroll, cond: Value) {
        let cond = self.get(cond);
        let copy = |this: &mut Self, truth| {
            if this.out.is_live() {
                this.out.assume(cond, truth);
                this.copy(source, inits, unroll, |this, params| {
                    this.round(source.label, &params, None)
                });
            }
        };
        self.block(|this, other| {
            this.out.jump_if(cond, Exit::Break(other, Few::None));
            copy(this, false);
        });
        copy(self, true);
    }
}
