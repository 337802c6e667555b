//! Every row of the opcode table against `llvm-mc`, with seeded random operands.

use super::*;
use crate::mir::{Inst, Operand, Reg, Segment};
use crate::target::GFX1100;
use crate::witness::run;
use fastrand::Rng;

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn register(random: &mut Rng, file: File, size: u8) -> Operand {
    let count = if file == File::Vector { 256 } else { 104 };
    let mut reg = Reg {
        file,
        index: random.u32(..count + 1 - u32::from(size)),
        size,
    };
    reg.index -= reg.index % reg.alignment();
    reg.into()
}

fn constant(random: &mut Rng, kind: Kind) -> Operand {
    let wide = kind.size(1) == 2;
    let float = pick(
        random,
        &[0.5f32, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 3.0, -0.0],
    );
    let bits = match random.u32(..5) {
        0 => (i64::from(random.u32(..90)) - 20) as u64,
        1 if wide => f64::from(float).to_bits(),
        1 => float.to_bits().into(),
        2 => pick(random, &[0x3e22_f983, 0x3fc4_5f30_6dc9_c882, 3 << 32]),
        _ if kind == Kind::F64 => random.u64(..) << 32,
        _ => random.u64(..) >> 32,
    };
    let bits = if wide { bits } else { bits & 0xffff_ffff };
    Operand::Const(if is_encodable(bits, kind) { bits } else { 7 })
}

fn random_dual(random: &mut Rng) -> Inst {
    let literal = Operand::Const(random.u32(..).into());
    let [x, y] = [0, 1].map(|half| {
        let ops: Vec<Op> = DUALS
            .iter()
            .map(|dual| dual.0)
            .filter(|op| half == 1 || op.can_lead_dual())
            .collect();
        let op = pick(random, &ops);
        let [def, first, second] =
            [(); 3].map(|()| Reg::vector(random.u32(..128) * 2 + half, 1).into());
        let scalar = register(random, File::Scalar, 1);
        let first = pick(random, &[first, first, scalar, literal, Operand::Const(3)]);
        Inst::new(op, &[def], &[first, second, def][..op.row().srcs.len()])
    });
    Inst::dual(&x, &y)
}

fn random_inst(op: Op, random: &mut Rng) -> Inst {
    if op == Op::v_dual {
        return random_dual(random);
    }
    let row = op.row();
    let mut inst = Inst::bare(op);
    for &kind in row.defs {
        inst.defs.push(match (kind, random.u32(..4)) {
            (Kind::Mask, 0 | 1) => Operand::Vcc,
            (Kind::Mask, 2) if row.format == Format::Vopc => Operand::Exec,
            (Kind::Mask, 2) => Operand::Null,
            (Kind::S1, 0) if op.is_salu() => pick(
                random,
                &[Operand::Exec, Operand::Vcc, Operand::M0, Operand::Null],
            ),
            _ => register(random, kind.file().unwrap(), kind.size(1)),
        });
    }
    let fixed_scalars = row.srcs.contains(&Kind::Mask) || op.has(Flags::READS_VCC);
    let mut bus = 2 - u32::from(op.has(Flags::NARROW_BUS)) - u32::from(fixed_scalars);
    let mut has_constant = false;
    for (n, &kind) in row.srcs.iter().enumerate() {
        let file = kind.file().unwrap_or_else(|| {
            let scalar = bus > 0 && random.u32(..2) == 0;
            bus -= u32::from(scalar);
            if scalar { File::Scalar } else { File::Vector }
        });
        let may_be_constant = file == File::Scalar && is_encodable(0, kind) && !has_constant;
        inst.srcs.push(match (kind, random.u32(..4)) {
            (_, 0 | 1) if may_be_constant => {
                has_constant = true;
                constant(random, kind)
            }
            (Kind::Mask, 0 | 1) => Operand::Vcc,
            (Kind::U32, 2) if op.is_salu() => pick(random, &[Operand::Exec, Operand::M0]),
            (Kind::U64, 2) => pick(random, &[Operand::SharedBase, Operand::PrivateBase]),
            (Kind::S1, 0) => Operand::Null,
            _ => register(random, file, kind.size(1)),
        });
        if matches!(kind, Kind::F32 | Kind::F64)
            && inst.srcs[n].reg().is_some()
            && random.u32(..3) == 0
        {
            inst.neg |= (random.u32(..2) as u8) << n;
            inst.abs |= (random.u32(..2) as u8) << n;
        }
    }
    if op.has(Flags::TIED) {
        inst.srcs[2] = inst.defs[0];
    }
    match row.format {
        Format::Vop1 | Format::Vop2 => {
            let plain = |operand: &Operand| operand.is_vector() && operand.reg().unwrap().size == 1;
            let eligible = inst.defs.iter().chain(&inst.srcs).all(plain);
            if eligible && !op.has(Flags::SHORT_ONLY | Flags::LONG_ONLY) && random.u32(..2) == 0 {
                inst.lane_xor = Some(random.u32(..16) as u8);
            }
        }
        Format::Mimg => {
            let (axes, is_store) = (random.u8(1..=3), op == Op::image_store);
            let channels = if is_store { 15 } else { random.u8(1..16) };
            inst.srcs[usize::from(is_store)] = register(
                random,
                File::Vector,
                axes + u8::from(op == Op::image_sample_l),
            );
            inst.defs
                .fill(register(random, File::Vector, channels.count_ones() as u8));
            inst = inst.with_image(channels, axes.into());
        }
        Format::Smem => inst.imm = random.u32(..1 << 20) as i32,
        Format::Ds => inst.imm = random.u32(..1 << 16) as i32,
        Format::Flat => random_address(&mut inst, random),
        _ if op == Op::s_clause => inst.imm = random.i32(1..32),
        _ if op == Op::s_delay_alu => {
            inst.imm = random.i32(0..12) << 7 | random.i32(0..6) << 4 | random.i32(0..12)
        }
        _ if op == Op::s_waitcnt => inst.imm = (random.u32(..1 << 12) << 4 | 7) as i32,
        _ if op.has(Flags::IMMEDIATE | Flags::BRANCH) => inst.imm = random.u32(..1 << 15) as i32,
        _ => {}
    }
    inst
}

fn random_address(inst: &mut Inst, random: &mut Rng) {
    let atomic = inst.op.has(Flags::LOADS) && inst.op.has(Flags::STORES);
    let segments = [Segment::Global, Segment::Flat, Segment::Scratch];
    inst.segment = pick(random, &segments[..if atomic { 2 } else { 3 }]);
    inst.imm = random.u32(..8192) as i32 - 4096;
    inst.atomic = random.u32(..2) == 0;
    if atomic && random.u32(..2) == 0 {
        inst.defs.clear();
    }
    let (address, base) = match inst.segment {
        Segment::Flat => {
            inst.imm &= 4095;
            (2, 0)
        }
        Segment::Global => pick(random, &[(2, 0), (1, 2)]),
        Segment::Scratch => pick(random, &[(0, 0), (1, 0), (0, 1)]),
    };
    for (n, file, size) in [(0, File::Vector, address), (1, File::Scalar, base)] {
        inst.srcs[n] = if size == 0 {
            Operand::Null
        } else {
            register(random, file, size)
        };
    }
}

/// The bytes that `llvm-mc` reports for each instruction of its input.
fn encodings(arguments: &[&str], input: &str) -> Vec<(String, String)> {
    let target = [
        "-triple=amdgcn-amd-amdhsa",
        "-mcpu=gfx1100",
        "-show-encoding",
    ];
    let listing = run(
        "llvm-mc-22",
        &[&target, arguments].concat(),
        input.as_bytes(),
    )
    .unwrap();
    let listing = String::from_utf8(listing).unwrap();
    let rows = listing
        .lines()
        .filter_map(|line| line.split_once("; encoding: "));
    rows.map(|(text, bytes)| (text.trim().to_string(), bytes.to_string()))
        .collect()
}

#[test]
#[ignore = "needs the vendor tools"]
fn every_row_round_trips_through_llvm_mc() {
    let mut random = Rng::with_seed(1);
    let (mut texts, mut ours) = (Vec::new(), Vec::new());
    for &op in Op::ALL
        .iter()
        .filter(|op| op.row().format != Format::Pseudo)
    {
        for _ in 0..64 {
            let inst = random_inst(op, &mut random);
            let mut words = Vec::new();
            encode(&inst, &GFX1100, &mut words);
            let bytes = words.iter().flat_map(|word| word.to_le_bytes());
            let bytes: Vec<String> = bytes.map(|byte| format!("{byte:#04x}")).collect();
            texts.push(Text(&inst, &GFX1100).to_string());
            ours.push(format!("[{}]", bytes.join(",")));
        }
    }
    let assembled = encodings(&[], &texts.join("\n"));
    let disassembled = encodings(&["--disassemble"], &ours.join("\n"));
    assert_eq!(
        (assembled.len(), disassembled.len()),
        (ours.len(), ours.len())
    );
    let mnemonic = |text: &str| text.split(' ').next().unwrap().to_string();
    for (n, text) in texts.iter().enumerate() {
        assert_eq!(ours[n], assembled[n].1, "{text}");
        assert_eq!(mnemonic(text), mnemonic(&disassembled[n].0), "{}", ours[n]);
    }
}
