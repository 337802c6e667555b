//! Makes a program of the shapes in `grammar/idioms.txt`, and of near misses of them.
//!
//! A rewrite rule wants one value in several places, which the grammar's trees seldom have. It goes
//! wrong where it takes something for its shape that is only nearly so.

use super::types::Type;
use super::{inputs, text, values};
use crate::program::{Kind, Node, OUT_WORDS, Part, Program, words};
use fastrand::Rng;

const IDIOMS: &str = include_str!("../../grammar/idioms.txt");

/// Each type, and the one that is twice as wide. Repeats make a type commoner.
const TYPES: [[&str; 2]; 12] = [
    ["u8", "u16"],
    ["i8", "i16"],
    ["u16", "u32"],
    ["i16", "i32"],
    ["u32", "u64"],
    ["u32", "u64"],
    ["u32", "u64"],
    ["i32", "i64"],
    ["i32", "i64"],
    ["u64", "u128"],
    ["u64", "u128"],
    ["i64", "i128"],
];

/// A near miss has one of these words for another in its row. Operators count only between spaces.
const ALIKE: [&[&str]; 15] = [
    &["x", "y", "z"],
    &["j", "k"],
    &["m", "n", "u", "w"],
    &["r", "s"],
    &["min", "max"],
    &["i8", "u8"],
    &["i16", "u16"],
    &["8", "16", "24", "7"],
    &["1", "2"],
    &[" + ", " - "],
    &[" | ", " ^ ", " & "],
    &[" << ", " >> "],
    &[" && ", " || "],
    &[" < ", " <= ", " > ", " >= "],
    &[" == ", " != "],
];

/// How many words of an idiom give way.
const SLIPS: [usize; 6] = [0, 0, 1, 1, 1, 2];

/// `size` is about three times the number of statements.
pub fn generate(seed: u64, size: u32, without: &[String]) -> Program {
    let is_idiom = |line: &&str| !line.is_empty() && !line.starts_with("//");
    let is_allowed = |line: &&str| !without.iter().any(|word| line.contains(word));
    let mut writer = Writer {
        idioms: IDIOMS.lines().filter(is_idiom).filter(is_allowed).collect(),
        random: Rng::with_seed(seed),
    };
    let types = [(); 2].map(|()| writer.any(&TYPES));
    let varying = ["a", "b", "c"];
    let sources = [varying, varying, ["a", "b", "p"], ["p", "q", "table[0]"]];
    let mut values = writer.any(&sources).map(String::from).to_vec();
    let fill = "for i in 0..4 { (far[i], near[i]) = ((a >> i) as u32, (c >> i) as u32); }";
    let mut statements = vec![vec![text(fill)]];
    for number in 0..size.div_ceil(3) as usize {
        let name = format!("v{number}");
        let types = types[usize::from(writer.random.u32(..4) == 0)];
        let value = writer.value(&values, types);
        let declared = Part::Declare(name.clone());
        statements.push(vec![text("let "), declared, text(format!(" = {value};"))]);
        let word = number % OUT_WORDS;
        // Some rules want an operand that has no other use.
        if writer.random.u32(..6) > 0 {
            let line = format!("out[{word}] = out[{word}] * 31 + {name} as u64;");
            statements.push(vec![text(line)]);
        }
        values.push(name);
    }
    let statement = |parts| Part::Node(Node::new(Kind::Statement, parts));
    let body = Node::new(Kind::Block, statements.into_iter().map(statement).collect());
    let mut inputs = inputs(&mut writer.random);
    for row in &mut inputs.rows {
        let near = row[0].wrapping_add(writer.random.u64(..3)).wrapping_sub(1);
        row[1] = writer.any(&[row[1], row[1], row[1], row[1], near, !near]);
    }
    Program {
        element: Type::named("u32"),
        tree: Node::new(Kind::Fixed, vec![Part::Node(body)]),
        inputs,
        scarce_registers: 4 * writer.random.u32(..4),
    }
}

struct Writer {
    random: Rng,
    idioms: Vec<&'static str>,
}

impl Writer {
    fn any<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    /// An idiom, after the definitions of the names that it may use.
    fn value(&mut self, earlier: &[String], [ty, wide]: [&'static str; 2]) -> String {
        // Results tend to become constants, so most operands are inputs.
        let mut inputs = [0, 1, 2];
        self.random.shuffle(&mut inputs);
        let [x, y, z] = inputs.map(|input| match self.random.u32(..4) {
            0 => self.any(&earlier[earlier.len().saturating_sub(4)..]),
            _ => earlier[input].clone(),
        });
        let (bits, float) = (Type::named(ty).bits(), self.any(&["f32", "f32", "f64"]));
        let k = values::literal(&mut self.random, &Type::named(ty));
        let j = self.any(&[1, 2, 3, 4, 5, 7, 8, 10, 15, 16, 31, 32, 63, 100, 127]);
        let [m, n] = [(); 2].map(|()| self.random.u32(..bits));
        let [u, w] = [(); 2].map(|()| self.random.u32(..bits) & !7);
        let [r, s] = ["x", "y"].map(|name| match self.random.u32(..3) {
            0 => format!("{name} as {float} * 0.25"),
            _ => format!("{float}::from_bits({name} as _)"),
        });
        let names = [
            ("x", format!("{x} as {ty}")),
            ("y", format!("{y} as {ty}")),
            ("z", format!("{z} as {ty}")),
            ("k", k),
            ("j", format!("{j}{ty}")),
            ("m", format!("{m}u32")),
            ("n", format!("{n}u32")),
            ("u", format!("{u}u32")),
            ("w", format!("{w}u32")),
            ("r", r),
            ("s", s),
        ];
        let (signed, unsigned) = (format!("i{bits}"), format!("u{bits}"));
        let types = [
            ("T", ty),
            ("W", wide),
            ("S", &signed),
            ("U", &unsigned),
            ("F", float),
        ];
        let idiom = self.idiom(&types, 0);
        let is_needed = |name| ["x", "y"].contains(&name) || words(&idiom).any(|word| word == name);
        let lets = names.map(|(name, value)| match is_needed(name) {
            true => format!("let {name} = {value}; "),
            false => String::new(),
        });
        format!("{{ {}{idiom} }}", lets.concat())
    }

    fn idiom(&mut self, types: &[(&str, &str)], depth: u32) -> String {
        // Few idioms have holes, so the outermost gets several chances to.
        let mut rest = self.idioms[self.random.usize(..self.idioms.len())];
        for _ in 0..if depth == 0 { 4 } else { 0 } {
            if !rest.contains('?') {
                rest = self.idioms[self.random.usize(..self.idioms.len())];
            }
        }
        let (mut out, mut loose, mut is_fixed) = (Vec::new(), Vec::new(), false);
        while !rest.is_empty() {
            let word;
            (word, rest) = rest.split_at(word_length(rest));
            let row = ALIKE.iter().find(|row| !is_fixed && row.contains(&word));
            loose.extend(row.map(|row| (out.len(), row)));
            match (word, types.iter().find(|(name, _)| *name == word)) {
                ("`", _) => is_fixed = !is_fixed,
                ("?", _) => out.push(self.idiom(types, depth + 1)),
                (_, Some((_, ty))) => out.push(ty.to_string()),
                _ => out.push(word.into()),
            }
        }
        self.random.shuffle(&mut loose);
        for (at, row) in loose.into_iter().take(self.any(&SLIPS)) {
            let others: Vec<_> = row.iter().filter(|&&word| word != out[at]).collect();
            out[at] = self.any(&others).to_string();
        }
        format!("(({}) as {})", out.concat(), types[0].1)
    }
}

/// That of the name, number, spaced operator or other character with which `text` starts.
fn word_length(text: &str) -> usize {
    let mut operators = ALIKE.iter().copied().flatten();
    match operators.find(|word| word.starts_with(' ') && text.starts_with(**word)) {
        Some(operator) => operator.len(),
        None => (text.find(|c: char| !c.is_alphanumeric() && c != '_'))
            .unwrap_or(text.len())
            .max(1),
    }
}
