//! Seeded random instructions, for tests.

use super::*;
use crate::mir::{Inst, Operand, Reg, Results, Segment};
use crate::target::Chip;
use fastrand::Rng;
use isowave_ir::Scope;
use isowave_ir::lean::*;

pub struct Random {
    pub rng: Rng,
    chip: &'static Chip,
    /// Keeps to so many registers of each file, so that instructions meet, and avoids operands that
    /// only an assembler takes.
    few: Option<u32>,
}

impl Random {
    pub fn new(chip: &'static Chip, few: Option<u32>) -> Random {
        Random {
            rng: Rng::with_seed(1),
            chip,
            few,
        }
    }

    /// The chip's real instructions.
    pub fn ops(&self) -> Vec<Op> {
        let is_real = |op: &Op| op.row().format != Format::Pseudo && self.chip.has(*op);
        Op::ALL.iter().copied().filter(is_real).collect()
    }

    pub fn legal(&mut self, op: Op) -> Inst {
        let chip = self.chip;
        let found = (0..1000)
            .map(|_| self.inst(op))
            .find(|inst| is_legal(inst, chip));
        found.unwrap_or_else(|| panic!("{op:?} is never legal on {}", chip.name))
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn register(&mut self, file: File, size: u8) -> Operand {
        if size == 0 {
            return Operand::Null;
        }
        let count = if file == File::Vector {
            self.chip.vgprs
        } else {
            self.chip.sgprs
        };
        let count = self.few.map_or(count, |few| few.max(4 * u32::from(size)));
        let mut reg = Reg {
            file,
            index: self.rng.u32(..=count - u32::from(size)),
            size,
        };
        reg.index -= reg.index % self.chip.alignment(reg);
        reg.into()
    }

    fn constant(&mut self, kind: Kind) -> Operand {
        let wide = kind.size(1) == 2 && kind != Kind::Pair;
        let float = self.pick(&[0.5f32, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 3.0, -0.0]);
        let bits = match self.rng.u32(..5) {
            0 => self.rng.i64(-20..70) as u64,
            1 if wide => f64::from(float).to_bits(),
            1 => float.to_bits().into(),
            2 => self.pick(&[0x3e22_f983, 0x3fc4_5f30_6dc9_c882, 3 << 32]),
            _ if kind == Kind::F64 => self.rng.u64(..) << 32,
            _ => self.rng.u64(..) >> 32,
        };
        match kind {
            Kind::Pair => Operand::Twice(bits as u32),
            _ if wide => Operand::of_constant(bits).unwrap(),
            _ => Operand::Const(bits as u32),
        }
    }

    fn dual(&mut self) -> Inst {
        let literal = Operand::Const(self.rng.u32(..));
        let scalar_half = self.rng.u32(..2);
        let [x, y] = [0, 1].map(|half| {
            let ops = (Op::ALL.iter().copied()).filter(|op| op.dual_code().is_some());
            let op = self.pick(&Vec::from_iter(
                ops.filter(|op| half == 1 || op.can_lead_dual()),
            ));
            let [def, first, second] = [(); 3].map(|()| {
                Reg::vector(self.rng.u32(..self.few.unwrap_or(256) / 2) * 2 + half, 1).into()
            });
            // Two scalars and a literal would be too much for the bus.
            let scalar = if half == scalar_half {
                self.register(File::Scalar, 1)
            } else {
                first
            };
            let first = self.pick(&[first, first, scalar, literal, Operand::Const(3)]);
            let third = if op == Op::v_fmaak_f32 { literal } else { def };
            Inst::new(op, &[def], &[first, second, third][..op.row().srcs.len()])
        });
        Inst::dual(&x, &y)
    }

    fn result(&mut self, op: Op, kind: Kind) -> Operand {
        let (chip, compares) = (self.chip, op.row().format == Format::Vopc);
        match (kind, self.rng.u32(..6)) {
            (Kind::Mask, 0..3) => Operand::Vcc,
            (Kind::Mask, 3) if compares && chip.compares_into_exec => Operand::Exec,
            (Kind::Mask, 3) if !compares && chip.has_null => Operand::Null,
            (Kind::S1, 1) if op.is_salu() => Operand::M0,
            (Kind::S1 | Kind::S2, _) if self.few.is_some() => {
                self.register(File::Scalar, kind.size(1))
            }
            (Kind::S1 | Kind::S2, 0) if op.is_salu() => self.pick(&[Operand::Exec, Operand::Vcc]),
            (Kind::S1, 2) if op.is_salu() && chip.has_null => Operand::Null,
            _ => self.register(kind.file().unwrap(), kind.size(chip.mask_size())),
        }
    }

    fn source(&mut self, op: Op, kind: Kind) -> Operand {
        let either = self.pick(&[File::Scalar, File::Vector, File::Vector]);
        let file = kind.file().unwrap_or(either);
        match (kind, self.rng.u32(..4)) {
            (Kind::Literal, _) => self.constant(kind),
            (_, 0 | 1) if file == File::Scalar && is_encodable(0, kind) => self.constant(kind),
            (Kind::Mask, 0 | 1) => Operand::Vcc,
            (Kind::Sum4 | Kind::Sum8, 0) => Operand::Const(0),
            (Kind::U32, 2) if op.is_salu() => {
                self.pick(&[Operand::Exec, Operand::M0, Operand::Ttmp(9)])
            }
            (Kind::U64, 2) => {
                self.pick(&[Operand::SharedBase, Operand::PrivateBase, Operand::Exec])
            }
            (Kind::S1, 0) if !op.is_salu() => Operand::Null,
            _ => self.register(file, kind.size(self.chip.mask_size())),
        }
    }

    fn dpp(&mut self) -> Dpp {
        use Lanes::*;
        let (n, quad) = (self.rng.u8(1..16), Quad(self.rng.u8(..)));
        let counted = self.pick(&[ShiftUp(n), ShiftDown(n), Rotate(n), Xor(n), Share(n), quad]);
        let fixed = self.pick(&[
            Mirror,
            HalfMirror,
            Broadcast15,
            Broadcast31,
            WaveUp,
            WaveDown,
        ]);
        Dpp {
            lanes: self.pick(&[counted, fixed]),
            rows: self.rng.u8(..16),
            banks: self.rng.u8(..16),
            zero_fill: self.rng.bool(),
        }
    }

    fn access(&mut self, inst: &mut Inst) {
        let chip = self.chip;
        inst.access.scope = self.pick(&[Scope::Block, Scope::Device, Scope::System]);
        if inst.srcs.is_empty() {
            return;
        }
        let updates = inst.op.has(Flags::LOADS) && inst.op.has(Flags::STORES);
        [inst.atomic, inst.access.coherent, inst.access.streaming] =
            [(); 3].map(|()| self.rng.bool());
        if updates && self.rng.bool() {
            inst.defs = Results::None;
        }
        if inst.op.row().format == Format::Mubuf {
            inst.access.indexed = self.rng.bool();
            let registers = u8::from(inst.access.indexed) + self.rng.u8(..2);
            inst.srcs[0] = self.register(File::Vector, registers);
            inst.imm = self.rng.i64(chip.buffer_offsets.clone()) as i32;
            return;
        }
        let segments = [Segment::Global, Segment::Flat, Segment::Scratch];
        inst.segment = self.pick(&segments[..if updates { 2 } else { 3 }]);
        let ((address, base), offsets) = match inst.segment {
            Segment::Flat => ((2, 0), &chip.scratch_offsets),
            Segment::Global => (self.pick(&[(2, 0), (1, 2)]), &chip.global_offsets),
            Segment::Scratch => (
                self.pick(&[(0, 0), (1, 0), (0, 1), (1, 1)]),
                &chip.scratch_offsets,
            ),
        };
        inst.srcs[0] = self.register(File::Vector, address);
        inst.srcs[1] = self.register(File::Scalar, base);
        inst.imm = self.rng.i64(offsets.clone()) as i32;
    }

    fn image(&mut self, mut inst: Inst) -> Inst {
        let (axes, is_store) = (self.rng.u8(1..=3), inst.op == Op::image_store);
        let channels = if is_store { 15 } else { self.rng.u8(1..16) };
        let address = axes + u8::from(inst.op == Op::image_sample_l);
        inst.srcs[usize::from(is_store)] = self.register(File::Vector, address);
        inst.defs
            .fill(self.register(File::Vector, channels.count_ones() as u8));
        inst.with_image(channels, axes.into())
    }

    /// An instruction that may or may not be legal.
    fn inst(&mut self, op: Op) -> Inst {
        let row = op.row();
        let mut inst = Inst::bare(op);
        for &kind in row.defs {
            inst.defs.push(self.result(op, kind));
        }
        inst.srcs = row
            .srcs
            .iter()
            .map(|&kind| self.source(op, kind))
            .collect_few();
        for (n, kind) in row.srcs.iter().enumerate() {
            let takes_modifiers =
                matches!(kind, Kind::F32 | Kind::F64 | Kind::Pair) && op != Op::v_pk_mov_b32;
            if takes_modifiers && inst.srcs[n].reg().is_some() && self.rng.u32(..3) == 0 {
                inst.neg |= self.rng.u8(..2) << n;
                inst.abs |= (self.rng.u8(..2) & u8::from(*kind != Kind::Pair)) << n;
            }
        }
        if op.has(Flags::TIED) && row.format != Format::Mubuf {
            inst.srcs[row.srcs.len() - 1] = inst.defs[0];
        }
        if op.has(Flags::MATRIX) && self.rng.bool() {
            inst.srcs[2] = inst.defs[0];
        }
        if matches!(op, Op::v_div_scale_f32 | Op::v_div_scale_f64) {
            inst.srcs[0] = inst.srcs[1];
        }
        if let (Format::Mubuf, Some(Operand::Reg(data)), [def]) =
            (row.format, inst.srcs.get(3), &mut inst.defs[..])
        {
            *def = data.slice(0, row.defs[0].size(1)).into();
        }
        let rng = &mut self.rng;
        inst.clamp = (matches!(op, Op::v_fma_f32)
            || row.name.starts_with("v_add_nc")
            || row.name.starts_with("v_sub_nc"))
            && rng.u32(..4) == 0;
        match row.format {
            Format::Vopd => return self.dual(),
            Format::Mimg => return self.image(inst),
            Format::Vop1 | Format::Vop2 | Format::Vop3
                if !row.srcs.is_empty() && rng.u32(..3) == 0 =>
            {
                inst.extras_mut().dpp = Some(self.dpp())
            }
            Format::Vop1 | Format::Vop2 if rng.u32(..3) == 0 => {
                let field = |rng: &mut Rng| {
                    [
                        Field::Byte(rng.u8(..4)),
                        Field::Word(rng.u8(..2)),
                        Field::Whole,
                        Field::SignedByte(rng.u8(..4)),
                        Field::SignedWord(rng.u8(..2)),
                    ][rng.usize(..if row.srcs == [Kind::B32] { 5 } else { 3 })]
                };
                inst.extras_mut().fields = Some([field(rng), field(rng)]);
            }
            Format::Vop3p => {
                inst.packed = Packed {
                    low: rng.u8(..8),
                    high: rng.u8(..8),
                }
            }
            Format::Smem => inst.imm = rng.i64(self.chip.scalar_offsets.clone()) as i32,
            Format::Ds => inst.imm = rng.i32(0..1 << 16),
            Format::Flat | Format::Mubuf => self.access(&mut inst),
            _ if op == Op::s_clause => inst.imm = rng.i32(1..32),
            _ if op == Op::s_delay_alu => {
                inst.imm = rng.i32(0..12) << 7 | rng.i32(0..6) << 4 | rng.i32(0..12)
            }
            _ if op == Op::s_waitcnt => {
                inst.imm = WaitCounts::decode(rng.i32(..), self.chip).encode(self.chip)
            }
            _ if op.has(Flags::IMMEDIATE | Flags::BRANCH) => inst.imm = rng.i32(0..1 << 15),
            _ => {}
        }
        inst
    }
}
