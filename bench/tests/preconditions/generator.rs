//! Writes kernels whose indices, branches and loops depend on the launch.

use fastrand::Rng;

/// Stands at the start of each loop's body.
pub const ROUND: &str = "/* round */";

/// What every kernel needs beside it.
pub const ITEMS: &str = "trait Word { fn word(self) -> u32; }
    impl Word for u8 { fn word(self) -> u32 { self as u32 } }";

/// The next place after `@` in a ring that ends at `#`, and near misses of that.
pub const RINGS: &[&str] = &[
    "(@ + 1) % #",
    "(@ + 3) & #",
    "if @ + 1 == # { 0 } else { @ + 1 }",
    "if @ + 1 < # { @ + 1 } else { 0 }",
    "if @ + 1 <= # { @ + 1 } else { 0 }",
    "if @ != # { @ + 1 } else { 0 }",
    "if @ >= # { 0 } else { @ + 1 }",
    "if @ <= # { 0 } else { @ + 1 }",
    "if @ == 0 { # - 1 } else { @ - 1 }",
    "if @ == 0 { # } else { @ - 1 }",
    "if @ + 2 == # { 0 } else { @ + 2 }",
    "if @ == 1 { # } else { @ - 1 }",
];

/// In these, `@` is a new variable, and `A`, `B` and `C` are expressions, with `_` before them as a `usize`.
/// `X` is one of [`PARTS`], and a `?` reads the element before it.
const HEADS: &[&str] = &[
    "for @ in A..B {",
    "for @ in 0..B {",
    "for @ in A..=B {",
    "for @ in A..A + B {",
    "for @ in 0 - A..=A {",
    "for @ in (A..B).rev() {",
    "for @ in (0..=B).rev() {",
    "for @ in (A..B).step_by(_C) {",
    "for @ in (A..=B).step_by(3) {",
    "for @ in (A..B).rev().step_by(_C) {",
    "for @ in (0..B).rev().step_by(3) {",
    "for @ in (_A.._B).step_by(_C).rev() { let @ = @ as T;",
    "for @ in (_A.._B).step_by(2).rev() { let @ = @ as T;",
    "for (@, @b) in (A..B).zip(C..B) { sum ^= @b as u32;",
    "for (@, w) in X.iter().enumerate() { sum += (*w)?; let @ = @ as T;",
    "for (@, w) in X.iter().enumerate().rev() { sum += (*w)?; let @ = @ as T;",
    "for (@, w) in X.iter().enumerate().skip(_A).take(_B) { sum += (*w)?; let @ = @ as T;",
    "for (@, w) in X.iter().step_by(_C).enumerate() { sum += (*w)?; let @ = @ as T;",
    "for (v, w) in X.iter().zip(&X) { sum += (*v)?; let @ = ((*w)? % 8) as T;",
    "for (@, w) in X.chunks(_C).enumerate() { sum += w[w.len() - 1]?; let @ = @ as T;",
    "for (@, w) in X.chunks_exact(_C).enumerate() { sum += w[0]?; let @ = @ as T;",
    "for (@, w) in X.windows(3).enumerate() { sum += w[0]? ^ w[2]?; let @ = @ as T;",
    "let mut @b = A; while @b < B { let @ = @b; @b += C;",
    "let mut @b = A; while @b > B { @b -= 1; let @ = @b;",
    "let mut @b = A; while @b < B { let @ = @b; @b = 2 * @b + 1;",
    "let (mut @b, mut @c) = (A, B); while @b < @c { let @ = @b + (@c - @b) / 2;
        if x[@ as usize]? % 2 == 0 { @b = @ + 1 } else { @c = @ }",
    "let (mut @b, mut @c) = (A, B); while @b + 1 < @c { let @ = (@b + @c) / 2;
        if x[@ as usize]? % 2 == 0 { @b = @ } else { @c = @ }",
    "let (mut @b, mut @c) = (A, B); while @b < @c { @c -= 1; let @ = @b + @c; @b += 1;",
];

/// Loops over a part `s`, whose checks the optimiser may remove. `#` is a number from 0 to 2, `~` one of `<`
/// and `<=`, and `$` starts a round.
const WALKS: &[&str] = &[
    "for j in (#..s.len() + # - #).rev() {$ sum = sum * 3 + s[j - #]?; }",
    "let mut j = s.len() + # - #; while # ~ j && s[j - #]? % 4 != 0 {$ j -= 1; sum += s[j]?; }",
    "let mut j = _A; if j ~ s.len() { while # ~ j {$ j = (j - #) / 2; sum += s[j + #]?; if j < 2 { break; } } }",
    "let mut j = _A.min(s.len()); while j > 0 {$ sum += s[j - #]?; j &= j - 1; j += # / 2; }",
    "let (mut i, mut j) = (#, s.len() - #); while i ~ j {$ sum += s[i]? * s[j]?; if sum % 2 == 0 { i += 1 } else { j -= 1 } }",
    "let (mut i, mut j) = (0, s.len() + # / 2); while i ~ j {$ let h = (i + j) / 2; sum += s[h]?; if sum % 2 == 0 { i = h + 1 } else { j = h - # / 2 } }",
    "let mut w = #; for j in #..s.len() {$ if s[j]? % 3 != 0 { sum += s[w]?; w += 1 + # / 2; } }",
    "let mut w = _A; for j in _A + #..s.len() {$ if s[j]? > s[w]? { w = j + #; } sum += w as u32; }",
    "for i in #..s.len() {$ let mut j = i + # / 2; while _B ~ j && s[j - _B]? % 3 != 0 {$ j -= _B; } sum += s[j]?; }",
    "for j in _A..s.len() {$ sum += s[j + # - _A - #]?; }",
    "for j in 0..s.len() / 2 + # / 2 {$ sum += s[2 * j + #]? ^ s[s.len() - # - j]?; }",
    "for j in 0..=s.len() / 3 - # {$ sum += s[3 * j + # + #]?; }",
    "for i in 0..s.len() / _A + # / 2 {$ for j in 0.._A + # / 2 {$ sum += s[i * _A + j]?; } }",
    "if _A ~ s.len() + # / 2 { for i in 0..=s.len() - _A - # {$ for j in 0.._A + # {$ sum += s[i + j]?; } } }",
    "let mut j = #; while j + 1 + # ~ s.len() {$ sum += s[j + # + #]? + s[j]?; j += 2; }",
    "for j in #..s.len().saturating_sub(#) {$ sum += s[j + #]? + s[j - #]?; }",
    "for j in 0..(s.len() + # / 2) as u32 {$ sum += s[j as usize]?; }",
    "if # ~ s.len() { sum += s[s.len() / 2 + # / 2]? + s[s.len() - #]?; }",
];

const PARTS: &[&str] = &[
    "x[_A.._B]",
    "x[_A..][.._B]",
    "x[_A.._A + _B]",
    "x[_A * _B..(_A + 1) * _B]",
    "x[..=_B]",
    "x[_A.min(_B).._B.min(x.len())]",
];

/// Each gives a `u32`. `I` is a larger expression, as a `usize`.
const READS: &[&str] = &[
    "x[I]?",
    "x[I]?",
    "x[I]?",
    "x[I]?",
    "x[I]? ^ x[I + 1]?",
    "x[I - 1]? + x[I + 2]? * x[I]?",
    "x[_A * n as usize + _B]?",
    "x[_A * n as usize + _B]? ^ x[(_A + 1) * n as usize + _B - 1]?",
    "x[(A * n + B) as usize]? ^ x[((A + 2) * n + B + 1) as usize]?",
    "x[# + #]? + x[x[I]? as usize % 9]? + x[# + # + #]?",
    "x[(sum as u8 ^ x[I]? as u8) as usize + #]?",
    "x[I % x.len()]?",
    "x[I.min(x.len() - 1)]?",
    "x.get(I).map_or(7, |w| (*w)?)",
    "X.len() as u32",
    "X[_C]?",
    "X.iter().fold(0, |sum, w| sum * 3 + (*w)?)",
    "(I >> 16) as u32",
    "(I as f32).to_bits()",
    "(A as f32).to_bits()",
];

struct Generator {
    rng: Rng,
    ty: &'static str,
    /// The variables in scope, which all have that type.
    names: Vec<String>,
    /// What makes an element a `u32`.
    read: &'static str,
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn expression(&mut self, depth: u32) -> String {
        let (ty, small) = (self.ty, self.rng.u32(1..6));
        if depth == 0 || self.rng.u32(..4) == 0 {
            // Mostly the newest names, so that what is tested is what is used.
            let from = self
                .names
                .len()
                .saturating_sub(self.pick(&[1, 2, 3, 20, 20]));
            return match self.rng.u32(..6) {
                0 => format!("({small} as {ty})"),
                _ => self.names[self.rng.usize(from..self.names.len())].clone(),
            };
        }
        let [a, b] = [(); 2].map(|()| self.expression(depth - 1));
        match self.rng.u32(..20) {
            0..5 => format!("({a} + {b})"),
            5 | 6 => format!("({a} - {})", self.pick(&[&b, "1", "2"])),
            7 | 8 => format!("({a} * {})", self.pick(&[&b, "n", "3"])),
            9 => format!("({a} {} {small})", self.pick(&["/", "%", ">>", "<<"])),
            10 => format!("({a} {} {b})", self.pick(&["&", "|", "^", "/", "%", ">>"])),
            11 | 12 => format!("{a}.{}({b})", self.pick(&["min", "max"])),
            13 => format!(
                "({a} as {} as {ty})",
                self.pick(&["u32", "i32", "u8", "i64"])
            ),
            14 => format!("(if {} {{ {a} }} else {{ {b} }})", self.condition()),
            15 => format!(
                "((({a} - {b}) as {}).{} as {ty})",
                self.pick(&["i32", "i64"]),
                self.pick(&["abs()", "rem_euclid(n as _)"])
            ),
            16 => format!("{a}.saturating_{}({b})", self.pick(&["add", "sub"])),
            17 => format!(
                "(({a} as usize).{} as {ty})",
                self.pick(&[
                    "saturating_add_signed(# as isize)",
                    "checked_add_signed(# as isize).unwrap_or(1)",
                    "checked_sub(# as usize).unwrap_or(1)",
                    "abs_diff(# as usize)",
                    "div_ceil(# as usize)",
                ])
                .replace('#', &b)
            ),
            18 => format!("{a}.clamp(0, {b})"),
            _ => format!("(({a} as u32 + {b} as u32) as {ty})"),
        }
    }

    fn condition(&mut self) -> String {
        let [a, b] = [(); 2].map(|()| self.expression(1));
        match self.rng.u32(..8) {
            0 => format!(
                "({a} < {b}) {} ({})",
                self.pick(&["&", "|"]),
                self.condition()
            ),
            _ => format!(
                "{a} {} {b}",
                self.pick(&["<", "<", "<=", ">", ">=", "!=", "=="])
            ),
        }
    }

    /// A template, in which each letter is the same expression wherever it stands.
    fn filled(&mut self, template: &str) -> String {
        let [a, b, c, index] = [0, 1, 0, 2].map(|depth| self.expression(depth));
        let (mut text, mut is_size) = (String::new(), false);
        for (at, letter) in template.char_indices() {
            let piece = match letter {
                '_' if template[at + 1..].starts_with(['A', 'B', 'C']) => {
                    is_size = true;
                    continue;
                }
                'A' => a.clone(),
                'B' => b.clone(),
                'C' => c.clone(),
                'I' => format!("({index} as usize)"),
                'T' => self.ty.into(),
                '?' => self.read.into(),
                '$' => ROUND.into(),
                '#' => self.rng.u32(..3).to_string(),
                '~' => self.pick(&["<", "<="]).into(),
                'X' => {
                    let part = self.pick(PARTS);
                    self.filled(part)
                }
                _ => letter.into(),
            };
            text += &match std::mem::take(&mut is_size) {
                true => format!("({piece} as usize)"),
                false => piece,
            };
        }
        text
    }

    fn block(&mut self, depth: u32) -> String {
        let (outer, mut text) = (self.names.len(), String::new());
        for _ in 0..self.rng.u32(1..3) {
            let (name, value) = (format!("v{}", self.names.len()), self.expression(2));
            text += &match self.rng.u32(..if depth == 0 { 3 } else { 14 }) {
                0 | 1 => {
                    self.names.push(name.clone());
                    format!("let {name} = {value};\n")
                }
                2 => format!("if {} {{ return; }}\n", self.condition()),
                3 if self.rng.bool() => {
                    let [a, b] = [(); 2].map(|()| self.expression(1));
                    let (test, off) =
                        (self.pick(&["<", "<=", ">"]), self.pick(&["", "- 1", "+ 1"]));
                    let read = self.read;
                    format!("if {a} {test} {b} {{ sum += x[({b} - {a} {off}) as usize]{read}; }}\n")
                }
                3 | 4 => {
                    let (condition, then) = (self.condition(), self.block(depth - 1));
                    format!("if {condition} {{ {then} }} else {{ {} }}\n", self.block(0))
                }
                5..8 => self.looped(&name, depth),
                8..11 => {
                    let walk = self.pick(WALKS);
                    self.filled(&format!("{{ let s = &X; {walk} }}\n"))
                }
                _ => {
                    let head = self.pick(HEADS);
                    let head = self.filled(head).replace('@', &name);
                    self.names.push(name);
                    let body = self.block(depth - 1);
                    self.names.pop();
                    format!("{head} {ROUND}\n{body}}}\n")
                }
            };
        }
        let read = self.pick(READS);
        let read = self.filled(read);
        self.names.truncate(outer);
        text + &format!("sum = sum * 3 + ({read});\n")
    }

    /// Two counters, and an end that the optimiser cannot foresee in case theirs never comes.
    fn looped(&mut self, name: &str, depth: u32) -> String {
        let [start, other, bound, stride] = [(); 4].map(|()| self.expression(1));
        let step = self.pick(&["+= 1", "+= 1", "+= 3", "-= 1", "-= 2", "+= m", "/= 2"]);
        let second = format!("{name}b");
        let stride = match self.rng.bool() {
            true => format!("{second} + {stride}"),
            false => (self.pick(RINGS).replace('@', &second)).replace('#', &self.expression(0)),
        };
        let test = format!(
            "if {name} {} {} {{ break; }}",
            self.pick(&[">=", ">", "<=", "=="]),
            self.pick(&[&bound, &bound, &bound, &second])
        );
        let (top, bottom) = self.pick(&[(&*test, ""), (&test, ""), ("", &test)]);
        self.names.extend([name.to_owned(), second]);
        let body = self.block(depth - 1);
        format!(
            "let (mut {name}, mut {name}b, mut {name}f) = ({start}, {other}, seed | 1 << 20);
             loop {{ {top}\n{body}{name} {step}; {name}b = {stride}; {bottom}
                 {name}f /= 2; if {name}f == 0 {{ break; }} }}\n"
        )
    }
}

/// A kernel without its attribute.
pub struct Kernel {
    pub text: String,
    pub element_bytes: u64,
    /// Its scalar parameters have 64 bits, and not 32.
    pub is_wide: bool,
}

pub fn kernel(seed: u64) -> Kernel {
    let mut rng = Rng::with_seed(seed);
    let ty = ["usize", "usize", "usize", "u32", "i32", "isize"][rng.usize(..6)];
    let (element, element_bytes, read) = [
        ("u8", 1, ".word()"),
        ("u32", 4, ""),
        ("[u32; 3]", 12, "[1]"),
    ][rng.usize(..3)];
    let is_wide = ty.ends_with("size") && rng.u32(..3) > 0;
    let scalar = if is_wide { "u64" } else { "u32" };
    let names = ["m", "n", "b", "y", "t", "g"].map(String::from).to_vec();
    let mut generator = Generator {
        rng,
        ty,
        names,
        read,
    };
    let text = format!(
        "fn k(x: &[{element}], out: &mut [u32; 32], n: {scalar}, m: {scalar}) {{
             let (n, m, mut sum, seed, mut rounds) = (n as {ty}, m as {ty}, 0u32, out[31], 0);
             let (t, y) = (thread_idx().x as {ty}, thread_idx().y as {ty});
             let (b, g) = (block_idx().x as {ty}, global_idx().x as {ty});\n{}
             out[(global_idx().x * 2 + thread_idx().y) % 24] = sum; }}",
        generator.block(2)
    );
    Kernel {
        text,
        element_bytes,
        is_wide,
    }
}
