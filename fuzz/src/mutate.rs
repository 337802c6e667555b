//! Damages a program's text, to show that the front end answers anything with an error at worst.

use crate::generate::generate;
use fastrand::Rng;
use isowave_lower::inspect::Source;

/// Words that the grammar never writes, separated by spaces.
const STRANGERS: &str = "Self self dyn impl fn const static unsafe move ref box async _ ! ? & * .. ..= :: -> => \
    < > ' 'static # $ 0 -1 1e999 340282366920938463463374607431768211456 'x' \"text\" b\"\" () [] {} Vec Box str char \
    subject from_buffers usize::MAX return break loop struct type where for as #[shared] #[unroll(0)]";

/// Splits into words, runs of spaces and single marks.
fn tokens(text: &str) -> Vec<&str> {
    let class = |byte: &u8| {
        (
            byte.is_ascii_alphanumeric() || *byte == b'_',
            byte.is_ascii_whitespace(),
        )
    };
    let runs = text
        .as_bytes()
        .chunk_by(|a, b| class(a) == class(b) && class(a) != (false, false));
    runs.filter_map(|run| str::from_utf8(run).ok()).collect()
}

pub fn mutant(seed: u64, size: u32) -> String {
    let text = generate(seed, size, &[]).kernels();
    let mut tokens = tokens(&text);
    let mut random = Rng::with_seed(seed);
    let is_word = |token: &str| token.starts_with(char::is_alphanumeric);
    for _ in 0..random.u32(1..4) {
        // Mostly words for words and marks for marks, since most else is only a syntax error.
        let words = random.u32(..4) != 0;
        let fits = |token: &str| {
            is_word(token) == words && !token.contains([' ', '\n', '(', ')', '[', ']', '{', '}'])
        };
        let spots: Vec<_> = (0..tokens.len()).filter(|&at| fits(tokens[at])).collect();
        let [at, other] = [(); 2].map(|()| spots[random.usize(..spots.len())]);
        match random.u32(..10) {
            0 => tokens[at] = "",
            1 => tokens.swap(at, other),
            2 | 3 => {
                tokens[at] = random
                    .choice(STRANGERS.split(' ').collect::<Vec<_>>())
                    .unwrap_or_default()
            }
            _ => tokens[at] = tokens[other],
        }
    }
    tokens.concat()
}

/// How far a text got.
#[derive(Clone, Copy, PartialEq)]
pub enum Reception {
    Unparsed,
    Refused,
    Translated,
}

/// The error is the message of a panic.
pub fn receive(text: &str) -> Result<Reception, String> {
    let attempt = || {
        let Ok(source) = Source::from_text("mutant.rs", text) else {
            return Ok(Reception::Unparsed);
        };
        let first = |kernels: Vec<isowave_lower::inspect::Kernel<'_>>| {
            kernels.first().map(|k| k.ir()).transpose()
        };
        match source
            .kernels()
            .and_then(first)
            .map_err(|error| error.to_string())
        {
            Ok(_) => Ok(Reception::Translated),
            Err(message) if message.contains("internal error") => Err(message),
            Err(_) => Ok(Reception::Refused),
        }
    };
    std::panic::catch_unwind(attempt).unwrap_or_else(|_| Err("a panic escaped".to_owned()))
}
