//! A body after inference: every name is resolved, and every automatic adjustment is written out.

use std::rc::Rc;

use crate::compiler::Instance;
use crate::syntax::{BinOp, Piece, Pos, UnOp, Unroll};
use crate::types::Ty;
use isowave_ir::lean::*;

/// An index into the compiler's list of locals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LocalId(pub usize);

#[derive(Clone, Copy)]
pub struct Local {
    pub ty: Ty,
    /// It is written after its declaration, so it lives in memory.
    pub mutable: bool,
    pub shared: bool,
}

/// A loop or labelled block, by how many others enclose it in its function or closure.
pub type Target = usize;

pub struct Body {
    pub params: Vec<Pattern>,
    pub ret: Ty,
    pub value: Node,
    pub has_return: bool,
}

pub struct Closure {
    /// That of the body where it is written.
    pub session: u32,
    pub params: Vec<Ty>,
    pub ret: Ty,
    pub moves: bool,
    pub captures: Vec<LocalId>,
    /// Its function's `unchecked` and `fast_math`. One in the library follows its caller.
    pub options: Option<(bool, bool)>,
    pub body: Rc<Body>,
}

#[derive(Clone)]
pub struct Node {
    pub kind: Kind,
    pub ty: Ty,
    pub pos: Pos,
}

#[derive(Clone)]
pub enum Kind {
    /// An integer, `bool` or `char`.
    Bits(u128),
    Float(String),
    Str(String),
    Local(LocalId),
    Const(Instance),
    /// The value of a const parameter.
    Parameter(Ty),
    /// A `const` block.
    Evaluated(Box<Node>),
    /// A function, constructor or closure, which the node's type identifies.
    Callable,
    /// A tuple, array, struct or variant: fields in the order written, and the source of the rest.
    Aggregate(usize, Vec<(usize, Node)>, Option<Box<Node>>),
    Repeat(Box<Node>),
    Field(Box<Node>, usize),
    /// Of a reference, or else through `Deref`.
    Deref(Box<Node>),
    /// Of an array or slice by `usize`, or else through `Index`.
    Index(Box<Node>, Box<Node>),
    /// An array, seen as a slice.
    Unsize(Box<Node>),
    Borrow(bool, Box<Node>),
    Cast(Box<Node>),
    Unary(UnOp, Box<Node>),
    Binary(BinOp, Box<Node>, Box<Node>),
    And(Box<Node>, Box<Node>),
    Or(Box<Node>, Box<Node>),
    Assign(Box<Node>, Box<Node>),
    Compound(BinOp, Box<Node>, Box<Node>),
    Call(Box<Node>, Vec<Node>),
    Block(Vec<Stmt>, Option<Box<Node>>),
    /// A block that `break` can leave.
    Labelled(Box<Node>),
    If(Box<Node>, Box<Node>, Option<Box<Node>>),
    Let(Box<Pattern>, Box<Node>),
    Match(Box<Node>, Vec<Arm>),
    Loop(Rc<Loop>),
    Break(Target, Option<Box<Node>>),
    Continue(Target),
    Return(Option<Box<Node>>),
    Assert(Option<Box<Node>>, Message),
    Print(Message),
}

#[derive(Clone)]
pub struct Message {
    pub pieces: Vec<Piece>,
    pub args: Vec<Node>,
}

#[derive(Clone)]
pub enum Stmt {
    Let(Pattern, Node, Option<Box<Node>>),
    /// Locals without a value yet.
    Declare(Vec<LocalId>, Pos),
    Expr(Node),
}

#[derive(Clone)]
pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Node>,
    pub body: Node,
}

#[derive(Clone)]
pub struct Loop {
    pub unroll: Unroll,
    pub has_continue: bool,
    pub head: LoopHead,
    pub body: Node,
}

#[derive(Clone)]
pub enum LoopHead {
    Forever,
    While(Node),
    /// The pattern, and what is turned into an iterator.
    For(Pattern, Node),
}

#[derive(Clone)]
pub struct Pattern {
    pub kind: PatternKind,
    pub ty: Ty,
}

#[derive(Clone)]
pub enum PatternKind {
    Wild,
    Bind {
        local: LocalId,
        /// By reference, and whether mutably.
        borrow: Option<bool>,
        sub: Option<Box<Pattern>>,
    },
    Equals(Box<Node>),
    /// Whether the upper end is included.
    Range(Option<Box<Node>>, Option<Box<Node>>, bool),
    Deref(Box<Pattern>),
    /// A variant, and some of its fields.
    Fields(usize, Vec<(usize, Pattern)>),
    /// The elements, and which of them stands for the rest.
    Elements(Vec<Pattern>, Option<usize>),
    Or(Vec<Pattern>),
}

impl Pattern {
    pub fn parts(&self) -> Vec<&Pattern> {
        match &self.kind {
            PatternKind::Bind { sub: Some(sub), .. } | PatternKind::Deref(sub) => vec![sub],
            PatternKind::Fields(_, fields) => fields.iter().map_vec(|(_, field)| field),
            PatternKind::Elements(parts, _) | PatternKind::Or(parts) => parts.iter().collect_vec(),
            _ => Vec::new(),
        }
    }

    pub fn parts_mut(&mut self) -> Vec<&mut Pattern> {
        match &mut self.kind {
            PatternKind::Bind { sub: Some(sub), .. } | PatternKind::Deref(sub) => vec![sub],
            PatternKind::Fields(_, fields) => fields.iter_mut().map_vec(|(_, field)| field),
            PatternKind::Elements(parts, _) | PatternKind::Or(parts) => {
                parts.iter_mut().collect_vec()
            }
            _ => Vec::new(),
        }
    }

    pub fn any(&self, wanted: &impl Fn(&PatternKind) -> bool) -> bool {
        wanted(&self.kind) || self.parts().iter().any(|part| part.any(wanted))
    }

    /// The local, if the pattern is only a name that takes the value.
    pub fn plain_name(&self) -> Option<LocalId> {
        match self.kind {
            PatternKind::Bind {
                local,
                borrow: None,
                sub: None,
            } => Some(local),
            _ => None,
        }
    }

    /// Whether it borrows from the matched place itself, with a mutability that `wanted` accepts.
    pub fn borrows(&self, wanted: &dyn Fn(bool) -> bool) -> bool {
        match self.kind {
            PatternKind::Bind {
                borrow: Some(mutable),
                ..
            } if wanted(mutable) => true,
            PatternKind::Deref(_) => false,
            _ => self.parts().iter().any(|part| part.borrows(wanted)),
        }
    }

    pub fn binds(&self) -> bool {
        self.any(&|kind| matches!(kind, PatternKind::Bind { .. }))
    }

    /// Adds the locals that it binds to `found`.
    pub fn locals(&self, found: &mut Vec<LocalId>) {
        if let PatternKind::Bind { local, .. } = self.kind
            && !found.contains(&local)
        {
            found.push(local);
        }
        for part in self.parts().iter() {
            part.locals(found);
        }
    }
}
