//! What an expression may name, change and jump to. Keeping to this satisfies the borrow checker.

use super::types::{SEQUENCE, TUPLE, Type};

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub writable: bool,
    /// The name is a reference, and `ty` is what it refers to.
    pub behind_reference: bool,
    pub agreed: Agreed,
}

/// The threads that are known to agree on a value.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Agreed {
    Lane,
    Wave,
    Block,
}

impl Agreed {
    pub fn named(word: &str) -> Self {
        if word == "block" {
            Self::Block
        } else {
            Self::Wave
        }
    }
}

impl Variable {
    pub fn new(name: &str, ty: Type) -> Self {
        Self {
            name: name.to_owned(),
            ty,
            writable: false,
            behind_reference: false,
            agreed: Agreed::Lane,
        }
    }
}

#[derive(Clone, Default)]
pub struct Scope {
    pub variables: Vec<Variable>,
    pub labels: Vec<String>,
    /// `None` where `return` is not allowed; the unit type in the program's main function.
    pub returns: Option<Type>,
    /// The main function's resources can be read, and can be written.
    pub reads: bool,
    pub writes: bool,
    /// Whatever is computed here must be uniform.
    pub uniform: bool,
}

#[derive(Clone)]
pub enum Step {
    Field(&'static str),
    /// Into an array of this length, or a slice.
    Index(Option<usize>),
}

/// A variable, or a part of one.
pub struct Place<'a> {
    pub variable: &'a Variable,
    pub steps: Vec<Step>,
    pub ty: &'a Type,
}

impl Scope {
    pub fn declare(&mut self, variable: Variable) {
        self.hide(&variable.name);
        self.variables.push(variable);
    }

    pub fn hide(&mut self, name: &str) {
        self.variables.retain(|variable| variable.name != name);
    }

    pub fn freeze(&mut self, name: &str) {
        for variable in self
            .variables
            .iter_mut()
            .filter(|variable| variable.name == name)
        {
            variable.writable = false;
        }
    }

    /// As in a closure, or while temporaries are borrowed: no writes and no way out.
    pub fn make_pure(&mut self) {
        self.variables
            .iter_mut()
            .for_each(|variable| variable.writable = false);
        self.labels.clear();
        (self.returns, self.writes) = (None, false);
    }

    pub fn places(&self) -> Vec<Place<'_>> {
        let whole = |variable| Place {
            variable,
            steps: Vec::new(),
            ty: &variable.ty,
        };
        let mut places: Vec<_> = self.variables.iter().map(whole).collect();
        let mut next = 0;
        while let Some(Place {
            variable,
            steps,
            ty,
        }) = places.get(next)
        {
            let (variable, steps, ty) = (*variable, steps.clone(), *ty);
            let parts = match ty.name {
                SEQUENCE => vec![Step::Index(
                    ty.arguments.get(1).and_then(|n| n.name.parse().ok()),
                )],
                TUPLE | "Vector" => ["0", "1", "2"].map(Step::Field).into(),
                "Couple" => ["first", "second"].map(Step::Field).into(),
                _ => Vec::new(),
            };
            for (step, ty) in parts.into_iter().zip(&ty.arguments) {
                places.push(Place {
                    variable,
                    steps: [&steps[..], &[step]].concat(),
                    ty,
                });
            }
            next += 1;
        }
        places
    }
}
