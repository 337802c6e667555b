//! Makes a program of nested loops and jumps, over a few small variables that they all write.
//!
//! The grammar's variables soon hold any value, so what the optimiser learns of their ranges and their
//! order seldom matters. Here it decides masks, comparisons and checks.

use super::types::Type;
use super::{inputs, text};
use crate::program::{Kind, Node, OUT_WORDS, Part, Program};
use fastrand::Rng;

/// In a template, `X` and `Y` are variables and `W` is a writable one, each the same wherever it stands.
/// `K` is a small constant, `M` a mask, `E` a value, `C` a condition and `T` the variables' type.
#[rustfmt::skip]
const VALUES: &[&str] = &[
    "X", "X", "K", "K", "(X + 1)", "(X + K)", "(X - 1)", "(X + Y)", "(X - Y)", "(X & M)", "(X >> 1)",
    "(X * 2)", "(X % 7)", "X.min(E)", "X.max(E)", "X.saturating_sub(K)", "((X + Y) / 2)",
    "(a as T & M)", "(b as T & M)", "(p as T & M)", "(q as T & M)", "((c >> (X as u32 % 32)) as T & M)",
    "(a as T)", "(p as u32 as T)", "(T::MAX - K)", "(far[X as usize % 4] as T & M)", "own[X as usize % 4]",
    "(if C { X } else { E })", "(*own.get(X as usize).unwrap_or(&Y))", "(bytes[X as usize % 8] as T)",
    "(*own.iter().min().unwrap())", "(own.iter().position(|&v| v > X).unwrap_or(4) as T)",
    "X.checked_sub(Y).unwrap_or(K)", "(match X { 0 => Y, 1..4 => K, _ => E })", "own[1]", "(far[2] as T & M)",
];

#[rustfmt::skip]
const CONDITIONS: &[&str] = &[
    "X < Y", "X < E", "X <= E", "X > E", "X >= E", "X == E", "X != E", "X < K", "X > 0", "X + K <= Y",
    "(a >> (X as u32 % 32)) & 1 == 0", "(p >> (X as u32 % 32)) & 1 == 0", "near[X as usize % 4] & 1 == 0",
    "(C) && (C)", "(C) || (C)", "flag", "!flag",
];

#[rustfmt::skip]
const STATEMENTS: &[&str] = &[
    "W = E;", "W = E;", "W = E & M;", "W = K;", "W += 1;", "W += 1;", "W -= 1;", "W += E;", "W /= 2;",
    "if C { W = X; }", "if C { W += 1; }", "flag = C;",
    "sum = sum * 3 + (E & M) as u32;", "sum = sum * 3 + (X / 8) as u32;", "sum = sum * 3 + (C) as u32;",
    "sum = sum * 3 + ((X as u64) >> 31) as u32;", "sum ^= table.get(X as usize).map_or(5, |w| *w as u32);",
    "if C { sum += words[X as usize]; }", "far[X as usize % 4] += sum;", "own[X as usize % 4] = E;",
    "own[1] = E;", "own[X as usize % 4] += 1;", "own.swap(X as usize % 4, 2);", "far[2] = X as u32;",
    "near[X as usize % 4] = Y as u32;", "near[1] = sum;", "bytes[X as usize % 8] = Y as u8;",
    "(bytes[2], bytes[3]) = (X as u8, Y as u8);", "sum ^= u64::from_le_bytes(bytes) as u32;",
    "{ let v = E; *(if C { &mut W } else { &mut own[2] }) = v; }", "(W, own[0]) = (own[0], W);",
    "{ let v = X as u32; *(if C { &mut far[1] } else if C { &mut near[1] } else { &mut sum }) += v; }",
    "if let Some(v) = X.checked_sub(1) { W = v; }",
];

/// A loop's head and the end of its body. One that might never end spends some of `left` in each round.
const LOOPS: &[[&str; 2]] = &[
    ["loop", "if left == 0 { break; } left -= 1;"],
    [
        "loop",
        "if left == 0 || (C) { break; } left -= 1; W = E & M;",
    ],
    ["while C", "if left == 0 { break; } left -= 1;"],
    ["while left > 0 && (C)", "left = left.max(1) - 1; W += 1;"],
    ["while W < E && left > 0", "left = left.max(1) - 1; W += K;"],
    ["while W > E && left > 0", "left = left.max(1) - 1; W -= 1;"],
    ["for @ in E & M..E & M", ""],
    ["for @ in 0..E & M", ""],
    ["for @ in (0..=E & M).rev()", ""],
    ["for @ in 0..3 as T", ""],
    ["for @ in (X & M..19).step_by(Y as usize % 8 + 2)", ""],
    [
        "for @ in (0..E & M).filter(move |&v| (a >> v) & 1 == 0)",
        "",
    ],
    [
        "for @ in (0..E & M).skip_while(move |&v| v < X).take_while(move |&v| v != Y)",
        "",
    ],
    ["for @ in (0..E & 3).chain(X & 3..4)", ""],
    ["for @ in (0..X & 3).flat_map(|v| v..3)", ""],
    ["for @ in own", ""],
];

/// Loops that have no other body.
const SEARCHES: &[&str] = &[
    "while W >= 0 && W < 40 && (C) { W += 1; }",
    "while W >= 0 && W < 40 && (a >> (W as u32 % 32)) & 1 == 0 { W += 1; }",
    "while W > 0 && W < 40 && (C) { W -= 1; }",
    "loop { W += 1; if W & 15 == 0 || (C) { break; } }",
];

const SETUP: &str = "let (mut own, mut bytes, words) = ([1 as T; 4], b.to_le_bytes(), [c as u32; 20]); \
                     for i in 0..4 { (far[i], near[i]) = ((a >> i) as u32, (c >> i) as u32); }";

/// `size` is about ten times the number of outermost loops.
pub fn generate(seed: u64, size: u32) -> Program {
    let mut writer = Writer {
        random: Rng::with_seed(seed),
        ty: "",
        variables: Vec::new(),
        loops: Vec::new(),
        names: 0,
    };
    writer.ty = writer.any(&["u32", "u32", "usize", "usize", "i32", "i64", "u8"]);
    let mut statements = vec![statement(vec![text(SETUP.replace('T', writer.ty))])];
    for part in 0..size.div_ceil(10) as usize {
        let start = "let (mut sum, mut left, mut flag) = (0u32, 9u8, false);";
        statements.push(statement(vec![text(start)]));
        writer.variables.clear();
        for first in ["(a as T & M)", "K", "E"] {
            statements.push(writer.declaration(first));
        }
        statements.push(writer.looped(2));
        let last = writer.filled("out[#] = out[#] * 31 + sum as u64 + ((E as u64) << 20);");
        let last = last.replace('#', &(part % OUT_WORDS).to_string());
        statements.push(statement(vec![text(last)]));
    }
    let body = Node::new(Kind::Block, statements);
    Program {
        element: Type::named("u32"),
        tree: Node::new(Kind::Fixed, vec![Part::Node(body)]),
        inputs: inputs(&mut writer.random),
        scarce_registers: 4 * writer.random.u32(..4),
    }
}

fn statement(parts: Vec<Part>) -> Part {
    Part::Node(Node::new(Kind::Statement, parts))
}

struct Writer {
    random: Rng,
    ty: &'static str,
    /// Those in scope, and whether each may be written.
    variables: Vec<(String, bool)>,
    /// The labels of the open loops.
    loops: Vec<String>,
    names: u32,
}

impl Writer {
    fn any<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn variable(&mut self, is_written: bool) -> String {
        let fitting = self.variables.iter().filter(|own| own.1 || !is_written);
        let names: Vec<_> = fitting.map(|own| own.0.clone()).collect();
        self.random.choice(names).unwrap_or_default()
    }

    fn filled(&mut self, template: &str) -> String {
        let [x, y, w] = [false, false, true].map(|is_written| self.variable(is_written));
        let mut text = String::new();
        for (at, letter) in template.char_indices() {
            // The letters of a longer name, such as `MAX`, stay.
            let is_capital = |c: char| c.is_ascii_uppercase();
            let stays =
                template[..at].ends_with(is_capital) || template[at + 1..].starts_with(is_capital);
            text += &match letter {
                _ if stays => letter.into(),
                'X' => x.clone(),
                'Y' => y.clone(),
                'W' => w.clone(),
                'K' => format!("{}{}", self.any(&[0, 1, 2, 3, 4, 7, 8, 19, 20]), self.ty),
                'M' => self.any(&["1", "3", "3", "7", "15"]).into(),
                'T' => self.ty.into(),
                'E' | 'C' => {
                    let inner = self.any(if letter == 'E' { VALUES } else { CONDITIONS });
                    self.filled(inner)
                }
                _ => letter.into(),
            };
        }
        text
    }

    fn declaration(&mut self, template: &str) -> Part {
        let (value, name) = (self.filled(template), self.name());
        self.variables.push((name.clone(), true));
        let value = text(format!(" = {value};"));
        statement(vec![text("let mut "), Part::Declare(name), value])
    }

    fn block(&mut self, depth: u32) -> Part {
        let outer = self.variables.len();
        let statements = (0..self.random.u32(1..5)).map(|_| self.statement(depth));
        let block = Node::new(Kind::Block, statements.collect());
        self.variables.truncate(outer);
        Part::Node(block)
    }

    fn statement(&mut self, depth: u32) -> Part {
        let template = match self.random.u32(..if depth == 0 { 12 } else { 16 }) {
            0 => return self.declaration("E"),
            1 => {
                let label = self.any(&self.loops.clone());
                self.any(&[
                    format!("if C {{ break '{label}; }}"),
                    format!("if left > 0 && (C) {{ left -= 1; continue '{label}; }}"),
                ])
            }
            2 | 3 => self.any(SEARCHES).into(),
            4..12 => self.any(STATEMENTS).into(),
            12 | 13 => return self.looped(depth - 1),
            _ => {
                let [then, otherwise] = [(); 2].map(|()| self.block(depth - 1));
                let head = text(self.filled("if C {"));
                return statement(vec![head, then, text("} else {"), otherwise, text("}")]);
            }
        };
        statement(vec![text(self.filled(&template))])
    }

    fn looped(&mut self, depth: u32) -> Part {
        let ([head, end], name) = (self.any(LOOPS), self.name());
        let both = self.filled(&format!("{head}\n{end}")).replace('@', &name);
        let (start, end) = both.split_once('\n').expect("they were joined so");
        let outer = self.variables.len();
        self.variables
            .extend(head.contains('@').then(|| (name.clone(), false)));
        self.loops.push(name.clone());
        let body = self.block(depth);
        self.loops.pop();
        self.variables.truncate(outer);
        let (label, start) = (
            Part::Declare(format!("'{name}")),
            text(format!(": {start} {{")),
        );
        statement(vec![label, start, body, text(format!("{end} }}"))])
    }
}
