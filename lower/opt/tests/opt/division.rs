//! Division by constants, against the host's.

use std::collections::HashMap;

use isowave_ir::{Module, Op, Type, eval, parse};
use isowave_opt::optimise;

use crate::OPTIONS;

/// What a straight-line kernel stores, given its one parameter.
fn stored(module: &Module, param: u64) -> u64 {
    let (func, mut values, mut stored) = (module.entry(), HashMap::new(), None);
    func.walk_insts(func.body, |inst| {
        let args: Vec<u64> = inst
            .args
            .iter()
            .map(|arg| func.as_const(*arg).unwrap_or_else(|| values[arg]))
            .collect();
        let result = match inst.op {
            Op::Store => return stored = Some(args[1]),
            Op::Param | Op::StatusPtr => param,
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
                stored(&module, x),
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
