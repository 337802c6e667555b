//! Buffer instructions, as clang selects them for LLVM's intrinsics.

use super::{CHIPS, assemble_for, compile, launch};
use isowave_emu::{ErrorKind, Launch, Memory, Module, Result};
use std::array::from_fn;

const THREADS: usize = 64;
/// Channels x, y, z and w, each from itself.
const IDENTITY: u32 = 0xfac;

type Data = [[u32; 4]; THREADS];

/// A launch of `buffers.cpp` on 512 words, of which word `i` starts as `1000 + i`.
#[derive(Clone, Copy)]
struct Case<'a> {
    module: &'a Module,
    stride: u32,
    records: u32,
    flags: u32,
    scalar: u32,
    data: Data,
}

impl Case<'_> {
    /// Returns the threads' data and the memory.
    fn run(self, name: &str, place: impl Fn(u32) -> [u32; 2]) -> Result<(Data, Vec<u32>)> {
        let memory = Memory::new(1 << 20);
        let places = (0..THREADS as u32).flat_map(place).collect();
        let contents: [Vec<u32>; 3] = [(1000..1512).collect(), places, self.data.concat()];
        let addresses = contents.each_ref().map(|words| {
            let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            let address = memory.allocate(bytes.len()).unwrap();
            memory.write(address, &bytes).unwrap();
            address
        });
        let numbers = [self.stride, self.records, self.flags, self.scalar];
        let mut params = addresses.map(u64::to_le_bytes).concat();
        params.extend(numbers.map(u32::to_le_bytes).concat());
        let launch = Launch::new([1; 3], [THREADS as u32, 1, 1], &params);
        self.module.kernel(name)?.launch(&memory, &launch)?;
        let read = |buffer: usize| -> Vec<u32> {
            let mut bytes = vec![0; 4 * contents[buffer].len()];
            memory.read(addresses[buffer], &mut bytes).unwrap();
            (bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes)).collect()
        };
        Ok((read(2).as_chunks().0.try_into().unwrap(), read(0)))
    }
}

fn data(word: impl Fn(u32, u32) -> u32) -> Data {
    from_fn(|thread| from_fn(|at| word(thread as u32, at as u32)))
}

fn memory(changed: impl Fn(u32) -> Option<u32>) -> Vec<u32> {
    (0..512)
        .map(|at| changed(at).unwrap_or(1000 + at))
        .collect()
}

/// Word `at` of a buffer of `words`.
fn word(at: u32, words: u32) -> u32 {
    if at < words { 1000 + at } else { 0 }
}

#[test]
#[ignore = "needs the vendor tools"]
fn accesses_out_of_range_are_zero_or_dropped() {
    for chip in CHIPS {
        let module = &Module::load(&compile(chip, "buffers.cpp", &[])).unwrap();
        // The last word of a descriptor, from CDNA's two numbers or RDNA's format and check.
        let flags = |cdna: u32, rdna: u32, check: u32| match chip {
            "gfx942" => cdna << 12 | IDENTITY,
            _ => check << 28 | rdna << 12 | IDENTITY,
        };
        let raw = Case {
            module,
            stride: 0,
            records: 200,
            flags: flags(4 << 3 | 7, 22, 3),
            scalar: 0,
            data: data(|thread, at| 4 * thread + at),
        };
        check_raw(raw, chip == "gfx942");
        let structured = Case {
            stride: 20,
            records: 40,
            flags: flags(4 << 3 | 7, 22, 1),
            ..raw
        };
        check_structured(structured);
        let unorm8 = flags(10 << 3, 42, 1);
        check_formatted(Case {
            stride: 4,
            flags: unorm8,
            ..structured
        });
        if chip != "gfx942" {
            let within_stride = Case {
                flags: flags(0, 22, 0),
                ..structured
            };
            let (found, _) = within_stride.run("struct_load", |_| [1, 12]).unwrap();
            assert_eq!(found[0], [1008, 1009, 0, 0]);
        }
    }
}

fn check_raw(raw: Case<'_>, counts_scalar_offset: bool) {
    // The first two offsets are negative until the instruction adds its own.
    let (found, _) = raw
        .run("raw_load", |t| [0, (4 * t).wrapping_sub(8)])
        .unwrap();
    assert_eq!(found, data(|t, at| word(t + at, 50)));
    let unbound = Case { flags: 0, ..raw };
    assert_eq!(
        unbound.run("raw_load", |_| [0; 2]).unwrap().0,
        data(|_, _| 0)
    );
    let (_, found) = raw.run("raw_store", |t| [0, 16 * t]).unwrap();
    assert_eq!(found, memory(|at| (at < 50).then_some(at)));
    let (found, _) = raw.run("raw_narrow", |t| [0, 100 * t]).unwrap();
    assert_eq!(
        found.map(|[a, b, ..]| [a as i32, b as i32])[..3],
        [[-24, 1000], [1, 1025], [0; 2]]
    );

    let limits = Case {
        data: data(|_, _| 1010),
        ..raw
    };
    let (old, found) = limits.run("raw_increment", |t| [0, 4 * t]).unwrap();
    assert_eq!(old.map(|words| words[0]), from_fn(|t| word(t as u32, 50)));
    assert_eq!(
        found,
        memory(|at| (at < 50).then_some(if at < 10 { 1001 + at } else { 0 }))
    );

    let moved = Case { scalar: 192, ..raw };
    let (found, _) = moved.run("scalar_load", |_| [0; 2]).unwrap();
    assert_eq!(found[0], [1048, 1049, 0, 0]);
    let moved = Case { scalar: 100, ..raw };
    assert_eq!(
        moved.run("raw_load", |_| [0; 2]).unwrap().0[0],
        [1027, 1028, 1029, 1030]
    );
    match moved.run("raw_load", |_| [0, 84]) {
        Ok((found, _)) => assert!(counts_scalar_offset && found[0] == [1048, 1049, 0, 0]),
        Err(error) => assert!(!counts_scalar_offset && error.kind() == ErrorKind::WildAddress),
    }
}

fn check_structured(case: Case<'_>) {
    let moved = Case {
        scalar: 400,
        ..case
    };
    let (found, _) = moved.run("struct_load", |t| [t, 4]).unwrap();
    assert_eq!(found, data(|t, at| u32::from(t < 40) * (1101 + 5 * t + at)));
    // Its product with the stride wraps to zero.
    assert_eq!(
        case.run("struct_load", |_| [1 << 30, 0]).unwrap().0,
        data(|_, _| 0)
    );
    let (_, found) = case.run("struct_store", |t| [t, 0]).unwrap();
    assert_eq!(
        found,
        memory(|at| (at < 200 && at % 5 < 4).then(|| at - at / 5))
    );
    let swaps = Case {
        data: data(|_, at| [7, 1011, 0, 0][at as usize]),
        ..case
    };
    let (old, found) = swaps.run("struct_exchange", |t| [t, 0]).unwrap();
    assert_eq!(
        old.map(|words| words[0]),
        from_fn(|t| word(5 * t as u32 + 1, 200))
    );
    assert_eq!(found, memory(|at| (at == 11).then_some(7)));
}

fn check_formatted(case: Case<'_>) {
    let (found, _) = case.run("format_load", |t| [t, 0]).unwrap();
    let channel = |t, at: u32| f32::from((word(t, 40) >> (8 * at)) as u8) / 255.0;
    assert_eq!(found, data(|t, at| channel(t, at).to_bits()));
    let values = data(|_, at| [0.5, 7.0, f32::NAN, 0.1][at as usize].to_bits());
    let (_, found) = Case {
        data: values,
        ..case
    }
    .run("format_store", |t| [t, 0])
    .unwrap();
    assert_eq!(found, memory(|at| (at < 40).then_some(0x1a00_ff80)));
}

/// The assembler turns each format's name into its number.
#[test]
#[ignore = "needs the vendor tools"]
fn formats_are_numbered_as_llvm_names_them() {
    const WORD: u32 = 0x4040_c281;
    let mut formats = Vec::new();
    for (bits, counts) in [(8, &[1, 2, 4][..]), (16, &[1, 2, 4]), (32, &[1, 2, 3, 4])] {
        let numbers = [
            "UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "FLOAT",
        ];
        let numbers = &numbers[if bits == 32 { 4 } else { 0 }..if bits == 8 { 6 } else { 7 }];
        formats.extend(
            counts
                .iter()
                .flat_map(|&n| numbers.iter().map(move |&s| (bits, n, s)))
                .collect::<Vec<_>>(),
        );
    }
    let expected = formats
        .iter()
        .flat_map(|&(bits, count, number): &(u32, u32, &str)| {
            (0..4).map(move |channel| {
                let raw = WORD >> (channel * bits % 32) << (32 - bits);
                let (unsigned, signed) = (raw >> (32 - bits), raw as i32 >> (32 - bits));
                match number {
                    "UINT" | "SINT" if channel >= count => u32::from(channel == 3),
                    _ if channel >= count => f32::from(channel == 3).to_bits(),
                    "UNORM" => (unsigned as f32 / ((1 << bits) - 1) as f32).to_bits(),
                    "SNORM" => (signed as f32 / ((1 << (bits - 1)) - 1) as f32).to_bits(),
                    "USCALED" => (unsigned as f32).to_bits(),
                    "SSCALED" => (signed as f32).to_bits(),
                    "SINT" => signed as u32,
                    "FLOAT" if bits == 16 => {
                        [-3.251_953_1f32, 2.125][channel as usize % 2].to_bits()
                    }
                    _ => unsigned,
                }
            })
        });
    let expected: Vec<_> = expected.collect();
    for chip in CHIPS {
        let mut body = format!(
            "s_mov_b64 s[12:13], s[10:11]; s_mov_b32 s14, 1024; s_mov_b32 s15, 0x30020fac
            s_mov_b32 s4, 1008; v_mov_b32 v4, {WORD}; v_mov_b32 v5, v4; v_mov_b32 v6, v4
            v_mov_b32 v7, v4; buffer_store_dwordx4 v[4:7], off, s[12:15], s4"
        );
        for (at, (bits, count, number)) in formats.iter().enumerate() {
            let layout = vec![bits.to_string(); *count as usize].join("_");
            let format = match chip {
                "gfx942" => format!("BUF_DATA_FORMAT_{layout},BUF_NUM_FORMAT_{number}"),
                _ => format!("BUF_FMT_{layout}_{number}"),
            };
            body += &format!(
                "; tbuffer_load_format_xyzw v[8:11], off, s[12:15], s4 format:[{format}]
                s_waitcnt 0; global_store_dwordx4 v1, v[8:11], s[10:11] offset:{}",
                16 * at
            );
        }
        let (words, _) = launch(&assemble_for(chip, &body, ""), [1; 3], [1; 3]).unwrap();
        assert_eq!(words[..expected.len()], expected, "{chip}");
    }
}
