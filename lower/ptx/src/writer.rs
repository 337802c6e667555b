//! The state of the walk: the text so far, and the register that holds each value.

use std::fmt::{self, Display, Write};

use isowave_ir::{
    Def, Divergence, Error, Flags, Function, Inst, InstId, Module, Table, Type, Value,
};
use isowave_opt::Layout;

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

#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    Register { class: usize, number: u32 },
    Constant(Type, u64),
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
    pub layout: &'m Layout,
    pub claims: Option<Divergence>,
    pub text: String,
    /// How many registers of each class there are.
    pub counts: [u32; CLASSES.len()],
    /// The checks written so far, each of which branches to a stub of its own.
    pub checks: Vec<InstId>,
    registers: Table<Value, Option<Operand>>,
}

impl<'m> Writer<'m> {
    pub fn new(module: &'m Module, layout: &'m Layout) -> Self {
        let func = module.entry();
        Self {
            module,
            func,
            layout,
            claims: None,
            text: String::new(),
            counts: [0; CLASSES.len()],
            checks: Vec::new(),
            registers: Table::filled(func.values.len(), None),
        }
    }

    pub fn line(&mut self, instruction: fmt::Arguments<'_>) {
        _ = writeln!(self.text, "\t{instruction};");
    }

    pub fn label(&mut self, name: impl Display) {
        _ = writeln!(self.text, "{name}:");
    }

    pub fn claim(&mut self, values: impl IntoIterator<Item = Value>) {
        for value in values {
            if self
                .claims
                .as_ref()
                .is_some_and(|claims| !claims.is_divergent(value))
            {
                let register = self.operand(value);
                _ = writeln!(self.text, "\t// uniform {register}");
            }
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
                let register = self.temporary(data.ty);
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
        let done = match inst.op {
            isowave_ir::Op::Assert => {
                self.check(id);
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
