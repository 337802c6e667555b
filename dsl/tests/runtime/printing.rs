//! `println!` in kernels, and the runtime's own reports. The output is read from a child process.

use crate::on_each_device;
use isowave::prelude::*;
use std::process::Command;

const CHILD: &str = "ISOWAVE_TEST_CHILD";
const START: &str = "== start\n";
const END: &str = "== end\n";

/// What `body` prints on each device, and all that goes to standard error.
fn output_of(body: impl Fn(&Device) -> isowave::Result<()>) -> Option<(Vec<String>, String)> {
    if std::env::var_os(CHILD).is_some() {
        on_each_device(|device| {
            print!("{START}");
            body(device).inspect(|()| print!("{END}"))
        });
        return None;
    }
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--nocapture", "--exact"])
        .arg(std::thread::current().name().unwrap())
        .envs([(CHILD, "1"), ("ISOWAVE_FALLBACKS", "1")])
        .output()
        .unwrap();
    let stdout = String::from_utf8(output.stdout).unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{stderr}");
    let runs = stdout.split(START).skip(1);
    let runs: Vec<_> = runs
        .map(|run| run.split(END).next().unwrap().to_owned())
        .collect();
    assert!(!runs.is_empty());
    Some((runs, stderr))
}

#[kernel]
fn describe(n: i16, x: f32, big: u64) {
    println!();
    println!("{{plain}} \"é\"");
    print!("{n:>5} {n:#x} ");
    println!("{x} {x:?} {:.3} {} {:?}", x as f64 / 3.0, n < 0, big);
    println!(
        "{0} {1} {2} {3} {4} {5} {6} {7} {8} {0}",
        big,
        1,
        2,
        3,
        4,
        5,
        6,
        7,
        char::from(b'x')
    );
}

#[test]
fn lines_are_formatted_and_follow_their_launches() {
    let Some((runs, _)) = output_of(|device| {
        describe::launch(device, Grid::new(1, 1), -2, 1.0, u64::MAX)?;
        println!("between");
        describe::launch(device, Grid::new(1, 1), 255, 0.1, 0)
    }) else {
        return;
    };
    let expected = "
{plain} \"é\"
   -2 0xfffe 1 1.0 0.333 true 18446744073709551615
18446744073709551615 1 2 3 4 5 6 7 x 18446744073709551615
between

{plain} \"é\"
  255 0xff 0.1 0.1 0.033 false 0
0 1 2 3 4 5 6 7 x 0
";
    runs.iter().for_each(|run| assert_eq!(run, expected));
}

#[kernel]
fn count(rounds: usize, survivors: usize) {
    let i = global_idx().x;
    for round in 0..rounds {
        println!("{i} {round}");
    }
    assert!(i < survivors);
}

#[test]
fn each_threads_lines_are_in_order_and_survive_a_panic() {
    let Some((runs, _)) = output_of(|device| {
        let launched = count::launch(device, Grid::new(3, 40), 3, 119);
        assert!(launched.unwrap_err().panic().is_some());
        Ok(())
    }) else {
        return;
    };
    let expected: Vec<_> = (0..360).map(|n| format!("{} {}", n / 3, n % 3)).collect();
    for run in runs {
        let mut lines: Vec<_> = run.lines().collect();
        lines.sort_by_key(|line| line.split(' ').next().unwrap().parse::<u32>().unwrap());
        assert_eq!(lines, expected);
    }
}

#[test]
fn a_full_log_is_reported_and_reused() {
    let Some((runs, stderr)) = output_of(|device| {
        count::launch(device, Grid::new(1, 256), 200, 256)?;
        count::launch(device, Grid::new(1, 1), 1, 1)
    }) else {
        return;
    };
    let notes = stderr.matches("`count` printed more than its log").count();
    assert_eq!(notes, runs.len());
    for run in runs {
        assert_eq!(run.lines().count(), (1usize << 17).div_ceil(3) + 1);
        assert!(run.ends_with("\n0 0\n"));
    }
}

#[kernel]
fn loose(x: &mut [u32]) {
    if x[0] == 1 {
        x[global_idx().x] = 2;
    }
}

#[kernel]
fn snug(x: &mut [u32]) {
    x[global_idx().x] = 0;
}

#[test]
fn a_kernel_that_fails_its_precondition_is_named_once() {
    let Some((runs, stderr)) = output_of(|device| {
        let mut x = device.zeros(4)?;
        snug::launch(device, Grid::new(1, 4), &mut x)?;
        loose::launch(device, Grid::new(1, 8), &mut x)?;
        loose::launch(device, Grid::new(1, 9), &mut x)
    }) else {
        return;
    };
    assert_eq!(
        stderr.matches("`loose` fails its precondition").count(),
        runs.len()
    );
    assert!(!stderr.contains("`snug`"), "{stderr}");
}
