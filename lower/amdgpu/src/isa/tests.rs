//! Every row of the opcode table against `llvm-mc`, with seeded random operands.

use super::random::Random;
use super::*;
use crate::target::{CHIPS, Chip};
use crate::witness::run;

/// The text and the bytes that `llvm-mc` reports for each instruction of its input.
fn encodings(cpu: &str, arguments: &[&str], input: &str) -> Vec<(String, String)> {
    let target = ["-triple=amdgcn-amd-amdhsa", "-mcpu", cpu, "-show-encoding"];
    let listing = run(
        "llvm-mc-22",
        &[&target, arguments].concat(),
        input.as_bytes(),
    );
    let listing =
        String::from_utf8(listing.unwrap_or_else(|error| panic!("{cpu}: {error}"))).unwrap();
    let rows = listing
        .lines()
        .filter_map(|line| line.split_once("; encoding: "));
    rows.map(|(text, bytes)| (text.trim().to_string(), bytes.to_string()))
        .collect()
}

/// The text and the bytes of `count` instructions for each of `ops`.
fn samples(
    chip: &'static Chip,
    count: usize,
    ops: impl Fn(&Op) -> bool,
) -> (Vec<String>, Vec<String>) {
    let mut random = Random::new(chip, None);
    let ops = random.ops().into_iter().filter(ops);
    let sample = |op| {
        let (inst, mut words) = (random.legal(op), Vec::new());
        encode(&inst, chip, &mut words);
        let bytes = words.iter().flat_map(|word| word.to_le_bytes());
        let bytes: Vec<String> = bytes.map(|byte| format!("{byte:#04x}")).collect();
        (
            Text(&inst, chip).to_string(),
            format!("[{}]", bytes.join(",")),
        )
    };
    ops.flat_map(|op| std::iter::repeat_n(op, count))
        .map(sample)
        .unzip()
}

fn round_trip(cpu: &str, (texts, ours): &(Vec<String>, Vec<String>)) -> Vec<String> {
    let assembled = encodings(cpu, &[], &texts.join("\n"));
    assert_eq!(assembled.len(), ours.len());
    let differs = |n: &usize| ours[*n] != assembled[*n].1;
    let describe = |n: usize| format!("{cpu}: {} is {}, not {}", texts[n], assembled[n].1, ours[n]);
    (0..ours.len()).filter(differs).map(describe).collect()
}

#[test]
#[ignore = "needs the vendor tools"]
fn every_row_round_trips_through_llvm_mc() {
    for chip in CHIPS {
        let samples = samples(chip, 32, |_| true);
        let wrong = round_trip(chip.name, &samples);
        assert!(
            wrong.is_empty(),
            "{:#?}",
            Vec::from_iter(wrong.iter().step_by(wrong.len() / 20 + 1))
        );
        let disassembled = encodings(chip.name, &["--disassemble"], &samples.1.join("\n"));
        assert_eq!(disassembled.len(), samples.0.len());
        for (ours, (theirs, _)) in samples.0.iter().zip(&disassembled) {
            assert_eq!(
                ours.split(' ').next(),
                theirs.split(' ').next(),
                "{}",
                chip.name
            );
        }
    }
}

#[test]
#[ignore = "needs the vendor tools"]
fn every_row_has_the_same_bytes_on_each_relative() {
    for chip in CHIPS {
        let samples = samples(chip, 3, |op| !op.has(Flags::OWN_CHIP));
        for (relative, _) in chip.relatives {
            assert_eq!(round_trip(relative, &samples), [""; 0]);
        }
    }
}

/// LLVM knows the format numbers by name, since typed buffer instructions hold the same field.
#[test]
#[ignore = "needs the vendor tools"]
fn buffer_formats_have_the_numbers_that_llvm_gives_their_names() {
    use isowave_ir::Format::*;
    let types = [
        ("UNORM", &[Unorm8, Unorm16][..]),
        ("SNORM", &[Snorm8, Snorm16]),
        ("UINT", &[U8, U16, U32]),
        ("SINT", &[I8, I16, I32]),
        ("FLOAT", &[F16, F32]),
    ];
    for chip in CHIPS {
        let (mut named, mut numbered) = (String::new(), String::new());
        for (kind, format) in types
            .iter()
            .flat_map(|(kind, all)| all.iter().map(move |&one| (kind, one)))
        {
            for channels in [1, 2, 4] {
                let sizes = vec![(8 * format.channel_bytes()).to_string(); channels].join("_");
                let field = chip.buffer_words(16, Some((format, channels)))[1] >> 12 & 127;
                let (name, number) = match chip.family {
                    // The instruction has the two fields in the other order.
                    Family::Gfx9 => (
                        format!("BUF_DATA_FORMAT_{sizes},BUF_NUM_FORMAT_{kind}"),
                        field >> 3 | (field & 7) << 4,
                    ),
                    _ => (format!("BUF_FMT_{sizes}_{kind}"), field),
                };
                named += &format!("tbuffer_load_format_x v0, off, s[0:3], s0 format:[{name}]\n");
                numbered += &format!("tbuffer_load_format_x v0, off, s[0:3], s0 format:{number}\n");
            }
        }
        let both = encodings(chip.name, &[], &(named + &numbered));
        assert_eq!(both[..36], both[36..], "{}", chip.name);
    }
}

/// The widths of dword 3's fields are those in the ROCm runtime's headers, from the lowest: four
/// selectors, the format (on gfx9, of the numbers and of the data), unused ones, the range check.
#[test]
fn a_buffer_descriptor_has_the_fields_that_mesa_gives_it() {
    let pack = |fields: &[(u32, u32)]| {
        fields
            .iter()
            .rfold(0, |word, (bits, value)| word << bits | value)
    };
    let xyzw = pack(&[(3, 4), (3, 5), (3, 6), (3, 7)]);
    for chip in CHIPS {
        let (raw, structured) = match chip.family {
            Family::Gfx9 => [pack(&[(12, xyzw), (3, 7), (4, 4)]); 2].into(),
            _ => [3, 1]
                .map(|check| pack(&[(12, xyzw), (6, 22), (10, 0), (2, check)]))
                .into(),
        };
        assert_eq!(chip.buffer_words(0, None), [0, raw]);
        assert_eq!(
            chip.buffer_words(16383, None),
            [pack(&[(16, 0), (14, 16383)]), structured]
        );
    }
}
