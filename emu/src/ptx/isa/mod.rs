//! The meaning of each instruction, by family, after NVIDIA's PTX ISA.

mod access;
mod atomic;
mod bits;
mod call;
mod cluster;
mod compare;
mod control;
mod convert;
mod copy;
mod float;
mod integer;
mod matrix;
mod moves;
mod texture;
mod warpgroup;
mod wave;

use super::decode::{Decoded, Decoder};
use super::syntax::Instruction;
use isowave_lean::*;

/// Evaluates the body with `$T` as the unsigned Rust type of a PTX type's width.
macro_rules! by_width {
    ($ty:expr, $T:ident => $body:expr) => {
        $crate::ptx::isa::by_type!(@match $ty.bits, $T, $body, 16 => u16, 32 => u32, 64 => u64)
    };
}

/// The same, with a signed Rust type for a signed PTX type.
macro_rules! by_type {
    ($ty:expr, $T:ident => $body:expr) => {
        $crate::ptx::isa::by_type!(@match ($ty.is_signed(), $ty.bits), $T, $body,
            (false, 16) => u16, (false, 32) => u32, (false, 64) => u64,
            (true, 16) => i16, (true, 32) => i32, (true, 64) => i64)
    };
    (@match $key:expr, $T:ident, $body:expr, $($pattern:pat => $rust:ty),*) => {
        match $key {
            $($pattern => {
                type $T = $rust;
                $body
            })*
            _ => Err($crate::ptx::decode::unsupported_type()),
        }
    };
}
use {by_type, by_width};

/// Whether an instruction leaves something in flight, or waits for other than a whole block.
pub fn is_async(instruction: &Instruction<'_>) -> bool {
    let mut parts = instruction.opcode.split('.');
    match parts.next() {
        Some("cp" | "mbarrier" | "wgmma") => true,
        Some("bar" | "barrier") => {
            parts.any(|part| matches!(part, "cluster" | "arrive" | "wait"))
                || matches!(instruction.operands.len(), 2 | 4..)
        }
        _ => false,
    }
}

pub fn decode(d: &mut Decoder<'_>, mnemonic: &str) -> Decoded {
    match mnemonic {
        "add" | "sub" | "mul" | "mad" | "div" | "neg" | "abs" | "min" | "max" | "rem" | "addc"
        | "subc" | "mul24" | "mad24" | "sad" | "fma" | "sqrt" | "rcp" | "rsqrt" | "copysign"
        | "ex2" | "lg2" | "sin" | "cos" | "tanh" => {
            let ty = d.ty()?;
            match ty.format() {
                Some(format) => float::decode(d, mnemonic, ty, format),
                None => integer::decode(d, mnemonic, ty),
            }
        }
        "and" | "or" | "xor" | "not" | "cnot" => bits::logic(d, mnemonic),
        "shl" | "shr" => bits::shift(d, mnemonic == "shl"),
        "shf" => bits::funnel_shift(d),
        "lop3" => bits::lookup_logic(d),
        "dp4a" => integer::dot_product(d),
        "prmt" => bits::permute(d),
        "bfe" => bits::extract(d),
        "bfi" => bits::insert(d),
        "bfind" => bits::find(d),
        "clz" | "popc" | "brev" => bits::whole_word(d, mnemonic),
        "setp" => compare::set_predicate(d),
        "set" => compare::set(d),
        "selp" => compare::select(d),
        "testp" => compare::classify(d),
        "cvt" if d.flag("pack") => convert::pack(d),
        "cvt" => convert::decode(d),
        "mov" => moves::mov(d),
        "cvta" => moves::convert_address(d),
        "isspacep" => moves::is_space(d),
        "ld" | "ldu" => access::load(d),
        "st" => access::store(d),
        "atom" | "red" => atomic::decode(d, mnemonic == "atom"),
        "fence" | "membar" => atomic::fence(d, mnemonic),
        "tex" => texture::sample(d),
        "sust" => texture::store(d),
        "shfl" => wave::shuffle(d),
        "vote" => wave::vote(d),
        "redux" => wave::reduce(d),
        "match" => wave::match_any(d),
        "activemask" => wave::active_mask(d),
        "elect" => wave::elect(d),
        "mma" => matrix::multiply_add(d),
        "ldmatrix" => matrix::load(d),
        "wgmma" => warpgroup::decode(d),
        "cp" => copy::decode(d),
        "mbarrier" => cluster::mbarrier(d),
        "mapa" => cluster::map_address(d),
        "barrier" if d.flag("cluster") => cluster::barrier(d),
        "setmaxnreg" | "prefetch" => control::hint(d, mnemonic),
        "bar" | "barrier" => control::barrier(d, mnemonic == "bar"),
        "call" => call::decode(d),
        "bra" | "ret" | "exit" | "trap" | "nanosleep" => control::flow(d, mnemonic),
        _ => Err(format!("the instruction `{mnemonic}` is not supported")),
    }
}
