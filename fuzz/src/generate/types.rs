//! The types of generated programs, which are also the grammar's non-terminals.

use fastrand::Rng;
use std::fmt;

/// A name with arguments. One capital letter is a variable; see [`Type::admits`].
#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    pub name: &'static str,
    pub arguments: Vec<Type>,
}

pub const TUPLE: &str = "()";
/// An array has its length as a second argument, and a slice has none.
pub const SEQUENCE: &str = "[]";

/// Repeats make a type commoner.
const INTEGERS: [&str; 24] = [
    "u8", "u8", "i8", "i8", "u16", "i16", "u32", "u32", "u32", "u32", "u32", "i32", "i32", "i32",
    "i32", "u64", "u64", "i64", "i64", "usize", "usize", "isize", "u128", "i128",
];
const FLOATS: [&str; 3] = ["f32", "f32", "f64"];
const LENGTHS: [&str; 7] = ["2", "3", "3", "4", "4", "7", "20"];
const COMPOUNDS: [&str; 14] = [
    "[N;L]",
    "[N;L]",
    "[N;L]",
    "[A;2]",
    "[A;3]",
    "(A,B)",
    "(N,bool,M)",
    "Option<A>",
    "Option<I>",
    "Result<A,B>",
    "Couple<A,B>",
    "Choice<A,B>",
    "Vector<N>",
    "Level",
];

/// What the variables of one rule stand for.
pub type Bindings = Vec<(&'static str, Type)>;

impl Type {
    pub fn new(name: &'static str, arguments: Vec<Type>) -> Self {
        Self { name, arguments }
    }

    pub fn named(name: &'static str) -> Self {
        Self::new(name, Vec::new())
    }

    /// Reads a type of the grammar, which is written without spaces.
    pub fn parse(mut text: &'static str) -> Self {
        Self::read(&mut text)
    }

    fn read(text: &mut &'static str) -> Self {
        let end = text
            .find(|c: char| !c.is_alphanumeric())
            .unwrap_or(text.len());
        let (name, rest) = text.split_at(end);
        *text = rest;
        let name = match rest.chars().next() {
            Some('<') => name,
            Some('(') => TUPLE,
            Some('[') => SEQUENCE,
            _ => return Self::named(name),
        };
        let mut arguments = Vec::new();
        while !text.starts_with(['>', ')', ']']) {
            *text = &text[1..];
            if !text.starts_with(')') {
                arguments.push(Self::read(text));
            }
        }
        *text = &text[1..];
        Self::new(name, arguments)
    }

    pub fn is_integer(&self) -> bool {
        INTEGERS.contains(&self.name)
    }

    pub fn is_signed(&self) -> bool {
        self.is_integer() && self.name.starts_with('i')
    }

    pub fn is_float(&self) -> bool {
        FLOATS.contains(&self.name)
    }

    pub fn is_number(&self) -> bool {
        self.is_integer() || self.is_float()
    }

    /// Whether a variable can have this type; a slice or a pattern, say, is no value.
    pub fn is_value(&self) -> bool {
        match self.name {
            SEQUENCE => self.arguments.len() == 2,
            TUPLE => !self.arguments.is_empty(),
            "bool" | "Option" | "Result" | "Couple" | "Choice" | "Vector" | "Level" => true,
            _ => self.is_number(),
        }
    }

    pub fn is_statement(&self) -> bool {
        matches!(self.name, "Stmt" | "Wave" | "Together")
    }

    pub fn bits(&self) -> u32 {
        self.name[1..].parse().unwrap_or(64)
    }

    fn is_variable(&self) -> bool {
        matches!(self.name.as_bytes(), [b'A'..=b'Z'])
    }

    /// Whether this variable may stand for `ty`.
    fn admits(&self, ty: &Self) -> bool {
        match self.name {
            "I" | "J" => ty.is_integer(),
            "S" => ty.is_signed(),
            "U" => ty.is_integer() && !ty.is_signed(),
            "F" => ty.is_float(),
            "N" | "M" => ty.is_number(),
            "H" => matches!(ty.name, "f16" | "bf16"),
            "L" => LENGTHS.contains(&ty.name),
            _ => ty.is_value(),
        }
    }

    /// Matches this pattern against `ty`. After a failure, `bindings` may have grown.
    pub fn unify(&self, ty: &Self, bindings: &mut Bindings) -> bool {
        if !self.is_variable() {
            let mut pairs = self.arguments.iter().zip(&ty.arguments);
            self.name == ty.name
                && self.arguments.len() == ty.arguments.len()
                && pairs.all(|(pattern, ty)| pattern.unify(ty, bindings))
        } else if let Some((_, bound)) = bindings.iter().find(|(name, _)| *name == self.name) {
            bound == ty
        } else if self.admits(ty) {
            bindings.push((self.name, ty.clone()));
            true
        } else {
            false
        }
    }

    /// Replaces the variables, choosing at random for those not yet bound.
    pub fn instantiate(&self, bindings: &mut Bindings, chooser: &mut Chooser<'_>) -> Self {
        if !self.is_variable() {
            let arguments = self
                .arguments
                .iter()
                .map(|ty| ty.instantiate(bindings, chooser));
            return Self::new(self.name, arguments.collect());
        } else if let Some((_, bound)) = bindings.iter().find(|(name, _)| *name == self.name) {
            return bound.clone();
        }
        loop {
            let ty = chooser.candidate(self.name);
            if self.admits(&ty)
                && !chooser
                    .without
                    .iter()
                    .any(|word| ty.to_string().contains(word))
            {
                bindings.push((self.name, ty.clone()));
                return ty;
            }
        }
    }
}

pub struct Chooser<'a> {
    pub random: &'a mut Rng,
    pub without: &'a [String],
    /// The types of the variables in scope, which are worth choosing again.
    pub familiar: &'a [Type],
    pub nesting: u32,
}

impl Chooser<'_> {
    fn candidate(&mut self, variable: &str) -> Type {
        let name = match self.random.u32(..20) {
            _ if variable == "L" => self.random.choice(LENGTHS),
            ..7 if !self.familiar.is_empty() && self.nesting == 0 => {
                return self.familiar[self.random.usize(..self.familiar.len())].clone();
            }
            7..11 if self.nesting < 2 => {
                self.nesting += 1;
                let pattern = Type::parse(COMPOUNDS[self.random.usize(..COMPOUNDS.len())]);
                let ty = pattern.instantiate(&mut Vec::new(), self);
                self.nesting -= 1;
                return ty;
            }
            11 => Some("bool"),
            12..15 => self.random.choice(FLOATS),
            _ => self.random.choice(INTEGERS),
        };
        Type::named(name.expect("the lists are not empty"))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arguments: Vec<_> = self.arguments.iter().map(Self::to_string).collect();
        match self.name {
            TUPLE => write!(f, "({})", arguments.join(", ")),
            SEQUENCE => write!(f, "[{}]", arguments.join("; ")),
            name if arguments.is_empty() => f.write_str(name),
            name => write!(f, "{name}<{}>", arguments.join(", ")),
        }
    }
}
