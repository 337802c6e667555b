//! Rewrites, in the IR, the operations that the hardware lacks, so that the optimiser can share and
//! hoist their parts. Selection needs a module that this has seen.

mod arguments;
mod convert;
mod counters;
mod divide;
mod private;
mod waterfall;

use crate::Options;
use isowave_ir::lean::*;
use isowave_ir::{
    Construct, Error, Exit, Flags, Function, Imm, Inst, Kind, Loc, Module, Op, RegionData, Space,
    Stmt, Type, Value, eval,
};
use std::borrow::Cow;

fn is_lacking(func: &Function, inst: &Inst) -> bool {
    let first = || func.ty(inst.args[0]);
    match inst.op {
        Op::DivU | Op::DivS | Op::RemU | Op::RemS => true,
        Op::MulHiU | Op::MulHiS | Op::MinU | Op::MinS | Op::MaxU | Op::MaxS => first() == Type::I64,
        Op::SToF | Op::UToF => first() == Type::I64,
        Op::FToS | Op::FToU => func.ty(inst.result()) == Type::I64,
        op => op.is(Flags::ATOMIC) && op != Op::Fence && first().space() == Some(Space::Private),
    }
}

pub fn expand<'m>(module: &'m Module, options: &Options) -> Result<Cow<'m, Module>, Error> {
    let (mut lacks, mut samples_each) = (false, false);
    for func in module.functions.values() {
        func.walk_insts(func.body, |inst| {
            lacks |= is_lacking(func, inst);
            samples_each |= inst.op == Op::SampleEach;
        });
    }
    let mut module = Cow::Borrowed(module);
    let replace =
        |func: &mut Function| rewrite(func, &is_lacking, |writer, inst| writer.replacement(inst));
    if lacks {
        let (
            module,
            Options {
                target,
                optimise,
                verify,
                ..
            },
        ) = (module.to_mut(), *options);
        for func in module.functions.values_mut() {
            if optimise {
                share_products(func);
            }
            replace(func);
        }
        let options = isowave_opt::Options {
            wave_size: target.wave_size,
            optimise,
            verify,
            ..Default::default()
        };
        isowave_opt::clean_up(module, &options)?;
        // Simplifying may put some back, as when it recognises a minimum.
        for func in module.functions.values_mut() {
            replace(func);
        }
    }
    if options.optimise && counters::may_apply(&module) {
        for func in module.to_mut().functions.values_mut() {
            counters::combine(func);
        }
    }
    if samples_each {
        for func in module.to_mut().functions.values_mut() {
            waterfall::rewrite(func);
        }
    }
    if module.contains(|op| op == Op::ToFlat) && private::are_tests_needed(&module) {
        module
            .to_mut()
            .functions
            .values_mut()
            .for_each(private::add_tests);
    }
    if options.optimise
        && let Some(reads) = arguments::late_reads(&module)
    {
        arguments::read_late(module.to_mut().entry_mut(), &reads);
    }
    Ok(module)
}

/// Writes a product in parts if its upper half is wanted too, so that the two can share those.
fn share_products(func: &mut Function) {
    let mut factors = Set::default();
    for inst in func.insts.values() {
        if matches!(inst.op, Op::MulHiU | Op::MulHiS) && is_lacking(func, inst) {
            factors.insert([inst.args[0], inst.args[1]]);
        }
    }
    if !factors.is_empty() {
        let has_upper =
            |_: &Function, inst: &Inst| inst.op == Op::Mul && factors.contains(&*inst.args);
        rewrite(func, &has_upper, |writer, inst| writer.replacement(inst));
    }
}

/// Puts what `replacement` writes in place of each instruction that is `wanted`.
fn rewrite(
    func: &mut Function,
    wanted: &dyn Fn(&Function, &Inst) -> bool,
    replacement: fn(&mut Writer, &Inst) -> Option<Value>,
) {
    for &region in &func.regions_under(func.body) {
        let old = std::mem::take(&mut func.regions[region].stmts);
        let mut writer = Writer {
            func,
            stmts: Vec::new(),
            loc: Loc::KERNEL,
        };
        for &stmt in &old {
            match stmt {
                Stmt::Inst(id) if wanted(writer.func, &writer.func.insts[id]) => {
                    let inst = writer.func.insts[id].clone();
                    writer.loc = inst.loc;
                    // The instruction stays to define its result, as a cast that changes nothing.
                    let Some(result) = replacement(&mut writer, &inst) else {
                        continue;
                    };
                    let inst = &mut writer.func.insts[id];
                    (inst.op, inst.imm, inst.args) = (Op::Bitcast, Imm::None, [result].into());
                }
                _ => {}
            }
            writer.stmts.push(stmt);
        }
        func.regions[region].stmts = writer.stmts;
    }
}

/// Appends statements to a region, folding constants and expanding what it writes in turn.
struct Writer<'f> {
    func: &'f mut Function,
    stmts: Vec<Stmt>,
    loc: Loc,
}

impl Writer<'_> {
    fn place(&mut self, op: Op, imm: Imm, args: Vec<Value>, results: &[Type]) -> Option<Value> {
        let id = self.func.add_inst(op, imm, args, results, self.loc);
        self.stmts.push(Stmt::Inst(id));
        self.func.insts[id].results.iter().next()
    }

    fn convert(&mut self, op: Op, args: &[Value], to: Type) -> Value {
        let constants: Option<Vec<u64>> = args
            .iter()
            .map(|&arg| self.func.as_const(arg))
            .collect_some();
        if let Some(bits) =
            constants.and_then(|bits| eval(op, self.func.ty(*args.first()?), to, &bits))
        {
            return self.func.constant(to, bits);
        }
        let id = self.func.add_inst(op, Imm::None, args, &[to], self.loc);
        if is_lacking(self.func, &self.func.insts[id]) {
            let inst = self.func.insts[id].clone();
            return self.replacement(&inst).expect("it has a result");
        }
        self.stmts.push(Stmt::Inst(id));
        self.func.insts[id].result()
    }

    fn op(&mut self, op: Op, args: &[Value]) -> Value {
        let ty = op
            .result_type(|n| self.func.ty(args[n]))
            .expect("the operands settle the type");
        self.convert(op, args, ty)
    }

    /// `op` with a constant of the same type as its second operand.
    fn with(&mut self, op: Op, a: Value, bits: u64) -> Value {
        let b = self.func.constant(self.func.ty(a), bits);
        self.op(op, &[a, b])
    }

    fn shift(&mut self, op: Op, a: Value, amount: u32) -> Value {
        let amount = self.func.constant(Type::I32, amount.into());
        self.op(op, &[a, amount])
    }

    fn float(&mut self, ty: Type, value: f64) -> Value {
        let bits = if ty == Type::F32 {
            (value as f32).to_bits().into()
        } else {
            value.to_bits()
        };
        self.func.constant(ty, bits)
    }

    fn halves(&mut self, a: Value) -> (Value, Value) {
        // In this order the simplifier knows that the whole is needed, and takes the low half from it.
        let high = self.op(Op::High, &[a]);
        (self.op(Op::Trunc, &[a]), high)
    }

    /// All ones if `a` is negative, else zero.
    fn sign(&mut self, a: Value) -> Value {
        self.shift(Op::ShrS, a, self.func.ty(a).bits() - 1)
    }

    /// `-a` if `sign` is all ones, and `a` if it is zero.
    fn negate_if(&mut self, a: Value, sign: Value) -> Value {
        let flipped = self.op(Op::Xor, &[a, sign]);
        self.op(Op::Sub, &[flipped, sign])
    }

    /// An `if` with one result; `arm` is told which side it writes.
    fn branch(&mut self, cond: Value, mut arm: impl FnMut(&mut Self, bool) -> Value) -> Value {
        let [then, otherwise] =
            [(); 2].map_each(|()| self.func.regions.push(RegionData::default()));
        let kind = Kind::If {
            cond,
            then,
            otherwise,
        };
        let label = self.func.constructs.push(Construct {
            kind,
            results: Few::None,
            loc: self.loc,
        });
        let outer = std::mem::take(&mut self.stmts);
        let [value, _] = [(then, true), (otherwise, false)].map_each(|(region, side)| {
            let value = arm(self, side);
            let (stmts, exit) = (
                std::mem::take(&mut self.stmts),
                Exit::Break(label, [value].into()),
            );
            self.func.regions[region] = RegionData { stmts, exit };
            value
        });
        self.stmts = outer;
        self.stmts.push(Stmt::Construct(label));
        self.func.add_result(label, self.func.ty(value))
    }

    fn replacement(&mut self, inst: &Inst) -> Option<Value> {
        let (a, b) = (inst.args[0], inst.args[inst.args.len() - 1]);
        Some(match inst.op {
            Op::DivU | Op::RemU => self.divide_unsigned(a, b, inst.op == Op::RemU),
            Op::DivS | Op::RemS => self.divide_signed(a, b, inst.op == Op::RemS),
            Op::MulHiU | Op::MulHiS => self.multiply(a, b, inst.op == Op::MulHiS).1,
            Op::Mul => self.multiply(a, b, false).0,
            Op::MinU | Op::MinS | Op::MaxU | Op::MaxS => {
                let signed = matches!(inst.op, Op::MinS | Op::MaxS);
                let less = self.op(if signed { Op::LtS } else { Op::LtU }, &[a, b]);
                let least = matches!(inst.op, Op::MinU | Op::MinS);
                self.op(Op::Select, &if least { [less, a, b] } else { [less, b, a] })
            }
            Op::SToF | Op::UToF => {
                self.long_to_float(a, self.func.ty(inst.result()), inst.op == Op::SToF)
            }
            Op::FToU => self.split_halves(a, true),
            Op::FToS => self.float_to_signed(a),
            _ => return self.private_atomic(inst),
        })
    }
}
