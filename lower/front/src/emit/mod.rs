//! Turns inferred bodies into IR.
//!
//! A value is the list of its scalars, or if it is large, a pointer to a copy that its user owns.
//! A local that is written to or holds an array is a private object, which the optimiser promotes.
//! The user's functions become IR functions. Closures and the library are expanded in place, so a
//! panic in them names the user's line, and they follow their caller's `unchecked` and `fast_math`.

mod call;
mod cast;
mod constant;
mod control;
mod expr;
mod format;
mod inline_ptx;
mod interpret;
mod intrinsic;
mod kernel;
mod lookup;
mod message;
mod nested;
mod operator;
mod pattern;
mod place;

use std::rc::Rc;

use isowave_ir::lean::*;
use isowave_ir::{self as ir, Builder, Func, Loc, Object, Op, Type, Value};

pub use constant::Constant;
pub use kernel::Entry;
pub use message::Template;

use crate::compiler::{At, Compiler, Instance, Problem, Result};
use crate::syntax::Pos;
use crate::tree::{LocalId, Node};
use crate::types::{Head, Layout, Scalar, Ty};
use control::{Join, Target};
use place::Place;

type Values = Few<Value>;

/// Why an expression has no value.
enum Stop {
    /// Control has gone elsewhere.
    Diverged,
    Problem(Box<Problem>),
}

impl From<Box<Problem>> for Stop {
    fn from(problem: Box<Problem>) -> Self {
        Self::Problem(problem)
    }
}

type Flow<T> = std::result::Result<T, Stop>;

/// Ends a divergence where its region ends.
fn contained(flow: Flow<()>) -> Result<()> {
    match flow {
        Err(Stop::Problem(problem)) => Err(problem),
        _ => Ok(()),
    }
}

/// A module in the making: a kernel's, or one that computes a constant.
pub struct Unit {
    pub module: ir::Module,
    pub panics: Vec<Template>,
    pub prints: Vec<Template>,
    /// The panics that `unchecked` would remove.
    pub bounds_checks: Vec<ir::Site>,
    compile_time: bool,
    /// Each function, and whether it is finished.
    functions: Map<Instance, (Func, bool)>,
    tables: Map<Rc<[u8]>, Object>,
    shared: Map<LocalId, Object>,
    sites: Map<Template, ir::Site>,
}

impl Unit {
    fn new(kernel: ir::Kernel, compile_time: bool) -> Self {
        Self {
            module: ir::Module::new(kernel, ir::Location::default()),
            panics: Vec::new(),
            prints: Vec::new(),
            bounds_checks: Vec::new(),
            compile_time,
            functions: Map::default(),
            tables: Map::default(),
            shared: Map::default(),
            sites: Map::default(),
        }
    }
}

/// One body, which may be expanded inside another.
#[derive(Default)]
struct Frame {
    locals: Map<LocalId, Place>,
    targets: Vec<Target>,
    /// Where `return` goes.
    exit: Option<Join>,
    unchecked: bool,
    fast_math: bool,
    /// A panic here is the check of an index or a range.
    checks_bounds: bool,
}

impl Frame {
    /// For the body of an IR function of its own.
    fn of(function: &crate::syntax::Function) -> Self {
        Self {
            unchecked: function.unchecked,
            fast_math: function.fast_math,
            ..Self::default()
        }
    }

    /// That of a library function which this body calls.
    fn for_library(&self) -> Frame {
        Frame {
            unchecked: self.unchecked,
            fast_math: self.fast_math,
            checks_bounds: self.checks_bounds,
            ..Frame::default()
        }
    }
}

/// Writes one IR function.
struct Emit<'c, 'a> {
    cx: &'c mut Compiler<'a>,
    unit: &'c mut Unit,
    b: Builder,
    frame: Frame,
    /// What is at these offsets from pointers to [copies that nothing changes](Self::settle).
    settled: Map<(Value, u64), (Scalar, Value)>,
    nests: nested::Nests,
}

impl<'c, 'a> Emit<'c, 'a> {
    fn new(cx: &'c mut Compiler<'a>, unit: &'c mut Unit, b: Builder, frame: Frame) -> Self {
        Self {
            cx,
            unit,
            b,
            frame,
            settled: Map::default(),
            nests: Default::default(),
        }
    }
}

impl Emit<'_, '_> {
    fn ty(&mut self, node: &Node) -> Ty {
        self.cx.types.concrete(node.ty)
    }

    fn head(&mut self, ty: Ty) -> Head {
        let ty = self.cx.types.concrete(ty);
        self.cx.types.head(ty)
    }

    fn layout(&mut self, ty: Ty) -> Result<Rc<Layout>> {
        self.cx.layout(ty)
    }

    /// Whether `ty` has one of the library's traits.
    fn implements(&mut self, ty: Ty, name: &str) -> Result<bool> {
        (self.cx).isolated(|cx| cx.may_hold(cx.defs.lang(name), &[ty]))
    }

    /// Runs `work` with `pos` as the place of its instructions and problems.
    fn placed<T>(&mut self, pos: Pos, work: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let outer = self.b.loc;
        self.b.loc = pos.0.map_or(outer, Loc);
        let result = match self.cx.enter() {
            Ok(()) => work(self),
            Err(problem) => Err(problem.into()),
        };
        self.cx.leave();
        self.b.loc = outer;
        match result {
            Err(Stop::Problem(problem)) => Ok(Err(problem).at(pos)?),
            other => other,
        }
    }

    fn known(&self, value: Value) -> Option<u64> {
        self.b.func.as_const(value)
    }

    /// An instruction with one result, worked out at once if its operands are constants. That
    /// lets the library choose between cases with a plain `if`.
    fn typed_op(&mut self, op: Op, args: &[Value], to: Type) -> Value {
        let mut bits = [0; 3];
        let mut known = 0;
        while known < args.len().min(3)
            && let Some(value) = self.known(args[known])
        {
            bits[known] = value;
            known += 1;
        }
        match op {
            Op::Select if known > 0 => return args[if bits[0] != 0 { 1 } else { 2 }],
            Op::And | Op::Or if known > 0 && to == Type::Bool => {
                return args[usize::from((bits[0] != 0) == (op == Op::And))];
            }
            _ => {}
        }
        if known > 0
            && known == args.len()
            && op.is_pure()
            && let Some(result) = ir::eval(op, self.b.ty(args[0]), to, &bits[..known])
        {
            return self.b.constant(to, result);
        }
        self.b.inst(op, ir::Imm::None, args, &[to]).get(0)
    }

    /// As [`typed_op`](Self::typed_op), where the operands settle the result's type.
    fn op(&mut self, op: Op, args: &[Value]) -> Value {
        let to = op.result_type(|i| self.b.ty(args[i]));
        self.typed_op(op, args, to.expect("the opcode fixes its result's type"))
    }

    /// A constant with the type of `other`.
    fn like(&mut self, other: Value, bits: u64) -> Value {
        self.b.constant(self.b.ty(other), bits)
    }
}
