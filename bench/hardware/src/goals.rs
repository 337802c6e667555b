//! The table of goals, each a share of a peer's speed. A job answers with its rows, on one line.

use crate::jobs::is_stand_in;
use isowave::Device;
use isowave_bench::row;

pub const HEADINGS: [&str; 8] = [
    "Goals on an H100",
    "us",
    "TFLOP/s",
    "peer",
    "peer us",
    "share",
    "goal",
    "",
];

/// A library to beat, or why this machine does not have it.
pub type Peer<T> = Result<T, String>;

pub struct Timing<'a> {
    pub name: String,
    /// Of floating point, where they are what counts.
    pub operations: Option<f64>,
    pub micros: f64,
    /// Its name and its microseconds.
    pub peer: &'a Peer<(String, f64)>,
    /// The least share of the peer's speed, in per cent.
    pub goal: f64,
}

impl Timing<'_> {
    fn cells(&self, is_rehearsal: bool) -> Vec<String> {
        let Self { micros, goal, .. } = *self;
        let [peer, theirs, share, verdict] = match self.peer {
            Err(absent) => ["-", "-", "-", &format!("NOT MEASURED: {absent}")].map(String::from),
            Ok((peer, theirs)) => {
                let share = 100.0 * theirs / micros;
                let verdict = match (is_rehearsal, share >= goal) {
                    (true, _) => "NOT HARDWARE",
                    (_, true) => "met",
                    (_, false) => "MISSED",
                };
                let (theirs, share) = (format!("{theirs:.1}"), format!("{share:.1}%"));
                [peer.clone(), theirs, share, verdict.into()]
            }
        };
        // A rehearsal's figure shows only beside the words that say so.
        let is_shown = !is_rehearsal || self.peer.is_ok();
        let speed = self.operations.map(|count| 1e-6 * count / micros);
        let [micros, speed] = [Some(micros), speed].map(|figure| match figure {
            Some(figure) if is_shown => format!("{figure:.1}"),
            _ => "-".to_owned(),
        });
        let goal = format!("{goal}%");
        row![self.name, micros, speed, peer, theirs, share, goal, verdict]
    }
}

pub fn answer<'a>(card: &Device, timings: impl IntoIterator<Item = Timing<'a>>) -> String {
    let line = |timing: Timing| timing.cells(is_stand_in(card.model())).join("\t");
    let lines: Vec<_> = timings.into_iter().map(line).collect();
    lines.join("\t")
}

/// The reverse of [`answer`].
pub fn rows(answer: &str) -> Vec<Vec<String>> {
    let cells: Vec<_> = answer.split('\t').map(String::from).collect();
    cells.chunks(HEADINGS.len()).map(<[_]>::to_vec).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_goal_is_a_share_of_the_peers_speed() {
        let end = |micros| {
            let timing = Timing {
                name: String::new(),
                operations: Some(1e11),
                micros,
                peer: &Ok(("cuBLAS".into(), 180.0)),
                goal: 90.0,
            };
            timing.cells(false)[2..].join(" ")
        };
        assert_eq!(end(200.0), "500.0 cuBLAS 180.0 90.0% 90% met");
        assert_eq!(end(250.0), "400.0 cuBLAS 180.0 72.0% 90% MISSED");
    }
}
