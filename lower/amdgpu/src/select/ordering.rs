//! Atomics, fences and barriers, after the gfx11 memory model in LLVM's AMDGPU guide.
//!
//! A release waits for the wave's earlier accesses. An acquire waits for its own access, then
//! invalidates the caches that other threads of its scope do not share: GL0 for a block, whose
//! waves may run on both halves of a workgroup processor, and GL1 too for the device.

use super::{Selector, Val};
use crate::isa::Op::*;
use crate::mir::{File, Inst, Operand, counters};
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

    fn refuse_private(&self, inst: &ir::Inst) -> Result<(), Error> {
        let mut exposed = false;
        self.func.walk_insts(self.func.body, |other| {
            exposed |= other.op == Op::ToFlat && self.func.ty(other.args[0]) == Type::PRIVATE;
        });
        if !exposed {
            return Ok(());
        }
        let message = "on AMD, a 64-bit or float atomic cannot go through a reference that may point to a \
                       local variable; choose between buffers or shared variables only";
        Err(Error::new(inst.loc, message))
    }

    /// A read-modify-write, which returns the old value only if something uses it.
    fn update(&mut self, inst: &ir::Inst) -> Result<Option<Val>, Error> {
        let (pointer, mem) = (inst.args[0], inst.mem().expect("an atomic is an access"));
        let operand = self.val(inst.args[inst.args.len() - 1]);
        let (space, is_wide) = (self.func.ty(pointer), operand.size() == 2);
        if space == Type::FLAT && (is_wide || inst.op == Op::AtomicFAdd) {
            self.refuse_private(inst)?;
        }
        // For each width: shared without a result, shared with one, and the rest.
        let rows = match inst.op {
            Op::AtomicSwap => [
                [
                    ds_storexchg_rtn_b32,
                    ds_storexchg_rtn_b32,
                    mem_atomic_swap_b32,
                ],
                [
                    ds_storexchg_rtn_b64,
                    ds_storexchg_rtn_b64,
                    mem_atomic_swap_b64,
                ],
            ],
            Op::AtomicCas => [
                [
                    ds_cmpstore_rtn_b32,
                    ds_cmpstore_rtn_b32,
                    mem_atomic_cmpswap_b32,
                ],
                [
                    ds_cmpstore_rtn_b64,
                    ds_cmpstore_rtn_b64,
                    mem_atomic_cmpswap_b64,
                ],
            ],
            Op::AtomicAdd => [
                [ds_add_u32, ds_add_rtn_u32, mem_atomic_add_u32],
                [ds_add_u64, ds_add_rtn_u64, mem_atomic_add_u64],
            ],
            Op::AtomicAnd => [
                [ds_and_b32, ds_and_rtn_b32, mem_atomic_and_b32],
                [ds_and_b64, ds_and_rtn_b64, mem_atomic_and_b64],
            ],
            Op::AtomicOr => [
                [ds_or_b32, ds_or_rtn_b32, mem_atomic_or_b32],
                [ds_or_b64, ds_or_rtn_b64, mem_atomic_or_b64],
            ],
            Op::AtomicXor => [
                [ds_xor_b32, ds_xor_rtn_b32, mem_atomic_xor_b32],
                [ds_xor_b64, ds_xor_rtn_b64, mem_atomic_xor_b64],
            ],
            Op::AtomicMinU => [
                [ds_min_u32, ds_min_rtn_u32, mem_atomic_min_u32],
                [ds_min_u64, ds_min_rtn_u64, mem_atomic_min_u64],
            ],
            Op::AtomicMinS => [
                [ds_min_i32, ds_min_rtn_i32, mem_atomic_min_i32],
                [ds_min_i64, ds_min_rtn_i64, mem_atomic_min_i64],
            ],
            Op::AtomicMaxU => [
                [ds_max_u32, ds_max_rtn_u32, mem_atomic_max_u32],
                [ds_max_u64, ds_max_rtn_u64, mem_atomic_max_u64],
            ],
            Op::AtomicMaxS => [
                [ds_max_i32, ds_max_rtn_i32, mem_atomic_max_i32],
                [ds_max_i64, ds_max_rtn_i64, mem_atomic_max_i64],
            ],
            _ => [[ds_add_f32, ds_add_rtn_f32, mem_atomic_add_f32]; 2],
        };
        let [silent, returning, other] = rows[usize::from(is_wide)];
        let returns = self.uses[inst.result()] > 0 || space == Type::SHARED && silent == returning;
        let mut update = self.access(
            [if returns { returning } else { silent }, other],
            pointer,
            mem,
        );
        update.atomic = true;
        match inst.args[1..] {
            [expected, _] if space != Type::SHARED => {
                let both: Vec<Operand> = operand
                    .dwords()
                    .chain(self.val(expected).dwords())
                    .collect();
                update.srcs.push(self.gather(&both, File::Vector).into());
            }
            // The new value comes before the expected one.
            ref data => update.srcs.extend(
                data.iter()
                    .rev()
                    .map(|&arg| self.in_file(self.val(arg), File::Vector)),
            ),
        }
        let result = returns.then(|| self.program.new_tuple(File::Vector, operand.size()));
        update.defs.extend(result.map(Operand::from));
        self.push(update);
        Ok(result.map(Val::from))
    }
}
