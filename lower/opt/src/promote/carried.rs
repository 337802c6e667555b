//! Carries what a pointer points to beside it, where branches and loops choose that among fixed places
//! of locals, as a search for the least element does. The pointer is then usually dead.
//!
//! The places are read where they are chosen, so no local may be written from there to the load.

use isowave_ir::lean::*;
use isowave_ir::{
    Def, Exit, Flags, Function, Imm, Inst, InstId, Jumps, Mem, Module, ObjectKind, Op, Region,
    Space, Stmt, Table, Type, Value,
};

use crate::edit::{Additions, Replacements, append, insert_around};

/// How many choices may lead to one load, not counting those that serve another too.
const MAX_CHOICES: usize = 256;

/// Says whether it replaced any load. Leaves those behind, dead.
pub fn carry_pointees(module: &mut Module) -> bool {
    let func = module.entry();
    if !func.insts.values().any(|inst| inst.op == Op::Alloca) {
        return false;
    }
    let mut survey = Survey {
        func,
        epoch: 0,
        epochs: Table::filled(func.values.len(), None),
        loads: Vec::new(),
    };
    survey.region(func.body);
    let Survey { epochs, loads, .. } = survey;
    if loads.is_empty() {
        return false;
    }
    let mut carrier = Carrier {
        jumps: func.jumps(),
        module,
        epochs,
        pointees: Map::default(),
        before: Map::default(),
    };
    let (mut replacements, mut changed) = (Replacements::default(), false);
    for &(id, epoch) in &loads {
        let load = carrier.module.entry().insts[id].clone();
        if carrier.can_carry(&load, epoch) {
            replacements.set(load.result(), carrier.carried(load.args[0], &load));
            changed = true;
        }
    }
    let Carrier { before, .. } = carrier;
    if changed {
        insert_around(module.entry_mut(), before, Map::default());
        let func = module.entry_mut();
        replacements.apply(func, func.body);
    }
    changed
}

fn may_be_private(func: &Function, pointer: Value) -> bool {
    matches!(func.ty(pointer).space(), Some(Space::Private | Space::Flat))
}

fn may_write_local(func: &Function, inst: &Inst) -> bool {
    inst.op.is(Flags::WRITES) && inst.args.iter().any(|&arg| may_be_private(func, arg))
        || inst.op == Op::Call
}

/// Numbers the stretches of the function in which no local is written.
struct Survey<'f> {
    func: &'f Function,
    epoch: u32,
    /// When each choice is made.
    epochs: Table<Value, Option<u32>>,
    /// The loads through a choice of their own epoch.
    loads: Vec<(InstId, u32)>,
}

impl Survey<'_> {
    fn region(&mut self, region: Region) {
        let func = self.func;
        for &stmt in &func.regions[region].stmts {
            match stmt {
                Stmt::Inst(id) => self.inst(id),
                Stmt::Construct(label) => {
                    let (construct, mut writes) = (&func.constructs[label], false);
                    for body in construct.regions().such_that(|_| construct.is_loop()) {
                        func.walk_insts(body, |inst| writes |= may_write_local(func, inst));
                    }
                    match writes {
                        true => self.epoch += 1,
                        false => self.choose(construct.params()),
                    }
                    for inner in construct.regions() {
                        self.region(inner);
                    }
                    self.choose(&construct.results);
                }
            }
        }
    }

    fn inst(&mut self, id: InstId) {
        let (func, inst) = (self.func, &self.func.insts[id]);
        match inst.op {
            Op::Select => self.choose(&[inst.result()]),
            Op::ToFlat => self.epochs[inst.result()] = self.epochs[inst.args[0]],
            Op::Load
                if self.epochs[inst.args[0]] == Some(self.epoch)
                    && inst.results.len() == 1
                    && func.ty(inst.result()).space().is_none() =>
            {
                self.loads.push((id, self.epoch))
            }
            _ => self.epoch += u32::from(may_write_local(func, inst)),
        }
    }

    fn choose(&mut self, values: &[Value]) {
        for &value in values {
            self.epochs[value] = may_be_private(self.func, value).then_some(self.epoch);
        }
    }
}

struct Carrier<'m> {
    module: &'m mut Module,
    jumps: Jumps,
    epochs: Table<Value, Option<u32>>,
    /// What stands for such a load through a choice.
    pointees: Map<(Value, Imm, Type), Value>,
    before: Additions,
}

impl Carrier<'_> {
    /// The regions whose exits give a construct's result or parameter, and its place among those.
    fn givers(&self, choice: Value) -> (Few<Region>, usize) {
        let func = self.module.entry();
        let (label, place, is_result) = match func.values[choice].def {
            Def::Result(label, place) => (label, place, true),
            Def::LoopParam(label, place) => (label, place, false),
            _ => return (Few::None, 0),
        };
        let mut regions = self.jumps[label].clone();
        regions.retain(&mut |region| func.regions[region].exit.breaks_to(label) == is_result);
        (regions, place as usize)
    }

    fn can_carry(&self, load: &Inst, epoch: u32) -> bool {
        let (func, ty) = (self.module.entry(), self.module.entry().ty(load.result()));
        let (mut pending, mut seen) = (vec![load.args[0]], Set::default());
        while let Some(pointer) = pending.pop() {
            match self.epochs.get(pointer).copied().flatten() {
                None if func.is_undef(pointer) || self.is_readable(pointer, load) => {}
                made if made != Some(epoch) || seen.len() > MAX_CHOICES => return false,
                _ if self.pointees.contains_key(&(pointer, load.imm, ty)) => {}
                _ if !seen.insert(pointer) => {}
                _ => {
                    let (regions, place) = self.givers(pointer);
                    pending.push_all(
                        regions
                            .iter()
                            .map(|&at| func.regions[at].exit.args()[place]),
                    );
                    match func.values[pointer].def {
                        Def::LoopParam(label, _) => {
                            pending.push(func.constructs[label].args()[place])
                        }
                        Def::Inst(id) => {
                            let args = func.insts[id].args.iter().copied();
                            pending.push_all(args.such_that(|&arg| func.ty(arg).space().is_some()))
                        }
                        _ => {}
                    }
                }
            }
        }
        true
    }

    /// Whether the load could run through this pointer even where it is not the one that is chosen.
    fn is_readable(&self, mut pointer: Value, load: &Inst) -> bool {
        let (
            func,
            Some(&Mem {
                offset,
                align,
                width,
                ..
            }),
        ) = (self.module.entry(), load.mem())
        else {
            return false;
        };
        let (mut offset, bytes) = (i64::from(offset), width.bytes(func.ty(load.result())));
        while let Some(inst) = func.def(pointer) {
            match (inst.op, inst.imm, &*inst.args) {
                (Op::ToFlat, _, &[inner]) => pointer = inner,
                (Op::PtrAdd, _, &[base, added]) if let Some(bits) = func.as_const(added) => {
                    (pointer, offset) = (base, offset.saturating_add(func.ty(added).signed(bits)))
                }
                (Op::Alloca, Imm::Object(object), _) => {
                    let data = &self.module.objects[object];
                    return matches!(data.kind, ObjectKind::Private { size }
                        if (0..=i64::from(size) - i64::from(bytes)).contains(&offset))
                        && data.align >= align
                        && offset % i64::from(align) == 0;
                }
                _ => break,
            }
        }
        false
    }

    /// The result of `load` through `pointer`, at the end of `stmts`.
    fn pointee(&mut self, pointer: Value, load: &Inst, stmts: &mut Vec<Stmt>) -> Value {
        if self.epochs.get(pointer).is_some_and(Option::is_some) {
            return self.carried(pointer, load);
        }
        let func = self.module.entry_mut();
        let ty = func.ty(load.result());
        if func.is_undef(pointer) {
            return func.undef(ty);
        }
        let copy = func.add_inst(Op::Load, load.imm, [pointer], &[ty], load.loc);
        stmts.push(Stmt::Inst(copy));
        func.insts[copy].result()
    }

    /// The same for a choice, from where that is made.
    fn carried(&mut self, choice: Value, load: &Inst) -> Value {
        let ty = self.module.entry().ty(load.result());
        let key = (choice, load.imm, ty);
        if let Some(&known) = self.pointees.get(&key) {
            return known;
        }
        let ((regions, place), mut stmts) = (self.givers(choice), Vec::new());
        let func = self.module.entry_mut();
        let (def, undef) = (func.values[choice].def, func.undef(ty));
        let value = match def {
            Def::Result(label, _) => func.add_result(label, ty),
            Def::LoopParam(label, _) => func.add_loop_param(label, undef),
            Def::Inst(id) => return self.selected(id, load),
            _ => unreachable!("it is a choice"),
        };
        // A loop leads back here, so the new value has its place everywhere before any is filled.
        self.pointees.insert(key, value);
        for &region in &regions {
            if let Exit::Break(_, args) | Exit::Continue(_, args) = &mut func.regions[region].exit {
                args.push(undef);
            }
        }
        let own = self.givers(value).1;
        for &region in &regions {
            let pointer = self.module.entry().regions[region].exit.args()[place];
            let pointee = self.pointee(pointer, load, &mut stmts);
            let region = &mut self.module.entry_mut().regions[region];
            region.stmts.append(&mut stmts);
            region.exit.args_mut()[own] = pointee;
        }
        if let Def::LoopParam(label, _) = def {
            let first = self.module.entry().constructs[label].args()[place];
            let pointee = self.pointee(first, load, &mut stmts);
            self.module.entry_mut().constructs[label].args_mut()[own] = pointee;
            (self.before.entry(Stmt::Construct(label)).or_default()).append(&mut stmts);
        }
        value
    }

    fn selected(&mut self, id: InstId, load: &Inst) -> Value {
        let (inst, mut stmts) = (self.module.entry().insts[id].clone(), Vec::new());
        let &[cond, p, q] = &*inst.args else {
            return self.carried(inst.args[0], load);
        };
        let [p, q] = [p, q].map_each(|pointer| self.pointee(pointer, load, &mut stmts));
        let (func, before) = (
            self.module.entry_mut(),
            self.before.entry(Stmt::Inst(id)).or_default(),
        );
        let ty = func.ty(p);
        before.append(&mut stmts);
        let value = append(func, before, Op::Select, &[cond, p, q], ty, inst.loc);
        self.pointees.insert((inst.result(), load.imm, ty), value);
        value
    }
}
