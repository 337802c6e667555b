//! A progress report on standard error, which stays silent for quick work.

use std::io::{IsTerminal, stderr};
use std::ops::Range;
use std::time::{Duration, Instant};

/// Work is handed out in parts that take about this long.
const PART: Duration = Duration::from_millis(100);

/// Reports on work that is done a part at a time.
pub struct Progress {
    terminal: bool,
    reported: Instant,
    line_is_open: bool,
}

impl Default for Progress {
    fn default() -> Self {
        Self {
            terminal: stderr().is_terminal(),
            reported: Instant::now(),
            line_is_open: false,
        }
    }
}

impl Progress {
    /// Calls `work` on consecutive ranges that make up `0..total`. They start as `step` long and
    /// double while they are quick, so a card gets a few large launches and an emulator many.
    pub fn run<E>(
        &mut self,
        label: &str,
        total: usize,
        mut step: usize,
        mut work: impl FnMut(Range<usize>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut done = 0;
        while done < total {
            let (start, end) = (Instant::now(), total.min(done + step));
            work(done..end).inspect_err(|_| self.clear())?;
            done = end;
            if start.elapsed() < PART {
                step *= 2;
            }
            self.report(label, 100 * done / total);
        }
        self.clear();
        Ok(())
    }

    fn report(&mut self, label: &str, percent: usize) {
        let interval = Duration::from_millis(if self.terminal { 250 } else { 1000 });
        if self.reported.elapsed() < interval {
            return;
        }
        self.reported = Instant::now();
        self.line_is_open = self.terminal;
        let end = if self.terminal { '\r' } else { '\n' };
        eprint!("{label}: {percent}%{end}");
    }

    fn clear(&mut self) {
        if std::mem::take(&mut self.line_is_open) {
            eprint!("{:40}\r", "");
        }
    }
}
