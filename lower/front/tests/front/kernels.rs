//! What only kernels have: parameters, shared memory, waves, atomics and messages.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use isowave_front::ParamKind;
use isowave_ir::{Inline, ObjectKind, Op, Pin};

use crate::accepted;

fn count(source: &str, op: Op) -> usize {
    let module = accepted(source).module;
    let insts = module.functions.values().flat_map(|f| f.insts.values());
    insts.filter(|inst| inst.op == op).count()
}

#[test]
fn parameters_follow_the_abi() {
    let output = accepted(
        "#[repr(C, align(16))] struct Pair(u8, u32);
        fn kernel(a: u8, p: Pair, c: u16, x: &[f32], y: &mut [Align16<[f32; 4]>], n: &AtomicU32,
                  #[shared] s: &mut [f64], #[constant] k: &[f32; 9]) {
            y[0][1] = x[a as usize] + p.1 as f32 + c as f32 + s[0] as f32 + k[8];
            n.fetch_add(1, Ordering::Relaxed);
        }",
    );
    let pieces = output
        .module
        .kernel
        .pieces
        .iter()
        .map(|p| (p.offset, p.size));
    assert_eq!(
        pieces.collect::<Vec<_>>(),
        [
            (0, 1),
            (16, 16),
            (32, 2),
            (40, 8),
            (48, 8),
            (56, 8),
            (64, 8),
            (72, 8),
            (80, 4),
            (84, 4),
            (88, 8)
        ]
    );
    let params = output.params.iter().map(|p| (p.kind, p.size, p.writable));
    assert_eq!(
        params.skip(3).collect::<Vec<_>>(),
        [
            (ParamKind::Slice, 4, false),
            (ParamKind::Slice, 16, true),
            (ParamKind::Reference, 4, true),
            (ParamKind::SharedSlice, 8, true),
            (ParamKind::Reference, 36, false),
        ]
    );
}

#[test]
fn unchecked_removes_index_checks_in_its_own_body_only() {
    let body = "fn kernel(x: &mut [u32], i: usize) { x[i] = x[1..i][0] / helper(x); }";
    let helper = "fn helper(x: &[u32]) -> u32 { x[3] }";
    assert_eq!(count(&format!("{helper} {body}"), Op::Assert), 7);
    assert_eq!(
        count(&format!("{helper} #[kernel(unchecked)] {body}"), Op::Assert),
        2
    );
}

#[test]
fn only_fast_math_may_fuse() {
    let body = "fn kernel(a: f32, y: &mut f32) { *y += a * a; *y = a * *y - 1.0; }";
    for op in [Op::LooseAdd, Op::LooseMul] {
        assert_eq!(count(body, op), 0);
        assert_eq!(count(&format!("#[kernel(fast_math)] {body}"), op), 2);
    }
}

#[test]
fn a_shared_variable_in_a_helper_exists_once() {
    let output = accepted(
        "fn stage(x: f32) -> f32 {
            #[shared] let mut tile: [[f32; 33]; 32];
            tile[thread_idx().y][thread_idx().x] = x;
            sync_shared();
            tile[0][1]
        }
        fn kernel(y: &mut f32) { *y = stage(stage(1.0)); sync_threads(); }",
    );
    let objects = output.module.objects.values();
    let shared = objects.filter(|object| object.kind == ObjectKind::Shared { size: 4224 });
    assert_eq!(shared.count(), 1);
}

#[test]
fn waves_exchange_any_value_by_words() {
    let kernel = |body: &str| format!("fn kernel(v: f64, b: u8) {{ {body}; }}");
    assert_eq!(
        count(
            &kernel("wave::shuffle((v, b, b > 0), wave::lane() + 1)"),
            Op::Shuffle
        ),
        4
    );
    let all = "wave::sum(v); wave::min(b); wave::max(1i64); wave::sum_lanes::<8>(1f32);
        wave::all(wave::any(b > 1)); wave::first(wave::index()); wave::shuffle_up(b, 1);
        block::sum(approx::rsqrt(2.0)); block::exclusive_sum(b)";
    assert_eq!(count(&kernel(all), Op::Ballot), 2);
}

#[test]
fn atomics_keep_their_ordering() {
    let output = accepted(
        "fn kernel(a: &[AtomicI64], f: &AtomicF32) {
            #[shared] let bins: [AtomicU32; 4];
            bins[1].store(bins[0].load(Ordering::Acquire), Relaxed);
            a[0].fetch_min(a[1].fetch_sub(1, Ordering::Release), Ordering::SeqCst);
            f.fetch_max(f.fetch_add(1.0, Ordering::AcqRel), Ordering::Relaxed);
        }",
    );
    let insts = output.module.entry().insts.values();
    let atomics = insts.filter(|inst| inst.op.name().starts_with("atomic"));
    let atomics = atomics.map(|inst| format!("{} {:?}", inst.op.name(), inst.mem().unwrap().order));
    assert_eq!(
        atomics.collect::<Vec<_>>().join(", "),
        "atomic_load Acquire, atomic_store Relaxed, atomic_add Release, atomic_min_s SeqCst, \
         atomic_fadd AcqRel, atomic_max_s Relaxed, atomic_min_u Relaxed, atomic_load Relaxed, \
         atomic_cas Relaxed"
    );
}

#[test]
fn messages_name_the_users_line_and_values() {
    let output = accepted(
        r#"fn kernel(x: &[u8], f: f32) {
            let first = x.get(0).expect("no {input}");
            assert!(x.len() > 2 && f.abs() < 1.0);
            assert_eq!(*first, 3, "with {f:.2}");
            println!("{:?} {0:x?} {}", (1u128, [true; 2]), "done");
        }"#,
    );
    let sites = output.panics.iter().chain(&output.prints);
    let sites = sites.map(|site| (site.at.line, &*site.message, site.values.join(" ")));
    assert_eq!(
        sites.collect::<Vec<_>>(),
        [
            (2, "no {{input}}", "".into()),
            (
                3,
                "assertion failed: x.len() > 2 && f.abs() < 1.0",
                "".into()
            ),
            (
                4,
                "assertion `left == right` failed: with {0:.2}\n  left: {1:?}\n right: {2:?}",
                "F32 U8 U8".into()
            ),
            (
                5,
                "({0:?}, [{1:?}, {2:?}]) ({3:x?}, [{4:x?}, {5:x?}]) done\n",
                "U128 U128 Bool Bool U128 U128 Bool Bool".into()
            ),
        ]
    );
}

#[test]
fn rustc_is_given_what_it_must_confirm() {
    let output = accepted(
        "#[repr(C)] struct Inner(u8, u32);
        #[repr(C)] struct Outer(u16, [Inner; 2]);
        trait Own { fn abs(&self) {} fn own(&self) {} }
        impl Own for f32 {}
        impl Own for Outer {}
        fn kernel(x: &[Outer], f: &f32) { f.abs(); f.own(); x[0].own(); }",
    );
    assert_eq!(output.params[0].offsets, 2 * 4 + 2 * 4);
    let calls: Vec<_> = output.trait_calls.iter().map(|c| (&*c.0, &*c.1)).collect();
    assert_eq!(calls, [("f32", "own")]);
}

#[test]
fn an_enum_is_printed_by_one_text_for_each_variant() {
    let output = accepted(
        r#"#[derive(Debug)] struct Hit { at: f32, side: Side }
        #[derive(Debug)] enum Side { Front, Back(u8) }
        fn kernel(at: f32, n: u8) {
            let side = if n > 0 { Side::Back(n) } else { Side::Front };
            print!("{:.1?}!", if at > 0.0 { Some(Hit { at, side }) } else { None });
        }"#,
    );
    let texts: Vec<_> = output.prints.iter().map(|site| &*site.message).collect();
    assert_eq!(
        texts,
        [
            "None!",
            "Some(Hit {{ at: {0:.1?}, side: Front }})!",
            "Some(Hit {{ at: {0:.1?}, side: Back({1:.1?}) }})!",
        ]
    );
}

#[test]
fn a_uniform_parameter_is_demanded_at_the_argument() {
    let output = accepted(
        "trait Pick { fn pick(&self, #[uniform] which: usize, other: u8) {} }
        impl Pick for u8 { fn pick(#[uniform(block)] &self, which: usize, other: u8) {} }
        fn wait(#[uniform(block)] pair: (u32, f32)) {}
        fn apply<T>(f: impl Fn(T), inner: T) { f(inner) }
        fn kernel(a: usize, b: u8, c: (), d: f32) { b.pick(a, b); apply(wait, (1, d)); }",
    );
    let insts = output
        .module
        .functions
        .values()
        .flat_map(|f| f.insts.values());
    let demands = insts
        .filter(|inst| inst.op.name().starts_with("need"))
        .map(|inst| {
            let text = output.locations[inst.loc.0 as usize].span.source_text();
            format!("{} {}", inst.op.name(), text.unwrap())
        });
    assert_eq!(
        demands.collect::<Vec<_>>(),
        [
            "need_block_uniform b",
            "need_wave_uniform a",
            "need_block_uniform inner",
            "need_block_uniform inner"
        ]
    );
}

#[test]
fn a_counter_stays_uniform_past_a_divergent_continue() {
    for range in ["0..n", "0..=n"] {
        let source = format!(
            "fn kernel(n: u32) {{
                for i in {range} {{ if thread_idx().x as u32 == i {{ continue }} sync_shared() }}
            }}"
        );
        assert_eq!(count(&source, Op::Add), 1);
    }
}

#[test]
fn a_pinned_parameter_is_demanded_at_the_argument() {
    let output = accepted(
        "trait Read { fn read(#[private] &self, #[constant] table: &[u8; 2]) {} }
        impl Read for u8 { fn read(&self, #[constant] table: &[u8; 2]) {} }
        fn copy(#[buffer] #[uniform] from: &[u8], #[shared] to: &mut [u8], #[global] n: &u8) {}
        fn kernel(#[buffer] a: &[u8], #[shared] s: &mut [u8], #[constant] c: &[u8; 2], g: &u8) {
            7u8.read(c);
            copy(a, s, g);
        }",
    );
    let insts = output.module.entry().insts.values();
    let demands = insts.filter(|inst| inst.op == Op::NeedSpace).map(|inst| {
        let text = output.locations[inst.loc.0 as usize].span.source_text();
        format!("{:?} {}", inst.imm, text.unwrap())
    });
    assert_eq!(
        demands.collect::<Vec<_>>().join(", "),
        "Pin(Private) 7u8, Pin(Constant) c, Pin(Buffer) a, Pin(Shared) s, Pin(Global) g"
    );
    let pins = output.module.objects.values().map(|object| object.pin());
    assert_eq!(
        pins.take(4).collect::<Vec<_>>(),
        [Pin::Buffer, Pin::Shared, Pin::Constant, Pin::Global]
    );
    let described: Vec<_> = output.params.iter().map(|param| param.described).collect();
    assert_eq!(described, [true, false, false, false]);
}

#[test]
fn only_the_users_inline_attributes_reach_the_ir() {
    let output = accepted(
        "#[inline(never)] fn a(x: f32) -> f32 { x.exp() }
        #[inline(always)] fn b() {}
        #[inline] fn c() {}
        fn kernel(x: &mut f32) { *x = a(*x); b(); c(); }",
    );
    let marks = output.module.functions.values().map(|f| f.inline);
    let marks: Vec<_> = marks.filter(|&mark| mark != Inline::Auto).collect();
    assert_eq!(marks, [Inline::Never, Inline::Always]);
}

/// Each expression panics here too, which tells the line.
#[test]
fn a_panic_in_an_expression_of_several_lines_names_rustcs_line() {
    static LINE: AtomicU32 = AtomicU32::new(0);
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| match panic.location() {
        Some(place) if place.file().ends_with("lines.rs") => LINE.store(place.line(), Relaxed),
        _ => report(panic),
    }));
    let output = accepted(&format!(
        "{} fn kernel(x: &[usize], n: usize) {{ panics(n, x, n, n); }}",
        include_str!("lines.rs")
    ));
    let mut ours: Vec<_> = output.panics.iter().map(|site| site.at.line).collect();
    ours.dedup();
    let rustcs = (0..9).map(|case| {
        std::panic::catch_unwind(|| crate::lines::panics(case, &[1], 5, 0)).unwrap_err();
        LINE.load(Relaxed)
    });
    assert_eq!(ours, rustcs.collect::<Vec<_>>());
}
