//! Expressions that become one instruction.

use crate::harness::{INPUT, Job, checked, lines, module, on_each};
use crate::interpret::compare;
use crate::kernels::STORE;
use crate::random::cramped;
use isowave_amdgpu::Output;
use isowave_ir::{Module, ObjectKind};

/// The listings for each family of a body that computes `%r` for 64 threads.
fn listings(name: &str, declarations: &str, body: &str) -> Vec<String> {
    listings_of(name, &module("", declarations, &format!("{body}{STORE}")))
}

fn listings_of(name: &str, module: &Module) -> Vec<String> {
    let input = Vec::from_iter((0..512u32).map(|at| (at * 73 + 11) as u8));
    let job = Job {
        blocks: [1; 3],
        threads: [64, 1, 1],
        input: &input,
        output_bytes: 256,
    };
    let outputs = compare(name, module, &on_each(checked()), &job);
    Vec::from_iter(outputs.into_iter().map(|output| output.assembly.unwrap()))
}

#[test]
fn fused_expressions_match_the_interpreter() {
    let start =
        "%a: i32 = mul %t, -1640531535:i32\n%b: i32 = mul %a, %a\n%c: i32 = mul %b, 77777:i32\n";
    let bodies = [
        (
            "v_perm_b32",
            "%p: i32 = permute %a, %b, 201785603:i32\n%q: i32 = permute %a, %b, 84675586:i32\n\
             %s: bool = lt_s %c, 0:i32\n%r: i32 = select %s, %p, %q",
        ),
        (
            "v_perm_b32",
            "%p: i32 = permute %a, %b, 201785603:i32\n%q: i32 = permute %b, %a, 84675586:i32\n\
             %s: bool = lt_s %c, 0:i32\n%r: i32 = select %s, %p, %q",
        ),
        (
            "v_bfi_b32",
            "%x: i32 = and %a, %b\n%y: i32 = or %a, %b\n%z: i32 = and %y, %c\n%r: i32 = or %x, %z",
        ),
        (
            "v_bfi_b32",
            "%x: i32 = and %a, %b\n%y: i32 = and %a, %c\n%z: i32 = and %b, %c\n%w: i32 = xor %x, %y\n%r: i32 = xor %w, %z",
        ),
        (
            "v_med3_u32",
            "%x: i32 = max_u %a, %b\n%y: i32 = min_u %b, %a\n%z: i32 = and %t, 4:i32\n%w: bool = eq %z, 0:i32\n%r: i32 = select %w, %y, %x",
        ),
        (
            "v_med3_i32",
            "%x: i32 = max_s %a, %b\n%y: i32 = min_s %a, %b\n%w: bool = lt_s %c, 0:i32\n%r: i32 = select %w, %x, %y",
        ),
        (
            "v_med3_i32",
            "%x: i32 = max_s %a, 0:i32\n%r: i32 = min_u %x, 63:i32",
        ),
        (
            "v_med3_i32",
            "%x: i32 = max_s %a, -9:i32\n%r: i32 = min_s %x, 7:i32",
        ),
        (
            "v_mad_i32_i24",
            "%x: i32 = sext8 %a\n%y: i32 = shr_s %b, 9:i32\n%z: i32 = mul %x, %y\n%r: i32 = add %z, %c",
        ),
        (
            "v_mad_i32_i24",
            "%x: i32 = sext16 %a\n%y: i32 = mul %x, 13:i32\n%r: i32 = sub %c, %y",
        ),
        (
            "v_mad_i32_i24",
            "%x: i32 = shr_u %a, 10:i32\n%y: i32 = shl %x, 4:i32\n%r: i32 = sub %c, %y",
        ),
        (
            "v_alignbit_b32",
            "%x: i64 = pair %a, %b\n%y: i64 = shr_u %x, 7:i32\n%r: i32 = trunc %y",
        ),
        (
            "v_cvt_f32_ubyte2",
            "%x: i32 = shr_u %a, 16:i32\n%y: i32 = and %x, 255:i32\n%r: f32 = u_to_f %y",
        ),
    ];
    for (op, body) in bodies {
        for listing in listings(op, "", &format!("{start}{body}")) {
            assert_eq!(lines(&listing, op).len(), 1, "{body}");
        }
    }
}

#[test]
fn a_clamp_to_a_scalar_is_a_median_even_if_its_ends_cross() {
    // The input's first word is negative, and its second positive.
    for at in [16, 20] {
        let start = format!("%a: i32 = mul %t, -1640531535:i32\n%b: i32 = param [{at} align 4]\n");
        for body in [
            "%x: i32 = max_s %a, 0:i32\n%r: i32 = min_u %x, %b",
            "%x: i32 = min_s %b, %a\n%r: i32 = max_s %x, 0:i32",
        ] {
            for listing in listings("clamp", "", &format!("{start}{body}")) {
                assert_eq!(lines(&listing, "v_med3_i32").len(), 1, "{listing}");
            }
        }
    }
}

#[test]
fn a_signed_index_into_a_short_slice_of_halves_is_an_offset() {
    // The first three threads' pointers lie before the slice.
    let body = "%i: i32 = add %t, -3:i32\n%far: i64 = sext %i\n%bytes: i64 = shl %far, 1:i32\n\
                %from: global = ptr_add %in, %bytes\n%a: i32 = load [6 align 2 @0 u16] %from\n\
                %b: i32 = load [20 align 2 @0 u16] %from\n%r: i32 = mul %a, %b";
    let mut module = module("", "", &format!("{body}{STORE}"));
    let slice = &mut module.objects[INPUT];
    if let ObjectKind::Buffer { is_short, .. } = &mut slice.kind {
        (*is_short, slice.align) = (true, 2);
    }
    for listing in listings_of("short", &module) {
        let loads = lines(&listing, "global_load");
        let by_offset = loads.iter().filter(|load| load.contains(", s["));
        assert_eq!(by_offset.count(), 2, "{listing}");
    }
}

#[test]
fn counts_and_wide_products_take_their_sums_along() {
    let start = "%a: i32 = mul %t, -1640531535:i32\n%b: i32 = mul %a, %a\n";
    let bodies = [
        "%n: i32 = popcnt %a\n%r: i32 = add %b, %n",
        "%less: bool = lt_u %a, %b\n%n: i32 = select %less, 1:i32, 0:i32\n%r: i32 = add %n, %b",
    ];
    for body in bodies {
        for listing in listings("counts", "", &format!("{start}{body}")) {
            let adds = ["v_add_u32", "v_add_nc_u32"].map(|op| lines(&listing, op).len());
            assert_eq!(adds, [0, 0], "{listing}");
        }
    }
    let body = "%x: i64 = pair %a, %b\n%y: i64 = pair %b, %t\n%p: i64 = mul %x, %y\n\
                %s: i64 = add %p, %y\n%l: i32 = trunc %s\n%h: i32 = high %s\n%r: i32 = xor %l, %h";
    for listing in listings("products", "", &format!("{start}{body}")) {
        let adds = ["v_add_co", "v_lshl_add_u64"].map(|op| lines(&listing, op).len());
        assert_eq!(adds, [0, 0], "{listing}");
    }
}

#[test]
fn bytes_that_fill_a_dword_load_as_one_wherever_they_start() {
    for (offsets, loads) in [([0, 1, 2, 3], 1), ([0, 1, 2, 4], 4)] {
        let [a, b, c, d] = offsets;
        let body = format!(
            "%far: i64 = zext %t\n%from: global = ptr_add %in, %far\n\
             %a: i32 = load [{a} align 1 u8] %from\n%b: i32 = load [{b} align 1 s8] %from\n\
             %c: i32 = load [{c} align 1 u8] %from\n%d: i32 = load [{d} align 1 s8] %from\n\
             %x: i32 = mul %a, %b\n%y: i32 = sub %x, %c\n%r: i32 = mul %y, %d"
        );
        for listing in listings("bytes", "", &body) {
            assert_eq!(lines(&listing, "global_load").len(), loads, "{listing}");
        }
    }
}

#[test]
fn shared_loads_pair_up_far_from_their_address() {
    let place = |n: u32| 4096 + 260 * n;
    let mut body = String::from(
        "%all: shared = addr @2\n%o: i32 = shl %t, 2:i32\n%own: shared = ptr_add %all, %o\n",
    );
    for n in 0..4 {
        let at = place(n);
        body += &format!("%v{n}: i32 = add %t, {n}:i32\nstore [{at} align 4] %own, %v{n}\n");
    }
    for n in 0..4 {
        body += &format!("%w{n}: i32 = load [{} align 4] %own\n", place(n));
    }
    body += "%x: i32 = mul %w0, %w1\n%y: i32 = sub %x, %w2\n%r: i32 = mul %y, %w3";
    for listing in listings("far pairs", "object @2 align 4 shared 8192", &body) {
        let pairs = ["ds_read2", "ds_load_2addr"].map(|op| lines(&listing, op).len());
        assert_eq!(pairs[0] + pairs[1], 2, "{listing}");
    }
}

#[test]
fn an_operand_may_be_a_byte_or_a_half_on_cdna() {
    let body = "%a: i32 = mul %t, -1640531535:i32\n%b: i32 = shr_u %a, 8:i32\n%byte: i32 = and %b, 255:i32\n\
         %x: i32 = shl %byte, 2:i32\n%half: i32 = shr_u %a, 16:i32\n%r: i32 = sub %x, %half";
    assert_eq!(listings("fields", "", body)[0].matches("_sdwa").count(), 2);
}

#[test]
fn halves_from_shared_memory_load_into_place_on_rdna() {
    let load = |name: &str| match name {
        "low" => "%low: i32 = load [2 align 2 u16] %own\n",
        _ => "%high: i32 = load [0 align 2 u16] %own\n",
    };
    let join = "%up: i32 = shl %high, 16:i32\n%word: i32 = or %up, %low\n";
    for (order, last, in_place) in [
        (["low", "high"], "%t", 1),
        (["high", "low"], "%t", 0),
        (["low", "high"], "%low", 0),
        (["low", "high"], "%high", 0),
    ] {
        let body = format!(
            "%all: shared = addr @2\n%o: i32 = shl %t, 2:i32\n%own: shared = ptr_add %all, %o\n\
             %a: i32 = mul %t, -1640531535:i32\nstore [0 align 4] %own, %a\n{}\
             store [0 align 4] %own, %t\n{join}%r: i32 = mul %word, {last}{STORE}",
            order.map(load).concat()
        );
        let job = Job {
            blocks: [1; 3],
            threads: [64, 1, 1],
            input: &[],
            output_bytes: 256,
        };
        let module = module("", "object @2 align 4 shared 256", &body);
        let outputs = compare("halves", &module, &on_each(checked()), &job);
        let count = |output: Output| lines(&output.assembly.unwrap(), "ds_load_u16_d16_hi").len();
        assert_eq!(
            Vec::from_iter(outputs.into_iter().map(count)),
            [0, in_place, in_place]
        );
        compare("spilled halves", &module, &on_each(cramped(0)), &job);
    }
}

#[test]
fn one_lane_counts_for_its_wave_where_all_add_the_same() {
    for (pointer, added, is_counted) in [
        ("%out", "3:i32", true),
        ("%out", "%t", false),
        ("%own", "3:i32", false),
    ] {
        let body = format!(
            "%odd: i32 = and %t, 4:i32\n%far: i64 = zext %odd\n%own: global = ptr_add %out, %far\n\
             %old: i32 = atomic_add [0 align 4] {pointer}, {added}"
        );
        let job = Job {
            blocks: [1; 3],
            threads: [64, 1, 1],
            input: &[],
            output_bytes: 8,
        };
        for output in compare(
            "counting",
            &module("", "", &body),
            &on_each(checked()),
            &job,
        ) {
            let listing = output.assembly.unwrap();
            assert_eq!(listing.contains("s_bcnt1"), is_counted, "{listing}");
        }
    }
}

#[test]
fn work_for_one_arm_moves_into_it() {
    let chain: String = (0..20)
        .map(|n| format!("%x{}: i32 = mul %x{n}, %x{n}\n", n + 1))
        .collect();
    let body = format!(
        "%x0: i32 = or %t, 1:i32\n{chain}%few: bool = lt_u %t, 9:i32\n\
         if 'a %few {{\n%r: i32 = add %x20, %t{STORE}\nbreak 'a\n}}"
    );
    let job = Job {
        blocks: [1; 3],
        threads: [64, 1, 1],
        input: &[],
        output_bytes: 256,
    };
    for output in compare("sinking", &module("", "", &body), &on_each(checked()), &job) {
        let listing = output.assembly.unwrap();
        assert!(
            listing.find("s_cbranch_execz").unwrap() < listing.find("v_mul").unwrap(),
            "{listing}"
        );
    }
}

#[test]
fn signed_sums_and_differences_saturate_by_the_clamp_bit() {
    let (min, max) = (i32::MIN, i32::MAX);
    for (op, order, [below, above], clamps) in [
        ("add", "%s, %a", [min, max], 1),
        ("sub", "%a, %s", [max, min], 1),
        ("add", "%a, %s", [min, max], 0),
        ("sub", "%a, %s", [min, max], 0),
    ] {
        let body = format!(
            "%a: i32 = mul %t, -1640531535:i32\n%b: i32 = mul %a, %a\n%s: i32 = {op} %a, %b\n\
             %x: bool = lt_s {order}\n%n: bool = lt_s %b, 0:i32\n%o: bool = xor %x, %n\n\
             %e: i32 = select %n, {below}:i32, {above}:i32\n%r: i32 = select %o, %e, %s"
        );
        for listing in listings("saturating", "", &body) {
            assert_eq!(listing.matches(" clamp").count(), clamps, "{listing}");
        }
    }
}

#[test]
fn a_step_after_the_closing_test_takes_no_jump() {
    let body = "%r: i32 = loop 'l (%i = 0:i32, %s = %t) {\n%p: i32 = mul %s, %s\n%n: i32 = add %p, %i\n\
                %last: bool = le_u 5:i32, %i\nif 'e %last {\nbreak 'l %n\n}\n\
                %j: i32 = add %i, 1:i32\ncontinue 'l %j, %n\n}";
    for listing in listings("latch", "", body) {
        let (step, test) = (listing.find("s_add_"), listing.find("s_cmp"));
        assert!(step.is_some() && step < test, "{listing}");
        assert!(listing.rfind("s_branch") < step, "{listing}");
    }
}

#[test]
fn the_greatest_of_three_floats_keeps_their_signs() {
    let body = "%h: i32 = mul %t, -1640531535:i32\n%a: f32 = s_to_f %h\n%b: f32 = fmul %a, -0.75:f32\n\
                %c: f32 = fsub %b, 1000000000.0:f32\n%x: f32 = fabs %b\n%y: f32 = fneg %c\n\
                %m: f32 = fmax %a, %x\n%n: f32 = fmax %y, %m\n%r: i32 = bitcast %n";
    for listing in listings("extreme", "", body) {
        assert!(listing.contains("v_max3_"), "{listing}");
    }
}
