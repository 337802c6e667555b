//! Shuffles, votes, reductions and scans, in waves of 32 and of 64.

use crate::harness::{checked, lines, listing, module, on_each};
use crate::kernels::{STORE, output_on};
use isowave_amdgpu::CHIPS;

#[test]
fn shuffles_read_the_right_lanes() {
    type Source = fn(u32, u32, u32) -> u32;
    let shuffles: [(&str, Source); 4] = [
        ("shuffle", |_, n, size| n % size),
        ("shuffle_xor", |lane, n, size| (lane ^ n) % size),
        ("shuffle_up", |lane, n, _| {
            lane.checked_sub(n).unwrap_or(lane)
        }),
        ("shuffle_down", |lane, n, size| {
            if lane + n < size { lane + n } else { lane }
        }),
    ];
    for (chip, (op, source)) in CHIPS
        .into_iter()
        .flat_map(|chip| shuffles.map(|each| (chip, each)))
    {
        let size = chip.wave_size;
        let wraps = matches!(op, "shuffle" | "shuffle_xor");
        let amounts = [0, 1, 2, 3, 4, 7, 8, 13, 15, 16, 19, 31, 32, 45, 63, 70];
        let constants = amounts
            .iter()
            .filter(|&&n| wraps || n < size)
            .map(|&n| (format!("{n}:i32"), n, 0));
        let variables = [("%uniform", 0), ("%varying", 5), ("%pattern", 5)];
        for (operand, n, varies) in
            constants.chain(variables.map(|(name, varies)| (name.into(), 19, varies)))
        {
            // The subtraction takes the shuffle as its second source, which DPP cannot.
            let body = format!(
                "%uniform: i32 = param [16 align 4]\n%bits: i32 = and %t, 5:i32\n%varying: i32 = xor %uniform, %bits\n\
                 %lane: i32 = lane_id\n%same: i32 = and %lane, 5:i32\n%pattern: i32 = xor %same, 19:i32\n\
                 %v: i32 = mul %t, 1000:i32\n%s: i32 = {op} %v, {operand}\n%r: i32 = sub %t, %s{STORE}"
            );
            let expected = |t: u32| {
                t.wrapping_sub(1000 * (t - t % size + source(t % size, n ^ t & varies, size)))
            };
            assert_eq!(
                output_on(chip, &module("", "", &body), 64, &[n]),
                Vec::from_iter((0..64).map(expected)),
                "{op} {operand} on {}",
                chip.name
            );
        }
    }
}

#[test]
fn votes_see_the_whole_wave() {
    let body = "%third: i32 = rem_u %t, 3:i32\n%p: bool = eq %third, 0:i32\n%q: bool = not %p\n%all: i64 = ballot %q\n\
                %low: i32 = trunc %all\n%high: i32 = high %all\n%first: i32 = first %t\n%lane: i32 = lane_id\n\
                %a: i32 = sub %low, %high\n%b: i32 = add %first, %lane\n%r: i32 = xor %a, %b";
    for chip in CHIPS {
        let expected = |t: u32| {
            let voters = (0..chip.wave_size)
                .filter(|lane| !(t - t % chip.wave_size + lane).is_multiple_of(3));
            let ballot: u64 = voters.map(|lane| 1 << lane).sum();
            (ballot as u32).wrapping_sub((ballot >> 32) as u32) ^ t
        };
        let module = module("", "", &format!("{body}{STORE}"));
        assert_eq!(
            output_on(chip, &module, 128, &[]),
            Vec::from_iter((0..128).map(expected))
        );
    }
}

const SQUARE: &str = "%square: i32 = mul %t, %t\n%lane: i32 = lane_id\n";

/// Each type and operation, with what makes `%v0` of `%square` and an integer of a result.
const SUMS: [[&str; 4]; 2] = [
    ["i32", "add", "bitcast", "bitcast"],
    ["f32", "fadd", "u_to_f", "f_to_u"],
];

#[test]
fn a_reduction_takes_one_exchange_for_each_round_and_no_shared_memory() {
    for (options, [ty, add, from, to]) in on_each(checked())
        .into_iter()
        .flat_map(|each| SUMS.map(|sum| (each, sum)))
    {
        let (size, mut body) = (
            options.target.wave_size,
            format!("{SQUARE}%v0: {ty} = {from} %square\n"),
        );
        for n in 0..size.ilog2() {
            body += &format!(
                "%o{n}: {ty} = shuffle_xor %v{n}, {}:i32\n%v{}: {ty} = {add} %v{n}, %o{n}\n",
                1 << n,
                n + 1
            );
        }
        body += &format!(
            "%all: {ty} = uniform %v{}\n%r: i32 = {to} %all{STORE}",
            size.ilog2()
        );
        let module = module("", "", &body);
        let total = |t: u32| (t - t % size..).take(size as usize).map(|t| t * t).sum();
        assert_eq!(
            output_on(options.target, &module, 128, &[]),
            Vec::<u32>::from_iter((0..128).map(total))
        );
        let listing = listing(&module, &options);
        let exchanges = listing.matches("32_dpp").count() + lines(&listing, "v_permlane").len();
        assert!(
            exchanges as u32 == size.ilog2() && lines(&listing, "ds_").is_empty(),
            "{listing}"
        );
        assert!(lines(&listing, "v_mov_b32_dpp").is_empty(), "{listing}");
    }
}

#[test]
fn a_scan_by_rows_takes_one_dpp_instruction_for_each_round() {
    for (options, [ty, add, from, to]) in on_each(checked())
        .into_iter()
        .flat_map(|each| SUMS.map(|sum| (each, sum)))
    {
        let size = options.target.wave_size;
        let mut body = format!(
            "{SQUARE}%v0: {ty} = {from} %square\n%place: i32 = and %lane, 15:i32\n%row: i32 = and %lane, 16:i32\n\
             %half: i32 = and %lane, 32:i32\n%below: i32 = or %half, 15:i32\n"
        );
        for n in 0..size.ilog2() {
            let (op, source, position) = match n {
                ..4 => ("shuffle_up", format!("{}:i32", 1 << n), "%place"),
                4 => ("shuffle", "%below".into(), "%row"),
                _ => ("shuffle", "31:i32".into(), "%half"),
            };
            body += &format!(
                "%e{n}: {ty} = {op} %v{n}, {source}\n%c{n}: bool = le_u {}:i32, {position}\n\
                 %s{n}: {ty} = {add} %e{n}, %v{n}\n%v{}: {ty} = select %c{n}, %s{n}, %v{n}\n",
                1 << n,
                n + 1
            );
        }
        let module = module(
            "",
            "",
            &format!("{body}%r: i32 = {to} %v{}{STORE}", size.ilog2()),
        );
        let sum = |t: u32| (t - t % size..=t).map(|t| t * t).sum();
        assert_eq!(
            output_on(options.target, &module, 128, &[]),
            Vec::<u32>::from_iter((0..128).map(sum))
        );
        let listing = listing(&module, &options);
        assert_eq!(
            listing.matches("32_dpp").count() as u32,
            size.ilog2(),
            "{listing}"
        );
        assert!(
            ["ds_", "v_cndmask", "v_mov", "v_mbcnt"]
                .iter()
                .all(|op| lines(&listing, op).is_empty()),
            "{listing}"
        );
    }
}

#[test]
fn a_select_that_all_lanes_decide_alike_stays_uniform() {
    for (options, limit) in on_each(checked())
        .into_iter()
        .flat_map(|each| [0, 2].map(|limit| (each, limit)))
    {
        let body = format!(
            "%b: i32 = block_id x\n%f: f32 = u_to_f %b\n%g: f32 = sqrt %f\n%s: f32 = fadd %g, %g\n\
             %c: bool = lt_u 1:i32, {limit}:i32\n%v: f32 = select %c, %s, %g\n\
             %u: i32 = bitcast %v\n%e: i32 = shuffle %t, %t\n%r: i32 = add %u, %e{STORE}"
        );
        let options = isowave_amdgpu::Options {
            optimise: false,
            ..options
        };
        let listing = listing(&module("", "", &body), &options);
        assert!(!listing.contains("_dpp"), "{listing}");
    }
}
