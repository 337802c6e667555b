//! What the interpreter cannot run: threads that cooperate, launch shapes, and the limits.

use crate::harness::{Job, checked, module, run, words};
use crate::random::cramped;
use isowave_amdgpu::{Options, compile};
use isowave_ir::Module;

/// Stores `%r` at the thread's index.
pub const STORE: &str = "
%wide: i64 = zext %t
%offset: i64 = shl %wide, 2:i32
%at: global = ptr_add %out, %offset
store [0 align 4] %at, %r";

/// The output of one block, which must not depend on how registers are allocated.
fn output(module: &Module, threads: u32, input: &[u32]) -> Vec<u32> {
    let input: Vec<u8> = input.iter().flat_map(|word| word.to_le_bytes()).collect();
    let job = Job {
        blocks: [1; 3],
        threads: [threads, 1, 1],
        input: &input,
        output_bytes: 4 * threads as usize,
    };
    let [roomy, spilled] =
        [checked(), cramped(0)].map(|options| run(module, &options, &job).unwrap().output);
    assert_eq!(roomy, spilled);
    words(&roomy)
}

#[test]
fn shuffles_read_the_right_lanes() {
    type Source = fn(u32, u32) -> u32;
    let shuffles: [(&str, Source); 4] = [
        ("shuffle", |_, n| n % 32),
        ("shuffle_xor", |lane, n| (lane ^ n) % 32),
        ("shuffle_up", |lane, n| lane.checked_sub(n).unwrap_or(lane)),
        (
            "shuffle_down",
            |lane, n| if lane + n < 32 { lane + n } else { lane },
        ),
    ];
    for (op, source) in shuffles {
        for n in 0..if op.len() > 7 && op != "shuffle_xor" {
            32
        } else {
            40
        } {
            let operands = [
                (format!("{n}:i32"), 0),
                ("%uniform".into(), 0),
                ("%varying".into(), 5),
            ];
            for (operand, varies) in operands {
                // The subtraction takes the shuffle as its second source, which DPP cannot.
                let body = format!(
                    "%uniform: i32 = param [16 align 4]\n%bits: i32 = and %t, 5:i32\n%varying: i32 = xor %uniform, %bits\n\
                     %v: i32 = mul %t, 1000:i32\n%s: i32 = {op} %v, {operand}\n%r: i32 = sub %t, %s{STORE}"
                );
                let expected =
                    |t: u32| t.wrapping_sub(1000 * (t / 32 * 32 + source(t % 32, n ^ t & varies)));
                assert_eq!(
                    output(&module("", "", &body), 64, &[n]),
                    Vec::from_iter((0..64).map(expected)),
                    "{op} {operand} {n}"
                );
            }
        }
    }
}

#[test]
fn votes_see_the_whole_wave() {
    let body = "%third: i32 = rem_u %t, 3:i32\n%p: bool = eq %third, 0:i32\n%q: bool = not %p\n%all: i64 = ballot %q\n\
                %low: i32 = trunc %all\n%high: i32 = high %all\n%first: i32 = first %t\n%lane: i32 = lane_id\n\
                %a: i32 = add %low, %high\n%b: i32 = add %first, %lane\n%r: i32 = xor %a, %b";
    let ballot = |t: u32| {
        (0..32)
            .filter(|lane| !(t / 32 * 32 + lane).is_multiple_of(3))
            .map(|lane| 1 << lane)
            .sum::<u32>()
    };
    let expected: Vec<u32> = (0..96).map(|t| ballot(t) ^ t).collect();
    assert_eq!(
        output(&module("", "", &format!("{body}{STORE}")), 96, &[]),
        expected
    );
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
        let status = run(
            &module(attributes, "site #0 \"hit\"", &body),
            &checked(),
            &job,
        )
        .unwrap()
        .status;
        assert_eq!(status[..8], [1, 1, 2, 3, 4, 3, 5, 0]);
        assert_eq!(
            status[8..24],
            [2, 0, 3, 0, 4, 0, 5, 0, 6, 0, 7, 0, 0, 0xc000_0000, 0, 0]
        );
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
    // The 32 waves of an unbounded block must share the registers of one processor.
    for (attributes, most) in [("", 192), ("block 40 1 1", 256)] {
        let module = module(attributes, "", &body);
        assert_eq!(output(&module, 40, &[7]), expected);
        let compiled = compile(&module, &Options::default()).unwrap();
        assert!(
            compiled.scratch_bytes > 0 && (most - 16..=most).contains(&compiled.vgprs),
            "{}",
            compiled.vgprs
        );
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
        (
            "object @2 align 8 private 8",
            "%p: private = alloca @2\n%f: flat = to_flat %p\n%x: i64 = atomic_add [0 align 8] %f, 1:i64",
            "may point to a local variable",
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
    let output =
        isowave_amdgpu::witness::check(&module, &checked()).unwrap_or_else(|why| panic!("{why}"));
    assert!(output.assembly.unwrap().contains("v_add_f32_dpp"));
}
