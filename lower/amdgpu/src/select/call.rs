//! Calls, and a callee's entry and return, by the [convention](crate::convention).
//!
//! A callee runs under its caller's mask and returns with it, so a call may stand anywhere.

use super::{Selector, Val};
use crate::convention::{self, RETURN_ADDRESS, Slot};
use crate::isa::Op::*;
use crate::mir::{File, Inst, Operand, Reg, imm};
use isowave_ir::lean::*;
use isowave_ir::{self as ir, Func, Imm, Type, Value};

/// What the callers of an allocated function must know of it.
#[derive(Clone, Debug, Default)]
pub struct Callee {
    /// Its place among the functions of the code object.
    pub index: usize,
    /// The registers that it may change, one by one and in order.
    pub clobbers: Vec<Reg>,
    /// The spill slots of each file that it takes.
    pub slots: [u32; 2],
}

/// A passed value's dwords where they arrive: fixed registers, or offsets on the stack.
type Arrival = Vec<Result<Reg, u32>>;

impl Selector<'_> {
    /// Puts `vals` in their slots, and gives the fixed registers that must then be read.
    fn send(&mut self, func: Func, vals: Vec<Val>, slots: &[Vec<Slot>]) -> Vec<Operand> {
        let mut all = Inst::bare(copy);
        let dwords = vals.each().flat_each(Val::dwords);
        for (dword, &slot) in dwords.beside(slots.iter().flat()) {
            match slot {
                Slot::Reg(physical) => {
                    all.srcs.push(match physical.file {
                        File::Scalar => self.vouched(dword),
                        File::Vector => dword,
                    });
                    all.defs.push(self.program.new_fixed(physical).into());
                }
                Slot::Stack(offset) => {
                    let mut store = self.stack_access(mem_store_b32, func, offset);
                    store.srcs.push(self.in_file(dword.into(), File::Vector));
                    self.push(store);
                }
            }
        }
        let registers = all.defs.to_vec();
        self.push(all);
        registers
    }

    fn stack_access(&mut self, op: crate::isa::Op, func: Func, offset: u32) -> Inst {
        let address = self.interface.stacks[func] + offset;
        self.private_access(op, imm(0), address.into(), true)
    }

    /// Makes `arrival` define the registers among `slots`.
    fn expect(&mut self, arrival: &mut Inst, slots: &[Vec<Slot>]) -> Vec<Arrival> {
        let mut dword = |slot: &Slot| match *slot {
            Slot::Stack(offset) => Err(offset),
            Slot::Reg(physical) => {
                let fixed = self.program.new_fixed(physical);
                arrival.defs.push(fixed.into());
                Ok(fixed)
            }
        };
        slots
            .iter()
            .map_vec(|value| value.iter().map_vec(&mut dword))
    }

    /// Defines `values` from where they arrived, and frees the fixed registers.
    fn receive(&mut self, func: Func, values: &[Value], arrivals: Vec<Arrival>) {
        let (mut all, mut homes) = (Inst::bare(copy), Vec::new());
        for arrival in &arrivals {
            let file = arrival[0].map_or(File::Vector, |fixed| fixed.file);
            let home = self.program.new_tuple(file, arrival.len() as u8);
            for (n, fixed) in (0..).beside(arrival.iter().flat()) {
                all.defs.push(home.dword(n).into());
                all.srcs.push((*fixed).into());
            }
            homes.push(home);
        }
        self.push(all);
        for ((&value, arrival), home) in values.iter().beside(arrivals).beside(homes.each()) {
            if let Err(offset) = arrival[0] {
                let op = [mem_load_b32, mem_load_b64][arrival.len() - 1];
                let mut load = self.stack_access(op, func, offset);
                load.defs.push(home.into());
                self.push(load);
            }
            let mut val = Val::from(home);
            if !self.divergence.is_divergent(value) {
                val = Val {
                    low: self.vouched(val.low),
                    high: self.vouched(val.high),
                };
            }
            if self.func.ty(value) == Type::Bool {
                val = self.is_nonzero(value, val.low);
            }
            self.define_as(value, val);
        }
    }

    fn as_words(&mut self, ty: Type, val: Val) -> Val {
        match (ty, val.bits()) {
            (Type::Bool, Some(bits)) => Val::word(bits as u32 & 1),
            (Type::Bool, None) => self.choose(val, Val::word(1), Val::word(0)),
            _ => val,
        }
    }

    /// Emits `entry`, which has the hardware's inputs, with a callee's own. Gives the return address.
    pub(super) fn enter(&mut self, mut entry: Inst) -> Reg {
        let address = self.program.new_fixed(RETURN_ADDRESS);
        entry.defs.push(address.into());
        let arrivals = self.expect(&mut entry, &convention::parameters(self.func));
        self.push(entry);
        let kept = self.fresh_copy(
            &[address.dword(0).into(), address.dword(1).into()],
            File::Scalar,
        );
        self.receive(self.id, &self.func.params, arrivals);
        kept
    }

    pub(super) fn leave(&mut self, address: Reg, results: impl Iterator<Item = Reg>) {
        let typed = results.beside(&self.func.results);
        let vals = typed.map_vec(|(reg, &ty)| self.as_words(ty, reg.into()));
        let results = self.send(self.id, vals, &convention::results(self.func));
        let srcs = [vec![address.into()], self.inputs.all(), results].concat();
        self.push(Inst::new(ret, &[], &srcs));
    }

    pub(super) fn call(&mut self, inst: &ir::Inst) -> Option<Val> {
        let Imm::Callee(id) = inst.imm else {
            unreachable!("a call has a callee")
        };
        let (func, callee) = (&self.module.functions[id], &self.callees[id]);
        let parameters = convention::parameters(func);
        let word = |(&arg, slots): (&Value, &Vec<Slot>)| match (self.func.ty(arg), slots[0]) {
            (
                Type::Bool,
                Slot::Reg(Reg {
                    file: File::Scalar, ..
                }),
            ) if self.has_scalar_test(arg) => self.choose_scalar(arg, Val::word(1), Val::word(0)),
            (ty, _) => self.as_words(ty, self.val(arg)),
        };
        let vals = inst.args.iter().beside(&parameters).map_vec(word);
        let arguments = self.send(id, vals, &parameters);

        let address = self.program.new_fixed(RETURN_ADDRESS);
        let mut jump = Inst::new(
            call,
            &[address.into()],
            &[self.inputs.all(), arguments].concat(),
        );
        let results = convention::results(func);
        let arrivals = self.expect(&mut jump, &results);
        for &reg in &callee.clobbers {
            let is_result = results.iter().any(|slots| slots.contains(&Slot::Reg(reg)));
            if !is_result && !reg.overlaps(RETURN_ADDRESS) {
                jump.defs.push(self.program.new_fixed(reg).into());
            }
        }
        self.push(jump.with_imm(callee.index as i32));
        self.receive(id, &inst.results.iter().collect_vec(), arrivals);
        None
    }
}
