//! Inline PTX, the addresses that it takes, and packed arithmetic.

use std::fmt::Write;

use isowave_ir::lean::*;
use isowave_ir::{Inst, Op, Space, Text, Type, Value};

use crate::writer::{Writer, emit};

impl Writer<'_> {
    pub fn inline(&mut self, inst: &Inst, text: Text) {
        let mut names = |values: &mut dyn Iterator<Item = Value>| -> Vec<_> {
            values.map_vec(|value| self.register(value))
        };
        let inputs = names(&mut inst.args.iter().copied());
        let outputs = names(&mut inst.results.iter());
        let mut pieces = self.module.texts[text].split('%');
        let mut body = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let end = piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            let (word, rest) = piece.split_at(end.unwrap_or(piece.len()));
            let register = |prefix, all: &[_]| {
                let number: usize = word.strip_prefix(prefix)?.parse().ok()?;
                all.get(number).copied()
            };
            _ = match register('i', &inputs).or(register('o', &outputs)) {
                Some(register) => write!(body, "{register}{rest}"),
                None => write!(body, "%{piece}"),
            };
        }
        self.text += "\t{\n";
        for line in body.lines() {
            _ = writeln!(self.text, "\t{}", line.trim());
        }
        self.text += "\t}\n";
    }

    /// These take no immediates.
    pub fn packed(&mut self, inst: &Inst) {
        let args = inst
            .args
            .iter()
            .map_vec(|&arg| self.register(arg).to_string())
            .join(", ");
        let name = match inst.op {
            Op::Half2Add => "add.rn.f16x2",
            Op::Half2Mul => "mul.rn.f16x2",
            Op::Half2Fma => "fma.rn.f16x2",
            _ => "fma.rn.bf16x2",
        };
        let result = self.operand(inst.result());
        emit!(self, "{name} {result}, {args}");
    }

    pub fn dot(&mut self, inst: &Inst) {
        let types = match inst.op {
            Op::DotU => "u32.u32",
            Op::DotS => "s32.s32",
            _ => "u32.s32",
        };
        let [result, a, b, c] =
            self.operands([inst.result(), inst.args[0], inst.args[1], inst.args[2]]);
        emit!(self, "dp4a.{types} {result}, {a}, {b}, {c}");
    }

    pub fn address_bits(&mut self, inst: &Inst) {
        let (result, source) = (self.operand(inst.result()), self.register(inst.args[0]));
        let wanted = self.func.ty(inst.result());
        match (self.func.ty(inst.args[0]).space(), wanted) {
            (Some(Space::Flat), Type::I64) => emit!(self, "cvta.to.global.u64 {result}, {source}"),
            (Some(Space::Flat), _) => {
                let wide = self.temporary(Type::I64);
                emit!(self, "cvta.to.shared.u64 {wide}, {source}");
                emit!(self, "cvt.u32.u64 {result}, {wide}");
            }
            _ => emit!(self, "mov.b{} {result}, {source}", wanted.bits()),
        }
    }
}
