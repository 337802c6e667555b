//! Emits instructions, moving each operand to where its row of the opcode table can read it.

use super::{Aim, Selector, Val};
use crate::isa::{Flags, Kind, Op, inline_code, is_encodable};
use crate::mir::{File, Inst, Operand, Reg};
use rustc_hash::FxHashMap;

/// A value that was derived from another, and is worth deriving only once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Derived {
    InFile(Val, File),
    Offset(Val, i64),
    Quiet(Val),
    Descriptor(Val, i32),
}

/// The derived values that the current region can see.
#[derive(Default)]
pub(super) struct Cache {
    known: FxHashMap<Derived, Val>,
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
        for reg in val.dwords().filter_map(Operand::reg) {
            self.program.virtuals[reg.index as usize].uniform = true;
        }
    }

    pub(super) fn cached(&mut self, key: Derived, derive: impl FnOnce(&mut Self) -> Val) -> Val {
        if let Some(&val) = self.cache.known.get(&key) {
            return val;
        }
        let val = derive(self);
        self.cache.known.insert(key, val);
        self.cache.added.push(key);
        val
    }

    /// The registers that `dwords` already are, if an instruction can name them as one operand.
    fn as_run(&self, dwords: &[Operand], file: File) -> Option<Reg> {
        let run = Reg {
            size: dwords.len() as u8,
            ..dwords[0].reg().filter(|reg| reg.file == file)?
        };
        let tuple = self.program.virtuals[run.index as usize].tuple;
        let fits = run.size == 1
            || run.indices().end <= tuple.indices().end
                && (run.index - tuple.index).is_multiple_of(run.alignment())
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

    /// `dwords` as consecutive registers of `file`. For the scalar file they must be uniform.
    pub(super) fn gather(&mut self, dwords: &[Operand], file: File) -> Reg {
        let mut dwords = dwords.to_vec();
        if file == File::Scalar {
            dwords
                .iter_mut()
                .for_each(|dword| *dword = self.scalar(*dword));
        }
        if let Some(run) = self.as_run(&dwords, file) {
            return run;
        }
        let tuple = self.program.new_tuple(file, dwords.len() as u8);
        let defs: Vec<Operand> = (0..tuple.size).map(|n| tuple.dword(n).into()).collect();
        let hoisted = (self.aim == Aim::Speed).then(|| self.flow.home_for_copy(&dwords));
        let block = hoisted.flatten().unwrap_or(self.current);
        self.program.blocks[block.index()]
            .insts
            .push(Inst::new(Op::copy, &defs, &dwords));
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
        if self.aim == Aim::FewRegisters {
            return self.gather(dwords, file).into();
        }
        let moved = self.cached(Derived::InFile(val, file), |this| {
            this.gather(dwords, file).into()
        });
        Reg {
            size: val.size(),
            ..moved.low.reg().expect("a register")
        }
        .into()
    }

    /// Sources for `op`, within the limits of one literal and of the constant bus.
    pub(super) fn sources(&mut self, op: Op, vals: &[Val]) -> Vec<Operand> {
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
        let mut srcs: Vec<Operand> = Vec::with_capacity(vals.len());
        for (&val, &kind) in vals.iter().zip(kinds) {
            // A repeated source is free, and `v_div_scale` needs it to be the same operand.
            if let Some(n) = (0..srcs.len()).find(|&n| vals[n] == val && kinds[n] == kind) {
                srcs.push(srcs[n]);
                continue;
            }
            let constant = val.bits().filter(|&bits| is_encodable(bits, kind));
            if let Some(bits) = constant.filter(|&bits| inline_code(bits, kind).is_some()) {
                srcs.push(Operand::Const(bits));
                continue;
            }
            let file = kind.file().unwrap_or(match val.is_vector() || bus == 0 {
                true => File::Vector,
                false => File::Scalar,
            });
            let src = match constant {
                Some(bits)
                    if file == File::Scalar
                        && literal.is_none_or(|other| other == (bits, kind)) =>
                {
                    literal = Some((bits, kind));
                    Operand::Const(bits)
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
        let mut inst = Inst::bare(op);
        inst.srcs = self.sources(op, vals);
        if let Some((kind, rest)) = op.row().defs.split_first() {
            let (file, size) = (
                kind.file().expect("results have a file"),
                kind.size(self.chip.mask_size()),
            );
            inst.defs.push(self.program.new_tuple(file, size).into());
            inst.defs.extend(rest.iter().map(|_| Operand::Null));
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
        self.run(op, &dwords.map(Val::from)).low
    }

    /// Emits `op` with a given result.
    pub(super) fn run_into(&mut self, op: Op, def: Operand, vals: &[Val]) {
        let srcs = self.sources(op, vals);
        self.push(Inst::new(op, &[def], &srcs));
    }
}
