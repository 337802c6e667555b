//! Read-modify-write operations on memory.

/// The new value from the old one and two operands, each zero-extended.
pub type AtomicFn = fn(u64, u64, u64) -> u64;

/// The operation of a mnemonic such as `add_rtn_u32`, by its first and last words.
pub fn atomic(stem: &str, ty: &str) -> Option<AtomicFn> {
    fn float(bits: u64) -> f32 {
        f32::from_bits(bits as u32)
    }
    Some(match (stem, ty) {
        ("add", "f32") => |old, a, _| (float(old) + float(a)).to_bits().into(),
        ("min", "f32") => |old, a, _| float(old).min(float(a)).to_bits().into(),
        ("max", "f32") => |old, a, _| float(old).max(float(a)).to_bits().into(),
        ("min", "f64") => |old, a, _| f64::from_bits(old).min(f64::from_bits(a)).to_bits(),
        ("max", "f64") => |old, a, _| f64::from_bits(old).max(f64::from_bits(a)).to_bits(),
        ("add", "f64") => |old, a, _| (f64::from_bits(old) + f64::from_bits(a)).to_bits(),
        (_, "f32" | "f64") => return None,
        ("min", "i32") => |old, a, _| (old as i32).min(a as i32) as u64,
        ("max", "i32") => |old, a, _| (old as i32).max(a as i32) as u64,
        ("min", "i64") => |old, a, _| (old as i64).min(a as i64) as u64,
        ("max", "i64") => |old, a, _| (old as i64).max(a as i64) as u64,
        ("min", _) => |old, a, _| old.min(a),
        ("max", _) => |old, a, _| old.max(a),
        ("add", _) => |old, a, _| old.wrapping_add(a),
        ("sub", _) => |old, a, _| old.wrapping_sub(a),
        ("rsub", _) => |old, a, _| a.wrapping_sub(old),
        ("csub", _) => |old, a, _| old.saturating_sub(a),
        ("inc", _) => |old, a, _| if old >= a { 0 } else { old + 1 },
        ("dec", _) => |old, a, _| if old == 0 || old > a { a } else { old - 1 },
        ("and", _) => |old, a, _| old & a,
        ("or", _) => |old, a, _| old | a,
        ("xor", _) => |old, a, _| old ^ a,
        ("mskor", _) => |old, mask, a| old & !mask | a,
        ("swap" | "storexchg", _) => |_, a, _| a,
        ("cmpswap" | "cmpstore", _) => |old, new, expected| if old == expected { new } else { old },
        ("cmpst", _) => |old, expected, new| if old == expected { new } else { old },
        _ => return None,
    })
}
