//! Checks the nesting of brackets in a file, with another crate's generic reduce and scan.
//!
//! ```text
//! cargo run --release --example brackets -- data.json
//! ```
//!
//! All three kinds of bracket count alike, in strings too. Without a file it reads its own source.

use anyhow::ensure;
use isowave::prelude::*;
use isowave_toolbox::{carry_blocks, reduce, reduce_blocks, scan, scan_blocks};
use nesting::{Join, Stretch};

#[device]
mod nesting {
    use isowave::DeviceCopy;
    use isowave_toolbox::operator::Operator;

    /// What a stretch of text does to the depth of nesting, counted from its start.
    #[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy)]
    #[repr(C)]
    pub struct Stretch {
        pub last: i32,
        pub lowest: i32,
        pub highest: i32,
    }

    impl Stretch {
        pub fn of(byte: u8) -> Self {
            let last: i32 = match byte {
                b'(' | b'[' | b'{' => 1,
                b')' | b']' | b'}' => -1,
                _ => 0,
            };
            Self {
                last,
                lowest: last.min(0),
                highest: last.max(0),
            }
        }
    }

    /// One stretch after another, which is associative but not commutative.
    pub struct Join;

    impl Operator<Stretch> for Join {
        fn combine(left: Stretch, right: Stretch) -> Stretch {
            Stretch {
                last: left.last + right.last,
                lowest: left.lowest.min(left.last + right.lowest),
                highest: left.highest.max(left.last + right.highest),
            }
        }
    }
}

isowave::instantiate!(
    reduce_blocks<Stretch, Join>,
    scan_blocks<Stretch, Join>,
    carry_blocks<Stretch, Join>
);

#[kernel]
fn classify(text: &[u8], stretches: &mut [Stretch]) {
    let i = global_idx().x;
    if let Some(&byte) = text.get(i) {
        stretches[i] = Stretch::of(byte);
    }
}

#[derive(Debug, PartialEq)]
enum Verdict {
    Balanced { depth: i32 },
    Unclosed { count: i32 },
    Unopened { offset: usize },
}

fn check(device: &Device, text: &[u8]) -> isowave::Result<Verdict> {
    let mut stretches = device.zeros(text.len())?;
    let grid = Grid::cover(text.len());
    classify::launch(device, grid, &device.upload(text)?, &mut stretches)?;
    let whole = reduce::<Stretch, Join>(&stretches)?.unwrap_or_default();
    Ok(if whole.lowest < 0 {
        scan::<Stretch, Join>(&mut stretches)?;
        let offset = stretches.to_vec()?.partition_point(|s| s.lowest == 0);
        Verdict::Unopened { offset }
    } else if whole.last > 0 {
        Verdict::Unclosed { count: whole.last }
    } else {
        let depth = whole.highest;
        Verdict::Balanced { depth }
    })
}

fn check_on_host(text: &[u8]) -> Verdict {
    let (mut open, mut depth) = (0, 0);
    for (offset, byte) in text.iter().enumerate() {
        open += i32::from(b"([{".contains(byte)) - i32::from(b")]}".contains(byte));
        if open < 0 {
            return Verdict::Unopened { offset };
        }
        depth = depth.max(open);
    }
    match open {
        0 => Verdict::Balanced { depth },
        count => Verdict::Unclosed { count },
    }
}

fn main() -> anyhow::Result<()> {
    let text = isowave_examples::read_text(include_bytes!("brackets.rs"))?;
    let device = Device::best()?;
    let verdict = check(&device, &text)?;
    ensure!(verdict == check_on_host(&text), "the host disagrees");
    println!("{verdict:?}, over {} bytes, on {device}", text.len());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use isowave_examples::test_devices;
    use isowave_toolbox::operator::{Max, Sum};

    isowave_examples::memory_tests!();

    #[test]
    fn verdicts_match_the_host() -> isowave::Result<()> {
        let deep = "[a".repeat(700) + &"]".repeat(700);
        let cases = [
            (String::new(), Verdict::Balanced { depth: 0 }),
            (")(".to_owned(), Verdict::Unopened { offset: 0 }),
            (deep[..2090].to_owned(), Verdict::Unclosed { count: 10 }),
            (deep.repeat(3) + "}{", Verdict::Unopened { offset: 6300 }),
            (deep, Verdict::Balanced { depth: 700 }),
        ];
        for device in test_devices()? {
            for (text, verdict) in &cases {
                assert_eq!(check_on_host(text.as_bytes()), *verdict);
                assert_eq!(check(&device, text.as_bytes())?, *verdict, "on {device}");
            }
        }
        Ok(())
    }

    #[test]
    fn the_librarys_own_instances_work_at_every_depth_of_recursion() -> isowave::Result<()> {
        for device in test_devices()? {
            for len in [0, 1, 255, 256, 257, 65_537] {
                let data: Vec<u32> = (0..len).map(|i| i * 7 % 101).collect();
                let mut buffer = device.upload(&data)?;
                let mut sums = data.clone();
                (1..sums.len()).for_each(|i| sums[i] += sums[i - 1]);
                assert_eq!(reduce::<u32, Sum>(&buffer)?.as_ref(), sums.last());
                scan::<u32, Sum>(&mut buffer)?;
                assert!(buffer.to_vec()? == sums, "{len} on {device}");
            }
            let floats = device.upload(&[-1.5, 8.0, 0.25])?;
            assert_eq!(reduce::<f32, Max>(&floats)?, Some(8.0));
            assert_eq!(reduce::<f32, Sum>(&floats)?, Some(6.75));
        }
        Ok(())
    }
}
