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
