//! Device code that `macro_rules!` writes means what rustc says it means.

use crate::{INPUTS, agrees, emulators, gives};
use isowave::prelude::*;

#[test]
fn a_macros_local_does_not_capture_its_callers() {
    macro_rules! function {
        ($name:ident, $argument:ident => $body:expr) => {
            #[device]
            fn $name($argument: u32) -> u32 {
                let x = 1000;
                let result = $body;
                assert!(matches!(x, 1000), "{x}");
                result + x
            }
        };
    }
    function!(first, x => x * 2);
    function!(second, x => { let result = x; result + x });
    assert_eq!((first(4), second(4)), (1008, 1008));
    agrees!(first);
    agrees!(second);
}

#[test]
fn a_macros_local_does_not_hide_an_item() {
    #[device]
    fn scale(x: u32) -> u32 {
        x * 5
    }
    macro_rules! function {
        ($argument:ident => $body:expr) => {
            #[device]
            fn scaled($argument: u32) -> u32 {
                let scale = 2;
                $body * scale
            }
        };
    }
    function!(x => scale(x));
    assert_eq!(scaled(1), 10);
    agrees!(scaled);
}

#[test]
fn a_fragment_keeps_its_grouping() {
    macro_rules! function {
        ($ty:ty, $argument:ident => $sum:expr, $negative:expr) => {
            #[device]
            fn grouped($argument: u32) -> u32 {
                assert!($sum * 2 != 3);
                ($sum * 10) as $ty as u32 + $negative.abs() as u32
            }
        };
    }
    function!(u8, x => x + 1, -3i32);
    assert_eq!(grouped(30), 57);
    agrees!(grouped);
}

#[test]
fn labels_and_shorthand_fields() {
    #[device]
    struct Total {
        sum: u32,
    }
    macro_rules! function {
        ($label:lifetime, $counter:ident, $body:block) => {
            #[device]
            fn labelled(limit: u32) -> u32 {
                let mut sum = 0;
                $label: for $counter in 0..limit {
                    'outer: for inner in 0..3 {
                        if inner == 2 {
                            break 'outer;
                        }
                        $body
                        sum += 1;
                    }
                    sum += 100;
                }
                let Total { sum } = Total { sum };
                sum
            }
        };
    }
    function!('outer, sum, {
        if sum == 2 {
            break 'outer;
        }
    });
    assert_eq!(labelled(10), 204);
    agrees!(labelled);
}

#[test]
fn statement_and_item_fragments() {
    macro_rules! function {
        ($argument:ident, $item:item, $($statement:stmt);+ => $result:expr) => {
            #[device]
            fn stated(mut $argument: u32) -> u32 {
                $item
                $($statement;)+
                $result
            }
        };
    }
    function!(x, const TWO: u32 = 2;, let y = x * TWO; x += y; if x > 9 { x = 9 } => x + y);
    assert_eq!(stated(2), 10);
    agrees!(stated);
}

#[test]
fn one_macro_stamps_the_same_item_twice() {
    macro_rules! module {
        ($name:ident, $step:literal) => {
            mod $name {
                #[isowave::device]
                const STEP: u32 = $step;

                #[isowave::device]
                pub fn step(x: u32) -> u32 {
                    x + STEP
                }
            }
        };
    }
    module!(ones, 1);
    module!(tens, 10);

    #[device]
    fn both(x: u32) -> u32 {
        tens::step(ones::step(x))
    }
    assert_eq!(both(0), 11);
    agrees!(both);
}

#[test]
fn parameters_and_options_from_a_macro() {
    macro_rules! kernel_with {
        ($block:expr, $other:ident) => {
            #[kernel(block = $block)]
            fn stamped(x: &mut [u32], $other: u32, grid: u32, queue: u32) {
                if global_idx().x == 0 {
                    x[0] = $other * 100 + grid * 10 + queue;
                }
            }
        };
    }
    kernel_with!((32, 2), x);
    for device in emulators() {
        let mut out = device.zeros(1).unwrap();
        stamped::launch(&device, Grid::cover((1, 1)), &mut out, 1, 2, 3).unwrap();
        assert_eq!(out.to_vec().unwrap(), [123]);
    }
}

#[test]
fn raw_identifiers() {
    #[device]
    fn r#type(r#in: u32) -> u32 {
        r#in + 1
    }

    #[kernel]
    fn r#loop(r#ref: &mut [u32]) {
        let i = global_idx().x;
        if i < r#ref.len() {
            r#ref[i] = r#type(r#ref[i]);
        }
    }
    assert_eq!(r#loop::KERNEL.name(), "loop");
    gives!(r#loop, INPUTS.map(r#type));
}
