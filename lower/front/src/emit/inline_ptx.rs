//! Inline PTX. The IR's text has only the placeholders `%oN` and `%iN`.

use isowave_ir::lean::*;
use isowave_ir::{Imm, Op, Type, Value};

use super::{Emit, Values};
use crate::compiler::{Result, refuse};
use crate::types::Layout;

/// The back end's own registers are these followed by a number.
const RESERVED: [&str; 6] = ["p", "r", "rd", "f", "fd", "h"];

impl Emit<'_, '_> {
    /// `args` are the text, what the outputs start as if anything, and the inputs.
    pub(super) fn inline_ptx(&mut self, op: Op, out: &Layout, args: &[Values]) -> Result<Values> {
        let Some(template) = self.string_of(args[0][0]) else {
            return refuse("write inline PTX as a string literal or a constant");
        };
        let (inputs, types) = (&args[args.len() - 1], out.types());
        let starts = if args.len() == 3 { &args[1][..] } else { &[] };
        let operands = [&inputs[..], starts].concat();
        if out.is_large() || operands.iter().any(|&v| self.b.ty(v) == Type::FLAT) {
            return refuse("inline PTX has at most 256 inputs and 256 outputs");
        }
        let mut text = String::new();
        for (i, &ty) in types.iter().enumerate().take(starts.len()) {
            let kind = match ty {
                Type::Bool => "pred".into(),
                _ => format!("b{}", ty.bits()),
            };
            text += &format!("mov.{kind} %o{i}, %i{};\n", inputs.len() + i);
        }
        text += &self.expand_template(&template, inputs, types.len())?;
        let text = self.unit.module.texts.push(text);
        if self.unit.module.needs_whole_warp(text) {
            self.b.inst(Op::NeedWholeWave, Imm::None, &[], &[]);
        }
        let imm = Imm::Text(text);
        Ok(self.b.inst(op, imm, &operands, &types).iter().collect_few())
    }

    fn expand_template(&self, template: &str, inputs: &[Value], outputs: usize) -> Result<String> {
        if !template.is_ascii() || template.contains('\0') {
            return refuse("inline PTX must be ASCII, without NUL");
        }
        let mut pieces = template.split('%');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let after = piece.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '_');
            let rest = after.trim_start_matches(|c: char| c.is_ascii_digit());
            let [letters, word] = [after, rest].map_each(|tail| &piece[..piece.len() - tail.len()]);
            let number = word[letters.len()..].parse::<usize>().ok();
            let count = if letters == "o" {
                outputs
            } else {
                inputs.len()
            };
            text += &match (letters, number) {
                ("o" | "i", None) if letters == word => {
                    (0..count).map_vec(|i| format!("%{letters}{i}")).join(", ")
                }
                ("o" | "i" | "c", _) if number.is_none_or(|number| number >= count) => {
                    let what = if letters == "o" { "outputs" } else { "inputs" };
                    return refuse(format!(
                        "`%{word}` names nothing: this PTX's {what} are counted from 0, and their number is {count}"
                    ));
                }
                ("c", Some(number)) => match self.known(inputs[number]) {
                    Some(bits) if self.b.ty(inputs[number]).is_int() => bits.to_string(),
                    _ => {
                        return refuse(format!(
                            "`%{word}` needs an integer constant: write `%i{number}` for a register"
                        ));
                    }
                },
                ("", Some(_)) => {
                    return refuse(format!(
                        "write `%o{word}` for an output of inline PTX, and `%i{word}` for an input"
                    ));
                }
                _ if RESERVED.contains(&letters) => {
                    return refuse(format!(
                        "the compiler's own registers are named like `%{word}`: leave out the `%`"
                    ));
                }
                _ => format!("%{word}"),
            };
            text += rest;
        }
        Ok(text)
    }
}
