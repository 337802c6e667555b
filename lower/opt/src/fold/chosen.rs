//! Accesses through a pointer that is a choice of others, as in `x.get(i).unwrap_or(&0.0)`.

use isowave_ir::lean::*;
use isowave_ir::{Exit, Imm, Mem, Op, Type, Value};

use super::numbering::Key;
use super::{Folder, Phase};
use crate::shape::{MAX_POINTERS, may_be_local};

impl Folder<'_> {
    /// The results of a load or a store through a choice, if there is a better way than to choose first.
    pub(super) fn through_choice(
        &mut self,
        op: Op,
        mem: Mem,
        args: &[Value],
        types: &[Type],
    ) -> Option<Few<Value>> {
        let &[cond, p, q] = self.func.args_of(args[0], Op::Select)? else {
            return None;
        };
        if let &[ty] = types
            && let Some(value) = self.loaded(args[0], mem, ty, &mut { MAX_POINTERS })
        {
            return Some(Few::One([value]));
        }
        if self.phase != Phase::Early || !may_be_local(&self.func, args[0]) {
            return None;
        }
        // With an access on each side of a branch, the local can become a value.
        let label = self.open();
        let [then, otherwise] = [p, q].map_each(|pointer| {
            let (mark, mut args) = (self.enter(), Few::from(args));
            args[0] = pointer;
            let results = self.effect(op, Imm::Mem(mem), &mut args, types);
            self.jump(Exit::Break(label, results));
            let side = self.leave(label, mark);
            self.forget(&side);
            side
        });
        self.reshaped = true;
        Some(self.close_if(label, cond, then, otherwise))
    }

    /// What a load would give, if that is at hand for each place that the pointer chooses among.
    fn loaded(
        &mut self,
        mut pointer: Value,
        mut mem: Mem,
        ty: Type,
        room: &mut u32,
    ) -> Option<Value> {
        *room = room.checked_sub(1)?;
        if let Some(&[cond, p, q]) = self.func.args_of(pointer, Op::Select) {
            let (a, b) = (
                self.loaded(p, mem, ty, room)?,
                self.loaded(q, mem, ty, room)?,
            );
            return Some(self.op(Op::Select, &[cond, a, b]));
        }
        self.fold_address(&mut pointer, &mut mem);
        let (imm, pointer) = (Imm::Mem(mem), [pointer]);
        let key = Key::new(Op::Load, &imm, &pointer, ty, self.epoch_of(mem));
        self.numbering.find(&self.func, &key)
    }
}
