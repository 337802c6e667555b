//! Makes a well-typed program that ends, from a seed, by expanding the grammar's rules.

mod calls;
pub mod flow;
mod grammar;
pub mod idioms;
mod scope;
pub mod types;
pub mod values;

use crate::program::{Inputs, Kind, Node, OUT_WORDS, Part, Program, THREADS};
use fastrand::Rng;
use grammar::{RULES, Rule};
use scope::{Agreed, Place, Scope, Step, Variable};
use std::array::from_fn;
use types::{Bindings, Chooser, TUPLE, Type};

/// `size` bounds the rules expanded. No rule or type that contains a word of `without` is used.
pub fn generate(seed: u64, size: u32, without: &[String]) -> Program {
    let mut random = Rng::with_seed(seed);
    // Each program favours its own few rules, so that rare ones also meet each other.
    let mut bias = || [0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 4.0][random.usize(..8)];
    let allowed = |rule: &&Rule| !without.iter().any(|word| rule.template.contains(word));
    let weighted =
        |rule: &'static Rule| (rule, rule.weight * (bias() + f64::from(rule.leaf) / 4.0));
    let rules = RULES.iter().filter(allowed).map(weighted).collect();
    let mut generator = Generator {
        cooperative: random.u32(..3) == 0,
        signatures: Vec::new(),
        random,
        rules,
        without,
        scope: Scope::default(),
        functions: Vec::new(),
        names: 0,
        budget: size.into(),
    };
    let element = generator.instantiate(&Type::named("I"), &mut Vec::new());
    let body = generator.main(&element);
    let random = &mut generator.random;
    let inputs = inputs(random);
    let scarce_registers = 4 * random.u32(..4);
    generator.functions.push(body);
    let tree = Node::new(
        Kind::Fixed,
        generator.functions.into_iter().map(Part::Node).collect(),
    );
    Program {
        element,
        tree,
        inputs,
        scarce_registers,
    }
}

fn inputs(random: &mut Rng) -> Inputs {
    Inputs {
        rows: (0..THREADS)
            .map(|_| from_fn(|_| values::word(random)))
            .collect(),
        uniform: from_fn(|_| values::word(random)),
        table: from_fn(|_| values::word(random)),
    }
}

struct Generator<'a> {
    random: Rng,
    rules: Vec<(&'static Rule, f64)>,
    without: &'a [String],
    scope: Scope,
    functions: Vec<Node>,
    signatures: Vec<calls::Signature>,
    /// Threads may exchange values, so none may return early.
    cooperative: bool,
    names: u32,
    budget: i64,
}

/// The state of one rule's expansion.
struct Expansion {
    bindings: Bindings,
    names: Vec<(&'static str, String)>,
    outer: Scope,
    parts: Vec<Part>,
    depth: u32,
}

fn text(text: impl Into<String>) -> Part {
    Part::Text(text.into())
}

/// A position, with a chance in proportion to its weight.
fn pick(random: &mut Rng, mut weights: impl Iterator<Item = f64> + Clone) -> Option<usize> {
    let mut point = random.f64() * weights.clone().sum::<f64>();
    weights.position(|weight| {
        point -= weight;
        point < 0.0
    })
}

impl Generator<'_> {
    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn instantiate(&mut self, pattern: &Type, bindings: &mut Bindings) -> Type {
        let locals = self
            .scope
            .variables
            .iter()
            .filter(|variable| variable.name.starts_with('v'));
        let familiar: Vec<_> = locals.map(|variable| variable.ty.clone()).collect();
        let (random, without) = (&mut self.random, self.without);
        pattern.instantiate(
            bindings,
            &mut Chooser {
                random,
                without,
                familiar: &familiar,
                nesting: 0,
            },
        )
    }

    fn declare(&mut self, name: &str, ty: Type, writable: bool, behind_reference: bool) {
        self.scope.declare(Variable {
            writable,
            behind_reference,
            ..Variable::new(name, ty)
        });
    }

    /// The statements of `subject`, which end by writing every variable to `out`.
    fn main(&mut self, element: &Type) -> Node {
        let slice = |ty: &Type| Type::new(types::SEQUENCE, vec![ty.clone()]);
        let word = Type::named("u64");
        for name in ["p", "q"] {
            self.declare(name, word.clone(), false, false);
        }
        self.declare("table", slice(&word), false, true);
        for variable in &mut self.scope.variables {
            variable.agreed = Agreed::Block;
        }
        for name in ["a", "b", "c"] {
            self.declare(name, word.clone(), false, false);
        }
        self.declare("far", slice(element), true, true);
        self.declare("near", slice(element), true, true);
        (self.scope.reads, self.scope.writes) = (true, true);
        let fill = format!(
            "for i in 0..4 {{ (far[i], near[i]) = ((a >> i) as {element}, (c >> i) as {element}); }}"
        );
        let mut statements = vec![Node::new(Kind::Statement, vec![text(fill)])];
        for _ in 0..3 {
            statements.extend(self.expand(
                &Type::named("Stmt"),
                "let mut `x` = `A`;`+mut x A`",
                Vec::new(),
                2,
            ));
        }
        while self.budget > 0 {
            let depth = self.random.u32(2..7);
            // After a `return` from this function, a barrier would no longer be reached by all.
            let together = self.random.u32(..8) < if self.cooperative { 5 } else { 1 }
                && !statements
                    .iter()
                    .any(|node| node.print(0).contains("return"));
            self.scope.returns = (!together && !self.cooperative).then(|| Type::named(TUPLE));
            statements.extend(self.node(
                &Type::named(if together { "Together" } else { "Stmt" }),
                depth,
            ));
        }
        let changing = |variable: &&Variable| variable.writable || variable.name.starts_with('v');
        for (index, variable) in self.scope.variables.iter().filter(changing).enumerate() {
            let line = format!(
                "out[{}] += {};",
                index % OUT_WORDS,
                values::digest(&variable.name, &variable.ty)
            );
            statements.push(Node::new(Kind::Statement, vec![text(line)]));
        }
        Node::new(
            Kind::Block,
            statements.into_iter().map(Part::Node).collect(),
        )
    }

    /// Fails if nothing in scope allows it, as with a `break` outside any loop.
    fn node(&mut self, ty: &Type, depth: u32) -> Option<Node> {
        let leaf = depth == 0 || self.budget <= 0;
        let literal = |value: String| Some(Node::new(Kind::Fixed, vec![text(value)]));
        let argument = ty.arguments.first().unwrap_or(ty);
        match ty.name {
            "Block" => return Some(self.block("Stmt", depth)),
            "Waves" => return Some(self.block("Wave", depth)),
            "Togethers" => return Some(self.block("Together", depth)),
            "Word" if argument.bits() > 64 => return None,
            "Word" => return self.node(argument, depth),
            "Small" => return literal(format!("{}{argument}", self.random.u32(..8))),
            "Bare" if argument.is_float() => return literal(format!("{}.5", self.random.u32(..9))),
            "Bare" => return literal(self.random.u32(..128).to_string()),
            "Literal" => return literal(values::literal(&mut self.random, argument)),
            "Nonzero" => loop {
                let value = values::literal(&mut self.random, argument);
                if !value.starts_with('0') {
                    return literal(value);
                }
            },
            _ => {}
        }
        if ty.is_value()
            && (leaf || self.random.u32(..5) == 0)
            && let Some(node) = self.operand(ty, depth)
        {
            return Some(node);
        }
        let fits = |(rule, _): &&(&Rule, f64)| {
            (rule.leaf || !leaf) && rule.result.unify(ty, &mut Vec::new())
        };
        self.budget -= i64::from(!leaf || ty.is_statement());
        let mut rules: Vec<_> = self.rules.iter().filter(fits).copied().collect();
        while let Some(chosen) = pick(&mut self.random, rules.iter().map(|(_, weight)| *weight)) {
            let (rule, _) = rules.swap_remove(chosen);
            let mut bindings = Vec::new();
            rule.result.unify(ty, &mut bindings);
            if let Some(node) = self.expand(ty, rule.template, bindings, depth.saturating_sub(1)) {
                return Some(node);
            }
        }
        ty.is_value()
            .then(|| Node::new(Kind::Value(ty.clone()), vec![text(values::plainest(ty))]))
    }

    /// A few statements, of which some are of this kind, and then a use of each variable that they declare.
    fn block(&mut self, kind: &'static str, depth: u32) -> Node {
        let outer = self.scope.clone();
        let count = self.random.u32(1..4);
        let mut statements: Vec<_> = (0..count)
            .filter_map(|index| {
                self.node(&Type::named(if index == 1 { "Stmt" } else { kind }), depth)
            })
            .collect();
        for Variable { name, ty, .. } in self.scope.variables.clone() {
            let (inner, mut bindings) = (self.scope.clone(), Vec::new());
            let is_outer =
                |name: &str| outer.variables.iter().any(|variable| variable.name == name);
            self.scope
                .variables
                .retain(|variable| is_outer(&variable.name));
            if !is_outer(&name)
                && let Some((mut parts, _)) = self.place(&Type::named("I"), &mut bindings, true, 0)
            {
                parts.push(text(format!(
                    " += {} as {};",
                    values::digest(&name, &ty),
                    bindings[0].1
                )));
                statements.push(Node::new(Kind::Statement, parts));
            }
            self.scope = inner;
        }
        Node::new(
            Kind::Block,
            statements.into_iter().map(Part::Node).collect(),
        )
    }

    /// A variable, a cast of one, or a literal.
    fn operand(&mut self, ty: &Type, depth: u32) -> Option<Node> {
        let value = |parts| Some(Node::new(Kind::Value(ty.clone()), parts));
        let choice = self.random.u32(..10);
        if choice < 6
            && let Some((parts, _)) = self.place(ty, &mut Vec::new(), false, depth)
        {
            value(parts)
        } else if !ty.is_number() {
            None
        } else if choice < 8
            && let Some((mut parts, _)) =
                self.place(&Type::named("N"), &mut Vec::new(), false, depth)
        {
            parts.push(text(format!(" as {ty}")));
            value(parts)
        } else {
            value(vec![text(values::literal(&mut self.random, ty))])
        }
    }

    /// A place whose type matches `pattern`, and the name of its variable.
    fn place(
        &mut self,
        pattern: &Type,
        bindings: &mut Bindings,
        write: bool,
        depth: u32,
    ) -> Option<(Vec<Part>, String)> {
        let mut places = self.scope.places();
        places.retain(|place| {
            (place.variable.writable || !write) && pattern.unify(place.ty, &mut bindings.clone())
        });
        // Locals are likelier than inputs, so that values just computed are used.
        let weight = |place: &Place<'_>| match place.variable.name.starts_with('v') {
            true => 4.0,
            false if place.steps.is_empty() => 1.0,
            false => 0.5,
        };
        let place = places.swap_remove(pick(&mut self.random, places.iter().map(weight))?);
        pattern.unify(place.ty, bindings);
        let name = place.variable.name.clone();
        let explicit = place.variable.behind_reference && place.steps.is_empty();
        let mut parts = vec![text(if explicit {
            format!("(*{name})")
        } else {
            name.clone()
        })];
        let (steps, outer) = (place.steps, self.scope.clone());
        self.scope.freeze(&name);
        for step in steps {
            match step {
                Step::Field(field) => parts.push(text(format!(".{field}"))),
                Step::Index(length) => parts.extend(self.index(&name, length, depth)),
            }
        }
        self.scope = outer;
        Some((parts, name))
    }

    fn index(&mut self, name: &str, length: Option<usize>, depth: u32) -> Vec<Part> {
        let known = length.or((!name.starts_with('v')).then_some(4));
        let choice = self.random.u32(..100);
        if choice < 40 || depth == 0 && choice < 70 {
            return vec![text(format!(
                "[{}]",
                self.random.usize(..known.unwrap_or(1))
            ))];
        }
        let bound = match known {
            _ if choice == 99 => format!(" % {}", known.unwrap_or(3) + 1),
            Some(length) if choice < 70 => format!(".min({})", length - 1),
            Some(length) => format!(" % {length}"),
            None => format!(" % {name}.len()"),
        };
        let index = self.node(&Type::named("usize"), depth.saturating_sub(1).min(1));
        let index = index.expect("a value can always be made");
        vec![text("["), Part::Node(index), text(bound + "]")]
    }

    fn expand(
        &mut self,
        ty: &Type,
        template: &'static str,
        bindings: Bindings,
        depth: u32,
    ) -> Option<Node> {
        let outer = self.scope.clone();
        let mut rule = Expansion {
            bindings,
            names: Vec::new(),
            outer,
            parts: Vec::new(),
            depth,
        };
        for (index, piece) in template.split('`').enumerate() {
            if index % 2 == 0 {
                rule.parts.push(text(piece));
            } else if self.fill(piece, &mut rule).is_none() {
                self.scope = rule.outer;
                return None;
            }
        }
        // Statements and patterns leave their bindings behind, and slices and iterators their loans.
        let kind = match ty.name {
            _ if ty.is_statement() => Kind::Statement,
            _ if ty.is_value() => {
                self.scope = rule.outer;
                Kind::Value(ty.clone())
            }
            _ => Kind::Other(ty.clone()),
        };
        Some(Node::new(kind, rule.parts))
    }

    fn fill(&mut self, hole: &'static str, rule: &mut Expansion) -> Option<()> {
        let words: Vec<_> = hole.split(' ').collect();
        let pattern = || Type::parse(words[words.len() - 1].trim_start_matches(':'));
        match words[..] {
            ["-"] => self.scope = rule.outer.clone(),
            ["main"] => self.scope.writes.then_some(())?,
            ["reads"] => self.scope.reads.then_some(())?,
            ["varies"] => (!self.scope.uniform).then_some(())?,
            ["whole"] => self.cooperative.then_some(())?,
            [mode @ ("wave" | "block"), _] => {
                let ty = self.instantiate(&pattern(), &mut rule.bindings);
                let node = self.uniform(Agreed::named(mode), &ty, rule.depth)?;
                rule.parts.push(Part::Node(node));
            }
            [mode @ ("+wave" | "+block"), slot, _] => {
                let ty = self.instantiate(&pattern(), &mut rule.bindings);
                let (_, name) = rule.names.iter().find(|(name, _)| *name == slot)?;
                self.scope.declare(Variable {
                    agreed: Agreed::named(&mode[1..]),
                    ..Variable::new(name, ty)
                });
            }
            ["pure"] => self.scope.make_pure(),
            ["forget"] => rule
                .names
                .iter()
                .for_each(|(_, name)| self.scope.hide(name)),
            ["loop"] => {
                let label = self.fresh("'v");
                rule.parts.push(Part::Declare(label.clone()));
                self.scope.labels.push(label);
            }
            ["label"] => rule
                .parts
                .push(text(self.random.choice(&self.scope.labels)?)),
            ["when", "R", _] => pattern()
                .unify(self.scope.returns.as_ref()?, &mut rule.bindings)
                .then_some(())?,
            [mode @ ("+" | "+mut" | "+*" | "+*mut"), slot, _] => {
                let ty = self.instantiate(&pattern(), &mut rule.bindings);
                let (_, name) = rule.names.iter().find(|(name, _)| *name == slot)?;
                self.declare(name, ty, mode.ends_with("mut"), mode.contains('*'));
            }
            ["shadow", slot, _] => {
                let old = self.random.choice(&self.scope.variables)?;
                (old.name.starts_with('v')
                    && !old.behind_reference
                    && pattern().unify(&old.ty, &mut rule.bindings))
                .then_some(())?;
                rule.parts.push(text(&old.name));
                rule.names.push((slot, old.name.clone()));
            }
            [mode @ ("var" | "place" | "lend" | "borrow"), _] => {
                let write = matches!(mode, "place" | "borrow");
                let (parts, name) =
                    self.place(&pattern(), &mut rule.bindings, write, rule.depth)?;
                rule.parts.extend(parts);
                match mode {
                    "lend" => self.scope.freeze(&name),
                    "borrow" => self.scope.hide(&name),
                    _ => {}
                }
            }
            ["digest", _] => {
                let ty = self.instantiate(&pattern(), &mut rule.bindings);
                let (value, digest) = (self.node(&ty, rule.depth)?, values::digest("z", &ty));
                rule.parts.extend([
                    text("{ let z = "),
                    Part::Node(value),
                    text(format!("; {digest} }}")),
                ]);
            }
            ["call", _] => {
                let ty = self.instantiate(&pattern(), &mut rule.bindings);
                rule.parts.extend(self.call(&ty, rule.depth)?);
            }
            [name] if name.starts_with(':') => {
                rule.parts.push(text(
                    self.instantiate(&pattern(), &mut rule.bindings).to_string(),
                ));
            }
            [slot] if slot.len() == 1 && slot.starts_with(char::is_lowercase) => {
                if let Some((_, name)) = rule.names.iter().find(|(name, _)| *name == slot) {
                    rule.parts.push(text(name));
                } else {
                    let name = self.fresh("v");
                    rule.parts.push(Part::Declare(name.clone()));
                    rule.names.push((slot, name));
                }
            }
            _ => {
                let ty = self.instantiate(&pattern(), &mut rule.bindings);
                let node = self.restricted(words[0], &ty, rule)?;
                rule.parts.push(Part::Node(node));
            }
        }
        Some(())
    }

    /// A subtree, in the scope that the hole's first word asks for.
    fn restricted(&mut self, mode: &str, ty: &Type, rule: &Expansion) -> Option<Node> {
        let before = self.scope.clone();
        match mode {
            "outside" => self.scope = rule.outer.clone(),
            "inert" => self.scope.labels = rule.outer.labels.clone(),
            // The closure outlives this expression, so it may only see what never changes.
            "captures" => {
                self.scope.variables.retain(|variable| !variable.writable);
                self.scope.make_pure();
            }
            _ => return self.node(ty, rule.depth),
        }
        let node = self.node(ty, rule.depth);
        if mode == "inert" {
            self.scope.labels = before.labels;
        } else {
            self.scope = before;
        }
        node
    }

    /// An expression that a wave or a block agrees on, by the compiler's rules.
    fn uniform(&mut self, agreed: Agreed, ty: &Type, depth: u32) -> Option<Node> {
        let before = self.scope.clone();
        self.scope
            .variables
            .retain(|variable| variable.agreed >= agreed);
        self.scope.make_pure();
        self.scope.uniform = true;
        let node = self.node(ty, depth);
        self.scope = before;
        node
    }
}
