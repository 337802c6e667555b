//! Turns the comments that our compiler leaves into claims, and into facts about the last op.

use super::{Decoded, Decoder};
use crate::ptx::code::{Action, Claim, Code, Note, Watched};
use crate::ptx::registers::{Pred, Reg};
use crate::ptx::syntax::Remark;
use crate::ptx::types::{Space, Type};

impl<'a> Decoder<'a> {
    pub(super) fn remark(&mut self, remark: Remark<'a>, code: &mut Code) -> Decoded<Option<Claim>> {
        let context = self.names.context();
        let in_loop = self.names.contexts.len() > 1;
        Ok(match remark {
            Remark::WaveUniform(name) => Some(Claim::Wave(self.watched(name)?)),
            Remark::BlockUniform(name) => {
                code.claims_blocks = true;
                let watched = self.watched(name)?;
                Some(Claim::Block { watched, context })
            }
            Remark::LoopBegins => {
                let to = self.names.scratch(true);
                self.names.contexts.push(to);
                Some(Claim::Round { from: context, to })
            }
            Remark::LoopRepeats | Remark::LoopEnds if !in_loop => {
                return Err("no loop has begun".to_owned());
            }
            Remark::LoopRepeats => Some(Claim::Round {
                from: context,
                to: context,
            }),
            Remark::LoopEnds => {
                self.names.contexts.pop();
                None
            }
            Remark::Within(name) => {
                if let Some(Note::Access(address, access)) = code.notes.last_mut()
                    && let Some(symbol) = self.names.symbol(name)
                    && symbol.space == address.space
                    && symbol.space != Space::Global
                {
                    let start = symbol.offset() as u32;
                    access.within = Some((start, start.saturating_add(symbol.size as u32)));
                }
                None
            }
            Remark::SharedOnly => {
                if let Some(Action::Barrier(barrier)) = code.ops.last_mut().map(|op| &mut op.action)
                {
                    barrier.orders_global = false;
                }
                None
            }
        })
    }

    fn watched(&mut self, name: &'a str) -> Decoded<Watched> {
        match self.names.register(name) {
            Some((index, Type::PRED)) => Ok(Watched::Predicate(Pred { index, flip: 0 })),
            Some((row, ty)) => {
                let wide = ty.bits == 64;
                Ok(Watched::Data(Reg { row, wide }, ty.mask()))
            }
            None => Err(format!("`{name}` is not declared")),
        }
    }
}
