//! The state of one kernel's compilation, which types, inference and emission all share.

use isowave_ir::lean::*;
use std::rc::Rc;

use crate::defs::{DefId, Defs};
use crate::emit::Constant;
use crate::survey::Lookup;
use crate::syntax::{Expr, Pos};
use crate::tree::{Body, Closure, Local};
use crate::types::{Goal, Head, Layout, List, Ty, Types};

/// How deeply calls, constants and types may depend on one another.
pub const MAX_DEPTH: u32 = 256;

/// How deeply expressions may nest, through all the calls that lead to them. It bounds the stack.
pub const MAX_TOTAL_NESTING: u32 = 8192;

pub type Result<T> = std::result::Result<T, Box<Problem>>;

#[derive(Clone, Debug)]
pub struct Problem {
    pub message: String,
    pub pos: Pos,
    pub ill_typed: bool,
}

/// Refuses valid Rust that kernels cannot use. The place is filled in on the way out.
pub fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(problem(message.into(), false))
}

/// Reports what rustc should refuse as well.
pub fn ill_typed<T>(message: impl Into<String>) -> Result<T> {
    Err(problem(message.into(), true))
}

fn problem(message: String, ill_typed: bool) -> Box<Problem> {
    Box::new(Problem {
        message,
        pos: Pos(None),
        ill_typed,
    })
}

pub trait At {
    /// Places a problem here, unless it has a place already.
    fn at(self, pos: Pos) -> Self;
}

impl<T> At for Result<T> {
    fn at(mut self, pos: Pos) -> Self {
        if let Err(problem) = &mut self
            && problem.pos.0.is_none()
        {
            problem.pos = pos;
        }
        self
    }
}

/// A function or constant, with the arguments of its impl or trait and then its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instance {
    pub def: DefId,
    pub args: List,
}

/// What is known and still open while one body is inferred.
#[derive(Default)]
pub struct Session {
    pub id: u32,
    /// The place of the goals that are raised now.
    pub pos: Option<u32>,
    pub pending: Vec<Goal>,
    /// The bounds of the opaque types in play.
    pub assumptions: Vec<Goal>,
    /// Goals that will tell the real types behind opaque associated types.
    pub revealing: Vec<Goal>,
    pub casts: Vec<(Ty, Ty)>,
    /// Calls that return `impl Trait`, each with the type that its caller sees.
    pub hidden: Vec<(Instance, Ty)>,
    /// Variables, each with the type that it takes if nothing else decides.
    pub defaults: Vec<(Ty, Ty)>,
    /// The first bound that did not hold, which may explain a type that stays unknown.
    pub unmet: Option<Box<Problem>>,
    /// Inference has got to the end of the body.
    pub is_read: bool,
}

pub struct Compiler<'a> {
    pub defs: &'a Defs,
    pub types: Types,
    pub session: Session,
    sessions: u32,
    depth: u32,
    nesting: u32,
    pub solver: crate::types::Solver,
    pub locals: Vec<Local>,
    pub closures: Vec<Closure>,
    /// `None` while the entry is being worked out, in these three.
    pub bodies: Map<Instance, Option<Rc<Body>>>,
    pub constants: Map<Instance, Option<Rc<Constant>>>,
    pub layouts: Map<Ty, Option<Rc<Layout>>>,
    /// Array lengths and const arguments, by the generic arguments that are known around them.
    pub lengths: Map<(*const Expr, Vec<Option<Ty>>), u128>,
    pub callees: Map<Instance, Option<Instance>>,
    pub heads: Map<DefId, Option<Head>>,
    pub checked_impls: Set<Instance>,
    /// Types that were passed over for want of an inherent member, each with the member that was
    /// chosen, and the function and place that use it.
    pub trait_calls: Vec<(Ty, DefId, DefId, Pos)>,
    /// The user's calls that a trait which we cannot see could take.
    pub lookups: Vec<Lookup>,
    pub strings: Vec<String>,
    /// Whether a `for` may be written as several loops, and whether one has been.
    pub may_nest: bool,
    pub has_nested: bool,
    /// Counts down as code is inferred and emitted.
    budget: usize,
}

impl<'a> Compiler<'a> {
    pub fn new(defs: &'a Defs) -> Self {
        Self {
            defs,
            types: Types::new(),
            session: Session::default(),
            sessions: 0,
            depth: 0,
            nesting: 0,
            solver: crate::types::Solver::new(defs),
            locals: Vec::new(),
            closures: Vec::new(),
            bodies: Map::default(),
            constants: Map::default(),
            layouts: Map::default(),
            lengths: Map::default(),
            callees: Map::default(),
            heads: Map::default(),
            checked_impls: Set::default(),
            trait_calls: Vec::new(),
            lookups: Vec::new(),
            strings: Vec::new(),
            may_nest: true,
            has_nested: false,
            budget: 1_000_000,
        }
    }

    /// Runs one step of a recursion that the user's code could make endless.
    pub fn deeper<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.descend()?;
        let result = step(self);
        self.ascend();
        result
    }

    pub fn descend(&mut self) -> Result<()> {
        if self.depth >= MAX_DEPTH {
            return refuse(format!(
                "calls, constants or types nest more than {MAX_DEPTH} deep here: a kernel cannot \
                 recurse, so write a loop"
            ));
        }
        self.spend()?;
        self.depth += 1;
        Ok(())
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    /// Starts on an expression, which [`leave`](Self::leave) ends.
    pub fn enter(&mut self) -> Result<()> {
        self.nesting += 1;
        if self.nesting > MAX_TOTAL_NESTING {
            return refuse(format!(
                "with the calls that lead here, expressions nest more than {MAX_TOTAL_NESTING} \
                 deep: give some of them names with `let`"
            ));
        }
        self.spend()
    }

    pub fn leave(&mut self) {
        self.nesting -= 1;
    }

    pub fn spend(&mut self) -> Result<()> {
        self.spend_many(1)
    }

    pub fn spend_many(&mut self, steps: usize) -> Result<()> {
        if self.budget < steps {
            return refuse(
                "this kernel is too large once its generic code is expanded: split it, or turn \
                 repeated code into loops",
            );
        }
        self.budget -= steps;
        Ok(())
    }

    /// Runs `work` with nothing assumed or pending, and out of reach of any probe in progress.
    pub fn isolated<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.sessions += 1;
        let fresh = Session {
            id: self.sessions,
            ..Session::default()
        };
        let outer = std::mem::replace(&mut self.session, fresh);
        let trail = self.types.swap_trail(Vec::new());
        let probing = std::mem::take(&mut self.solver.probing);
        let result = self.deeper(work);
        self.solver.probing = probing;
        self.types.swap_trail(trail);
        self.session = outer;
        result
    }

    /// The type that `lower` gives, with its associated types worked out.
    pub fn normalized(&mut self, lower: impl FnOnce(&mut Self) -> Result<Ty>) -> Result<Ty> {
        self.isolated(|this| {
            let ty = lower(this)?;
            this.solve()?;
            Ok(this.types.concrete(ty))
        })
    }
}
