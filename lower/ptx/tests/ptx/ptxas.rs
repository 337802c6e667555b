//! Shapes of PTX that are valid, and that `ptxas` gets wrong. The back end must write others.

use crate::vendor::tool;
use crate::{compile, entry, module};

/// The SASS for Hopper of a kernel that makes `%r` of a loaded `%x`.
fn sass(assembler: &str, body: &str) -> String {
    let body = format!("%x: i32 = load [0 align 4] %own\n{body}");
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    std::fs::write(path("k.ptx"), compile(&module(&entry(&body)))).unwrap();
    tool(
        &folder,
        &format!("{assembler} -arch=sm_90 k.ptx -o k.cubin"),
    );
    tool(&folder, "nvdisasm k.cubin")
}

#[test]
#[ignore = "needs the vendor tools"]
fn an_extended_number_is_converted_as_unsigned_when_asked() {
    for assembler in ["ptxas", "ptxas-newest"] {
        for bits in [8, 16] {
            let is_signed = |conversion| {
                let body = format!("%y: i32 = sext{bits} %x\n%r: f32 = {conversion} %y");
                sass(assembler, &body).contains(&format!("I2F.S{bits}"))
            };
            assert_eq!([is_signed("s_to_f"), is_signed("u_to_f")], [true, false]);
        }
    }
}

#[test]
#[ignore = "needs the vendor tools"]
fn a_product_takes_a_carry_from_anywhere() {
    for flag in [
        "%c: bool = lt_u %x, %t",
        "%low: i32, %c: bool = add_carry %x, %t, false",
        "%low: i32, %c: bool = sub_borrow %x, %t, false",
    ] {
        for op in ["add_carry", "sub_borrow"] {
            let body =
                format!("{flag}\n%p: i32 = mul %x, 3:i32\n%r: i32, %lost: bool = {op} %p, %t, %c");
            assert!(sass("ptxas-newest", &body).contains("STG"));
        }
    }
}

/// Without the `shr_u`, only the low half would count.
const HIGH_HALF: &str = "%high: i64 = shr_u %z, 32:i32\n%r: i32 = trunc %high";

#[test]
#[ignore = "needs the vendor tools"]
fn no_product_of_a_long_chain_is_lost() {
    let straight =
        "%a: i64 = mul %y, 196608:i64\n%b: i64 = mul %a, 327683:i64\n%c: i64 = mul %b, 458752:i64
        %z: i64 = add %c, %y";
    let round = "%z: i64 = loop 'l (%w = %y, %i = 0:i32) {
            %thrice: i64 = mul %w, 3:i64
            %next: i64 = add %w, %thrice
            %j: i32 = add %i, 1:i32
            %done: bool = eq %j, 21:i32
            if 'a %done {
                break 'l %next
            }
            continue 'l %next, %j
        }";
    let start = "%y: i64 = pair %x, %t";
    let found = sass("ptxas", &format!("{start}\n{straight}\n{HIGH_HALF}"));
    assert!(found.contains("0x70000"), "{found}");
    let found = sass("ptxas", &format!("{start}\n{round}\n{HIGH_HALF}"));
    let is_product = |line: &&str| line.contains("IMAD.WIDE.U32") && line.contains(", 0x3,");
    let products = found.lines().filter(is_product).count();
    assert!(matches!(products, 1 | 21), "{found}");
}

#[test]
#[ignore = "needs the vendor tools"]
fn each_lane_counts_its_own_visits_to_the_only_way_out() {
    let body = "%r: i32 = loop 'l (%left = 1190:i32, %state = %x) {
            %is_low: bool = lt_u %state, %t
            %kept: i32 = if 'a %is_low {
                store [0 align 4] %own, %state
                %done: bool = eq %left, 0:i32
                if 'b %done {
                    break 'l %state
                }
                %less: i32 = add %left, -119:i32
                break 'a %less
            } else {
                break 'a %left
            }
            %square: i32 = mul %state, %state
            %next: i32 = add %square, %t
            store [4 align 4] %own, %next
            continue 'l %kept, %next
        }";
    for assembler in ["ptxas", "ptxas-newest"] {
        let found = sass(assembler, body);
        let step = found
            .lines()
            .find(|line| line.contains("-0x77") || line.contains("0xffffff89"));
        assert!(!step.expect(&found).contains(" UR"), "{found}");
    }
}
