//! Makes plain loads and stores of a `#[buffer]` parameter go through its descriptor.
//!
//! Each pointer into such a buffer gets a twin, its 32-bit offset from the start, and pointers that
//! nothing else needs are left dead. The accesses are known to be in range, so the descriptor spans
//! all it can. A uniform load of invariant memory stays, since the scalar unit can do it.

use isowave_ir::lean::*;
use isowave_ir::{
    Def, Divergence, Exit, Function, Imm, InstId, Jumps, Label, Loc, Mem, Module, Object, Op, Pin,
    Region, Stmt, Type, Value,
};

use crate::edit::{Additions, append, insert_around};

/// How far into an offset, and through how many new pointers, the pass looks.
const MAX_DEPTH: u32 = 6;
const MAX_TRACED: usize = 64;

/// Says whether there were any.
pub fn describe_accesses(module: &mut Module) -> bool {
    if !module
        .objects
        .values()
        .any(|data| data.pin() == Pin::Buffer)
    {
        return false;
    }
    let (func, objects) = (&mut module.functions[module.entry], &module.objects);
    let (divergence, mut accesses) = (Divergence::of(func), Vec::new());
    func.walk(func.body, &mut |stmt| {
        if let Stmt::Inst(id) = stmt
            && let inst = &func.insts[id]
            && matches!(inst.op, Op::Load | Op::Store)
            && let Some(&mem) = inst.mem()
            && let Some(object) = mem.object
            && objects[object].pin() == Pin::Buffer
            && (!mem.invariant || divergence.is_divergent(inst.args[0]))
        {
            accesses.push((id, mem, object));
        }
    });
    let mut pass = Describe {
        jumps: func.jumps(),
        twins: Map::default(),
        before: Map::default(),
        func,
    };
    let changed = !accesses.is_empty();
    for &(id, mem, object) in &accesses {
        pass.access(id, mem, object);
    }
    insert_around(pass.func, pass.before, Additions::default());
    changed
}

struct Describe<'f> {
    func: &'f mut Function,
    jumps: Jumps,
    twins: Map<Value, Value>,
    before: Additions,
}

impl Describe<'_> {
    fn access(&mut self, id: InstId, mut mem: Mem, object: Object) {
        let pointer = self.func.insts[id].args[0];
        if !self.is_traceable(pointer, &mut Vec::new()) {
            return;
        }
        let mut offset = self.twin(pointer);
        // The hardware's sum does not wrap, so neither part of it may be negative.
        if mem.offset < 0 || self.offset_bits(pointer, MAX_DEPTH) >= 63 {
            let constant = std::mem::take(&mut mem.offset) as u64;
            let constant = self.func.constant(Type::I32, constant);
            offset = self.ahead_of(id, Op::Add, &[offset, constant]);
        }
        let (imm, loc) = (Imm::Object(object), Loc::KERNEL);
        let base = (self.func).add_inst(Op::Addr, imm, Vec::new(), &[Type::GLOBAL], loc);
        let ahead = self.before.entry(Stmt::Inst(id)).or_default();
        ahead.push(Stmt::Inst(base));
        let [records, index] = [u64::MAX, 0].map_each(|bits| self.func.constant(Type::I32, bits));
        let base = self.func.insts[base].result();
        let inst = &mut self.func.insts[id];
        inst.args = [&[base, records, index, offset], &inst.args[1..]]
            .concat()
            .into();
        inst.op = match inst.op {
            Op::Load => Op::BufferLoad,
            _ => Op::BufferStore,
        };
        mem.buffer.in_range = true;
        inst.imm = Imm::Mem(mem);
    }

    /// The pointers that this one is chosen from or offset from, unless it comes from elsewhere.
    fn sources(&self, pointer: Value) -> Option<Vec<Value>> {
        let (label, index, is_result) = match self.func.values[pointer].def {
            Def::Const(_) | Def::Undef => return Some(Vec::new()),
            Def::Param(_) => return None,
            Def::Inst(id) => {
                let inst = &self.func.insts[id];
                return match inst.op {
                    Op::Addr => Some(Vec::new()),
                    Op::PtrAdd => Some(inst.args[..1].to_vec()),
                    Op::Select => Some(inst.args[1..].to_vec()),
                    _ => None,
                };
            }
            Def::Result(label, index) => (label, index as usize, true),
            Def::LoopParam(label, index) => (label, index as usize, false),
        };
        let init = (!is_result).then(|| self.func.constructs[label].args()[index]);
        let exits = self.arrivals(label, is_result).each();
        let sent = exits.map(|region| self.func.regions[region].exit.args()[index]);
        Some(init.into_iter().followed_by(sent).collect_vec())
    }

    fn arrivals(&self, label: Label, at_end: bool) -> Vec<Region> {
        let regions = self.jumps[label].iter().copied();
        regions
            .such_that(|&region| self.func.regions[region].exit.breaks_to(label) == at_end)
            .collect_vec()
    }

    fn is_traceable(&self, pointer: Value, seen: &mut Vec<Value>) -> bool {
        if self.twins.contains_key(&pointer) || seen.contains(&pointer) {
            return true;
        }
        seen.push(pointer);
        seen.len() <= MAX_TRACED
            && (self.sources(pointer))
                .is_some_and(|all| all.each().all(|from| self.is_traceable(from, seen)))
    }

    fn twin(&mut self, pointer: Value) -> Value {
        if let Some(&twin) = self.twins.get(&pointer) {
            return twin;
        }
        let zero = self.func.constant(Type::I32, 0);
        let twin = match self.func.values[pointer].def {
            Def::Inst(id) => match (
                self.func.insts[id].op,
                &self.func.insts[id].args.clone()[..],
            ) {
                (Op::PtrAdd, &[from, bytes]) => {
                    let args = [self.twin(from), self.ahead_of(id, Op::Trunc, &[bytes])];
                    self.ahead_of(id, Op::Add, &args)
                }
                (Op::Select, &[cond, a, b]) => {
                    let args = [cond, self.twin(a), self.twin(b)];
                    self.ahead_of(id, Op::Select, &args)
                }
                _ => zero,
            },
            Def::Result(label, index) => {
                let twin = self.func.add_result(label, Type::I32);
                self.receive(pointer, twin, self.arrivals(label, true), index)
            }
            Def::LoopParam(label, index) => {
                let (construct, at) = (&self.func.constructs[label], index as usize);
                let (init, own) = (construct.args()[at], construct.args().len());
                let twin = self.func.add_loop_param(label, zero);
                self.receive(pointer, twin, self.arrivals(label, false), index);
                self.func.constructs[label].args_mut()[own] = self.twin(init);
                twin
            }
            _ => zero,
        };
        self.twins.insert(pointer, twin);
        twin
    }

    /// Makes each jump that sends the pointer send its twin too.
    fn receive(&mut self, pointer: Value, twin: Value, from: Vec<Region>, index: u32) -> Value {
        self.twins.insert(pointer, twin);
        // Every jump gets its slot first, since finding a twin may add further ones.
        let mut own = 0;
        for &region in &from {
            if let Exit::Break(_, args) | Exit::Continue(_, args) =
                &mut self.func.regions[region].exit
            {
                own = args.len();
                args.push(twin);
            }
        }
        for &region in &from {
            let sent = self.twin(self.func.regions[region].exit.args()[index as usize]);
            self.func.regions[region].exit.args_mut()[own] = sent;
        }
        twin
    }

    fn ahead_of(&mut self, id: InstId, op: Op, args: &[Value]) -> Value {
        let stmts = self.before.entry(Stmt::Inst(id)).or_default();
        let loc = self.func.insts[id].loc;
        append(self.func, stmts, op, args, Type::I32, loc)
    }

    /// How many bits an integer, or a pointer's distance from its buffer's start, may need.
    fn offset_bits(&self, value: Value, depth: u32) -> u32 {
        if let Some(bits) = self.func.as_const(value) {
            return u64::BITS - bits.leading_zeros();
        }
        let Some(inst) = self.func.def(value).filter(|_| depth > 0) else {
            return u64::BITS;
        };
        let of = |i: usize| self.offset_bits(inst.args[i], depth - 1);
        match inst.op {
            Op::Addr => 0,
            Op::ZExt => 32,
            Op::Add | Op::PtrAdd | Op::Or => of(0).max(of(1)) + 1,
            Op::Mul => of(0) + of(1),
            Op::Shl => of(0) + (self.func.as_const(inst.args[1])).map_or(64, |by| by as u32 % 64),
            _ => u64::BITS,
        }
    }
}
