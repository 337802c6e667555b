//! The wait and hazard passes on made-up code, with LLVM's as the judge.

use super::link::Linked;
use super::{hazards, waits};
use crate::isa::random::Random;
use crate::isa::{Dpp, Flags, Format, Lanes, Op, Op::*, Text};
use crate::mir::Operand::{Exec, Null, Vcc};
use crate::mir::{Block, BlockId, Inst, Operand, Program, Reg, imm};
use crate::target::{CHIPS, Chip, GFX942, GFX1100, GFX1201};
use crate::witness::missing_waits;

/// The listing of `blocks` with their waits and remedies.
fn finished(mut blocks: Vec<Vec<Inst>>, chip: &Chip) -> String {
    blocks.push(vec![Inst::bare(s_endpgm)]);
    let blocks = blocks
        .into_iter()
        .map(|insts| Block {
            insts,
            ..Block::default()
        })
        .collect();
    let mut linked = Linked {
        program: Program {
            blocks,
            ..Program::default()
        },
        functions: Vec::new(),
    };
    waits::insert(&mut linked, chip);
    hazards::insert(&mut linked, chip);
    let mut listing = String::new();
    for (at, block) in linked.program.blocks.iter().enumerate() {
        listing += &format!(".L{at}:\n");
        listing.extend(
            block
                .insts
                .iter()
                .map(|inst| format!("{}\n", Text(inst, chip))),
        );
    }
    listing
}

fn v(index: u32, size: u8) -> Operand {
    Reg::vector(index, size).into()
}

fn s(index: u32, size: u8) -> Operand {
    Reg::scalar(index, size).into()
}

/// A hazard, a chip that has it, code that provokes it, and what must come before the last of that.
type Case = (&'static str, &'static Chip, Vec<Inst>, &'static str);

#[rustfmt::skip]
fn cases() -> Vec<Case> {
    let one = |op, def: Operand, srcs: &[Operand]| Inst::new(op, &[def], srcs);
    let mov = |to: u32, from: Operand| one(v_mov_b32, v(to, 1), &[from]);
    let load = |to: u32, base: u32| one(mem_load_b32, v(to, 1), &[v(9, 1), s(base, 2)]);
    let store = |op, data| Inst::new(op, &[], &[v(9, 1), s(8, 2), data]);
    let scalar_load = |to: u32| one(s_load_b32, s(to, 1), &[s(0, 2), Null]);
    let shared_load = |to: u32| one(ds_load_b32, v(to, 1), &[v(9, 1)]);
    let first_lane = || one(v_readfirstlane_b32, s(0, 1), &[v(0, 1)]);
    let compare = |result| one(v_cmp_eq_u32, result, &[v(0, 1), v(1, 1)]);
    let exp = || one(v_exp_f32, v(0, 1), &[v(1, 1)]);
    let select = || one(v_cndmask_b32, v(0, 1), &[v(0, 1), v(1, 1), Vcc]);
    let permute = || one(v_permlanex16_b32, v(1, 1), &[v(0, 1), imm(0), imm(0)]);
    let mfma = |to, a, c| one(v_mfma_f32_16x16x16_f16, v(to, 4), &[v(a, 2), v(20, 2), v(c, 4)]);
    let wmma = |to, a| one(v_wmma_f32_16x16x16_f16, v(to, 8), &[v(a, 8), v(40, 8), imm(0)]);
    let wmma12 = |to, a| one(v_wmma_f32_16x16x16_f16_gfx12, v(to, 8), &[v(a, 4), v(40, 4), imm(0)]);
    let rotate = mov(1, v(0, 1)).with_dpp(Dpp::new(Lanes::Rotate(1)));
    let sample = one(image_sample_lz, v(0, 1), &[v(9, 1), s(0, 8), s(8, 4)]).with_image(1, 1);
    vec![
        ("pending load", &GFX1100, vec![load(0, 8), load(1, 8), mov(2, v(0, 1))], "s_waitcnt vmcnt(1)"),
        ("stores count as loads", &GFX942, vec![load(0, 8), mov(3, imm(0)), store(mem_store_b32, v(3, 1)), mov(2, v(0, 1))], "s_waitcnt vmcnt(1)"),
        ("scalar loads are unordered", &GFX1100, vec![shared_load(0), scalar_load(2), mov(2, v(0, 1))], "s_waitcnt lgkmcnt(0)"),
        ("split counters", &GFX1201, vec![shared_load(0), shared_load(1), scalar_load(2), mov(2, v(0, 1))], "s_wait_dscnt 0x1"),
        ("pending sample", &GFX1201, vec![sample.clone(), load(1, 8), mov(2, v(0, 1))], "s_wait_samplecnt 0x0"),
        ("load over a sample", &GFX1100, vec![sample, load(0, 8)], "s_waitcnt vmcnt(0)"),
        ("load over a load", &GFX1201, vec![load(0, 8), load(0, 10)], "s_wait_loadcnt 0x0"),
        ("transcendental use", &GFX1100, vec![exp(), mov(2, v(0, 1))], "s_waitcnt_depctr 0xf9f"),
        ("cmpx and permlane", &GFX1100, vec![compare(Exec), permute()], "v_mov_b32_e32 v0, v0"),
        ("cmpx and permlane", &GFX1201, vec![compare(Exec), permute()], "v_mov_b32_e32 v0, v0"),
        ("product as factor", &GFX1100, vec![wmma(0, 16), wmma(8, 0)], "v_nop"),
        ("product as factor", &GFX1201, vec![wmma12(0, 16), wmma12(8, 0)], "v_nop"),
        ("SGPR from the scalar unit", &GFX1201, vec![mov(0, s(1, 1)), one(s_mov_b32, s(0, 1), &[imm(0)]), mov(0, s(0, 1))], "s_wait_alu 0xff9e"),
        ("SGPR from the vector unit", &GFX1201, vec![mov(0, s(1, 1)), first_lane(), mov(0, s(0, 1))], "s_wait_alu 0xf19f"),
        ("VCC from the vector unit", &GFX1201, vec![select(), compare(Vcc), select()], "s_wait_alu 0xff9d"),
        ("SGPR to memory", &GFX942, vec![first_lane(), load(1, 0)], "s_nop 0x4"),
        ("SGPR to the vector unit", &GFX942, vec![compare(Vcc), select()], "s_nop 0x1"),
        ("lane select", &GFX942, vec![first_lane(), one(v_readlane_b32, s(1, 1), &[v(0, 1), s(0, 1)])], "s_nop 0x3"),
        ("VCC to division", &GFX942, vec![compare(Vcc), one(v_div_fmas_f32, v(0, 1), &[v(0, 1); 3])], "s_nop 0x3"),
        ("VGPR to DPP", &GFX942, vec![mov(0, imm(0)), rotate], "s_nop 0x1"),
        ("VGPR to lane read", &GFX942, vec![mov(0, imm(0)), first_lane()], "s_nop 0x0"),
        ("transcendental forwarding", &GFX942, vec![exp(), mov(2, v(0, 1))], "s_nop 0x0"),
        ("packed forwarding", &GFX942, vec![one(v_pk_add_f32, v(0, 2), &[v(2, 2); 2]), mov(2, v(0, 1))], "s_nop 0x0"),
        ("dot forwarding", &GFX942, vec![one(v_dot4_u32_u8, v(0, 1), &[v(2, 1); 3]), mov(2, v(0, 1))], "s_nop 0x2"),
        ("wide store", &GFX942, vec![store(mem_store_b128, v(0, 4)), mov(3, imm(0))], "s_nop 0x1"),
        ("VGPR to product", &GFX942, vec![mov(10, imm(0)), mfma(0, 10, 4)], "s_nop 0x1"),
        ("product to anything", &GFX942, vec![mfma(0, 10, 4), mov(30, v(0, 1))], "s_nop 0x7"),
        ("product to shifted addend", &GFX942, vec![mfma(0, 10, 4), mfma(12, 10, 2)], "s_nop 0x5"),
        ("transcendental to swap", &GFX942, vec![exp(), one(v_swap_b32, v(0, 1), &[v(2, 1)])], "s_nop 0x0"),
        ("addend overwritten", &GFX942, vec![mfma(0, 10, 4), mov(4, imm(0))], "s_nop 0x2"),
        ("replay of loads", &GFX942, vec![scalar_load(2), scalar_load(0)], "s_nop 0x0"),
        ("replay of a store", &GFX942, vec![load(0, 8), store(mem_store_b32, v(3, 1))], "s_nop 0x0"),
    ]
}

#[test]
fn each_hazard_has_its_remedy() {
    for (name, chip, insts, remedy) in cases() {
        let mut expected: Vec<String> = insts
            .iter()
            .map(|inst| Text(inst, chip).to_string())
            .collect();
        expected.insert(expected.len() - 1, remedy.into());
        let listing = finished(vec![insts], chip);
        let lines = Vec::from_iter(listing.lines().skip(1).take(expected.len()));
        assert_eq!(lines, expected, "{name}");
    }
}

#[test]
fn loads_into_one_register_overlap_before_gfx12() {
    let load = |from| Inst::new(mem_load_b32, &[v(0, 1)], &[v(from, 2), Null]);
    for chip in [&GFX942, &GFX1100] {
        let listing = finished(vec![vec![load(2), load(4)]], chip);
        assert!(!listing.contains("s_wait"), "{listing}");
    }
}

#[test]
fn a_loop_does_not_wait_for_what_was_loaded_before_it() {
    let load = Inst::new(mem_load_b32, &[v(0, 1)], &[v(2, 2), Null]);
    let store = Inst::new(mem_store_b32, &[], &[v(2, 2), Null, v(0, 1)]);
    let listing = finished(
        vec![
            vec![load],
            vec![store, Inst::branch(s_cbranch_scc1, BlockId::new(1))],
        ],
        &GFX942,
    );
    let (before, inside) = listing.split_once(".L1:").unwrap();
    assert!(
        before.ends_with("s_waitcnt vmcnt(0)\n") && !inside.contains("s_wait"),
        "{listing}"
    );
}

#[test]
#[ignore = "needs the vendor tools"]
fn llvm_wants_each_remedy_and_no_more() {
    for chip in CHIPS {
        let cases: Vec<Case> = cases()
            .into_iter()
            .filter(|case| case.1.name == chip.name)
            .collect();
        let with_and_without = |case: &Case| {
            let listing = finished(vec![case.2.clone()], chip);
            [listing.replace(&format!("{}\n", case.3), ""), listing]
        };
        let listings: Vec<String> = cases.iter().flat_map(with_and_without).collect();
        let listings: Vec<&str> = listings.iter().map(String::as_str).collect();
        let added = missing_waits(&listings, chip, chip.name).unwrap();
        for (case, added) in cases.iter().zip(added.chunks(2)) {
            assert!(
                !added[0].is_empty() && added[1].is_empty(),
                "{}: {added:?}",
                case.0
            );
        }
    }
}

/// Programs that hold every row between them, with branches both ways.
fn random_listings(chip: &'static Chip, ops: impl Fn(&Op) -> bool, rounds: usize) -> Vec<String> {
    let mut random = Random::new(chip, Some(8));
    // Waits, barriers and cache operations stand only where the passes put them.
    let is_control = |op: &Op| op.has(Flags::BRANCH | Flags::ORDERED);
    let all: Vec<Op> = random
        .ops()
        .into_iter()
        .filter(|op| !is_control(op) && ops(op))
        .collect();
    // Left to chance, most hazards would hide behind the waits of the many memory instructions.
    let is_rare = |op: &Op| {
        op.has(Flags::CROSS_LANE | Flags::TRANSCENDENTAL | Flags::READS_VCC)
            || op.row().format == Format::Vop3p
    };
    let rare: Vec<Op> = all.iter().copied().filter(is_rare).collect();
    let mut listings = Vec::new();
    for _ in 0..rounds {
        let mut ops = all.clone();
        ops.extend((0..all.len() / 3).map(|_| random.pick(&rare)));
        random.rng.shuffle(&mut ops);
        for ops in ops.chunks(48) {
            let count = ops.len().div_ceil(8) as u32;
            let block = |(at, ops): (usize, &[Op])| {
                let mut insts: Vec<Inst> = ops.iter().map(|&op| random.legal(op)).collect();
                let (branch, target) = (
                    random.pick(&[s_cbranch_scc0, s_cbranch_vccnz]),
                    random.rng.u32(1..=count),
                );
                // As in real code, a branch on VCC has its comparison in the same block.
                if branch == s_cbranch_vccnz {
                    insts.insert(0, Inst::new(v_cmp_eq_u32, &[Vcc], &[v(0, 1), v(1, 1)]));
                }
                insts.extend(
                    (target as usize != at + 1)
                        .then(|| Inst::branch(branch, BlockId::new(target as usize))),
                );
                insts
            };
            listings.push(finished(
                ops.chunks(8).enumerate().map(block).collect(),
                chip,
            ));
        }
    }
    listings
}

fn assert_nothing_missing(listings: &[String], chip: &Chip, cpu: &str) {
    let listings: Vec<&str> = listings.iter().map(String::as_str).collect();
    let added =
        missing_waits(&listings, chip, cpu).unwrap_or_else(|error| panic!("{cpu}: {error}"));
    // On gfx12 LLVM may empty `dscnt` ahead of a loop, for speed, where we wait at each use inside it.
    let is_ahead_of_loop = |added: &str| {
        added.starts_with(r#"Pause { counts: [("DSCNT", 0)], alu: 0, wait_states: 0 }"#)
            && added.contains("before bb.")
    };
    for (listing, mut added) in listings.iter().zip(added) {
        added.retain(|added| !is_ahead_of_loop(added));
        assert!(added.is_empty(), "{listing}{cpu} needs {added:#?}");
    }
}

/// A few rounds in a hundred meet a wait that LLVM adds without need: for an MFMA whose addend is just
/// the last one's result, when another path to it has another MFMA.
#[test]
#[ignore = "needs the vendor tools"]
fn llvm_adds_nothing_to_random_code_from_every_row() {
    for chip in CHIPS {
        assert_nothing_missing(&random_listings(chip, |_| true, 12), chip, chip.name);
    }
}

/// Among all rows, too few instructions would meet a dot product's result.
#[test]
#[ignore = "needs the vendor tools"]
fn llvm_adds_nothing_after_dot_products() {
    use Op::*;
    let is_near = |op: &Op| {
        op.has(Flags::DOT)
            || matches!(
                op,
                v_fma_mix_f32
                    | v_mov_b32
                    | v_readfirstlane_b32
                    | v_exp_f32
                    | mem_load_b32
                    | mem_store_b32
                    | ds_store_b32
            )
    };
    for chip in CHIPS {
        assert_nothing_missing(&random_listings(chip, is_near, 40), chip, chip.name);
    }
}

#[test]
#[ignore = "needs the vendor tools"]
fn llvm_adds_nothing_for_any_relative() {
    for chip in CHIPS {
        let listings = random_listings(chip, |op| !op.has(Flags::OWN_CHIP), 3);
        for (relative, _) in chip.relatives {
            assert_nothing_missing(&listings, chip, relative);
        }
    }
}

#[test]
fn an_address_from_the_program_counter_is_extended_on_gfx12() {
    for chip in CHIPS {
        let address = super::link::relative_address(Reg::scalar(2, 2), -4096, chip);
        let extends = Text(&address[1], chip).to_string() == "s_sext_i32_i16 s3, s3";
        assert_eq!(extends, chip.name == "gfx1201");
    }
}
