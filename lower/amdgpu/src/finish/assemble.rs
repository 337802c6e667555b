//! Lays the blocks out, resolves branches and addresses of constants, and encodes.
//!
//! A branch that cannot reach becomes a computed jump through the allocator's spare pair, and a call
//! one through its return address. That clobbers SCC, which is never live across either.

use super::hazards::{ALL_SGPRS_WRITTEN, SCALAR_RESULTS_WRITTEN};
use super::link::{Linked, relative_address};
use crate::Options;
use crate::isa::{Flags, Format, Op, Text, encode, is_legal};
use crate::mir::{BlockId, Extras, File, Inst, Reg, Touches, imm, insts_in};
use crate::object::Object;
use crate::target::Hazard;
use isowave_ir::lean::*;
use isowave_ir::{Error, Loc, ObjectKind, Order, Scope};
use std::borrow::Cow;
use std::fmt::Write;

pub struct Assembler<'a> {
    pub object: Object<'a>,
    pub spare: Reg,
    pub options: &'a Options,
}

/// What the bytes of an instruction do not say, and the emulator's checks need.
#[derive(Clone, Copy)]
pub enum Mark {
    Atomic(Order, Scope),
    /// Takes effect just before the instruction.
    Fence(Order, Scope),
    SharedBarrier,
    /// The access must stay between these bytes of shared memory.
    Within(u32, u32),
    /// The access joins narrower ones of so many bytes.
    Joins(u8),
    /// The active lanes agree on a source; of a scalar, on their bits.
    WaveAgrees(Reg),
    BlockAgrees(Reg),
}

/// Positions are in bytes from the first instruction.
#[derive(Default)]
pub struct Code {
    pub words: Vec<u32>,
    pub text: Option<String>,
    pub instructions: usize,
    pub uses_spare: bool,
    /// Whether the chip's relatives must not run it.
    pub own_chip_only: bool,
    pub marks: Vec<(u32, Mark)>,
    /// Where the source location changes.
    pub locations: Vec<(u32, Loc)>,
    /// All but the kernel.
    pub functions: Vec<(String, u32)>,
}

impl Assembler<'_> {
    /// Appends the words of `insts`, and counts them.
    fn words(&self, insts: &[Inst], out: &mut Vec<u32>) -> i64 {
        let start = out.len();
        for inst in insts.iter().such_that(|inst| inst.op != Op::fence) {
            encode(inst, self.object.chip, out);
        }
        (out.len() - start) as i64
    }

    /// `branch` to the word `distance` away from it, which is too far for an inline constant.
    fn far_branch(&self, branch: &Inst, distance: i64) -> Vec<Inst> {
        let chip = self.object.chip;
        let skip = branch.op.opposite();
        let pair = branch.written().next().unwrap_or(self.spare);
        let from_getpc = 4 * (distance - 1 - i64::from(skip.is_some()));
        let mut insts = relative_address(pair, from_getpc, chip);
        insts.push(match branch.op {
            Op::s_call_b64 => Inst::new(Op::s_swappc_b64, &[pair.into()], &[pair.into()]),
            _ => Inst::new(Op::s_setpc_b64, &[], &[pair.into()]),
        });
        if chip.suffers(Hazard::SgprRead) {
            let wait = |fields| Inst::bare(Op::s_waitcnt_depctr).with_imm(fields);
            insts.insert(insts.len() - 1, wait(ALL_SGPRS_WRITTEN));
            insts.insert(2, wait(SCALAR_RESULTS_WRITTEN));
            insts.insert(1, wait(SCALAR_RESULTS_WRITTEN));
        }
        if let Some(op) = skip {
            let over = self.words(&insts, &mut Vec::new());
            insts.insert(0, Inst::bare(op).with_imm(over as i32));
        }
        insts
    }

    /// The word at which each block starts, and each instruction's size. `plain` gets the words of
    /// all but the branches.
    fn lay_out(&self, linked: &Linked, plain: &mut Vec<u32>) -> (Vec<i64>, Vec<i64>) {
        let (blocks, reach) = (&linked.program.blocks, i64::from(self.options.branch_reach));
        let (mut sizes, mut branches) = (Vec::with_capacity(linked.program.size()), Vec::new());
        for inst in insts_in(blocks) {
            branches.push_some(inst.target.map(|target| (sizes.len(), target, inst)));
            sizes.push(match inst.target {
                Some(_) => 1,
                None => self.words(std::slice::from_ref(inst), plain),
            });
        }
        loop {
            let (mut starts, mut rest) = (vec![0], sizes.iter());
            for block in blocks {
                let size: i64 = rest.by_ref().take(block.insts.len()).sum_of(|&size| size);
                starts.push(starts[starts.len() - 1] + size);
            }
            let (mut end, mut next, mut grew) = (0, 0, false);
            for &(at, target, inst) in &branches {
                end += sizes[std::mem::replace(&mut next, at + 1)..=at]
                    .iter()
                    .sum_of(|&size| size);
                let distance = starts[target.index()] - end;
                if sizes[at] == 1 && !(-reach..reach).contains(&distance) {
                    sizes[at] = self.words(&self.far_branch(inst, distance), &mut Vec::new());
                    grew = true;
                }
            }
            if !grew {
                return (starts, sizes);
            }
        }
    }

    fn mark(&self, inst: &Inst, marks: &mut Vec<(u32, Mark)>, at: u32) {
        let mut mark = |mark| marks.push((at, mark));
        let (order, scope) = (inst.access.order, inst.access.scope);
        match inst.op {
            Op::fence => mark(Mark::Fence(order, scope)),
            Op::s_barrier | Op::s_barrier_wait if order == Order::Relaxed => {
                mark(Mark::SharedBarrier)
            }
            _ if inst.atomic => mark(Mark::Atomic(order, scope)),
            _ => {}
        }
        if let Some(bytes) = inst.access.joins {
            mark(Mark::Joins(bytes.get()));
        }
        if let (Format::Ds, Touches::Object(object)) = (inst.op.row().format, inst.touches) {
            let object = isowave_ir::Object(object.into());
            if let ObjectKind::Shared { size } = self.object.module.objects[object].kind {
                let start = self.object.interface.offsets[object];
                mark(Mark::Within(start, start + size));
            }
        }
        if let Some(Extras { claims, .. }) = inst.extras.as_deref() {
            for &reg in &claims.wave {
                mark(Mark::WaveAgrees(reg));
            }
            for &reg in &claims.block {
                mark(Mark::BlockAgrees(reg));
            }
        }
    }

    /// Refuses what the encoder would silently turn into another instruction.
    fn verify(&self, inst: &Inst) -> Result<(), Error> {
        let chip = self.object.chip;
        let fits = |reg: Reg| {
            let end = if reg.file == File::Vector {
                chip.vgprs
            } else {
                chip.sgprs + 2
            };
            reg.index.is_multiple_of(chip.alignment(reg)) && reg.indices().end as u32 <= end
        };
        let offsets = match inst.op.row().format {
            Format::Smem => &chip.scalar_offsets,
            Format::Flat => &chip.global_offsets,
            Format::Mubuf => &chip.buffer_offsets,
            Format::Ds => &(0..1 << 16),
            _ => &(i64::MIN..i64::MAX),
        };
        if is_legal(inst, chip)
            && inst.read().followed_by(inst.written()).all(fits)
            && offsets.contains(&inst.imm.into())
        {
            return Ok(());
        }
        let (text, name) = (Text(inst, chip), chip.name);
        let message = format!("internal error in the AMD back end: {name} cannot encode `{text}`");
        Err(Error::new(inst.loc, message))
    }

    /// Appends one real instruction.
    fn emit(&self, inst: &Inst, destinations: &[BlockId], code: &mut Code) {
        encode(inst, self.object.chip, &mut code.words);
        self.list(inst, destinations, code);
    }

    /// Notes one whose words are written. A computed jump's comment names where it may go.
    fn list(&self, inst: &Inst, destinations: &[BlockId], code: &mut Code) {
        code.instructions += 1;
        code.own_chip_only |= inst.op.has(Flags::OWN_CHIP);
        let Some(text) = &mut code.text else { return };
        let _ = write!(text, "\t{}", Text(inst, self.object.chip));
        if matches!(inst.op, Op::s_setpc_b64 | Op::s_swappc_b64) {
            text.push_str(" ;");
            text.extend(destinations.iter().map(|block| format!(" {block:?}")));
        }
        text.push('\n');
    }

    pub fn assemble(&self, linked: &Linked) -> Result<Code, Error> {
        let blocks = &linked.program.blocks;
        if self.options.verify {
            for inst in insts_in(blocks) {
                self.verify(inst)?;
            }
        }
        let mut plain = Vec::new();
        let (starts, sizes) = self.lay_out(linked, &mut plain);
        let mut plain = plain.as_slice();
        let (mut sizes, mut callees) = (sizes.each(), linked.functions[1..].iter().peekable());
        let mut code = Code {
            words: Vec::with_capacity(starts[blocks.len()] as usize),
            text: self.options.assembly.then(String::new),
            ..Code::default()
        };
        // The distance from the last `s_getpc_b64` to the constants that it is for.
        let mut to_constants = None;
        for (at, block) in blocks.iter().enumerate() {
            assert_eq!(
                code.words.len() as i64,
                starts[at],
                "an instruction changed size"
            );
            let callee = callees.next_if(|callee| callee.entry.index() == at);
            code.functions
                .push_some(callee.map(|callee| (callee.name.clone(), 4 * starts[at] as u32)));
            if let Some(text) = &mut code.text {
                text.extend(callee.map(|callee| format!("; {:?}\n", callee.name)));
                let _ = writeln!(text, ".L{at}:");
            }
            for (inst, size) in block.insts.iter().beside(&mut sizes) {
                let here = code.words.len() as i64;
                self.mark(inst, &mut code.marks, 4 * here as u32);
                // What the back end adds belongs to the line before, unless it goes to memory.
                let has_line = inst.loc != Loc::KERNEL
                    || here == 0
                    || inst.op.has(Flags::LOADS | Flags::STORES) && !inst.inserted;
                if has_line
                    && size > 0
                    && code.locations.last().is_none_or(|last| last.1 != inst.loc)
                {
                    code.locations.push((4 * here as u32, inst.loc));
                    if let Some(text) = &mut code.text {
                        let _ = writeln!(text, "; loc {}", inst.loc.0);
                    }
                }
                let words;
                (words, plain) = plain.split_at(inst.target.map_or(size as usize, |_| 0));
                let mut inst = Cow::Borrowed(inst);
                let mut destinations: &[BlockId] = &[];
                match (inst.op, inst.target) {
                    (Op::fence, _) => continue,
                    (_, Some(target)) if size > 1 => {
                        code.uses_spare |= inst.op != Op::s_call_b64;
                        for step in self.far_branch(&inst, starts[target.index()] - here) {
                            self.emit(&step, &[target], &mut code);
                        }
                        continue;
                    }
                    (_, Some(target)) => {
                        inst.to_mut().imm = (starts[target.index()] - here - 1) as i32
                    }
                    (Op::s_setpc_b64, _) => {
                        destinations = &linked.functions[inst.imm as usize].return_sites
                    }
                    (Op::s_getpc_b64, _) => {
                        let start = self.object.constants_distance() - 4 * (here + 1);
                        to_constants = Some(start + i64::from(inst.imm));
                    }
                    (Op::s_add_u32, _) if let Some(distance) = to_constants.take() => {
                        inst.to_mut().srcs[1] = imm(distance as u32);
                    }
                    _ => {}
                }
                match &inst {
                    Cow::Owned(changed) => self.emit(changed, destinations, &mut code),
                    Cow::Borrowed(inst) => {
                        code.words.extend_from_slice(words);
                        self.list(inst, destinations, &mut code);
                    }
                }
            }
        }
        Ok(code)
    }
}
