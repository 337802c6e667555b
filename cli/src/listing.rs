//! Generated text, with the line of source that each of its lines came from.

use std::collections::HashMap;
use std::fmt::{self, Write};
use std::sync::Arc;

use isowave_ir::{Loc, Module};
use isowave_lower::inspect::Kernel;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: Arc<str>,
    pub line: u32,
}

impl Place {
    pub fn of(module: &Module, loc: Loc) -> Option<Self> {
        let location = module.locations.get(loc)?;
        (location.line > 0).then(|| Self {
            file: location.file.clone(),
            line: location.line,
        })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// The lines of the files that a kernel may come from.
pub struct Sources<'a>(HashMap<&'a str, Vec<&'a str>>);

impl<'a> Sources<'a> {
    pub fn of(kernel: &Kernel<'a>) -> Self {
        let files = kernel
            .files()
            .map(|(name, text)| (name, text.lines().collect()));
        Self(files.collect())
    }

    pub fn line(&self, place: &Place) -> Option<&'a str> {
        self.0
            .get(&*place.file)?
            .get(place.line as usize - 1)
            .copied()
    }
}

pub struct Listing {
    /// Only instructions have a place.
    pub rows: Vec<(String, Option<Place>)>,
    comment: &'static str,
}

impl Listing {
    /// IR or AMD assembly, where `; loc N` names one of the module's locations.
    pub fn marked(text: &str, module: &Module) -> Self {
        let (mut rows, mut current) = (Vec::new(), None);
        for line in text.lines() {
            let mark = line.rsplit_once("; loc ");
            match mark.and_then(|(code, number)| {
                Some((code, Place::of(module, Loc(number.parse().ok()?))))
            }) {
                Some(("", place)) => current = place,
                Some((code, place)) => rows.push((code.trim_end().to_owned(), place)),
                None => rows.push(row(line, &current)),
            }
        }
        Self { rows, comment: ";" }
    }

    pub fn ptx(text: &str) -> Self {
        let declared = text
            .lines()
            .filter_map(|line| line.strip_prefix(".file ")?.split_once(' '));
        let files: HashMap<_, Arc<str>> = declared
            .map(|(number, path)| {
                let path = percent_encoding::percent_decode_str(path.trim_matches('"'));
                (number, path.decode_utf8_lossy().into())
            })
            .collect();
        let place = |words: &str| {
            let mut words = words.split(' ');
            let file = files.get(words.next()?)?.clone();
            let line = words.next()?.parse().ok().filter(|&line| line > 0)?;
            Some(Place { file, line })
        };
        let (mut rows, mut current) = (Vec::new(), None);
        for line in text.lines().filter(|line| !line.starts_with(".file ")) {
            match line.strip_prefix("\t.loc ") {
                Some(words) => current = place(words),
                None => rows.push(row(line, &current)),
            }
        }
        Self {
            rows,
            comment: "//",
        }
    }

    /// The text, with each line of source as a comment above what it became.
    pub fn beside(&self, sources: &Sources<'_>) -> String {
        let (mut out, mut last) = (String::new(), None);
        for (text, place) in &self.rows {
            if let Some(place) = place
                .as_ref()
                .filter(|&place| last.replace(place) != Some(place))
            {
                let source = sources.line(place).unwrap_or_default().trim();
                _ = writeln!(
                    out,
                    "{} {}: {source}",
                    self.comment,
                    place.to_string().escape_debug()
                );
            }
            _ = writeln!(out, "{text}");
        }
        out
    }
}

fn row(line: &str, current: &Option<Place>) -> (String, Option<Place>) {
    let code = line.strip_prefix('\t');
    let is_instruction = code.is_some_and(|code| !code.starts_with(['.', '/', '{', '}']));
    (line.to_owned(), current.clone().filter(|_| is_instruction))
}
