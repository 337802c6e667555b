//! The failures, then the tables, which come last so that a cut log keeps them.

use crate::goals;
use crate::jobs::{Job, is_stand_in};
use crate::supervise::Reply;
use isowave_bench::row;
use isowave_bench::table::{self, geometric_mean};
use std::collections::BTreeMap;
use std::time::Duration;
use std::{env, fs};

/// `bench/hardware/pack` leaves it beside the program.
fn commit() -> String {
    let file = env::current_exe().map(|program| program.with_file_name("commit"));
    let text = file.and_then(fs::read_to_string);
    text.map_or("unknown".to_owned(), |text| text.trim().to_owned())
}

fn case_rows(cases: &[(Job, Reply)]) -> Vec<Vec<String>> {
    let mut subjects = BTreeMap::<String, [usize; 2]>::new();
    for (job, reply) in cases {
        let subject = job.name().split("::").take(1).collect();
        subjects.entry(subject).or_default()[usize::from(reply.is_err())] += 1;
    }
    let counts = |(subject, [passed, failed]): (String, [usize; 2])| row![subject, passed, failed];
    subjects.into_iter().map(counts).collect()
}

fn timing_rows(timings: &[(Job, Reply)], caveat: &str) -> Vec<Vec<String>> {
    let (mut rows, mut unchecked, mut checked) = (Vec::new(), Vec::new(), Vec::new());
    let ratio = |ratio: f64| format!("{ratio:.3}");
    for (job, reply) in timings {
        if let (Job::Goals(..), Ok(_)) = (job, reply) {
            rows.push(row![job.name(), 1, 0]);
            continue;
        }
        let words = reply.as_deref().unwrap_or_default().split(' ');
        let micros: Vec<f64> = words.filter_map(|word| word.parse().ok()).collect();
        let [peer, without, with] = micros[..] else {
            rows.push(row![job.name(), 0, 1]);
            continue;
        };
        unchecked.push(without / peer);
        checked.push(with / peer);
        let [a, b, c] = [peer, without, with].map(|micros| format!("{micros:.1}"));
        let [first, second] = [without / peer, with / peer].map(ratio);
        rows.push(row![job.name(), 1, 0, a, b, first, c, second, caveat]);
    }
    if !checked.is_empty() {
        let [first, second] = [unchecked, checked].map(|ratios| ratio(geometric_mean(&ratios)));
        rows.push(row![
            "geometric mean",
            "",
            "",
            "",
            "",
            first,
            "",
            second,
            caveat
        ]);
    }
    rows
}

fn goal_table(timings: &[(Job, Reply)]) -> String {
    let mut rows = vec![goals::HEADINGS.map(String::from).to_vec()];
    for timing in timings {
        if let (Job::Goals(..), Ok(answer)) = timing {
            rows.extend(goals::rows(answer));
        }
    }
    match rows.len() {
        1 => String::new(),
        _ => format!("\n{}", table::render(&rows)),
    }
}

pub fn render(
    card: &str,
    cases: &[(Job, Reply)],
    timings: &[(Job, Reply)],
    took: Duration,
) -> String {
    let (mut text, mut failures) = (String::new(), 0);
    for (job, reply) in cases.iter().chain(timings) {
        if let Err(reason) = reply {
            text += &format!("FAILED {}: {reason:.400}\n", job.name());
            failures += 1;
        }
    }
    let (title, caveat) = match is_stand_in(card) {
        true => ("REHEARSAL WITHOUT A GPU, at small sizes", "NOT HARDWARE"),
        false => ("Hardware check", ""),
    };
    let mut rows = vec![row![
        "",
        "passed",
        "failed",
        "C++ us",
        "unchecked us",
        "ratio",
        "checked us",
        "ratio"
    ]];
    rows.extend(case_rows(cases));
    rows.extend(timing_rows(timings, caveat));
    let (jobs, seconds) = (cases.len() + timings.len(), took.as_secs());
    text += &format!("\n{title}: {card}, commit {}\n\n", commit());
    text += &table::render(&rows);
    text += &goal_table(timings);
    text + &format!("\n{} of {jobs} passed, in {seconds} s\n", jobs - failures)
}
