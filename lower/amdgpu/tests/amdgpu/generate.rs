//! Random kernels with nested, divergent control flow, in which threads never communicate.

mod calls;
mod memory;

use crate::harness::{INPUT, OUTPUT, address, module};
use crate::operations::{apply, interesting, observable, signatures};
use fastrand::Rng;
use isowave_ir::Type::{Bool, F32, F64, I32, I64};
use isowave_ir::{
    Builder, Exit, Function, Imm, Label, Mem, Module, Object, Op, Site, Type, Unroll, Value, Width,
};

pub const THREADS: u32 = 40;
pub const INPUT_BYTES: usize = 4096;
/// Each thread's share of the output, of shared memory and of private memory.
pub const OWN_BYTES: u32 = 256;
/// The start of a thread's share that is used as memory; the rest of its output is a log.
const WORKSPACE: u32 = 32;

#[derive(Clone)]
struct Open {
    label: Label,
    results: Vec<Type>,
    /// A loop's parameters. The first counts rounds, and a `continue` passes its successor.
    params: Vec<Type>,
    next_round: Option<Value>,
}

struct Generator {
    random: Rng,
    b: Builder,
    /// The values in scope, each with whether it is probably uniform.
    scope: Vec<(Value, bool)>,
    open: Vec<Open>,
    /// The thread's own global, shared and private memory.
    own: Vec<Value>,
    /// The input and a table of constants.
    tables: Vec<Value>,
    /// The output, and the offset of the thread's share in it.
    output: [Value; 2],
    /// Values that are certainly uniform.
    uniforms: Vec<Value>,
    /// The functions that have been made. The first stands for the kernel.
    functions: Vec<Function>,
    is_callee: bool,
    budget: i32,
    panics: bool,
    /// Little but control flow, on conditions and flags that change from round to round.
    branchy: bool,
}

impl Generator {
    fn ty(&mut self) -> Type {
        if self.branchy {
            return self.random.choice([I32, Bool]).unwrap();
        }
        self.random
            .choice([I32, I32, I32, I64, Bool, Bool, F32, F64])
            .unwrap()
    }

    fn types(&mut self) -> Vec<Type> {
        (0..self.random.usize(..5)).map(|_| self.ty()).collect()
    }

    fn value(&mut self, ty: Type, uniform: bool) -> Value {
        let fits = |entry: &&(Value, bool)| self.b.ty(entry.0) == ty && (entry.1 || !uniform);
        let reach = if self.random.bool() { 3 } else { 100 };
        let found: Vec<Value> = self
            .scope
            .iter()
            .rev()
            .filter(fits)
            .take(reach)
            .map(|entry| entry.0)
            .collect();
        match self.random.choice(found) {
            Some(value) if self.random.u32(..7) > 0 => value,
            _ => self.b.constant(ty, interesting(&mut self.random, ty)),
        }
    }

    fn values(&mut self, types: &[Type], uniform: bool) -> Vec<Value> {
        types.iter().map(|&ty| self.value(ty, uniform)).collect()
    }

    fn with(&mut self, op: Op, a: Value, bits: u64) -> Value {
        let b = self.b.constant(self.b.ty(a), bits);
        self.b.op(op, &[a, b])
    }

    fn condition(&mut self, uniform: bool) -> Value {
        if self.random.u32(..3) == 0 {
            return self.value(Bool, uniform);
        }
        let (value, mask) = (
            self.value(I32, uniform),
            self.random.u64(1..8) << self.random.u32(..5),
        );
        let bits = self.with(Op::And, value, mask);
        let op = self.random.choice([Op::Eq, Op::Ne]).unwrap();
        self.with(op, bits, 0)
    }

    /// Mixes a value into a slot of the thread's log, so that every visit shows.
    fn log(&mut self, value: Value) {
        let value = observable(&mut self.b, value);
        let ty = if self.b.ty(value).bits() == 64 {
            I64
        } else {
            I32
        };
        let bits = self.b.convert(Op::Bitcast, value, ty);
        let mem = Mem::new(
            Width::Full,
            8 * self.random.u32(WORKSPACE / 8..OWN_BYTES / 8) as i32,
            8,
        );
        let old = self.b.load(ty, self.own[0], mem);
        let old = self.with(Op::Mul, old, 3);
        let new = self.b.op(Op::Add, &[old, bits]);
        self.b.store(self.own[0], new, mem);
    }

    /// Adds a number that mixes two others, and a flag that depends on it.
    fn fresh(&mut self, uniform: bool) {
        let (a, b) = (self.value(I32, uniform), self.value(I32, uniform));
        let product = self.with(Op::Mul, a, 0x2545_f491);
        let sum = self.b.op(Op::Add, &[product, b]);
        let flag = self.with(Op::LtS, sum, 0);
        self.scope.extend([(sum, uniform), (flag, uniform)]);
    }

    fn statement(&mut self) {
        self.budget -= 1;
        let uniform = self.random.u32(..3) == 0;
        let choice = self.random.u32(..20);
        match choice {
            _ if self.functions.len() > 1 && self.random.u32(..12) == 0 => self.call(),
            0..10 if self.branchy && self.open.len() < 5 && self.budget > 0 => {
                self.construct(uniform)
            }
            0..14 if self.branchy => {
                let ty = self.ty();
                let value = self.value(ty, uniform);
                self.log(value);
            }
            _ if self.branchy => self.fresh(uniform),
            0..5 if self.open.len() < 5 && self.budget > 0 => self.construct(uniform),
            5..8 => self.memory(uniform),
            8..11 => {
                let ty = self.ty();
                let value = self.value(ty, false);
                self.log(value);
            }
            11 if self.panics => {
                let (a, b) = (self.condition(uniform), self.condition(uniform));
                let mut args = vec![if self.random.bool() {
                    self.b.op(Op::Or, &[a, b])
                } else {
                    a
                }];
                let types = vec![self.random.choice([I32, I64]).unwrap(); self.random.usize(..=8)];
                args.extend(self.values(&types, false));
                self.b.inst(
                    Op::Assert,
                    Imm::Site(Site(self.random.u32(..2))),
                    &args,
                    &[],
                );
            }
            _ => {
                let common = [
                    Op::Add,
                    Op::Add,
                    Op::Xor,
                    Op::And,
                    Op::Or,
                    Op::Shl,
                    Op::ShrU,
                    Op::Not,
                    Op::Select,
                    Op::Mul,
                ];
                let wanted = (choice < 16).then(|| self.random.choice(common).unwrap());
                let fits = signatures()
                    .iter()
                    .filter(|signature| wanted.is_none_or(|op| signature.op == op));
                let signature = self.random.choice(fits.collect::<Vec<_>>()).unwrap();
                let args = self.values(&signature.args, uniform);
                self.scope
                    .push((apply(&mut self.b, signature, args), uniform));
            }
        }
    }

    fn leave(&mut self, at: usize, may_continue: bool, uniform: bool) -> Exit {
        let open = self.open[at].clone();
        match open.next_round.filter(|_| may_continue) {
            Some(next) => Exit::Continue(
                open.label,
                [vec![next], self.values(&open.params[1..], uniform)]
                    .concat()
                    .into(),
            ),
            None => Exit::Break(open.label, self.values(&open.results, uniform).into()),
        }
    }

    fn region(&mut self, uniform: bool) {
        let mark = self.scope.len();
        for _ in 0..self.random.choice([0, 0, 1, 2, 4, 8]).unwrap()
            + 3 * usize::from(self.open[self.open.len() - 1].next_round.is_some())
        {
            self.statement();
        }
        let (far, may_continue) = (self.random.usize(..self.open.len()), self.random.bool());
        let exit = match self.random.u32(..24) {
            0 if self.open.len() > 1 => self.returning(),
            1..8 => self.leave(far, may_continue, uniform),
            _ => self.leave(self.open.len() - 1, true, uniform),
        };
        self.b.exit(exit);
        self.scope.truncate(mark);
    }

    fn construct(&mut self, uniform: bool) {
        let (results, mark) = (self.types(), self.scope.len());
        let open = |label, params| Open {
            label,
            results: results.clone(),
            params,
            next_round: None,
        };
        match self.random.u32(..8) {
            0 => {
                self.open.push(open(self.b.begin_block(), Vec::new()));
                self.region(uniform);
            }
            1..3 => {
                let types = [vec![I32], self.types()].concat();
                let (trips, uniform_trips) = (self.random.bool(), self.random.bool());
                let trips = self.value(I32, trips && uniform_trips || uniform);
                let inits = [
                    vec![self.with(Op::And, trips, 3)],
                    self.values(&types[1..], uniform),
                ]
                .concat();
                let (label, params) = self.b.begin_loop(&inits, Unroll::By(1));
                self.scope
                    .extend(params.iter().rev().map(|&param| (param, uniform)));
                self.open.push(open(label, types));
                self.fresh(false);
                let (done, exit) = (
                    self.with(Op::Eq, params[0], 4),
                    self.leave(self.open.len() - 1, false, uniform),
                );
                self.b.exit_if(done, exit);
                self.open.last_mut().unwrap().next_round = Some(self.with(Op::Add, params[0], 1));
                self.region(uniform);
            }
            _ => {
                let cond = self.condition(uniform);
                self.open.push(open(self.b.begin_if(cond), Vec::new()));
                self.region(uniform);
                self.b.begin_else();
                self.region(uniform);
            }
        }
        self.open.pop();
        self.scope.truncate(mark);
        for &result in &self.b.end(&results) {
            self.scope.push((result, uniform));
            if self.branchy || self.random.bool() {
                self.log(result);
            }
        }
    }
}

pub fn generate(seed: u64) -> Module {
    let mut random = Rng::with_seed(seed);
    let table: String = (0..64).map(|_| format!("{:02x}", random.u8(..))).collect();
    let declarations = format!(
        "object @2 align 16 shared {}\nobject @3 align 16 private {}\nobject @4 align 16 table x{table}\nsite #0 \"a\"\nsite #1 \"b\"",
        THREADS * OWN_BYTES,
        if random.bool() { OWN_BYTES } else { 5000 },
    );
    let mut module = module(
        if random.bool() { "" } else { "block 40 1 1" },
        &declarations,
        "",
    );
    let (budget, panics, b) = (
        random.i32(10..90),
        random.u32(..5) == 0,
        Builder::new("test", &[], &[]),
    );
    let (scope, open, own, tables, uniforms) = Default::default();
    let mut g = Generator {
        random,
        b,
        scope,
        open,
        own,
        tables,
        output: [Value(0); 2],
        uniforms,
        functions: vec![module.entry().clone()],
        is_callee: false,
        budget,
        panics,
        branchy: seed % 2 == 1,
    };

    let [block, size, thread] = [Op::BlockId, Op::BlockDim, Op::ThreadId]
        .map(|op| g.b.inst(op, Imm::Axis(0), &[], &[I32]).get(0));
    let first = g.b.op(Op::Mul, &[block, size]);
    let index = g.b.op(Op::Add, &[first, thread]);
    let seeded =
        g.b.inst(
            Op::Param,
            Imm::Mem(Mem::new(Width::Full, 16, 4)),
            &[],
            &[I32],
        )
        .get(0);
    let mixed = g.with(Op::Mul, index, 0x9e37_79b9);
    g.scope.extend([
        (block, true),
        (seeded, true),
        (thread, false),
        (index, false),
        (mixed, false),
    ]);
    for (object, ty, index) in [
        (OUTPUT, Type::GLOBAL, index),
        (Object(2), Type::SHARED, thread),
        (Object(3), Type::PRIVATE, g.b.i32(0)),
    ] {
        let (start, offset) = (
            address(&mut g.b, object, ty),
            g.with(Op::Mul, index, OWN_BYTES.into()),
        );
        let own = g.advance(start, offset);
        if object == OUTPUT {
            g.output = [start, offset];
        }
        for at in (0..WORKSPACE as i32).step_by(16) {
            g.b.inst(
                Op::Store,
                Imm::Mem(Mem::new(Width::Full, at, 16)),
                &[own, mixed, seeded, thread, mixed],
                &[],
            );
        }
        g.own.push(own);
    }
    let flats = [0, 1, 2].map(|n| g.b.op(Op::ToFlat, &[g.own[n]]));
    let (a, b) = (g.condition(false), g.condition(false));
    let either = g.b.op(Op::Select, &[a, flats[0], flats[1]]);
    g.own.push(g.b.op(Op::Select, &[b, either, flats[2]]));
    g.tables = [INPUT, Object(4)]
        .map(|object| address(&mut g.b, object, Type::GLOBAL))
        .into();
    let flags = [g.with(Op::LtS, seeded, 0), g.with(Op::Eq, block, 0)];
    let wide = [
        g.b.op(Op::Pair, &[seeded, block]),
        g.b.convert(Op::SToF, seeded, F64),
    ];
    g.uniforms = [[block, seeded], flags, wide].concat();
    for _ in 0..(seed % 6).saturating_sub(2) {
        g.callee();
    }

    while g.budget > 0 {
        g.statement();
    }
    if g.random.bool() {
        for (value, _) in g.scope.clone() {
            g.log(value);
        }
    } else {
        g.construct(false);
    }
    *module.entry_mut() = g.b.finish();
    for function in g.functions.into_iter().skip(1) {
        module.functions.push(function);
    }
    module
}
