//! Source files, and errors that quote them.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use proc_macro2::Span;

use crate::source::portable_path;

/// Why kernels could not be built.
///
/// It prints as rustc's errors do, with the source that it is about. Its `Debug` form is the same,
/// so a build script's `main` can return it.
#[derive(Clone)]
pub struct Error(String);

impl Error {
    pub(super) fn new(message: impl fmt::Display) -> Self {
        Self(format!("error: {message}"))
    }

    /// Every error among `results`, each once, or else every value.
    pub(super) fn gather<T>(
        results: impl IntoIterator<Item = Result<T, Self>>,
    ) -> Result<Vec<T>, Self> {
        let (mut values, mut errors) = (Vec::new(), Vec::new());
        for result in results {
            match result {
                Ok(value) => values.push(value),
                Err(Self(error)) if !errors.contains(&error) => errors.push(error),
                Err(_) => {}
            }
        }
        match errors.is_empty() {
            true => Ok(values),
            false => Err(Self(errors.join("\n\n"))),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the kernels do not compile\n\n{self}")
    }
}

impl std::error::Error for Error {}

pub struct File {
    pub path: PathBuf,
    /// What panics and line tables call it, which does not depend on where the project is.
    pub name: String,
    /// As rustc reads it: without a byte order mark, and with plain line feeds.
    pub text: String,
}

impl File {
    pub fn new(path: &Path, text: &str) -> Self {
        Self {
            path: path.into(),
            name: portable_path(path),
            text: text.trim_start_matches('\u{feff}').replace("\r\n", "\n"),
        }
    }

    pub fn read(path: &Path) -> Result<Self, String> {
        match fs::read_to_string(path) {
            Ok(text) => Ok(Self::new(path, &text)),
            Err(error) => Err(format!("cannot read {}: {error}", path.display())),
        }
    }

    /// The line of a span that was not read from this text. What is missing at the end has no span.
    fn line(&self, span: Span) -> Range<usize> {
        let mut lines = self.text.split_inclusive('\n');
        let before = lines.by_ref().take(span.start().line.saturating_sub(1));
        let start: usize = before.map(str::len).sum();
        match lines.next().filter(|_| !span.byte_range().is_empty()) {
            Some(line) => {
                let end = start + line.trim_end().len();
                end - line.trim().len()..end
            }
            None => self.text.trim_end().len()..self.text.trim_end().len(),
        }
    }

    pub fn error(&self, errors: syn::Error) -> Error {
        let path = self.path.display().to_string();
        let rendered = errors.into_iter().map(|error| {
            let (message, mut range) = (error.to_string(), error.span().byte_range());
            if error
                .span()
                .source_text()
                .is_none_or(|text| self.text.get(range.clone()) != Some(&text))
            {
                range = self.line(error.span());
            }
            let snippet = Snippet::source(&self.text).path(&path);
            let snippet = snippet.annotation(AnnotationKind::Primary.span(range));
            Renderer::plain().render(&[Level::ERROR.primary_title(&message).element(snippet)])
        });
        Error(rendered.collect::<Vec<_>>().join("\n\n"))
    }
}
