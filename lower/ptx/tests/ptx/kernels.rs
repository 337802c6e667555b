//! Calls, tables, atomics and line tables, by their results.

use crate::{compile, entry, module, run};
use isowave_ir::{Location, Module};

fn results(module: &Module, expected: impl Fn(u32) -> u32) -> String {
    let text = compile(module);
    let [words, _] = run(&text, 64).unwrap();
    assert_eq!(words, (0..64).map(expected).collect::<Vec<_>>(), "{text}");
    text
}

fn mixed_arguments() -> Module {
    let callee = "
        fn \"a::<[f32; 4]>\"(%c: bool, %a: i32, %b: i32, %d: i32, %e: i32, %x: f64, %l: i64, %p: global) -> f32, i64, i64, bool, i32 {
            if 'a %c {
                return 1.5:f32, %l, 1:i64, %c, %a
            }
            %f: f32 = fnarrow %x
            %s: i32 = sub %b, %d
            %u: i32 = mul %s, %e
            store [0 align 4] %p, %u
            return %f, 2:i64, %l, false, %u
        }\n";
    let body = "
        %c: bool = lt_u %t, 5:i32
        %x: f64 = u_to_f %t
        %f: f32, %l: i64, %m: i64, %same: bool, %u: i32 = call $0 %c, %t, 100:i32, %t, 3:i32, %x, %wide, %own
        %i: i32 = f_to_u %f
        %n: i64 = sub %l, %m
        %o: i32 = trunc %n
        %v: i32 = select %same, 7000:i32, %u
        %w: i32 = mul %i, %o
        %r: i32 = add %v, %w";
    module(&(callee.to_owned() + &entry(body)))
}

#[test]
fn vectors_and_aggregates_pass_both_ways() {
    let text = results(&mixed_arguments(), |t| match t {
        ..5 => 6999 + t,
        _ => (300 - 3 * t).wrapping_add(t.wrapping_mul(2u32.wrapping_sub(t))),
    });
    assert!(text.contains("st.param.v4.b32 [$arg0]") && text.contains("ld.param.v2.b64"));
}

fn busy_callees(limit: u32) -> Module {
    let callees = format!(
        "object @1 align 4 shared 256
        object @2 align 4 private 16
        site #0 \"too large\"
        fn check(%v: i32) {{
            %ok: bool = lt_u %v, {limit}:i32
            assert #0 %ok, %v
        }}
        fn mirror(%v: i32) -> i32 {{
            %t: i32 = thread_id x
            %at: i32 = shl %t, 2:i32
            %tile: shared = addr @1
            %mine: shared = ptr_add %tile, %at
            store [0 align 4 @1] %mine, %v
            barrier
            %back: i32 = xor %at, 252:i32
            %theirs: shared = ptr_add %tile, %back
            %got: i32 = load [0 align 4 @1] %theirs
            barrier_shared
            call $0 %got
            %cells: private = alloca @2
            %slot: i32 = and %at, 12:i32
            %cell: private = ptr_add %cells, %slot
            store [0 align 4 @2] %cell, %got
            %flat: flat = to_flat %cell
            %again: private = from_flat %flat
            %kept: i32 = load [0 align 4] %again
            return %kept
        }}\n"
    );
    let body = "%a: i32 = call $1 %t\n%b: i32 = mul %a, %t\n%r: i32 = call $1 %b";
    module(&(callees + &entry(body)))
}

#[test]
fn callees_use_ids_barriers_and_memory_and_may_panic() {
    results(&busy_callees(1000), |t| t * (63 - t));
    let [words, status] = run(&compile(&busy_callees(992)), 64).unwrap();
    assert_eq!((status[0], status[4], status[8]), (1, 31, 992));
    assert_eq!(words[30..34], [990, 0, 0, 990]);
}

#[test]
fn neighbouring_checks_share_a_branch_and_the_first_to_fail_is_reported() {
    let sites = "site #0 \"\"\nsite #1 \"\"\nsite #2 \"\"\n";
    for (limits, site) in [([63, 63, 63], 1), ([64, 63, 63], 2), ([64, 64, 63], 3)] {
        let check = |n: usize| {
            let (limit, shown) = (limits[n], 100 * (n + 1));
            format!(
                "%ok{n}: bool = lt_u %t, {limit}:i32
                %shown{n}: i32 = add %t, {shown}:i32
                assert #{n} %ok{n}, %shown{n}\n"
            )
        };
        let body = String::from_iter((0..3).map(check)) + "%r: i32 = add %t, 1:i32";
        let text = compile(&module(&(sites.to_owned() + &entry(&body))));
        assert_eq!(text.matches("@!").count(), 1, "{text}");
        let [words, status] = run(&text, 64).unwrap();
        assert_eq!((status[0], status[8]), (site, 63 + 100 * site));
        assert_eq!(words[62..], [63, 0]);
    }
}

/// A loop walks the table `@1` from a start that all threads share, or from each one's own.
fn table_walk(start: &str, escape: &str) -> Module {
    let body = format!(
        "%table: global = addr @1
        %odd: i64 = and %wide, 1:i64
        %first: global = ptr_add %table, {start}
        {escape}
        %r: i32 = loop 'l (%p = %first, %i = 0:i32, %sum = %t) {{
            %done: bool = eq %i, 3:i32
            if 'd %done {{
                break 'l %sum
            }}
            %byte: i32 = load [0 align 1 @1 u8 invariant] %p
            %q: global = ptr_add %p, 1:i64
            %j: i32 = add %i, 1:i32
            %more: i32 = add %sum, %byte
            continue 'l %q, %j, %more
        }}"
    );
    module(&format!(
        "object @1 align 1 table x01020408\n{}",
        entry(&body)
    ))
}

#[test]
fn a_table_read_uniformly_goes_in_the_constant_bank() {
    assert!(results(&table_walk("1:i64", ""), |t| t + 14).contains("ld.const.u8"));
    let divergent = results(&table_walk("%odd", ""), |t| t + (7 << (t % 2)));
    let escaped = results(&table_walk("0:i64", "%f: flat = to_flat %first"), |t| t + 7);
    assert!(!divergent.contains(".const") && !escaped.contains(".const"));
}

/// Between them, the threads have each operand within 32 bits, just beyond them, and negative.
#[test]
fn a_wide_division_has_a_way_for_narrow_operands() {
    type Meaning = fn(i64, i64) -> i64;
    let ops: [(&str, Meaning); 4] = [
        ("div_s", |a, b| a / b),
        ("rem_s", |a, b| a % b),
        ("div_u", |a, b| (a as u64 / b as u64) as i64),
        ("rem_u", |a, b| (a as u64 % b as u64) as i64),
    ];
    for (op, meaning) in ops {
        let body = format!(
            "%i: i64 = and %wide, 7:i64
            %j: i64 = shr_u %wide, 3:i32
            %x: i64 = mul %i, 1500000001:i64
            %y: i64 = mul %j, 1100000003:i64
            %a: i64 = sub %x, 2000000000:i64
            %b: i64 = sub %y, 2200000001:i64
            %q: i64 = {op} %a, %b
            %high: i64 = shr_u %q, 32:i32
            %both: i64 = xor %q, %high
            %r: i32 = trunc %both"
        );
        let text = results(&module(&entry(&body)), |t| {
            let [i, j] = [t % 8, t / 8].map(i64::from);
            let q = meaning(
                i * 1_500_000_001 - 2_000_000_000,
                j * 1_100_000_003 - 2_200_000_001,
            );
            (q ^ q >> 32) as u32
        });
        assert!(text.contains(&format!("{}.u32", &op[..3])), "{text}");
    }
}

/// Starts from `t % 8` with a bound of 5.
fn wrapping(op: &str, pointer: &str) -> Module {
    let body = format!(
        "%cell: private = alloca @1
        %flat: flat = to_flat %cell
        %start: i32 = and %t, 7:i32
        store [0 align 4] {pointer}, %start
        %old: i32 = atomic_{op} [0 align 4] {pointer}, 5:i32
        %new: i32 = load [0 align 4 streaming] {pointer}
        %tens: i32 = mul %old, 10:i32
        %r: i32 = add %tens, %new"
    );
    module(&format!("object @1 align 4 private 4\n{}", entry(&body)))
}

#[test]
fn wrapping_atomics_agree_in_every_space() {
    for pointer in ["%own", "%cell", "%flat"] {
        for (op, new) in [
            ("inc", [1, 2, 3, 4, 5, 0, 0, 0]),
            ("dec", [5, 0, 1, 2, 3, 4, 5, 5]),
        ] {
            results(&wrapping(op, pointer), |t| t % 8 * 10 + new[t as usize % 8]);
        }
    }
}

const HOSTILE: &str = "src/caf\u{e9} 50%41\"\n.entry x(){} // \".rs";

fn wild_access() -> Module {
    let body = "%p: global = global_at 64:i64\n%r: i32 = load [0 align 4 streaming invariant] %p";
    let mut module = module(&entry(body));
    let loc = module.locations.push(Location {
        file: HOSTILE.into(),
        line: 12,
        column: 5,
    });
    let insts = module.entry_mut().insts.values_mut();
    insts.for_each(|inst| inst.loc = loc);
    module
}

#[test]
fn any_path_comes_back_from_the_line_table() {
    let error = run(&compile(&wild_access()), 1).unwrap_err();
    assert_eq!(error.source_line(), Some(&*format!("{HOSTILE}:12:5")));
}

#[test]
#[ignore = "needs the vendor tools"]
fn ptxas_accepts_all_of_these() {
    let folder = tempfile::tempdir().unwrap();
    let modules = [
        busy_callees(9),
        table_walk("1:i64", ""),
        wrapping("dec", "%flat"),
        wrapping("inc", "%own"),
        wild_access(),
        mixed_arguments(),
    ];
    let mut messages = String::new();
    for module in modules {
        std::fs::write(folder.path().join("k.ptx"), compile(&module)).unwrap();
        messages = crate::vendor::tool(&folder, "ptxas -arch=sm_75 -v -lineinfo -Werror k.ptx");
    }
    // The last passes everything in registers.
    assert_eq!(
        messages.matches(" 0 bytes stack frame").count(),
        2,
        "{messages}"
    );
}
