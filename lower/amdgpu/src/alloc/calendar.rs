//! When one register or slot is taken.

use super::liveness::{Span, Spans};
use std::cell::Cell;

/// The positions on one page. Adding a span moves only those on its own pages.
const PAGE: u32 = 4096;

#[derive(Clone, Default)]
pub struct Calendar {
    /// Each has all the spans that touch it.
    pages: Vec<Spans>,
    /// The span that was last in the way. Requests come in order of time, so it often is again.
    obstacle: Cell<Span>,
}

#[inline(always)]
fn pages_of(span: &Span) -> (usize, usize) {
    (
        (span.start / PAGE) as usize,
        span.end.div_ceil(PAGE) as usize,
    )
}

impl Calendar {
    pub fn is_empty(&self) -> bool {
        self.pages.is_empty()
    }

    #[inline]
    pub fn is_free(&self, wanted: &Spans) -> bool {
        let (mut wanted, pages) = (&*wanted.0, self.pages.as_slice());
        while let [span, rest @ ..] = wanted {
            if span.clashes(&self.obstacle.get()) {
                return false;
            }
            let (mut page, end) = pages_of(span);
            while page < end && page < pages.len() {
                if let Some(obstacle) = pages[page].obstacle(span) {
                    self.obstacle.set(obstacle);
                    return false;
                }
                page += 1;
            }
            wanted = rest;
        }
        true
    }

    /// Adds spans during which it is free.
    pub fn book(&mut self, spans: &Spans) {
        for span in &spans.0 {
            let (first, end) = pages_of(span);
            if self.pages.len() < end {
                self.pages.resize(end, Spans::default());
            }
            for page in first..end {
                self.pages[page].add(*span);
            }
        }
    }
}

#[test]
fn it_agrees_with_a_plain_list() {
    use isowave_ir::lean::Few;
    let mut random = fastrand::Rng::with_seed(1);
    let (mut calendar, mut booked) = (Calendar::default(), Vec::<Span>::new());
    for _ in 0..3_000 {
        // Many start or end just where a page does.
        let start = PAGE / 8 * random.u32(1..8_000) - random.u32(..2);
        let span = Span {
            start,
            end: (start / 8 + random.u32(1..20) * PAGE / 64) * 8 + random.u32(..2),
            value: random.u32(..3),
        };
        let (wanted, is_free) = (
            Spans(Few::One([span])),
            !booked.iter().any(|other| other.clashes(&span)),
        );
        assert_eq!(calendar.is_free(&wanted), is_free, "{span:?}");
        if is_free {
            calendar.book(&wanted);
            booked.push(span);
        }
    }
    assert!((500..2_500).contains(&booked.len()), "{}", booked.len());
}
