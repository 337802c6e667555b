//! Atomics, fences and barriers, after the gfx11 memory model in LLVM's AMDGPU guide.
//!
//! A release waits for the wave's earlier accesses. An acquire waits for its own access, then
//! invalidates the caches that other threads of its scope do not share: GL0 for a block, whose
//! waves may run on both halves of a workgroup processor, and GL1 too for the device.

use super::{Selector, Val};
use crate::isa::Op::*;
use crate::mir::{Inst, Operand, counters};
use isowave_ir::{self as ir, Error, Op, Order, Scope, Type};

impl Selector<'_> {
    fn drain(&mut self, classes: i32) {
        self.push(Inst::bare(drain).with_imm(classes));
    }

    fn invalidate(&mut self, scope: Scope) {
        if scope != Scope::Block {
            self.push(Inst::bare(buffer_gl1_inv));
        }
        self.push(Inst::bare(buffer_gl0_inv));
    }

    pub(super) fn synchronise(&mut self, inst: &ir::Inst) -> Option<Val> {
        self.drain(if inst.op == Op::BarrierShared {
            counters::SHARED
        } else {
            counters::ALL
        });
        match inst.mem() {
            Some(mem) if mem.order.acquires() => self.invalidate(mem.scope),
            Some(_) => {}
            None => self.push(Inst::bare(s_barrier)),
        }
        if inst.op == Op::Barrier {
            self.invalidate(Scope::Block);
        }
        None
    }

    pub(super) fn atomic(&mut self, inst: &ir::Inst) -> Result<Option<Val>, Error> {
        let mem = inst.mem().expect("an atomic is an access");
        let pointer = self.func.ty(inst.args[0]);
        let is_load = inst.op == Op::AtomicLoad;
        if mem.order == Order::SeqCst || mem.order.releases() && !is_load {
            self.drain(counters::ALL);
        }
        let result = match inst.op {
            Op::AtomicStore => return Ok(self.store(inst)),
            Op::AtomicLoad => {
                let dwords = self.load(inst);
                Some(Val {
                    low: dwords[0],
                    high: dwords.get(1).copied().unwrap_or(Operand::Null),
                })
            }
            _ => self.update(inst)?,
        };
        if mem.order.acquires() {
            // A load still in flight could put a stale line back after the invalidation.
            let vector = if result.is_some() {
                counters::VECTOR_LOADS
            } else {
                counters::VECTOR_STORES
            };
            self.drain(
                match pointer {
                    Type::SHARED => counters::SHARED,
                    Type::GLOBAL => vector,
                    _ => counters::SHARED | vector,
                } | counters::VECTOR_LOADS,
            );
            self.invalidate(if pointer == Type::SHARED {
                Scope::Block
            } else {
                mem.scope
            });
        }
        Ok(result)
    }
}
