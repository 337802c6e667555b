//! What the names in a kernel stand for. A register gets its rows when it is first used.

use super::{Decoded, defined_twice};
use crate::ptx::code::{Callee, Flow, Special};
use crate::ptx::layout::{Frame, FunctionFrame, ModuleData, Symbol};
use crate::ptx::registers::{Pred, Reg};
use crate::ptx::syntax::Statement;
use crate::ptx::types::Type;
use isowave_lean::*;

/// Braces nested deeper than this are refused, since each look-up walks the open scopes.
const MAX_DEPTH: usize = 64;

#[derive(Default)]
struct Scope<'a> {
    labels: Map<&'a str, usize>,
    params: Map<&'a str, Symbol>,
    single: Map<&'a str, Type>,
    numbered: Map<&'a str, (Type, u64)>,
    /// The first row of each register in use, or its index if it is a predicate.
    placed: Map<&'a str, (u32, Type)>,
}

impl Scope<'_> {
    fn declared(&self, name: &str) -> Option<Type> {
        let digits = name
            .bytes()
            .rev()
            .take(10)
            .count_while(|byte| byte.is_ascii_digit());
        let numbered = |digits| {
            let (prefix, number) = name.split_at(name.len() - digits);
            let &(ty, count) = self.numbered.get(prefix)?;
            let padded = digits > 1 && number.starts_with('0');
            (!padded && number.parse::<u64>().ok()? < count).then_some(ty)
        };
        self.single
            .get(name)
            .copied()
            .or_else(|| (1..=digits).find_map(numbered))
    }
}

pub struct Names<'a> {
    frame: &'a Frame<'a>,
    module: &'a ModuleData<'a>,
    /// The functions decoded so far, and the current one.
    callees: Map<&'a str, (Callee, &'a FunctionFrame<'a>)>,
    current: (Callee, &'a FunctionFrame<'a>),
    /// The context of the current function, and then that of each open loop.
    pub(super) contexts: Vec<Reg>,
    open: Vec<Scope<'a>>,
    /// Scopes still to be opened, the next one last.
    unopened: Vec<Scope<'a>>,
    pub(super) rows: u32,
    pub(super) predicates: u32,
    pub(super) constants: Map<(u64, bool), Reg>,
    pub(super) specials: Vec<(Reg, Special)>,
    carry: Option<Pred>,
    /// That of the current instruction.
    flow: Flow,
    /// The rows that every lane here has written since the last label.
    written: Set<u32>,
    exposed: Set<u32>,
}

impl<'a> Names<'a> {
    pub(super) fn new(frame: &'a Frame<'a>, module: &'a ModuleData<'a>) -> Self {
        Self {
            frame,
            module,
            callees: Map::default(),
            current: (Callee::default(), &frame.functions[0]),
            contexts: Vec::new(),
            open: Vec::new(),
            unopened: Vec::new(),
            rows: 0,
            predicates: Pred::RESERVED,
            constants: Map::default(),
            specials: Vec::new(),
            carry: None,
            flow: Flow::default(),
            written: Set::default(),
            exposed: Set::default(),
        }
    }

    /// Starts on a function whose first op is the `start`th.
    pub(super) fn begin_function(
        &mut self,
        frame: &'a FunctionFrame<'a>,
        start: usize,
    ) -> crate::Result<()> {
        let (mut scopes, mut open, mut pc) = (vec![Scope::default()], vec![0], start);
        for statement in &frame.function.body {
            match *statement {
                Statement::Open if open.len() > MAX_DEPTH => {
                    let message = format!("braces are nested more than {MAX_DEPTH} deep");
                    return Err(crate::Error::new(crate::ErrorKind::InvalidModule, message));
                }
                Statement::Open => {
                    open.push(scopes.len());
                    scopes.push(Scope::default());
                }
                Statement::Close => open.truncate(open.len() - 1),
                Statement::Label { name, line } => {
                    if scopes[open[open.len() - 1]]
                        .labels
                        .insert(name, pc)
                        .is_some()
                    {
                        return Err(defined_twice(name, line));
                    }
                }
                _ => pc += usize::from(statement.runs()),
            }
        }
        scopes.reverse();
        (self.open, self.unopened) = (scopes.pop().into_iter().collect_vec(), scopes);
        self.forget_writes();
        self.current.1 = frame;
        let (link, context) = match self.link() {
            Some(_) => (self.scratch(false), self.scratch(true)),
            None => (Reg::default(), self.constant(0, true)),
        };
        self.current.0 = Callee {
            start,
            link,
            context,
        };
        self.contexts = vec![context];
        Ok(())
    }

    pub(super) fn end_function(&mut self) {
        self.callees
            .insert(self.current.1.function.name, self.current);
    }

    pub fn callee(&self, name: &str) -> Decoded<(Callee, &'a FunctionFrame<'a>)> {
        self.callees.get(name).copied().ok_or_else(|| {
            format!("`{name}` is not a function of this module, or the call is recursive")
        })
    }

    /// Where the current function returns to, unless it is the kernel.
    pub fn link(&self) -> Option<Reg> {
        let is_kernel = std::ptr::eq(self.current.1, self.frame.functions.last()?);
        (!is_kernel).then_some(self.current.0.link)
    }

    pub fn context(&self) -> Reg {
        self.contexts[self.contexts.len() - 1]
    }

    pub(super) fn open_scope(&mut self) {
        self.open.push_some(self.unopened.pop());
    }

    pub(super) fn close_scope(&mut self) {
        self.open.pop();
    }

    pub(super) fn declare(&mut self, name: &'a str, ty: Type, count: Option<u64>) {
        let innermost = self.open.len() - 1;
        let scope = &mut self.open[innermost];
        if let Some(count) = count {
            scope.numbered.insert(name, (ty, count));
        } else {
            scope.single.insert(name, ty);
        }
    }

    /// A declared register's row or predicate index, and its type.
    pub fn register(&mut self, name: &'a str) -> Option<(u32, Type)> {
        for scope in self.open.iter_mut().rev() {
            if let Some(&placed) = scope.placed.get(name) {
                return Some(placed);
            }
            if let Some(ty) = scope.declared(name) {
                let next = if ty == Type::PRED {
                    &mut self.predicates
                } else {
                    &mut self.rows
                };
                let placed = (*next, ty);
                *next += ty.bits.div_ceil(32);
                scope.placed.insert(name, placed);
                return Some(placed);
            }
        }
        None
    }

    pub(super) fn declare_param(&mut self, name: &'a str, symbol: Symbol) {
        let innermost = self.open.len() - 1;
        self.open[innermost].params.insert(name, symbol);
    }

    pub fn symbol(&self, name: &str) -> Option<Symbol> {
        let scopes = self.open.iter().rev().map(|scope| &scope.params);
        let outer = [
            &self.current.1.symbols,
            &self.frame.symbols,
            &self.module.symbols,
        ];
        scopes
            .followed_by(outer.each())
            .find_map(|symbols| symbols.get(name))
            .copied()
    }

    pub(super) fn label(&self, name: &str) -> Decoded<usize> {
        let found = self
            .open
            .iter()
            .rev()
            .find_map(|scope| scope.labels.get(name));
        found
            .copied()
            .ok_or_else(|| format!("there is no label `{name}`"))
    }

    /// A register that no name refers to.
    pub fn scratch(&mut self, wide: bool) -> Reg {
        let reg = Reg {
            row: self.rows,
            wide,
        };
        self.rows += 1 + u32::from(wide);
        reg
    }

    pub fn constant(&mut self, bits: u64, wide: bool) -> Reg {
        if let Some(&reg) = self.constants.get(&(bits, wide)) {
            return reg;
        }
        let reg = self.scratch(wide);
        self.constants.insert((bits, wide), reg);
        reg
    }

    pub(super) fn special(&mut self, special: Special) -> Reg {
        if let Some(&(reg, _)) = self.specials.iter().find(|used| used.1 == special) {
            return reg;
        }
        let reg = self.scratch(false);
        self.specials.push((reg, special));
        reg
    }

    /// The carry flag of extended-precision arithmetic.
    pub fn carry(&mut self) -> Pred {
        *self.carry.get_or_insert_with(|| {
            self.predicates += 1;
            Pred {
                index: self.predicates - 1,
                flip: 0,
            }
        })
    }

    pub(super) fn note_read(&mut self, reg: Reg) {
        self.flow.reads.push(reg.row);
        if !self.written.contains(&reg.row) {
            self.exposed.extend(reg.words().map(|word| word.row));
        }
    }

    pub(super) fn note_write(&mut self, reg: Reg) {
        self.flow.writes.push(reg.row);
    }

    pub(super) fn end_instruction(&mut self, unconditional: bool) -> Flow {
        if unconditional {
            self.written.extend(self.flow.writes.iter().copied());
        }
        std::mem::take(&mut self.flow)
    }

    pub(super) fn forget_writes(&mut self) {
        self.written.clear();
    }

    pub(super) fn exposed(&self) -> Vec<Reg> {
        self.exposed.iter().map_vec(|&row| Reg { row, wide: false })
    }
}
