//! Emits instructions, moving each operand to where its row of the opcode table can read it.

use super::{Aim, Selector, Val};
use crate::isa::{Flags, Format, Kind, Op, inline_code, is_encodable};
use crate::mir::{File, Inst, Operand, Reg};
use isowave_ir::Value;
use isowave_ir::lean::*;

/// A value that was derived from another, and is worth deriving only once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Derived {
    InFile(Val, File),
    Offset(Val, i64),
    LowHalf(Value),
    /// A clamp's upper end, made non-negative by this operation.
    Ceiling(isowave_ir::Op, Operand),
    Quiet(Val),
    /// An angle in whole turns.
    Turns(Value),
    Descriptor(Val, i32),
    /// Base, records, and the other bits of a buffer descriptor.
    Buffer(Val, Operand, [u32; 2]),
    /// The words of a matrix operand, repeated up to eight.
    Fragment([Value; 8]),
    Lane,
    /// The address for a permute, by the shuffle and its operand.
    Permute(isowave_ir::Op, Operand),
    Vouched(Operand),
    /// One of two constants in each lane, by a mask.
    Choice(Val, [u32; 2]),
}

/// The derived values that the current region can see.
#[derive(Default)]
pub(super) struct Cache {
    known: Map<Derived, Val>,
    added: Vec<Derived>,
}

impl Cache {
    pub fn mark(&self) -> usize {
        self.added.len()
    }

    pub fn forget_since(&mut self, mark: usize) {
        for key in self.added.drain(mark..) {
            self.known.remove(&key);
        }
    }
}

impl Selector<'_> {
    pub(super) fn push(&mut self, inst: Inst) {
        self.program.blocks[self.current.index()].insts.push(Inst {
            loc: self.loc,
            ..inst
        });
    }

    /// Notes that the active lanes are taken to agree on `val`.
    pub(super) fn mark_uniform(&mut self, val: Val) {
        for reg in val.dwords().map_some(Operand::reg) {
            self.program.virtuals[reg.index as usize].uniform = true;
        }
    }

    pub(super) fn cached(&mut self, key: Derived, derive: impl FnOnce(&mut Self) -> Val) -> Val {
        if let Some(&val) = self.cache.known.get(&key) {
            return val;
        }
        let val = derive(self);
        if self.aim == Aim::FewScalars {
            return val;
        }
        self.cache.known.insert(key, val);
        self.cache.added.push(key);
        val
    }

    pub(super) fn cached_tuple(
        &mut self,
        key: Derived,
        size: u8,
        derive: impl FnOnce(&mut Self) -> Reg,
    ) -> Reg {
        let first = self.cached(key, |this| derive(this).dword(0).into()).low;
        Reg {
            size,
            ..first.reg().expect("a register")
        }
    }

    /// The registers that `dwords` already are, if an instruction can name them as one operand.
    pub(super) fn as_run(&self, dwords: &[Operand], file: File) -> Option<Reg> {
        let run = Reg {
            size: dwords.len() as u8,
            ..dwords[0].reg().filter(|reg| reg.file == file)?
        };
        let tuple = self.program.virtuals[run.index as usize].tuple;
        let fits = run.size == 1
            || run.indices().end <= tuple.indices().end
                && (run.index - tuple.index).is_multiple_of(self.chip.alignment(run))
                && (0..run.size).all(|n| dwords[usize::from(n)] == run.dword(n).into());
        fits.then_some(run)
    }

    /// A dword that the active lanes agree on, as a scalar.
    pub(super) fn scalar(&mut self, dword: Operand) -> Operand {
        if !dword.is_vector() {
            return dword;
        }
        self.mark_uniform(dword.into());
        let read = |this: &mut Self| this.run(Op::v_readfirstlane_b32, &[dword.into()]);
        self.cached(Derived::InFile(dword.into(), File::Scalar), read)
            .low
    }

    /// The same, where only the IR knows that they agree.
    pub(super) fn vouched(&mut self, dword: Operand) -> Operand {
        if !dword.is_vector() {
            return dword;
        }
        self.cached(Derived::Vouched(dword), |this| {
            let mut read = this.build(Op::v_readfirstlane_b32, &[dword.into()]);
            read.extras_mut().trusts_sources = true;
            this.finish(read)
        })
        .low
    }

    /// An operand that must be uniform. The uniformity check has proved that, but it sees through
    /// locals and calls, which the analysis here does not. Any other cause of divergence is a
    /// broken pass, and is left for the verifier to find.
    pub(super) fn demanded(&mut self, value: isowave_ir::Value) -> Val {
        let val = self.val(value);
        let at_best = || isowave_ir::Divergence::at_best(self.func);
        match self.divergence.is_divergent(value)
            && !self.at_best.get_or_insert_with(at_best).is_divergent(value)
        {
            true => Val {
                low: self.vouched(val.low),
                high: self.vouched(val.high),
            },
            false => val,
        }
    }

    fn copy_of(&mut self, dwords: &[Operand], file: File) -> (Reg, Inst) {
        let tuple = self.program.new_tuple(file, dwords.len() as u8);
        let defs = (0..tuple.size).map_few(|n| tuple.dword(n).into());
        (
            tuple,
            Inst {
                loc: self.loc,
                ..Inst::new(Op::copy, &defs, dwords)
            },
        )
    }

    /// A copy that is made here and is not shared, as a tied source must be.
    pub(super) fn fresh_copy(&mut self, dwords: &[Operand], file: File) -> Reg {
        let (tuple, copy) = self.copy_of(dwords, file);
        self.push(copy);
        tuple
    }

    pub(super) fn dwords_of(&self, values: &[Value]) -> Vec<Operand> {
        let mut dwords = Vec::new();
        for &value in values {
            dwords.push_all(self.val(value).dwords());
        }
        dwords
    }

    /// `values` side by side in vector registers.
    pub(super) fn vector_of(&mut self, values: &[Value]) -> Operand {
        match *values {
            [value] => self.in_file(self.val(value), File::Vector),
            _ => self.gather(&self.dwords_of(values), File::Vector).into(),
        }
    }

    /// `dwords` as consecutive registers of `file`. For the scalar file they must be uniform.
    pub(super) fn gather(&mut self, dwords: &[Operand], file: File) -> Reg {
        let mut dwords = Few::from(dwords);
        if file == File::Scalar {
            for dword in dwords.iter_mut() {
                *dword = self.scalar(*dword);
            }
        }
        if let Some(run) = (self.as_run(&dwords, file)).or(self.flow.hoisted_copy(&dwords, file)) {
            return run;
        }
        let (tuple, copy) = self.copy_of(&dwords, file);
        let hoisted = (self.aim == Aim::Speed).then(|| self.flow.home_for_copy(tuple, &dwords));
        let block = hoisted.flatten().unwrap_or(self.current);
        if block != self.current {
            self.note_shared(tuple);
        }
        self.program.blocks[block.index()].insts.push(copy);
        tuple
    }

    /// `val` as one operand in `file`.
    pub(super) fn in_file(&mut self, val: Val, file: File) -> Operand {
        if !matches!(val.low, Operand::Reg(_) | Operand::Const(_)) {
            return val.low;
        }
        let dwords = &[val.low, val.high][..val.size().into()];
        if let Some(run) = self.as_run(dwords, file) {
            return run.into();
        }
        if val.size() == 1 && file == File::Scalar && val.is_vector() {
            return self.scalar(val.low);
        }
        if self.aim != Aim::Speed {
            return self.gather(dwords, file).into();
        }
        let key = Derived::InFile(val, file);
        let made_before = self.program.virtuals.len() as u32;
        let copy = self.cached_tuple(key, val.size(), |this| this.gather(dwords, file));
        if copy.index < made_before {
            self.note_shared(copy);
        }
        copy.into()
    }

    fn note_shared(&mut self, copy: Reg) {
        if copy.file == File::Vector {
            self.program.shared_copies += u32::from(copy.size);
        }
    }

    /// Whether source `n` may be a literal. On gfx9 only the first of a 32-bit encoding may.
    fn takes_literal(&self, op: Op, vals: &[Val], n: usize, is_modified: bool) -> bool {
        if self.chip.vop3_literals || !op.is_valu() {
            return true;
        }
        let is_short = match (op.row().format, vals) {
            (Format::Vop1, _) => !op.has(Flags::LONG_ONLY),
            (Format::Vop2, [_, _]) => vals[1 - n].is_vector() && (n == 0 || op.mirror().is_some()),
            _ => false,
        };
        is_short && !is_modified
    }

    /// Sources for `op`, within the limits of one literal and of the constant bus.
    pub(super) fn sources(&mut self, op: Op, vals: &[Val], is_modified: bool) -> Few<Operand> {
        let kinds = op.row().srcs;
        let mut bus = match op.is_valu() {
            true if op.has(Flags::NARROW_BUS) => 1,
            true => {
                self.chip.constant_bus
                    - usize::from(op.has(Flags::READS_VCC) || kinds.contains(&Kind::Mask))
            }
            false => usize::MAX,
        };
        let mut literal = None;
        let mut srcs = Few::None;
        for (&val, &kind) in vals.iter().beside(kinds) {
            // A repeated source is free, and `v_div_scale` needs it to be the same operand.
            if let Some(n) = (0..srcs.len()).find(|&n| vals[n] == val && kinds[n] == kind) {
                srcs.push(srcs[n]);
                continue;
            }
            let constant = val.bits().filter(|&bits| is_encodable(bits, kind));
            let constant = constant.zip(constant.and_then(Operand::of_constant));
            if let Some((bits, operand)) = constant
                && inline_code(bits, kind).is_some()
            {
                srcs.push(operand);
                continue;
            }
            let file = kind.file().unwrap_or(match val.is_vector() || bus == 0 {
                true => File::Vector,
                false => File::Scalar,
            });
            let src = match constant {
                Some((bits, operand))
                    if file == File::Scalar
                        && self.takes_literal(op, vals, srcs.len(), is_modified)
                        && literal.is_none_or(|other| other == (bits, kind)) =>
                {
                    literal = Some((bits, kind));
                    operand
                }
                _ => self.in_file(val, file),
            };
            if kind.file().is_none() && file == File::Scalar && !srcs.contains(&src) {
                bus -= 1;
            }
            srcs.push(src);
        }
        srcs
    }

    /// `op` on `vals` with a fresh first result, not yet emitted. A second result is discarded.
    pub(super) fn build(&mut self, op: Op, vals: &[Val]) -> Inst {
        self.build_modified(op, vals, false)
    }

    /// The same, if `is_modified` says whether it is to have source modifiers.
    pub(super) fn build_modified(&mut self, op: Op, vals: &[Val], is_modified: bool) -> Inst {
        let mut inst = Inst::bare(op);
        inst.srcs = self.sources(op, vals, is_modified);
        if let Some((kind, rest)) = op.row().defs.split_first() {
            let (file, size) = (
                kind.file().expect("results have a file"),
                kind.size(self.chip.mask_size()),
            );
            inst.defs.push(self.program.new_tuple(file, size).into());
            for _ in rest {
                inst.defs.push(Operand::Null);
            }
        }
        inst
    }

    /// Emits `inst`, and gives its first result.
    pub(super) fn finish(&mut self, inst: Inst) -> Val {
        let result = inst.defs[0].reg().expect("a result in registers").into();
        self.push(inst);
        result
    }

    pub(super) fn run(&mut self, op: Op, vals: &[Val]) -> Val {
        let inst = self.build(op, vals);
        self.finish(inst)
    }

    /// `run` for an instruction over single dwords.
    pub(super) fn run32<const N: usize>(&mut self, op: Op, dwords: [Operand; N]) -> Operand {
        self.run(op, &Few::mapping(&dwords, Val::from)).low
    }

    /// Emits `op` with a given result.
    pub(super) fn run_into(&mut self, op: Op, def: Operand, vals: &[Val]) {
        let srcs = self.sources(op, vals, false);
        self.push(Inst::new(op, &[def], &srcs));
    }
}
