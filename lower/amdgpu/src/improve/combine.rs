//! Folds an instruction into its only user in the same block: three-operand integer forms, and
//! lane exchanges as DPP operands. The folded instruction is left for dead-code removal.

use crate::isa::Op::{self, *};
use crate::isa::{Flags, Format, Packed, is_legal};
use crate::mir::{Inst, Operand, Program, imm};
use crate::target::Chip;
use isowave_ir::lean::*;

/// `outer(inner(a, b), c)` is `fused(a, b, c)`, with a shift's amount as `b`.
const FUSIONS: &[(Op, Op, Op)] = &[
    (v_add_nc_u32, v_lshlrev_b32, v_lshl_add_u32),
    (v_add_nc_u32, v_mul_u32_u24, v_mad_u32_u24),
    (v_add_nc_u32, v_mul_i32_i24, v_mad_i32_i24),
    (v_add_nc_u32, v_add_nc_u32, v_add3_u32),
    (v_add_nc_u32, v_xor_b32, v_xad_u32),
    (v_or_b32, v_lshlrev_b32, v_lshl_or_b32),
    (v_or_b32, v_and_b32, v_and_or_b32),
    (v_or_b32, v_or_b32, v_or3_b32),
    (v_xor_b32, v_xor_b32, v_xor3_b32),
    (v_lshlrev_b32, v_add_nc_u32, v_add_lshl_u32),
    (v_min_u32, v_min_u32, v_min3_u32),
    (v_min_i32, v_min_i32, v_min3_i32),
    (v_max_u32, v_max_u32, v_max3_u32),
    (v_max_i32, v_max_i32, v_max3_i32),
];

/// A two-operand integer instruction as its vector opcode, with a shift's amount second.
fn binary(inst: &Inst) -> Option<(Op, Operand, Operand)> {
    let (&[a, b], None, None, false) = (&inst.srcs[..], inst.dpp(), inst.fields(), inst.clamp)
    else {
        return None;
    };
    Some(match inst.op {
        v_lshlrev_b32 | v_lshrrev_b32 | v_ashrrev_i32 => (inst.op, b, a),
        s_lshl_b32 => (v_lshlrev_b32, a, b),
        s_add_u32 => (v_add_nc_u32, a, b),
        op if inst.neg | inst.abs == 0 => (op, a, b),
        _ => return None,
    })
}

/// The opcode for the lesser of a constant and the greater of a lower one.
fn median(outer: (Op, Operand), inner: (Op, Operand)) -> Option<Op> {
    let ((outer, Operand::Const(high)), (inner, Operand::Const(low))) = (outer, inner) else {
        return None;
    };
    match (outer, inner) {
        (v_min_u32, v_max_u32) if low <= high => Some(v_med3_u32),
        (v_min_i32, v_max_i32) if low as i32 <= high as i32 => Some(v_med3_i32),
        (v_min_u32, v_max_i32) if low <= high && high < 1 << 31 => Some(v_med3_i32),
        _ => None,
    }
}

struct Combiner<'a> {
    chip: &'a Chip,
    uses: &'a [u32],
    /// Where in the block each virtual register was defined, if it was, and only there.
    defined: &'a [Option<usize>],
    insts: &'a [Inst],
}

impl Combiner<'_> {
    fn definition(&self, operand: Operand) -> Option<&Inst> {
        Some(&self.insts[self.defined[operand.reg()?.index as usize]?])
    }

    fn only_use(&self, operand: Operand) -> Option<&Inst> {
        let inst = self
            .definition(operand)
            .filter(|inst| inst.defs[..] == [operand])?;
        (self.uses[operand.reg()?.index as usize] == 1).then_some(inst)
    }

    fn fused(&self, outer: &Inst, op: Op, srcs: [Operand; 3]) -> Option<Inst> {
        self.legal(outer, Inst::new(op, &outer.defs, &srcs))
    }

    fn legal(&self, outer: &Inst, inst: Inst) -> Option<Inst> {
        let loc = outer.loc;
        is_legal(&inst, self.chip).then_some(Inst { loc, ..inst })
    }

    fn integer(&self, outer: &Inst) -> Option<Inst> {
        let (op, x, y) = binary(outer)?;
        let orders = [(x, y), (y, x)]
            .each()
            .take(1 + usize::from(op.has(Flags::COMMUTES)));
        for (first, c) in orders {
            if op == v_add_nc_u32
                && let Some(found) = self
                    .only_use(first)
                    .and_then(|term| self.count(outer, term, c))
            {
                return Some(found);
            }
            if op == v_and_b32
                && let Some(mask) = self.negated(first)
            {
                return self.fused(outer, v_bfi_b32, [mask, imm(0), c]);
            }
            let Some((inner, a, b)) = self.only_use(first).and_then(binary) else {
                continue;
            };
            let found = match (op, inner, c) {
                (v_and_b32, v_lshrrev_b32, Operand::Const(mask))
                    if mask.wrapping_add(1).is_power_of_two() =>
                {
                    self.fused(outer, v_bfe_u32, [a, b, imm(mask.count_ones())])
                }
                _ if let Some(median) = median((op, c), (inner, b)) => {
                    self.fused(outer, median, [a, b, c])
                }
                (v_ashrrev_i32, v_lshlrev_b32, Operand::Const(down @ 1..32))
                    if let Operand::Const(up) = b
                        && up <= down =>
                {
                    self.fused(outer, v_bfe_i32, [a, imm(down - up), imm(32 - down)])
                }
                (v_xor_b32 | v_or_b32, v_and_b32, _)
                    if let Some(select) = (self.bit_select(outer, a, b, c))
                        .or_else(|| self.bit_select(outer, b, a, c)) =>
                {
                    Some(select)
                }
                (v_or_b32, v_lshlrev_b32, _)
                    if let Some((v_lshrrev_b32, low, down @ Operand::Const(by @ 1..32))) =
                        self.only_use(c).and_then(binary)
                        && b == imm(32 - by) =>
                {
                    self.fused(outer, v_alignbit_b32, [a, low, down])
                }
                _ => {
                    let fusion = FUSIONS
                        .iter()
                        .find(|fusion| (fusion.0, fusion.1) == (op, inner));
                    fusion.and_then(|fusion| self.fused(outer, fusion.2, [a, b, c]))
                }
            };
            if found.is_some() {
                return found;
            }
        }
        None
    }

    /// The least or the greatest of three floats, of which some are negated or without their sign.
    fn extreme(&self, outer: &Inst) -> Option<Inst> {
        let op = match outer.op {
            v_min_f32 => v_min3_f32,
            v_max_f32 => v_max3_f32,
            _ => return None,
        };
        let is_plain = |inst: &Inst| inst.dpp().is_none() && inst.fields().is_none() && !inst.clamp;
        (0..2).find_map(|n| {
            let inner = (self.only_use(outer.srcs[n])).filter(|inner| inner.op == outer.op)?;
            let [neg, abs] = [(inner.neg, outer.neg), (inner.abs, outer.abs)]
                .map_each(|(first, last)| first | (last >> (1 - n) & 1) << 2);
            let srcs = [inner.srcs[0], inner.srcs[1], outer.srcs[1 - n]];
            let inst = Inst {
                neg,
                abs,
                ..Inst::new(op, &outer.defs, &srcs)
            };
            let is_whole = (outer.neg | outer.abs) >> n & 1 == 0;
            (is_whole && is_plain(inner) && is_plain(outer)).then(|| self.legal(outer, inst))?
        })
    }

    /// The low bits of what has been shifted down, with their sign.
    fn signed_field(&self, outer: &Inst) -> Option<Inst> {
        let (v_bfe_i32, &[shifted, Operand::Const(0), Operand::Const(width)]) =
            (outer.op, &*outer.srcs)
        else {
            return None;
        };
        match binary(self.only_use(shifted)?)? {
            (v_lshrrev_b32, whole, Operand::Const(by @ ..32)) if by + width <= 32 => {
                self.fused(outer, v_bfe_i32, [whole, imm(by), imm(width)])
            }
            _ => None,
        }
    }

    /// A multiply-add that converts its own halves, if nothing else wants them converted.
    fn mixed(&self, outer: &Inst) -> Option<Inst> {
        if outer.op != v_fma_f32 || outer.clamp {
            return None;
        }
        let (mut inst, mut packed) = (outer.clone(), Packed { low: 0, high: 0 });
        for (n, src) in inst.srcs.iter_mut().enumerate() {
            let Some(widened) = self.only_use(*src).filter(|inst| inst.op == v_cvt_f32_f16) else {
                continue;
            };
            (*src, packed.high) = (widened.srcs[0], packed.high | 1 << n);
            if let Some((v_lshrrev_b32, word, Operand::Const(16))) =
                self.definition(*src).and_then(binary)
            {
                (*src, packed.low) = (word, packed.low | 1 << n);
            }
        }
        (inst.op, inst.packed) = (v_fma_mix_f32, packed);
        self.legal(outer, inst).filter(|_| packed.high != 0)
    }

    /// What an operand is the complement of.
    fn negated(&self, operand: Operand) -> Option<Operand> {
        let not = self.definition(operand)?;
        (not.op == v_not_b32 && not.dpp().is_none() && not.fields().is_none()).then(|| not.srcs[0])
    }

    /// `sum` plus a count of bits, a distance, or one in some lanes.
    fn count(&self, outer: &Inst, term: &Inst, sum: Operand) -> Option<Inst> {
        match (term.op, &*term.srcs) {
            _ if term.dpp().is_some() || term.fields().is_some() => None,
            (v_bcnt_u32_b32, &[bits, Operand::Const(0)]) => {
                self.legal(outer, Inst::new(term.op, &outer.defs, &[bits, sum]))
            }
            (v_sad_u32, &[a, b, Operand::Const(0)]) => self.fused(outer, v_sad_u32, [a, b, sum]),
            (v_cndmask_b32, &[Operand::Const(0), Operand::Const(1), mask]) => {
                self.add_mask(outer, sum, mask)
            }
            _ => None,
        }
    }

    /// A choice between a number and the next.
    fn increment(&self, outer: &Inst) -> Option<Inst> {
        let (v_cndmask_b32, &[old, new, mask], 0) = (outer.op, &*outer.srcs, outer.neg | outer.abs)
        else {
            return None;
        };
        (binary(self.only_use(new)?)? == (v_add_nc_u32, old, imm(1)))
            .then(|| self.add_mask(outer, old, mask))?
    }

    fn add_mask(&self, outer: &Inst, sum: Operand, mask: Operand) -> Option<Inst> {
        let (defs, srcs) = (
            [outer.defs[0], Operand::Null],
            [imm(0), sum, mask.reg()?.into()],
        );
        self.legal(outer, Inst::new(v_add_co_ci_u32, &defs, &srcs))
    }

    /// `mask & (set ^ clear) ^ clear`, and `mask & set` joined with `!mask & clear`.
    fn bit_select(
        &self,
        outer: &Inst,
        mask: Operand,
        masked: Operand,
        other: Operand,
    ) -> Option<Inst> {
        if let Some((v_xor_b32, a, b)) = self.definition(masked).and_then(binary)
            && (a == other || b == other)
            && outer.op == v_xor_b32
        {
            return self.fused(
                outer,
                v_bfi_b32,
                [mask, if a == other { b } else { a }, other],
            );
        }
        let rest = self.only_use(other)?;
        let clear = match (rest.op, &*rest.srcs, binary(rest)) {
            (v_bfi_b32, &[same, Operand::Const(0), clear], _) if same == mask => clear,
            (.., Some((v_and_b32, a, b))) => {
                let is_opposite = |x: Operand| match (x, mask) {
                    (Operand::Const(bits), Operand::Const(others)) => bits == !others,
                    _ => self
                        .definition(x)
                        .is_some_and(|not| not.op == s_not_b32 && not.srcs[0] == mask),
                };
                [(a, b), (b, a)].each().find(|&(x, _)| is_opposite(x))?.1
            }
            _ => return None,
        };
        self.fused(outer, v_bfi_b32, [mask, masked, clear])
    }

    fn exchange(&self, outer: &Inst) -> Option<Inst> {
        let is_plain = outer.op.row().format == Format::Vop2
            && outer.srcs.len() == 2
            && outer.dpp().is_none()
            && outer.fields().is_none()
            && !outer.clamp;
        if !is_plain || !outer.srcs.iter().all(|src| src.is_vector()) {
            return None;
        }
        let exchange = |n: usize| {
            self.only_use(outer.srcs[n])
                .filter(|inst| inst.op == v_mov_b32 && inst.dpp().is_some() && inst.tie().is_none())
        };
        let (n, exchange) = (0..2).find_map(|n| Some((n, exchange(n)?)))?;
        let mut inst = outer.clone().with_dpp(exchange.dpp()?);
        inst.srcs[n] = exchange.srcs[0];
        (n == 0 || inst.commute()).then_some(inst)
    }
}

/// Says whether it changed anything.
pub fn combine(program: &mut Program, chip: &Chip) -> bool {
    let (uses, mut noted, mut changed) = (program.use_counts(), Vec::new(), false);
    let mut defined = vec![None; program.virtuals.len()];
    for block in &mut program.blocks {
        for at in 0..block.insts.len() {
            let (combiner, inst) = (
                Combiner {
                    chip,
                    uses: &uses,
                    defined: &defined,
                    insts: &block.insts,
                },
                &block.insts[at],
            );
            if inst.op.is_valu()
                && let Some(better) = (combiner.exchange(inst))
                    .or_else(|| combiner.integer(inst))
                    .or_else(|| combiner.extreme(inst))
                    .or_else(|| combiner.increment(inst))
                    .or_else(|| combiner.signed_field(inst))
                    .or_else(|| combiner.mixed(inst))
            {
                (block.insts[at], changed) = (better, true);
            }
            let inst = &block.insts[at];
            // A source must not change between the two. Only copies write variables that are data.
            if inst.op == copy
                && inst
                    .written()
                    .any(|reg| program.virtuals[reg.index as usize].variable)
            {
                for index in noted.drain(..) {
                    defined[index] = None;
                }
            } else if let Some(reg) = inst.written().next() {
                defined[reg.index as usize] = Some(at);
                noted.push(reg.index as usize);
            }
        }
        for index in noted.drain(..) {
            defined[index] = None;
        }
    }
    changed
}
