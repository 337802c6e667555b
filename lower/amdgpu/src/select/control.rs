//! Control flow: scalar branches, exec masks, and the copies that pass block arguments.
//!
//! Code never runs with no active lane: wherever the mask may have emptied, a branch goes to the
//! innermost place where lanes may be waiting. So scalar loads, readfirstlane and uniform loops are
//! safe anywhere. A masked join that loses no lanes restores the mask it started with; one that
//! may lose some collects the lanes that arrive.

use super::structure::{Join, Structure, Target};
use super::{Aim, EXEC, Selector, Val};
use crate::isa::Op::*;
use crate::mir::{Block, BlockId, File, Inst, Operand, Passed, Reg};
use isowave_ir::lean::*;
use isowave_ir::{Error, Kind, Label, Region, Stmt, Type, Uniformity, Value};
use isowave_opt::joint_check;

/// Dwords of invariant copies that may move out of one loop.
const HOISTED: usize = 16;

/// A place ahead where the wave may resume.
struct Frame {
    /// `None` for the end of a guard, which nothing jumps to.
    target: Option<Target>,
    masked: bool,
    /// Where the wave goes, and where the lanes' vector registers do.
    resume: BlockId,
    landing: BlockId,
    /// Where each argument of a jump goes, and whether it is a lane mask.
    receivers: Vec<(Reg, bool)>,
    /// The lanes that have arrived, if they are collected, and else those that set out.
    lanes: Option<Reg>,
    collects: bool,
    /// The depth of loops at which a first jump is certain to be the first to run.
    untouched_at: Option<u32>,
    /// What the first jump passed.
    first: Option<Vec<Value>>,
}

struct OpenLoop {
    preheader: BlockId,
    /// Virtual registers below this were made outside.
    first_virtual: u32,
    /// The copies that are made in the preheader, and their sources.
    hoisted: Vec<(Reg, Few<Operand>)>,
}

pub(super) struct Flow {
    structure: Structure,
    frames: Vec<Frame>,
    loops: Vec<OpenLoop>,
    layout: Vec<BlockId>,
    /// Open constructs that the threads of a block may pass through differently.
    parting: u32,
}

impl Flow {
    pub fn new(structure: Structure) -> Flow {
        Flow {
            structure,
            frames: Vec::new(),
            loops: Vec::new(),
            layout: vec![BlockId::new(0)],
            parting: 0,
        }
    }

    /// A copy of `dwords` in `file` that is made before the current loop.
    pub fn hoisted_copy(&self, dwords: &[Operand], file: File) -> Option<Reg> {
        let hoisted = self.loops.last()?.hoisted.iter();
        let found = hoisted.find(|(made, of)| made.file == file && **of == *dwords);
        found.map(|&(made, _)| made)
    }

    /// The block before the current loop, if a copy of `dwords` into `made` is better there.
    pub fn home_for_copy(&mut self, made: Reg, dwords: &[Operand]) -> Option<BlockId> {
        let open = self.loops.last_mut()?;
        let invariant = dwords
            .iter()
            .all(|dword| dword.reg().is_none_or(|reg| reg.index < open.first_virtual));
        let taken: usize = open.hoisted.iter().sum_of(|(_, of)| of.len());
        (invariant && taken < HOISTED).then(|| {
            open.hoisted.push((made, dwords.into()));
            open.preheader
        })
    }

    pub fn is_in_loop(&self) -> bool {
        !self.loops.is_empty()
    }

    /// Whether `val` was made before the current loop.
    pub fn is_invariant(&self, val: Val) -> bool {
        let made_outside = |open: &OpenLoop| {
            val.dwords()
                .map_some(Operand::reg)
                .all(|reg| reg.index < open.first_virtual)
        };
        self.loops.last().is_some_and(made_outside)
    }

    /// Where the wave goes when it has no active lane.
    fn resume(&self) -> BlockId {
        self.frames
            .iter()
            .rfind(|frame| frame.masked)
            .expect("the kernel's end is masked")
            .resume
    }

    fn frame_of(&self, target: Target) -> usize {
        self.frames
            .iter()
            .rposition(|frame| frame.target == Some(target))
            .expect("jumps go outwards")
    }
}

impl Frame {
    fn new(target: Option<Target>, masked: bool, block: BlockId) -> Frame {
        Frame {
            target,
            masked,
            resume: block,
            landing: block,
            receivers: Vec::new(),
            lanes: None,
            collects: false,
            untouched_at: None,
            first: None,
        }
    }
}

impl Selector<'_> {
    fn new_block(&mut self) -> BlockId {
        self.program.blocks.push(Block::default());
        BlockId::new(self.program.blocks.len() - 1)
    }

    fn place(&mut self, block: BlockId) {
        self.flow.layout.push(block);
        let placed = &mut self.program.blocks[block.index()];
        placed.loop_depth = self.flow.loops.len() as u32;
        placed.in_step =
            self.id == self.module.entry && (placed.loop_depth == 0 || self.flow.parting == 0);
        self.current = block;
    }

    fn lanes_go_to(&mut self, block: BlockId) {
        self.program.blocks[self.current.index()]
            .logical
            .push(block);
    }

    fn fall_into(&mut self, block: BlockId) {
        self.lanes_go_to(block);
        self.place(block);
    }

    fn variable(&mut self, file: File, size: u8) -> Reg {
        let tuple = self.program.new_tuple(file, size);
        for dword in self.program.virtuals[tuple.indices()].iter_mut() {
            dword.variable = true;
        }
        tuple
    }

    /// The register for a block argument of type `ty`, and whether it is a lane mask.
    fn argument_register(&mut self, ty: Type, may_be_scalar: bool) -> (Reg, bool) {
        let has_unit = !ty.is_float() || ty == Type::F32 && self.chip.has(s_add_f32);
        let is_scalar =
            ty == Type::Bool || may_be_scalar && has_unit && self.aim != Aim::FewScalars;
        let file = if is_scalar {
            File::Scalar
        } else {
            File::Vector
        };
        (self.variable(file, self.size(ty)), ty == Type::Bool)
    }

    fn receiver(&mut self, value: Value, may_be_scalar: bool) -> (Reg, bool) {
        let may_be_scalar = may_be_scalar && !self.divergence.is_divergent(value);
        let receiver = self.argument_register(self.func.ty(value), may_be_scalar);
        self.mark_as(value, receiver.0.into());
        self.values[value] = Some(receiver.0.into());
        receiver
    }

    /// Copies all at once; `None` is a value that does not matter.
    fn copy_all(&mut self, copies: &[(Reg, Option<Val>)]) {
        let (mut all, mut unspecified) = (Inst::bare(copy), Inst::bare(undefined));
        for &(reg, val) in copies {
            // A uniform register is so even when its value does not matter.
            let marks = self.program.virtuals[reg.index as usize];
            let is_claimed = marks.block_uniform || marks.uniform && reg.file == File::Vector;
            let Some(val) = val.or(is_claimed.then(|| Val::constant(0, reg.size))) else {
                unspecified.defs.push(reg.into());
                continue;
            };
            for (n, dword) in (0..).beside(val.dwords()) {
                all.defs.push(reg.dword(n).into());
                all.srcs.push(if reg.file == File::Scalar {
                    self.scalar(dword)
                } else {
                    dword
                });
            }
        }
        for inst in [all, unspecified]
            .into_iter()
            .such_that(|inst| !inst.defs.is_empty())
        {
            self.push(inst);
        }
    }

    /// An undefined `bool` is passed as false, since leftover bits would differ between lanes.
    fn passed(&self, value: Value) -> Option<Val> {
        (!self.func.is_undef(value) || self.func.ty(value) == Type::Bool).then(|| self.val(value))
    }

    /// Only a callee has a return address.
    pub(super) fn function(&mut self, return_address: Option<Reg>) -> Result<(), Error> {
        let (returns, types) = (self.flow.structure.returns, &self.func.results);
        let receivers = types
            .iter()
            .map_vec(|&ty| self.argument_register(ty, false));
        let frame = self.open(
            Target::Return,
            Join {
                masked: true,
                ..returns
            },
            receivers,
        );
        // Only a callee that some lanes leave early has a mask to restore.
        frame.lanes = frame
            .lanes
            .filter(|_| returns.masked && return_address.is_some());
        self.region(self.func.body, false)?;
        let results = self.close().receivers;
        match return_address.filter(|_| returns.reached) {
            Some(address) => self.leave(address, results.each().map(|result| result.0)),
            None => self.push(Inst::bare(s_endpgm)),
        }

        let mut position = vec![BlockId::new(0); self.program.blocks.len()];
        let mut blocks = Vec::new();
        for &block in &self.flow.layout {
            position[block.index()] = BlockId::new(blocks.len());
            blocks.push(std::mem::take(&mut self.program.blocks[block.index()]));
        }
        for block in &mut blocks {
            let branches = block.insts.iter_mut().map_some(|inst| inst.target.as_mut());
            for target in branches.followed_by(&mut block.logical) {
                *target = position[target.index()];
            }
        }
        self.program.blocks = blocks;
        Ok(())
    }

    /// `passed_early` says that the exit's arguments that can go early have gone.
    fn region(&mut self, region: Region, passed_early: bool) -> Result<(), Error> {
        let (region, mark) = (&self.func.regions[region], self.cache.mark());
        for &stmt in &region.stmts {
            match stmt {
                Stmt::Inst(inst) => self.instruction(&self.func.insts[inst])?,
                Stmt::Construct(label) => {
                    self.construct(label)?;
                    if !self.flow.structure.ends[label].reached {
                        self.cache.forget_since(mark);
                        return Ok(());
                    }
                }
            }
        }
        match self.flow.structure.target(&region.exit) {
            Some(target) => self.jump(target, region.exit.args(), passed_early),
            None => self.push(Inst::bare(s_endpgm)),
        }
        self.cache.forget_since(mark);
        Ok(())
    }

    /// Whether an argument costs the same under a wider mask: it needs a move in any case.
    fn can_go_early(&self, arg: Value) -> bool {
        !self.val(arg).is_vector()
    }

    /// Passes those of a jump's arguments that `wanted` picks.
    fn pass(&mut self, at: usize, args: &[Value], wanted: impl Fn(&Self, Value) -> bool) {
        let frame = &self.flow.frames[at];
        let merges = frame.masked && frame.untouched_at != Some(self.flow.loops.len() as u32);
        let (ops, mut copies) = (&self.chip.mask, Vec::new());
        for (&arg, (reg, is_mask)) in args.iter().beside(frame.receivers.clone()) {
            if !wanted(self, arg) {
                continue;
            }
            if !is_mask || !merges {
                copies.push((reg, self.passed(arg)));
                continue;
            }
            // The lanes that came before keep their bits.
            match self.val(arg) {
                val if val.bits() == Some(0) => {
                    self.run_into(ops.and_not, reg.into(), &[reg.into(), EXEC])
                }
                val if val.bits().is_some() => {
                    self.run_into(ops.or, reg.into(), &[reg.into(), EXEC])
                }
                val => {
                    let (kept, new) = (
                        self.run(ops.and_not, &[reg.into(), EXEC]),
                        self.run(ops.and, &[val, EXEC]),
                    );
                    self.run_into(ops.or, reg.into(), &[kept, new]);
                }
            }
        }
        self.copy_all(&copies);
    }

    fn jump(&mut self, target: Target, args: &[Value], passed_early: bool) {
        let at = self.flow.frame_of(target);
        self.pass(at, args, |this, arg| {
            !(passed_early && this.can_go_early(arg))
        });
        let frame = &mut self.flow.frames[at];
        frame.untouched_at = None;
        let first = frame.first.get_or_insert_with(|| args.to_vec());
        let arguments = &mut self.program.blocks[frame.landing.index()].arguments;
        for (n, &(reg, _)) in frame.receivers.iter().enumerate() {
            match arguments.get_mut(n) {
                Some(argument) if args[n] != first[n] => argument.1 = Passed::Several,
                Some(_) => {}
                None if self.func.is_literal(args[n]) => arguments.push((reg, Passed::OneConstant)),
                None => arguments.push((reg, Passed::OneValue)),
            }
        }
        let (landing, masked, arrived) = (
            frame.landing,
            frame.masked,
            frame.lanes.filter(|_| frame.collects),
        );
        if let Some(arrived) = arrived {
            self.run_into(self.chip.mask.or, arrived.into(), &[arrived.into(), EXEC]);
        }
        self.lanes_go_to(landing);
        self.push(Inst::branch(
            s_branch,
            if masked { self.flow.resume() } else { landing },
        ));
    }

    /// Starts a stretch of code whose lanes meet at `join`.
    fn open(&mut self, target: Target, join: Join, receivers: Vec<(Reg, bool)>) -> &mut Frame {
        let mut frame = Frame::new(Some(target), join.masked, self.new_block());
        if join.masked {
            let (size, mov) = (self.chip.mask_size(), self.chip.mask.mov);
            let lanes = self.variable(File::Scalar, size);
            self.run_into(
                mov,
                lanes.into(),
                &[if join.leaks {
                    Val::constant(0, size)
                } else {
                    EXEC
                }],
            );
            (frame.lanes, frame.collects) = (Some(lanes), join.leaks);
            frame.untouched_at = Some(self.flow.loops.len() as u32);
            // The wave can get there without passing any jump.
            let scalars = receivers
                .iter()
                .such_that(|receiver| receiver.0.file == File::Scalar);
            self.copy_all(&scalars.map_vec(|receiver| (receiver.0, None)));
        }
        frame.receivers = receivers;
        self.flow.frames.push(frame);
        self.flow.frames.last_mut().expect("just pushed")
    }

    /// Places the innermost join, and makes its lanes active.
    fn close(&mut self) -> Frame {
        let frame = self.flow.frames.pop().expect("a frame is open");
        self.place(frame.resume);
        if let Some(lanes) = frame.lanes {
            self.run_into(self.chip.mask.mov, Operand::Exec, &[lanes.into()]);
        }
        frame
    }

    /// The failing lanes end the wave, so the others need no mask to come back to.
    fn joint_check(&mut self, fails: Value, body: Region) -> Result<(), Error> {
        let (inside, rest) = (self.new_block(), self.new_block());
        let skip =
            [s_cbranch_vccz, s_cbranch_scc0, s_cbranch_scc1][self.fail_if(fails, true) as usize];
        self.push(Inst::branch(skip, rest));
        self.lanes_go_to(rest);
        self.fall_into(inside);
        let block = &mut self.program.blocks[inside.index()];
        (block.is_cold, block.in_step) = (true, false);
        self.region(body, false)?;
        self.place(rest);
        Ok(())
    }

    fn construct(&mut self, label: Label) -> Result<(), Error> {
        let (construct, end) = (
            &self.func.constructs[label],
            self.flow.structure.ends[label],
        );
        if end.reached {
            if let Some((fails, body)) = joint_check(self.func, Stmt::Construct(label)) {
                return self.joint_check(fails, body);
            }
            let receivers = construct
                .results
                .iter()
                .map_vec(|&result| self.receiver(result, !end.masked));
            self.open(Target::End(label), end, receivers);
        }
        let levels = [
            self.divergence.breaks(label),
            self.divergence.continues(label),
        ];
        let parts = levels != [Uniformity::Block; 2]
            || matches!(construct.kind, Kind::If { cond, .. } if self.divergence.value(cond) != Uniformity::Block);
        self.flow.parting += u32::from(parts);
        match &construct.kind {
            &Kind::Block { body } => self.region(body, false)?,
            &Kind::If {
                cond,
                then,
                otherwise,
            } => {
                let then_first = self
                    .flow
                    .structure
                    .goes_first(self.func, label, then, otherwise);
                let (first, second) = if then_first {
                    (then, otherwise)
                } else {
                    (otherwise, then)
                };
                if self.divergence.is_divergent(cond) {
                    self.guard(label, cond, then_first, first)?;
                } else {
                    self.scalar_branch(cond, then_first, first)?;
                }
                self.region(second, false)?;
            }
            Kind::Loop {
                params,
                inits,
                body,
                ..
            } => self.repeat(label, params, inits, *body)?,
        }
        self.flow.parting -= u32::from(parts);
        if end.reached && self.close().collects {
            self.push(Inst::branch(s_cbranch_execz, self.flow.resume()));
            let next = self.new_block();
            self.fall_into(next);
        }
        Ok(())
    }

    /// Runs `arm` if `cond` is `when`, and goes on in a block for the other case.
    fn scalar_branch(&mut self, cond: Value, when: bool, arm: Region) -> Result<(), Error> {
        let (inside, rest) = (self.new_block(), self.new_block());
        let skip = if self.set_scc(cond) == when {
            s_cbranch_scc0
        } else {
            s_cbranch_scc1
        };
        self.push(Inst::branch(skip, rest));
        self.lanes_go_to(rest);
        self.fall_into(inside);
        self.region(arm, false)?;
        self.place(rest);
        Ok(())
    }

    /// Runs `arm` in the lanes where `cond` is `when`, and goes on with the others.
    fn guard(&mut self, label: Label, cond: Value, when: bool, arm: Region) -> Result<(), Error> {
        let (inside, after, rest) = (self.new_block(), self.new_block(), self.new_block());
        // A lane that stays will overwrite an early result when it leaves in its turn.
        let data = &self.func.regions[arm];
        let early = match self.flow.structure.target(&data.exit) {
            Some(target @ Target::End(_)) if data.stmts.is_empty() => {
                Some(self.flow.frame_of(target))
            }
            _ => None,
        };
        if let Some(at) = early {
            self.pass(at, data.exit.args(), Self::can_go_early);
        }
        let ((mask, same), ops) = (self.branch_mask(cond), &self.chip.mask);
        let (enter, leave) = if same == when {
            (ops.and_save_exec, ops.and_not)
        } else {
            (ops.and_not_save_exec, ops.and)
        };
        // If the `if` itself restores the mask, this saves it for both.
        let own = self
            .flow
            .frames
            .last()
            .filter(|frame| frame.target == Some(Target::End(label)) && !frame.collects);
        let saved = match own.and_then(|frame| frame.lanes) {
            Some(lanes) => lanes,
            None => self.program.new_tuple(File::Scalar, self.chip.mask_size()),
        };
        self.run_into(enter, saved.into(), &[mask]);
        self.push(Inst::branch(s_cbranch_execz, after));
        self.lanes_go_to(rest);
        self.fall_into(inside);
        self.flow.frames.push(Frame::new(None, true, after));
        self.region(arm, early.is_some())?;
        self.close();
        self.run_into(leave, Operand::Exec, &[saved.into(), mask]);
        self.push(Inst::branch(s_cbranch_execz, self.flow.resume()));
        self.place(rest);
        Ok(())
    }

    fn repeat(
        &mut self,
        label: Label,
        params: &[Value],
        inits: &[Value],
        body: Region,
    ) -> Result<(), Error> {
        let (join, first_virtual) = (
            self.flow.structure.heads[label],
            self.program.virtuals.len() as u32,
        );
        let mut receivers: Vec<(Reg, bool)> =
            params.iter().map_vec(|&param| self.receiver(param, true));
        let entry = receivers
            .iter()
            .beside(inits)
            .map_vec(|(to, &init)| (to.0, self.passed(init)));
        self.copy_all(&entry);
        self.flow.loops.push(OpenLoop {
            preheader: self.current,
            first_virtual,
            hoisted: Vec::new(),
        });
        let head = self.new_block();
        self.fall_into(head);

        // Lanes that have yet to continue still read this round's scalars, so the next round's wait.
        let mut deferred = Vec::new();
        for (reg, _) in receivers
            .iter_mut()
            .such_that(|to| join.masked && to.0.file == File::Scalar)
        {
            let next = self.variable(File::Scalar, reg.size);
            deferred.push((std::mem::replace(reg, next), Some(next.into())));
        }
        self.open(Target::Head(label), join, receivers).landing = head;
        self.region(body, false)?;
        if join.masked {
            self.close();
            self.copy_all(&deferred);
            self.push(Inst::branch(s_cbranch_execnz, head));
            self.push(Inst::branch(s_branch, self.flow.resume()));
        } else {
            self.flow.frames.pop();
        }
        self.flow.loops.pop();
        Ok(())
    }
}
