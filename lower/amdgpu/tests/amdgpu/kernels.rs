//! What the interpreter cannot run: threads that cooperate, launch shapes, and the limits.

use crate::harness::{Job, checked, module, on_each, run, words};
use crate::random::cramped;
use isowave_amdgpu::{CHIPS, Chip, GFX942, GFX1100, Options, compile};
use isowave_ir::Module;

/// Stores `%r` at the thread's index.
pub const STORE: &str = "
%wide: i64 = zext %t
%offset: i64 = shl %wide, 2:i32
%at: global = ptr_add %out, %offset
store [0 align 4] %at, %r";

/// The output of one block on one chip, which must not depend on how registers are allocated.
pub fn output_on(target: &'static Chip, module: &Module, threads: u32, input: &[u32]) -> Vec<u32> {
    let input: Vec<u8> = input.iter().flat_map(|word| word.to_le_bytes()).collect();
    let job = Job {
        blocks: [1; 3],
        threads: [threads, 1, 1],
        input: &input,
        output_bytes: 4 * threads as usize,
    };
    let [roomy, spilled] = [checked(), cramped(0)].map(|options| {
        let outcome = run(module, &Options { target, ..options }, &job);
        outcome
            .unwrap_or_else(|why| panic!("{}: {why}\n{module}", target.name))
            .output
    });
    assert_eq!(roomy, spilled, "{}", target.name);
    words(&roomy)
}

/// The same, which must not depend on the chip either.
pub fn output(module: &Module, threads: u32, input: &[u32]) -> Vec<u32> {
    let [first, second, third] = CHIPS.map(|chip| output_on(chip, module, threads, input));
    assert_eq!((&first, &first), (&second, &third));
    first
}

#[test]
fn operations_among_the_active_lanes_see_only_those() {
    let body = "%bit: i32 = and %t, 1:i32\n%odd: bool = ne %bit, 0:i32\n%r: i32 = if 'odd %odd {\n\
                %mask: i64 = active_mask\n%few: bool = lt_u %t, 8:i32\n%votes: i64 = ballot_among %mask, %few\n\
                %other: i32 = xor %t, 6:i32\n%got: i32 = shuffle_among %mask, %t, %other\n\
                %both: i64 = sub %mask, %votes\n%low: i32 = trunc %both\n%sum: i32 = add %low, %got\n\
                break 'odd %sum\n} else { break 'odd 0:i32 }";
    let expected: Vec<u32> = (0..16).map(|t| t % 2 * (0xaa00 + (t ^ 6))).collect();
    assert_eq!(
        output(&module("", "", &format!("{body}{STORE}")), 16, &[]),
        expected
    );
}

#[test]
fn barriers_order_static_and_dynamic_shared_memory_after_threads_have_left() {
    for barrier in ["barrier", "barrier_shared"] {
        let body = format!(
            "%gone: bool = le_u 100:i32, %t\nif 'gone %gone {{ return }}\n\
             %fixed: shared = addr @2\n%sized: shared = addr @3\n%o: i32 = shl %t, 2:i32\n%back: i32 = sub 396:i32, %o\n\
             %a: shared = ptr_add %fixed, %o\n%b: shared = ptr_add %sized, %o\n%big: i32 = shl %t, 16:i32\n\
             store [0 align 4] %a, %t\nstore [0 align 4] %b, %big\n{barrier}\n\
             %c: shared = ptr_add %fixed, %back\n%d: shared = ptr_add %sized, %back\n\
             %x: i32 = load [0 align 4] %c\n%y: i32 = load [0 align 4] %d\n%r: i32 = or %x, %y{STORE}"
        );
        let module = module(
            "",
            "object @2 align 4 shared 404\nobject @3 align 16 dynamic",
            &body,
        );
        let expected: Vec<u32> = (0..160)
            .map(|t| if t < 100 { (99 - t) * 0x10001 } else { 0 })
            .collect();
        assert_eq!(output(&module, 160, &[]), expected);
        assert_eq!(compile(&module, &checked()).unwrap().shared_bytes, 416);
    }
}

#[test]
fn contended_atomics_add_up() {
    let body = "%s: shared = addr @2\n%f: f32 = u_to_f %t\n%zero: bool = eq %t, 0:i32\n\
                if 'zero %zero { store [0 align 4] %s, 0.0:f32\nbreak 'zero }\nbarrier\n\
                %a: f32 = atomic_fadd [0 align 4] %s, %f\n%b: f32 = atomic_fadd [4 align 4] %out, %f\nbarrier\n\
                %sum: f32 = atomic_load [0 align 4] %s\natomic_store [0 align 4] %out, %sum\n\
                loop 'retry () {\n%old: i32 = atomic_load [8 align 4 acquire] %out\n%new: i32 = add %old, %t\n\
                %seen: i32 = atomic_cas [8 align 4 acq_rel] %out, %old, %new\n%won: bool = eq %seen, %old\n\
                if 'won %won { break 'retry }\ncontinue 'retry\n}";
    let output = output(&module("", "object @2 align 4 shared 4", body), 100, &[]);
    assert_eq!(output[..3], [4950f32.to_bits(), 4950f32.to_bits(), 4950]);
}

#[test]
fn approximations_are_close() {
    type Exact = fn(f32) -> f32;
    let functions: [(&str, Exact); 6] = [
        ("exp2", f32::exp2),
        ("log2", f32::log2),
        ("rsqrt", |x| x.sqrt().recip()),
        ("recip", f32::recip),
        ("sin", f32::sin),
        ("cos", f32::cos),
    ];
    for (op, exact) in functions {
        let body = format!(
            "%f: f32 = u_to_f %t\n%x: f32 = fma %f, 0.125:f32, 0.25:f32\n%r: f32 = {op} %x{STORE}"
        );
        for (t, bits) in output(&module("", "", &body), 32, &[])
            .into_iter()
            .enumerate()
        {
            assert!(
                (f32::from_bits(bits) - exact(t as f32 * 0.125 + 0.25)).abs() < 1e-5,
                "{op} in thread {t}"
            );
        }
    }
}

#[test]
fn ids_and_sizes_reach_the_kernel_and_the_status_record() {
    let (blocks, threads) = ([2, 3, 4], [5, 6, 7]);
    let wanted = [("block_id", [1, 2, 3]), ("thread_id", [4, 3, 5])];
    let mut body = "%hit0: bool = eq 0:i32, 0:i32\n".to_string();
    for (n, axis) in "xyzxyz".chars().enumerate() {
        let (op, at, size) = (
            wanted[n / 3].0,
            wanted[n / 3].1[n % 3],
            ["grid_dim", "block_dim"][n / 3],
        );
        body += &format!(
            "%id{n}: i32 = {op} {axis}\n%is{n}: bool = eq %id{n}, {at}:i32\n\
             %hit{}: bool = and %hit{n}, %is{n}\n%size{n}: i32 = {size} {axis}\n",
            n + 1
        );
    }
    body += "%miss: bool = not %hit6\nassert #0 %miss, %size0, %size1, %size2, %size3, %size4, %size5, -2.0:f64";
    for attributes in ["", "block 5 6 7"] {
        let job = Job {
            blocks,
            threads,
            input: &[],
            output_bytes: 4,
        };
        for options in on_each(checked()) {
            let module = module(attributes, "site #0 \"hit\"", &body);
            let status = run(&module, &options, &job).unwrap().status;
            assert_eq!(status[..8], [1, 1, 2, 3, 4, 3, 5, 0]);
            assert_eq!(
                status[8..24],
                [2, 0, 3, 0, 4, 0, 5, 0, 6, 0, 7, 0, 0, 0xc000_0000, 0, 0]
            );
        }
    }
}

#[test]
fn a_loop_longer_than_a_branch_can_reach_runs() {
    let steps = 17_000;
    let mut body = "%r: i32 = loop 'l (%x0 = %t, %i = 0:i32) {\n%done: bool = eq %i, 2:i32\nif 'done %done { break 'l %x0 }\n".to_string();
    for n in 0..steps {
        body += &format!("%x{}: i32 = mul %x{n}, {}:i32\n", n + 1, 2 * n + 101);
    }
    body += &format!("%next: i32 = add %i, 1:i32\ncontinue 'l %x{steps}, %next\n}}{STORE}");
    let job = Job {
        blocks: [1; 3],
        threads: [2, 1, 1],
        input: &[],
        output_bytes: 8,
    };
    let outcome = run(&module("", "", &body), &checked(), &job).unwrap();
    let factor = (0..steps).fold(1u32, |product, n| product.wrapping_mul(2 * n + 101));
    assert_eq!(words(&outcome.output), [0, factor.wrapping_mul(factor)]);
    assert!(outcome.compiled.assembly.unwrap().contains("s_setpc_b64"));
}

#[test]
fn more_live_values_than_registers_spill() {
    let count = 300;
    let mut body =
        "%u0: i32 = param [16 align 4]\n%v0: i32 = add %t, 1:i32\n%s0: i32 = add 0:i32, 0:i32\n"
            .to_string();
    for n in 0..count {
        body += &format!(
            "%v{0}: i32 = mul %v{n}, %v0\n%u{0}: i32 = mul %u{n}, %u0\n",
            n + 1
        );
    }
    for n in 0..count {
        body += &format!(
            "%p{n}: i32 = sub %v{0}, %u{0}\n%s{1}: i32 = sub %p{n}, %s{n}\n",
            count - n,
            n + 1
        );
    }
    body += &format!("%r: i32 = add %s{count}, 0:i32{STORE}");
    let term = |t: u32, n: u32| {
        (t + 1)
            .wrapping_pow(count - n + 1)
            .wrapping_sub(7u32.wrapping_pow(count - n + 1))
    };
    let expected: Vec<u32> = (0..40)
        .map(|t| (0..count).fold(0, |sum, n| term(t, n).wrapping_sub(sum)))
        .collect();
    // The waves of an unbounded block, or of `min_blocks` blocks, must share one processor.
    let budgets = [
        ("", [128, 128]),
        ("block 40 1 1", [256, 256]),
        ("block 256 1 1 min_blocks 6", [80, 80]),
    ];
    for (attributes, budgets) in budgets {
        let module = module(attributes, "", &body);
        for (target, most) in [&GFX1100, &GFX942].into_iter().zip(budgets) {
            let compiled = compile(
                &module,
                &Options {
                    target,
                    ..Options::default()
                },
            )
            .unwrap();
            let vgprs = compiled.vgprs;
            assert!(
                compiled.scratch_bytes > 0 && (most - 16..=most).contains(&vgprs),
                "{vgprs}"
            );
        }
    }
    assert_eq!(output(&module("", "", &body), 40, &[7]), expected);
}

#[test]
fn more_uniform_values_than_lanes_can_hold_spill_to_memory() {
    let count = 1400;
    let mut body = "%u0: i32 = param [16 align 4]\n%s0: i32 = add %t, 0:i32\n".to_string();
    for n in 0..count {
        body += &format!("%u{}: i32 = mul %u{n}, %u0\n", n + 1);
    }
    for n in 0..count {
        body += &format!("%s{}: i32 = sub %u{}, %s{n}\n", n + 1, count - n);
    }
    body += &format!("%r: i32 = add %s{count}, 0:i32{STORE}");
    let module = module("block 32 1 1 min_blocks 64", "", &body);
    let job = Job {
        blocks: [1; 3],
        threads: [32, 1, 1],
        input: &[7, 0, 0, 0],
        output_bytes: 128,
    };
    let outcome = run(&module, &Options::default(), &job).unwrap();
    let sum = |t: u32| {
        (0..count).fold(t, |sum, n| {
            7u32.wrapping_pow(count - n + 1).wrapping_sub(sum)
        })
    };
    assert_eq!(words(&outcome.output), Vec::from_iter((0..32).map(sum)));
    assert!(outcome.compiled.scratch_bytes > 3000 && outcome.compiled.vgprs <= 64);
}

#[test]
fn constants_are_made_again_and_not_spilled() {
    // Each constant is stored twice, far apart, and a store needs it in a vector register.
    let store = |n: u32| format!("store [{} align 4] %out, {}:i32\n", 8 * n, 1000 + n % 300);
    let module = module("", "", &(0..600).map(store).collect::<String>());
    for options in on_each(checked()) {
        let compiled = compile(&module, &options).unwrap();
        assert!(
            compiled.spills == 0 && compiled.vgprs < 8,
            "{}",
            compiled.vgprs
        );
    }
}

#[test]
fn offsets_past_4_gib_are_exact() {
    // Back by 2^34 bytes and a uniform 2^33, then on by an index past 2^32 and by a constant.
    let body = "%n: i64 = param [16 align 8]\n%back: global = ptr_add %out, -17179869184:i64\n\
                %base: global = ptr_add %back, %n\n%index: i64 = pair %t, 1:i32\n%bytes: i64 = shl %index, 2:i32\n\
                %own: global = ptr_add %base, %bytes\n%at: global = ptr_add %own, 6442450952:i64\n\
                store [2147483640 align 4] %at, %t";
    assert_eq!(
        output(&module("", "", body), 8, &[0, -2i32 as u32]),
        Vec::from_iter(0..8)
    );
}

#[test]
fn a_flat_atomic_of_any_type_reaches_each_lanes_own_space() {
    for (ty, op, one, two, low) in [
        ("i64", "atomic_add", "1", "2", "trunc"),
        ("f32", "atomic_fadd", "1.0", "2.0", "f_to_u"),
    ] {
        let body = format!(
            "%p: private = alloca @2\n%s: shared = addr @3\n%fp: flat = to_flat %p\n%fs: flat = to_flat %s\n\
             store [0 align 8] %p, {one}:{ty}\natomic_store [0 align 8] %s, {two}:{ty}\nbarrier\n\
             %few: bool = lt_u %t, 3:i32\n%f: flat = select %few, %fp, %fs\n\
             %old: {ty} = {op} [0 align 8] %f, {two}:{ty}\nbarrier\n%new: {ty} = load [0 align 8] %f\n\
             %r: i32 = {low} %new{STORE}"
        );
        let module = module(
            "",
            "object @2 align 8 private 8\nobject @3 align 8 shared 8",
            &body,
        );
        assert_eq!(output(&module, 7, &[]), [3, 3, 3, 10, 10, 10, 10]);
    }
}

#[test]
fn what_does_not_fit_is_an_error() {
    let cases = [
        (
            "object @2 align 4 shared 65540",
            "%p: shared = addr @2",
            "65552 bytes of shared memory",
        ),
        (
            "object @2 align 4 private 300000",
            "%p: private = alloca @2",
            "300000 bytes of local variables",
        ),
    ];
    for (declaration, body, expected) in cases {
        let message = compile(&module("", declaration, body), &checked())
            .unwrap_err()
            .message;
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
#[ignore = "needs the vendor tools"]
fn llvm_agrees_on_threads_that_cooperate() {
    let body = "%s: shared = addr @2\n%n: i32 = param [16 align 4]\n%a: i32 = shuffle_xor %t, 1:i32\n\
                %b: i32 = add %a, %t\n%c: i32 = shuffle_xor %b, 2:i32\n%d: i32 = shuffle_xor %c, 19:i32\n\
                %e: i32 = shuffle_up %d, %n\n%f: i32 = shuffle %e, %n\n%p: bool = eq %f, %e\n%all: i64 = ballot %p\n\
                %active: i64 = active_mask\nstore [0 align 16] %s, %all, %active\nbarrier\n\
                %x: f32 = u_to_f %e\n%y: f32 = shuffle_xor %x, 4:i32\n%z: f32 = fneg %y\n%w: f32 = fadd %x, %z\n\
                %r: f32 = atomic_fadd [0 align 4] %s, %w\n%old: f32 = atomic_fadd [0 align 4] %out, %r";
    let module = module(
        "",
        "object @2 align 16 shared 16",
        &format!("{body}{STORE}"),
    );
    assert!(crate::harness::listing(&module, &checked()).contains("v_add_f32_dpp"));
    crate::harness::llvm_agrees(&isowave_amdgpu::CHIPS, [(module, checked())]);
}

/// What follows a certain panic is dropped, and with it the move that gives `%x` its register.
#[test]
fn the_verifier_follows_no_path_past_a_certain_panic() {
    let body = "%v: i32 = mul %t, %t\n%n: i32 = load [0 align 4 invariant] %in\n%c: bool = eq %n, 0:i32\n\
                %x: f64 = if 'a %c {\nbreak 'a 2.5:f64\n} else {\n\
                %w: i32 = mul %v, %v\nstore [0 align 8] %out, %v, %w\nassert #0 false\nbreak 'a 3.5:f64\n}\n\
                %y: f64 = fmul %x, %x\n%r: i32 = f_to_u %y";
    let module = module("", "site #0 \"a\"", &format!("{body}{STORE}"));
    for options in on_each(checked()) {
        let unoptimised = Options {
            optimise: false,
            ..options
        };
        compile(&module, &unoptimised).unwrap();
    }
    assert_eq!(output(&module, 2, &[0]), [6, 6]);
}
