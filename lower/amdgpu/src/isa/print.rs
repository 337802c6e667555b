//! Instructions as LLVM's assembler spells them. Pseudo-instructions print in the same style.

use super::encode::{glc, literal};
use super::{Flags, Form, Format, Kind, Op, form, inline_code};
use crate::mir::{File, Inst, Operand, Reg, Segment};
use crate::target::Chip;
use std::fmt::{self, Display, Formatter};

/// Displays one instruction.
pub struct Text<'a>(pub &'a Inst, pub &'a Chip);

impl Display for Reg {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let file = if self.file == File::Vector { 'v' } else { 's' };
        match self.size {
            1 => write!(f, "{file}{}", self.index),
            _ => write!(f, "{file}[{}:{}]", self.index, self.indices().end - 1),
        }
    }
}

fn constant(bits: u64, kind: Kind) -> String {
    const FLOATS: [&str; 8] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0"];
    match inline_code(bits, kind) {
        Some(code @ 128..=192) => (code - 128).to_string(),
        Some(code @ 193..=208) => format!("-{}", code - 192),
        Some(code @ 240..=247) => FLOATS[code as usize - 240].to_string(),
        Some(_) => format!("{bits:#x}"),
        // Without `lit`, the high half of a tiny double would be taken for a small integer.
        None if kind == Kind::F64 && inline_code(bits >> 32, kind).is_some() => {
            format!("lit({:#x})", literal(bits, kind))
        }
        None => format!("{:#x}", literal(bits, kind)),
    }
}

impl Text<'_> {
    fn operand(&self, operand: Operand, kind: Kind) -> String {
        let half = if self.1.wave_size == 32 { "_lo" } else { "" };
        match operand {
            Operand::Reg(reg) if kind == Kind::Half => format!("{reg}.l"),
            Operand::Reg(reg) if kind == Kind::Shift && operand.is_vector() => format!("{reg}.l"),
            Operand::Reg(reg) => reg.to_string(),
            Operand::Const(bits) => constant(bits, kind),
            Operand::Vcc => format!("vcc{half}"),
            Operand::Exec => format!("exec{half}"),
            Operand::M0 => "m0".into(),
            Operand::Null if matches!(kind, Kind::Addr | Kind::Base) => "off".into(),
            Operand::Null => "null".into(),
            Operand::SharedBase => "src_shared_base".into(),
            Operand::PrivateBase => "src_private_base".into(),
        }
    }

    fn source(&self, n: usize) -> String {
        let inst = self.0;
        let kind = inst.op.row().srcs.get(n).copied().unwrap_or(Kind::B32);
        let mut text = self.operand(inst.srcs[n], kind);
        if n < 3 && inst.abs >> n & 1 != 0 {
            text = format!("|{text}|");
        }
        if n < 3 && inst.neg >> n & 1 != 0 {
            text = format!("-{text}");
        }
        text
    }

    fn mnemonic(&self) -> String {
        let inst = self.0;
        let row = inst.op.row();
        let suffix = || match form(inst) {
            _ if inst.op.has(Flags::SHORT_ONLY) => "",
            Form::Short => "_e32",
            Form::Long => "_e64",
            Form::Dpp => "_dpp",
        };
        match row.format {
            Format::Vopc if inst.defs[0] == Operand::Exec => {
                row.name.replace("v_cmp", "v_cmpx") + suffix()
            }
            Format::Vop1 | Format::Vop2 | Format::Vopc => row.name.to_string() + suffix(),
            Format::Flat => {
                let segment = ["flat", "scratch", "global"][inst.segment as usize];
                row.name.replacen("mem", segment, 1)
            }
            _ => row.name.into(),
        }
    }

    fn modifiers(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Inst { op, imm, .. } = *self.0;
        let format = op.row().format;
        match (op, format) {
            _ if op.has(Flags::BRANCH) => match self.0.target {
                Some(target) => write!(f, " .L{}", target.0)?,
                None => write!(f, " {imm}")?,
            },
            (Op::s_setpc_b64, _) if let Some(target) = self.0.target => {
                write!(f, " ; .L{}", target.0)?
            }
            (Op::s_waitcnt, _) if imm & 0xf == 7 => {
                let (vm, lgkm) = (imm >> 10 & 63, imm >> 4 & 63);
                if vm != 63 || lgkm == 63 {
                    write!(f, " vmcnt({vm})")?;
                }
                if lgkm != 63 {
                    write!(f, " lgkmcnt({lgkm})")?;
                }
            }
            (_, Format::Mimg) => {
                let unorm = if self.0.defs.is_empty() { " unorm" } else { "" };
                write!(
                    f,
                    " dmask:{:#x} dim:SQ_RSRC_IMG_{}D{unorm}",
                    imm >> 8,
                    (imm >> 2 & 7) + 1
                )?;
            }
            (_, Format::Sopk) => write!(f, " null, {imm:#x}")?,
            _ if op.has(Flags::IMMEDIATE) => write!(f, " {imm:#x}")?,
            _ if op.has(Flags::TWO_OFFSETS) => {
                write!(f, " offset0:{} offset1:{}", imm & 255, imm >> 8)?;
            }
            _ if imm != 0 => write!(f, " offset:{imm}")?,
            _ => {}
        }
        if format == Format::Flat && glc(self.0) {
            f.write_str(" glc")?;
        }
        if let Some(mask) = self.0.lane_xor {
            write!(
                f,
                " row_xmask:{mask} row_mask:0xf bank_mask:0xf bound_ctrl:1"
            )?;
        }
        Ok(())
    }
}

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let inst = self.0;
        if let Some(halves) = inst.split() {
            let [x, y] = halves.map(|half| Text(&half, self.1).to_string().replacen("_e32", "", 1));
            return write!(f, "v_dual_{} :: v_dual_{}", &x[2..], &y[2..]);
        }
        let format = inst.op.row().format;
        let mut operands = Vec::new();
        if format != Format::Vopc || inst.defs[0] != Operand::Exec {
            let kinds = inst
                .op
                .row()
                .defs
                .iter()
                .chain(std::iter::repeat(&Kind::B32));
            operands.extend(
                inst.defs
                    .iter()
                    .zip(kinds)
                    .map(|(&def, &kind)| self.operand(def, kind)),
            );
        }
        let mut sources: Vec<String> = (0..inst.srcs.len()).map(|n| self.source(n)).collect();
        if inst.op.has(Flags::TIED) {
            sources.pop();
        }
        if format == Format::Flat {
            let base = sources.remove(1);
            sources.extend((inst.segment != Segment::Flat).then_some(base));
        }
        operands.extend(sources);
        f.write_str(&self.mnemonic())?;
        if !operands.is_empty() {
            write!(f, " {}", operands.join(", "))?;
        }
        self.modifiers(f)
    }
}
