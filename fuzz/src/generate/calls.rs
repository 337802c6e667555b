//! Helper functions, and calls of them.

use super::scope::{Agreed, Scope, Variable};
use super::types::{SEQUENCE, Type};
use super::{Generator, text};
use crate::program::{Kind, Node, Part};

const MAX_FUNCTIONS: usize = 4;

#[derive(Clone)]
pub struct Signature {
    name: String,
    parameters: Vec<(Passing, Type)>,
    /// A type, or the kind of block that the body is.
    result: Type,
}

#[derive(Clone, Copy)]
enum Passing {
    Value,
    Uniform(Agreed),
    Reference,
    Slice,
}

impl Generator<'_> {
    /// A call of a new function, or at times of an earlier one, with other memory perhaps.
    pub(super) fn call(&mut self, result: &Type, depth: u32) -> Option<Vec<Part>> {
        let outer = self.scope.clone();
        let earlier = self.signatures.iter().find(|known| known.result == *result);
        // An earlier function may not give uniform results.
        let call = match earlier.cloned() {
            Some(known) if !self.scope.uniform && self.random.bool() => self.again(known, depth),
            _ => self.define(result, depth),
        };
        self.scope = outer;
        call
    }

    fn again(&mut self, known: Signature, depth: u32) -> Option<Vec<Part>> {
        let mut call = vec![text(format!("{}(", known.name))];
        for (passing, ty) in known.parameters {
            call.extend(self.argument(passing, &ty, depth)?);
        }
        call.push(text(")"));
        Some(call)
    }

    fn argument(&mut self, passing: Passing, ty: &Type, depth: u32) -> Option<Vec<Part>> {
        let mut parts = match passing {
            Passing::Value => vec![Part::Node(self.node(ty, depth)?)],
            Passing::Uniform(agreed) => vec![Part::Node(self.uniform(agreed, ty, depth)?)],
            Passing::Slice => {
                let unique = Type::new("Unique", vec![ty.clone()]);
                vec![Part::Node(self.node(&unique, depth)?)]
            }
            Passing::Reference => {
                let (parts, root) = self.place(ty, &mut Vec::new(), true, depth)?;
                self.scope.hide(&root);
                [vec![text("&mut ")], parts].concat()
            }
        };
        parts.push(text(", "));
        Some(parts)
    }

    /// The type of something writable, or of an element of it.
    fn writable_type(&mut self, as_element: bool) -> Option<Type> {
        let places = self.scope.places().into_iter();
        let types = places
            .filter(|place| place.variable.writable)
            .filter_map(|place| match as_element {
                true => (place.ty.name == SEQUENCE).then(|| place.ty.arguments[0].clone()),
                false => place.ty.is_value().then(|| place.ty.clone()),
            });
        self.random.choice(types.collect::<Vec<_>>())
    }

    fn define(&mut self, result: &Type, depth: u32) -> Option<Vec<Part>> {
        (self.functions.len() < MAX_FUNCTIONS).then_some(())?;
        let name = self.fresh("g");
        let is_real = self.random.u32(..3) > 0 && !self.without.iter().any(|word| word == "inline");
        let attribute = if is_real { "#[inline(never)] " } else { "" };
        let mut call = vec![text(format!("{name}("))];
        let mut head = vec![text(format!("{attribute}fn {name}("))];
        let mut inner = Scope {
            returns: result.is_value().then(|| result.clone()),
            uniform: self.scope.uniform,
            ..Scope::default()
        };
        let mut parameters = Vec::new();
        let most = if self.random.u32(..8) == 0 { 9 } else { 4 };
        for index in 0..self.random.u32(1..=most) {
            let mut passing = match self.random.u32(..10) {
                // Without a result, a function has an effect only through a reference.
                _ if index == 0 && !result.is_value() => Passing::Reference,
                ..2 => Passing::Reference,
                2 | 3 => Passing::Slice,
                4 => Passing::Uniform(Agreed::Wave),
                5 => Passing::Uniform(Agreed::Block),
                _ => Passing::Value,
            };
            let borrowed = match passing {
                Passing::Reference => self.writable_type(false),
                Passing::Slice => self.writable_type(true),
                _ => None,
            };
            if borrowed.is_none() && !matches!(passing, Passing::Uniform(_)) {
                passing = Passing::Value;
            }
            let ty =
                borrowed.unwrap_or_else(|| self.instantiate(&Type::named("A"), &mut Vec::new()));
            call.extend(self.argument(passing, &ty, depth)?);
            let parameter = self.fresh("v");
            let mut variable = Variable::new(&parameter, ty.clone());
            let (before, after) = match passing {
                Passing::Value => ("mut ", format!("{ty}")),
                Passing::Uniform(Agreed::Block) => ("#[uniform(block)] ", format!("{ty}")),
                Passing::Uniform(_) => ("#[uniform] ", format!("{ty}")),
                Passing::Reference => ("", format!("&mut {ty}")),
                Passing::Slice => ("", format!("&mut [{ty}]")),
            };
            match passing {
                Passing::Value => variable.writable = true,
                Passing::Uniform(agreed) => variable.agreed = agreed,
                Passing::Reference | Passing::Slice => {
                    (variable.writable, variable.behind_reference) = (true, true);
                }
            }
            if let Passing::Slice = passing {
                variable.ty = Type::new(SEQUENCE, vec![ty.clone()]);
            }
            let declaration = Part::Declare(parameter);
            head.extend([text(before), declaration, text(format!(": {after}, "))]);
            inner.declare(variable);
            parameters.push((passing, ty));
        }
        call.push(text(")"));
        self.scope = inner;
        if result.is_value() {
            let body = self.block("Stmt", depth + 1);
            head.extend([
                text(format!(") -> {result} {{ ")),
                Part::Node(body),
                text(" "),
            ]);
            head.extend(self.node(result, depth).map(Part::Node));
        } else {
            head.extend([text(") { "), Part::Node(self.node(result, depth + 1)?)]);
        }
        head.push(text(" }"));
        self.functions.push(Node::new(Kind::Fixed, head));
        self.signatures.push(Signature {
            name,
            parameters,
            result: result.clone(),
        });
        Some(call)
    }
}
