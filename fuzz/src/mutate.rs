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

/// Tokens of one class can mostly replace each other without a syntax error.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Variable,
    Type,
    Name,
    Number,
    Operator,
    Syntax,
}

fn class(token: &str) -> Class {
    const KEYWORDS: &str = "as break const continue else enum fn for if impl in let loop match mut \
        pub ref return struct trait type use while _";
    match token.as_bytes() {
        _ if KEYWORDS.split(' ').any(|word| word == token) => Class::Syntax,
        [b'v', b'0'..=b'9', ..] | [b'a'..=b'z'] => Class::Variable,
        [b'i' | b'u' | b'f', b'0'..=b'9', ..] | [b'A'..=b'Z', ..] | b"bool" | b"usize" => {
            Class::Type
        }
        [b'a'..=b'z', ..] => Class::Name,
        [b'0'..=b'9', ..] => Class::Number,
        [b'+' | b'-' | b'*' | b'%' | b'^' | b'&'] => Class::Operator,
        _ => Class::Syntax,
    }
}

pub fn mutant(seed: u64, size: u32) -> String {
    let text = generate(seed, size, &[]).kernels();
    let mut tokens = tokens(&text);
    let strangers: Vec<_> = STRANGERS.split(' ').collect();
    let mut random = Rng::with_seed(seed);
    for _ in 0..random.u32(1..4) {
        let wild = random.u32(..8) == 0;
        let mut spot = |wanted: &dyn Fn(Class) -> bool| {
            random
                .choice(
                    (0..tokens.len())
                        .filter(|&at| wanted(class(tokens[at])))
                        .collect::<Vec<_>>(),
                )
                .unwrap_or(0)
        };
        let at = spot(&|class| wild || class != Class::Syntax);
        let other = spot(&|other| wild || other == class(tokens[at]));
        match random.u32(..12) {
            0 => tokens[at] = "",
            1 => tokens[at] = strangers[random.usize(..strangers.len())],
            2 => tokens.swap(at, other),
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
