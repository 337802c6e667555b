//! Division by constants and of small numbers, against the host's.

use std::collections::HashMap;

use isowave_ir::{Module, Op, Type, eval, parse};
use isowave_opt::optimise;

use crate::OPTIONS;

/// What a straight-line kernel stores, given its parameters and the error of a reciprocal.
fn stored(module: &Module, params: [u64; 2], ulps: i32) -> u64 {
    let (func, mut values, mut stored) = (module.entry(), HashMap::new(), None);
    func.walk_insts(func.body, |inst| {
        let args: Vec<u64> = inst
            .args
            .iter()
            .map(|arg| func.as_const(*arg).unwrap_or_else(|| values[arg]))
            .collect();
        let result = match inst.op {
            Op::Store => return stored = Some(args[1]),
            Op::Param => params[inst.mem().unwrap().offset as usize / 4],
            Op::StatusPtr => 0,
            Op::Recip => f32::from_bits(args[0] as u32)
                .recip()
                .to_bits()
                .wrapping_add_signed(ulps)
                .into(),
            Op::DivU | Op::DivS | Op::RemU | Op::RemS => panic!("a division is left in {func}"),
            op => eval(op, func.ty(inst.args[0]), func.ty(inst.result()), &args).unwrap(),
        };
        values.insert(inst.result(), result);
    });
    stored.unwrap()
}

fn check(ty: Type, op: &str, divisor: u64, mask: u64) {
    let (size, divisor) = (ty.bytes(), divisor & ty.mask());
    let text = format!(
        "kernel k\npiece value {size} align {size}\nfn k() {{\n%p: {ty} = param [0 align {size}]\n\
         %x: {ty} = and %p, {mask}:{ty}\n%q: {ty} = {op} %x, {divisor}:{ty}\n\
         %out: global = status_ptr\nstore [0 align {size}] %out, %q\n}}"
    );
    let mut module = parse(&text).unwrap();
    optimise(&mut module, &OPTIONS).unwrap();
    let tops = [0, divisor, 1 << 23, 1 << 24, 1 << 32, mask >> 1, mask];
    let multiples = tops.map(|top| top / divisor * divisor);
    for near in tops
        .into_iter()
        .chain(multiples)
        .flat_map(|x| [x, x.wrapping_neg()])
    {
        for x in [near.wrapping_sub(1), near, near.wrapping_add(1)].map(|x| x & mask) {
            let (signed, by) = (ty.signed(x), ty.signed(divisor));
            let expected = match op {
                "div_u" => x / divisor,
                "rem_u" => x % divisor,
                "div_s" => signed.wrapping_div(by) as u64,
                _ => signed.wrapping_rem(by) as u64,
            };
            assert_eq!(
                stored(&module, [x, 0], 0),
                expected & ty.mask(),
                "{ty} {op} {x} by {divisor}"
            );
        }
    }
}

#[test]
fn constant_divisors_give_the_hosts_results() {
    let large = [
        641,
        1000,
        65_537,
        (1 << 31) - 1,
        1 << 31,
        (1 << 31) + 1,
        0xffff_fffb,
        (1 << 63) - 1,
        (1 << 63) + 1,
    ];
    for ty in [Type::I32, Type::I64] {
        for divisor in (1..=21)
            .chain(large)
            .chain([(ty.mask() >> 1) + 1])
            .flat_map(|d: u64| [d, d.wrapping_neg()])
        {
            for op in ["div_u", "rem_u", "div_s", "rem_s"] {
                for mask in [ty.mask(), ty.mask() >> 1, 0xffff_ffff, 0xfff] {
                    check(ty, op, divisor, mask);
                }
            }
        }
    }
}

/// The emulators' reciprocal is closer than a card's, which may be an ulp off.
#[test]
fn small_dividends_allow_for_a_rough_reciprocal() {
    let text = "kernel k\npiece value 4 align 4\npiece value 4 align 4\nfn k() {\n\
                %p: i32 = param [0 align 4]\n%y: i32 = param [4 align 4]\n%x: i32 = and %p, MASK:i32\n\
                %q: i32 = div_u %x, %y\n%out: global = status_ptr\nstore [0 align 4] %out, %q\n}";
    let with_mask = |mask: u64| {
        let mut module = parse(&text.replace("MASK", &mask.to_string())).unwrap();
        optimise(&mut module, &OPTIONS).unwrap();
        module
    };
    let masks = (8..=32).map(|bits| (1u64 << bits) - 1);
    let mask = masks
        .rev()
        .find(|&mask| !with_mask(mask).contains(|op| op == Op::DivU));
    let (mask, module) = mask.map(|mask| (mask, with_mask(mask))).unwrap();
    for y in (1..3000).chain((1..=32).flat_map(|bits| [(1 << bits) - 1, (1 << (bits - 1)) + 1])) {
        let whole = mask / y * y;
        for x in [0, y - 1, y, whole.wrapping_sub(1), whole, mask].map(|x| x & mask) {
            for ulps in [-1, 1] {
                assert_eq!(stored(&module, [x, y], ulps), x / y, "{x} / {y}");
            }
        }
    }
}
