//! Every pure operation against `isowave_ir::eval`, on vectors, scalars and constants.

use crate::harness::{INPUT, Job, OUTPUT, address, checked, llvm_agrees, module, on_each};
use crate::interpret::{compare, without_nan};
use fastrand::Rng;
use isowave_ir::Type::{Bool, F32, F64, I32, I64};
use isowave_ir::{Builder, Imm, Mem, Module, Op, Type, Value, Width, eval, verify};

const TYPES: [Type; 5] = [Bool, I32, I64, F32, F64];

#[derive(Clone, Debug)]
pub struct Signature {
    pub op: Op,
    pub args: Vec<Type>,
    pub result: Type,
}

/// Every form of an operation that the verifier accepts, `eval` defines and the optimiser may leave.
pub fn signatures() -> &'static [Signature] {
    static ALL: std::sync::LazyLock<Vec<Signature>> = std::sync::LazyLock::new(|| {
        let mut module = module("", "", "");
        let mut all: Vec<Signature> = Vec::new();
        for &op in Op::ALL
            .iter()
            .filter(|&&op| op.is_pure() && !matches!(op, Op::Extent | Op::LooseAdd | Op::LooseMul))
        {
            for (ty, result) in TYPES
                .into_iter()
                .flat_map(|ty| TYPES.map(|result| (ty, result)))
            {
                let mut shapes = vec![
                    vec![ty],
                    vec![ty; 2],
                    vec![ty; 3],
                    vec![ty, I32],
                    vec![Bool, ty, ty],
                ];
                shapes.sort_by_key(|shape| shape.len());
                shapes.dedup();
                for args in shapes {
                    let mut builder = Builder::new("test", &[], &[]);
                    let values: Vec<Value> =
                        args.iter().map(|&ty| builder.constant(ty, 1)).collect();
                    builder.inst(op, Imm::None, &values, &[result]);
                    *module.entry_mut() = builder.finish();
                    if verify(&module).is_ok() && eval(op, args[0], result, &[1, 1, 1]).is_some() {
                        all.push(Signature { op, args, result });
                    }
                }
            }
        }
        all
    });
    &ALL
}

/// Bits that are often at the edge of something.
pub fn interesting(random: &mut Rng, ty: Type) -> u64 {
    let near = |random: &mut Rng, bits: u64| bits.wrapping_add(random.i64(-2..=2) as u64);
    let float = |value: f64| {
        if ty == F32 {
            (value as f32).to_bits().into()
        } else {
            value.to_bits()
        }
    };
    let sign = u64::from(random.bool()) << (ty.bits() - 1);
    let bits = match (ty.is_float(), random.u32(..8)) {
        (_, 0 | 1) => random.u64(..),
        (false, 2 | 3) => random.u64(..) >> random.u32(..64),
        (false, 4) => random.i64(-17..70) as u64,
        (false, 5) => near(random, 0) ^ sign,
        (false, _) => {
            let high = random.u64(..8) << random.u32(..64);
            let low = u64::from(random.bool()) << random.u32(..64);
            near(random, high | low)
        }
        (true, 2) => random.u64(..) >> random.u32(12..64) | sign,
        (true, 3) => {
            let edge = random
                .choice([0.0, f64::INFINITY, f64::NAN, 65520.0])
                .unwrap();
            near(random, float(edge)) ^ sign
        }
        (true, 4) => float(random.choice([0.0, 1.0, f64::INFINITY]).unwrap()) | sign,
        (true, 5) => float(f64::from(random.i32(-40..40)) / 4.0),
        (true, 6) => {
            let power = float(
                2f64.powi(
                    random
                        .choice([-96, -24, -14, 0, 24, 31, 32, 52, 63, 64])
                        .unwrap(),
                ),
            );
            near(random, power) | sign
        }
        (true, _) => float(random.f64() * 2f64.powi(random.i32(-30..66))) | sign,
    };
    bits & ty.mask()
}

/// Applies an operation where its result is specified, and removes NaNs where their bits would show.
pub fn apply(builder: &mut Builder, signature: &Signature, mut args: Vec<Value>) -> Value {
    match signature.op {
        Op::DivU | Op::DivS | Op::RemU | Op::RemS => match builder.func.as_const(args[1]) {
            Some(1..) => {}
            _ => {
                let one = builder.constant(signature.result, 1);
                args[1] = builder.op(Op::MaxU, &[args[1], one]);
            }
        },
        Op::Permute => {
            let codes = builder.i32(0x0707_0707);
            args[2] = builder.op(Op::And, &[args[2], codes]);
        }
        Op::Bitcast | Op::FToHalf => args[0] = without_nan(builder, args[0]),
        _ => {}
    }
    builder
        .inst(signature.op, Imm::None, &args, &[signature.result])
        .get(0)
}

/// What can be stored to show `value`.
pub fn observable(builder: &mut Builder, value: Value) -> Value {
    if builder.ty(value) != Bool {
        return without_nan(builder, value);
    }
    let (yes, no) = (builder.i32(77), builder.i32(5));
    builder.op(Op::Select, &[value, yes, no])
}

/// Operands of one case take 32 bytes of input, and its results this many of output.
const RESULT_BYTES: usize = 8 * 32;

/// A kernel that applies operations to each thread's operands, to its block's, to constants, and
/// to mixtures of these.
fn kernel(signatures: &[Signature], variants: i32, random: &mut Rng) -> Module {
    let mut builder = Builder::new("test", &[], &[]);
    let b = &mut builder;
    let [block, size, thread] = [Op::BlockId, Op::BlockDim, Op::ThreadId]
        .map(|op| b.inst(op, Imm::Axis(0), &[], &[I32]).get(0));
    let first = b.op(Op::Mul, &[block, size]);
    let own = b.op(Op::Add, &[first, thread]);
    let at = |b: &mut Builder, object, index, stride| {
        let (start, index, stride) = (
            address(b, object, Type::GLOBAL),
            b.op(Op::ZExt, &[index]),
            b.i64(stride),
        );
        let offset = b.op(Op::Mul, &[index, stride]);
        b.op(Op::PtrAdd, &[start, offset])
    };
    let (places, output) = (
        [at(b, INPUT, own, 32), at(b, INPUT, first, 32)],
        at(b, OUTPUT, own, RESULT_BYTES as u64),
    );
    for (signature, variant) in signatures
        .iter()
        .flat_map(|signature| (0..variants).map(move |n| (signature, n)))
    {
        let mut args = Vec::new();
        for (n, &ty) in (0..).zip(&signature.args) {
            let mem = Mem {
                invariant: true,
                ..Mem::new(Width::Full, 8 * n, 8)
            };
            args.push(
                match places.get(if variant < 2 {
                    variant as usize
                } else {
                    random.usize(..3)
                }) {
                    None => b.constant(ty, interesting(random, ty)),
                    Some(&place) if ty == Bool => {
                        let (bits, zero) = (b.load(I32, place, mem), b.i32(0));
                        b.op(Op::Ne, &[bits, zero])
                    }
                    Some(&place) => b.load(ty, place, mem),
                },
            );
        }
        let result = apply(b, signature, args);
        let result = observable(b, result);
        b.store(output, result, Mem::new(Width::Full, 8 * variant, 8));
    }
    let mut module = module("", "", "");
    *module.entry_mut() = builder.finish();
    module
}

#[test]
fn every_operation_gives_the_hosts_bits() {
    assert!(
        signatures().len() > 130,
        "only {} forms were found",
        signatures().len()
    );
    let mut random = Rng::with_seed(1);
    for signature in signatures() {
        let blocks = if signature.op.is(isowave_ir::Flags::SLOW) {
            48
        } else {
            16
        };
        let cases = 8 * blocks as usize;
        let operand =
            |n: usize| interesting(&mut random, *signature.args.get(n % 4).unwrap_or(&I32));
        let input: Vec<u8> = (0..4 * cases)
            .map(operand)
            .flat_map(u64::to_le_bytes)
            .collect();
        let job = Job {
            blocks: [blocks, 1, 1],
            threads: [8, 1, 1],
            input: &input,
            output_bytes: cases * RESULT_BYTES,
        };
        compare(
            &format!("{signature:?}"),
            &kernel(
                std::slice::from_ref(signature),
                RESULT_BYTES as i32 / 8,
                &mut random,
            ),
            &[
                &on_each(checked())[..],
                &[isowave_amdgpu::Options {
                    optimise: false,
                    ..checked()
                }],
            ]
            .concat(),
            &job,
        );
    }
}

#[test]
#[ignore = "needs the vendor tools"]
fn llvm_agrees_on_every_operation() {
    let module = kernel(signatures(), 6, &mut Rng::with_seed(2));
    llvm_agrees(&isowave_amdgpu::CHIPS, [(module, checked())]);
}
