//! Floats two at a time, and matrices: dual issue, packed forms, and loops that need no moves.

use crate::harness::{Job, checked, lines, listing, module, on_each};
use crate::interpret::{compare, without_nan};
use crate::kernels::{STORE, output, output_on};
use crate::random::{cramped, seeds};
use isowave_amdgpu::{GFX942, GFX1100, GFX1201, Options, compile};
use isowave_ir::Type::{F32, I32};
use isowave_ir::{Builder, Exit, Imm, Mem, Module, Object, Op, Type, Unroll, Value, Width};

/// A loop in which pairs of chains do nearly the same arithmetic.
fn twin_chains(seed: u64) -> Module {
    let (mut random, mut b) = (
        fastrand::Rng::with_seed(seed),
        Builder::new("test", &[], &[]),
    );
    let [input, output] = [0, 1].map(|n| {
        b.inst(Op::Addr, Imm::Object(Object(n)), &[], &[Type::GLOBAL])
            .get(0)
    });
    let (thread, stride) = (
        b.inst(Op::ThreadId, Imm::Axis(0), &[], &[I32]).get(0),
        b.i32(64),
    );
    let offset = b.op(Op::Mul, &[thread, stride]);
    let offset = b.op(Op::ZExt, &[offset]);
    let [own_input, output] = [input, output].map(|start| b.op(Op::PtrAdd, &[start, offset]));
    let mut pool: Vec<Value> = [0.5, 3.25, 1.0, -7.0]
        .map(|constant| b.f32(constant))
        .into();
    for (pointer, offset, count) in [
        (input, 0, 4),
        (own_input, 0, 4),
        (own_input, 16, 1),
        (own_input, 20, 1),
    ] {
        let mem = Mem {
            invariant: true,
            ..Mem::new(Width::Full, offset, 4 * count)
        };
        pool.extend(
            b.inst(
                Op::Load,
                Imm::Mem(mem),
                &[pointer],
                &vec![F32; count as usize],
            )
            .iter(),
        );
    }
    let inits = [&[b.i32(0)], &pool[6..]].concat();
    let (label, params) = b.begin_loop(&inits, Unroll::By(1));
    pool.extend(&params[1..]);
    for _ in 0..random.u32(4..24) {
        let op = random
            .choice([
                Op::FAdd,
                Op::FSub,
                Op::FMul,
                Op::Fma,
                Op::Fma,
                Op::FNeg,
                Op::FMax,
            ])
            .unwrap();
        let count = match op {
            Op::Fma => 3,
            Op::FNeg => 1,
            _ => 2,
        };
        let mut args = [Vec::new(), Vec::new()];
        for _ in 0..count {
            let at = if random.bool() {
                pool.len() - 1 - random.usize(..6)
            } else {
                random.usize(..pool.len())
            };
            let other = random.choice([at ^ 1, at ^ 1, at ^ 1, at, at / 2]).unwrap();
            args[0].push(pool[at]);
            args[1].push(pool[other]);
        }
        pool.extend(args.map(|args| b.op(op, &args)));
    }
    let (one, mut results) = (b.i32(1), pool.split_off(pool.len() - 8));
    results.swap(random.usize(..8), random.usize(..8));
    let (done, next) = (
        b.op(Op::Eq, &[params[0], one]),
        b.op(Op::Add, &[params[0], one]),
    );
    b.exit_if(done, Exit::Break(label, results.clone().into()));
    b.exit(Exit::Continue(label, [vec![next], results].concat().into()));
    for (offset, &result) in (0..).step_by(4).zip(&b.end(&[F32; 8])) {
        let result = without_nan(&mut b, result);
        b.store(output, result, Mem::new(Width::Full, offset, 4));
    }
    let mut module = module("", "", "");
    *module.entry_mut() = b.finish();
    module
}

#[test]
fn floats_in_pairs_match_the_interpreter() {
    let input: Vec<u8> = (0..64)
        .flat_map(|n| (n as f32 * 0.37 - 5.0).to_le_bytes())
        .collect();
    let job = Job {
        blocks: [1; 3],
        threads: [4, 1, 1],
        input: &input,
        output_bytes: 256,
    };
    let (mut packed, mut dual) = (0, 0);
    for seed in seeds(0..40) {
        let options = [
            Options {
                target: &GFX942,
                ..checked()
            },
            checked(),
        ];
        let outputs = compare(&format!("seed {seed}"), &twin_chains(seed), &options, &job);
        packed += outputs[0]
            .assembly
            .as_ref()
            .unwrap()
            .matches("_f32 v[")
            .count();
        dual += lines(outputs[1].assembly.as_ref().unwrap(), "v_dual")
            .iter()
            .filter(|line| line.contains("_f32"))
            .count();
    }
    assert!(packed > 80 && dual > 40, "{packed} packed, {dual} dual");
}

fn list(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(", ")
}

#[test]
fn a_matrix_loop_keeps_its_accumulators_and_loads_its_operands_in_place() {
    for (target, words, sums) in [(&GFX1100, 8, 8), (&GFX1201, 4, 8), (&GFX942, 2, 4)] {
        // Three fragments of each factor, all ones, and nine accumulators.
        let all = |name: &str, ty: &str| list(9 * sums, |n| format!("%{name}{n}{ty}"));
        let mut body = format!(
            "%s: shared = addr @2\n%own: i32 = shl %t, 8:i32\n%p: shared = ptr_add %s, %own\n\
             {}barrier\n{} = loop 'l (%i = 0:i32, {}) {{\n",
            (0..48)
                .map(|n| format!("store [{} align 4] %p, 1006648320:i32\n", 4 * n))
                .collect::<String>(),
            all("e", ": f32"),
            all("c", " = 0.0:f32"),
        );
        for first in (0..6 * words).step_by(4) {
            body += &format!(
                "{} = load [{} align 16] %p\n",
                list(4, |n| format!("%w{}: i32", first + n)),
                4 * first
            );
        }
        for (tile, fragments) in (0..9).map(|tile| (tile, [tile / 3, 3 + tile % 3])) {
            let [a, b] =
                fragments.map(|fragment| list(words, |n| format!("%w{}", fragment * words + n)));
            let [c, d] = [("c", ""), ("d", ": f32")]
                .map(|(name, ty)| list(sums, |n| format!("%{name}{}{ty}", tile * sums + n)));
            body += &format!("{d} = mma f16 {a}, {b}, {c}\n");
        }
        body += &format!(
            "%done: bool = eq %i, 2:i32\nif 'a %done {{ break 'l {0} }}\n%j: i32 = add %i, 1:i32\ncontinue 'l %j, {0}\n}}\n\
             %x0: f32 = fadd 0.0:f32, 0.0:f32\n{1}%r: i32 = f_to_u %x{2}{STORE}",
            all("d", ""),
            (0..9 * sums)
                .map(|n| format!("%x{}: f32 = fadd %x{n}, %e{n}\n", n + 1))
                .collect::<String>(),
            9 * sums,
        );
        let module = module("block 64 1 1", "object @2 align 16 shared 16384", &body);
        assert_eq!(
            output_on(target, &module, 64, &[]),
            [9 * sums as u32 * 3 * 16; 64]
        );
        let compiled = compile(
            &module,
            &Options {
                target,
                ..checked()
            },
        )
        .unwrap();
        let listing = compiled.assembly.unwrap();
        let first_load = listing.find("ds_load").or(listing.find("ds_read")).unwrap();
        let rest = &listing[first_load..];
        assert!(
            compiled.spills == 0 && !rest.contains("mov_b32 v") && !rest.contains("v_mov"),
            "{listing}"
        );
    }
}

#[test]
fn halves_are_packed_by_one_permute() {
    let body = format!(
        "%a: f32 = u_to_f %t\n%b: f32 = fadd %a, 1.0:f32\n%low: i32 = f_to_half %a\n%high: i32 = f_to_half %b\n\
         %up: i32 = shl %high, 16:i32\n%both: i32 = or %low, %up\n%r: i32 = half2_fma %both, %both, %both{STORE}"
    );
    let module = module("", "", &body);
    assert_eq!(output(&module, 2, &[]), [0x4000_0000, 0x4600_4000]);
    for options in on_each(cramped(0)) {
        let listing = listing(&module, &options);
        assert!(
            lines(&listing, "v_perm_b32").len() == 1 && lines(&listing, "v_and_b32").is_empty(),
            "{listing}"
        );
    }
}
