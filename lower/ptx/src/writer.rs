//! The state of the walk: the text so far, and the register that holds each value.

use std::fmt::{self, Display, Write};

use isowave_ir::lean::*;
use isowave_ir::{
    Def, Divergence, Error, Flags, Func, Function, Imm, Inst, InstId, Loc, Module, Object, Op,
    Table, Type, Uniformity, Value,
};

use crate::Facts;
use crate::carry::carried;
use crate::checks::Checks;
use crate::lines::Files;
use crate::tables::Families;

/// Each register class's prefix and type.
pub const CLASSES: [(&str, &str); 6] = [
    ("p", "pred"),
    ("r", "b32"),
    ("rd", "b64"),
    ("f", "f32"),
    ("fd", "f64"),
    ("h", "b16"),
];
pub const HALF: usize = 5;

fn class(ty: Type) -> usize {
    match ty {
        Type::Bool => 0,
        Type::F32 => 3,
        Type::F64 => 4,
        _ if ty.bits() == 32 => 1,
        _ => 2,
    }
}

/// The type suffix that moves a value unchanged.
pub fn storage(ty: Type) -> &'static str {
    CLASSES[class(ty)].1
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operand {
    Register { class: usize, number: u32 },
    Constant(Type, u64),
}

impl Operand {
    pub fn is_predicate(self) -> bool {
        matches!(self, Operand::Register { class: 0, .. })
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Operand::Register { class, number } => write!(f, "%{}{number}", CLASSES[class].0),
            Operand::Constant(Type::F32, bits) => write!(f, "0f{bits:08X}"),
            Operand::Constant(Type::F64, bits) => write!(f, "0d{bits:016X}"),
            Operand::Constant(Type::Bool, bit) => write!(f, "{bit}"),
            Operand::Constant(ty, bits) if ty.signed(bits).unsigned_abs() < 1 << 16 => {
                write!(f, "{}", ty.signed(bits))
            }
            Operand::Constant(_, bits) => write!(f, "{bits:#x}"),
        }
    }
}

/// Writes one instruction.
macro_rules! emit {
    ($writer:expr, $($format:tt)*) => { $writer.line(format_args!($($format)*)) };
}
pub(crate) use emit;

pub struct Writer<'m> {
    pub module: &'m Module,
    pub func: &'m Function,
    pub id: Func,
    pub facts: &'m Facts,
    pub families: Option<Families>,
    pub files: Files<'m>,
    /// The place last written to the line table.
    pub loc: Option<Loc>,
    /// The address of the status record, in a function that is given it.
    pub status: Option<Operand>,
    /// The private objects, which are the function's own.
    pub locals: Set<Object>,
    pub claims: Option<Divergence>,
    pub text: String,
    /// How many registers of each class there are.
    pub counts: [u32; CLASSES.len()],
    pub checks: Checks,
    /// The values that take over another value's register.
    pub carried: Map<Value, Value>,
    /// Inline PTX may keep something in the carry flag.
    pub has_inline: bool,
    /// The greatest multiple of some other value that ptxas may take each of these to be.
    pub factors: Map<Value, u64>,
    /// These two are found when first asked for.
    pub uses: Option<Table<Value, u32>>,
    pub divergence: Option<Divergence>,
    registers: Table<Value, Option<Operand>>,
}

impl<'m> Writer<'m> {
    pub fn new(module: &'m Module, id: Func, facts: &'m Facts, files: Files<'m>) -> Self {
        let func = &module.functions[id];
        let is_inline = |inst: &Inst| matches!(inst.op, Op::PtxRead | Op::PtxEffect);
        Self {
            has_inline: func.insts.values().any(is_inline),
            module,
            func,
            id,
            facts,
            families: None,
            files,
            loc: None,
            status: None,
            locals: Set::default(),
            claims: None,
            text: String::new(),
            counts: [0; CLASSES.len()],
            checks: Checks::default(),
            carried: carried(func),
            factors: Map::default(),
            uses: None,
            divergence: None,
            registers: Table::filled(func.values.len(), None),
        }
    }

    pub fn line(&mut self, instruction: fmt::Arguments<'_>) {
        _ = writeln!(self.text, "\t{instruction};");
    }

    pub fn label(&mut self, name: impl Display) {
        _ = writeln!(self.text, "{name}:");
    }

    /// A comment that the emulator's checks read.
    pub fn remark(&mut self, text: impl Display) {
        _ = writeln!(self.text, "\t// {text}");
    }

    pub fn claim(&mut self, values: impl IntoIterator<Item = Value>) {
        for value in values {
            let scope = match self.claims.as_ref().map(|claims| claims.value(value)) {
                Some(Uniformity::Block) => " in block",
                Some(Uniformity::Wave) => "",
                _ => continue,
            };
            let register = self.operand(value);
            self.remark(format_args!("uniform {register}{scope}"));
        }
    }

    /// Lets the emulator count each thread's rounds, and so match up the threads that make a claim.
    pub fn mark_loop(&mut self, event: &str) {
        if self.claims.is_some() {
            self.remark(format_args!("loop {event}"));
        }
    }

    pub fn temporary(&mut self, ty: Type) -> Operand {
        self.fresh(class(ty))
    }

    pub fn fresh(&mut self, class: usize) -> Operand {
        self.counts[class] += 1;
        Operand::Register {
            class,
            number: self.counts[class] - 1,
        }
    }

    /// A value where an immediate is allowed.
    pub fn operand(&mut self, value: Value) -> Operand {
        let data = self.func.values[value];
        match (data.def, self.registers[value]) {
            (_, Some(register)) => register,
            (Def::Const(bits), _) => Operand::Constant(data.ty, bits),
            (Def::Undef, _) => Operand::Constant(data.ty, 0),
            _ => {
                let register = match self.carried.get(&value) {
                    Some(&other) => self.operand(other),
                    None => self.temporary(data.ty),
                };
                *self.registers[value].insert(register)
            }
        }
    }

    /// A value where only a register is allowed.
    pub fn register(&mut self, value: Value) -> Operand {
        match self.operand(value) {
            constant @ Operand::Constant(ty, _) => self.copy(ty, constant),
            register => register,
        }
    }

    pub fn copy(&mut self, ty: Type, source: Operand) -> Operand {
        let copy = self.temporary(ty);
        emit!(self, "mov.{} {copy}, {source}", storage(ty));
        copy
    }

    /// `opcode result, operands...`, with the instruction's own result and operands.
    pub fn plain(&mut self, opcode: impl Display, inst: &Inst) {
        let mut operands = String::new();
        for &arg in &inst.args {
            let operand = if self.func.ty(arg) == Type::Bool {
                self.register(arg)
            } else {
                self.operand(arg)
            };
            _ = write!(operands, ", {operand}");
        }
        let result = self.operand(inst.result());
        emit!(self, "{opcode} {result}{operands}");
    }

    pub fn inst(&mut self, id: InstId) -> Result<(), Error> {
        let inst = &self.func.insts[id];
        self.locate(inst.loc);
        let done = match inst.op {
            _ if let Imm::Callee(callee) = inst.imm => {
                self.call(inst, callee);
                Some(())
            }
            _ if let Imm::Text(text) = inst.imm => {
                self.inline(inst, text);
                Some(())
            }
            Op::Address => {
                self.address_bits(inst);
                Some(())
            }
            Op::Half2Add | Op::Half2Mul | Op::Half2Fma | Op::Brain2Fma => {
                self.packed(inst);
                Some(())
            }
            Op::AddCarry | Op::SubBorrow => (!self.has_inline).then(|| self.with_carry(inst)),
            Op::Permute => self.permute(inst),
            Op::DotU | Op::DotS | Op::DotMixed => {
                self.dot(inst);
                Some(())
            }
            op if op.is(Flags::CONVERGENT) => self.wave(inst),
            _ => self
                .arithmetic(inst)
                .or_else(|| self.memory(inst))
                .or_else(|| self.query(inst))
                .or_else(|| self.image(inst)),
        };
        self.claim(inst.results.iter());
        done.ok_or_else(|| {
            Error::new(
                inst.loc,
                format!("PTX has no form of this `{}`", inst.op.name()),
            )
        })
    }
}
