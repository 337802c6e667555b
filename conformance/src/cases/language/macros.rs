//! Hygiene, `#[cfg]`, and the macros that panic.

use crate::prelude::*;

/// The macro's `x` and its caller's are two variables with one spelling.
macro_rules! stamp {
    ($name:ident, $outer:ident, $label:lifetime, $body:expr) => {
        #[device]
        fn $name(a: u32, b: u32) -> u32 {
            let $outer = a;
            let mut x = b;
            $label: for _ in 0..2 {
                'again: for _ in 0..3 {
                    x = x * 3 + $body;
                    if x % 4 == 0 {
                        continue $label;
                    } else if x % 4 == 1 {
                        continue 'again;
                    }
                    x += 1;
                }
            }
            x
        }
    };
}
stamp!(hygiene, x, 'again, x + 1);

#[device]
fn configured(a: u32, b: u32) -> u32 {
    #[cfg(target_pointer_width = "64")]
    let x = a + 1;
    #[cfg(not(target_pointer_width = "64"))]
    let x = does_not_exist(a);
    let y = match b {
        #[cfg(false)]
        0 => 1,
        0..5 => 2,
        _ => 3,
    };
    x * y + cfg!(debug_assertions) as u32 + 2 * cfg!(all(unix, not(windows))) as u32
}

differential!(hygiene, configured => u32);

#[device]
fn messages(a: u64, b: u64) -> u64 {
    assert_eq!(a & 1, a & b & 1);
    assert_ne!(a as i8, -128, "with {b}");
    if b == 7 {
        panic!(
            "{} {:x} {:?} {:.2} {{}}",
            a as i32,
            a,
            a > 3,
            a as f32 / 3.0
        );
    }
    if a == 8 {
        unreachable!("eight and {}", b);
    }
    a
}
panicking!(messages, [(1, 0), (128, 9), (255, 7), (8, 3), (0, 0)]);
