//! Prints a module, numbering values and labels in the order they appear. `{:#}` also gives each
//! statement's `Loc`, as a comment.

use crate::lean::*;
use isowave_lean::Few;
use std::fmt::{Display, Formatter, Result};

use super::{AXES, FORMATS, INLINES, LEVELS, ORDERS, PIECES, SCOPES, WIDTHS};
use crate::{
    Def, Exit, Function, Imm, Inst, Isa, Kind, Label, Loc, Matrix, Mem, Module, ObjectKind, Op,
    Pin, Region, Stmt, Table, Type, Unroll, Value, name_of,
};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(name_of(&Type::NAMES, *self).expect("every type has a name"))
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "kernel {:?} entry {}", self.kernel.name, self.entry.0)?;
        if let Some([x, y, z]) = self.kernel.block {
            write!(f, " block {x} {y} {z}")?;
        }
        if let Some(blocks) = self.kernel.min_blocks {
            write!(f, " min_blocks {blocks}")?;
        }
        if let Some(blocks) = self.kernel.cluster {
            write!(f, " cluster {blocks}")?;
        }
        if self.kernel.isa != Isa::default() {
            write!(f, " isa {}", self.kernel.isa)?;
        }
        writeln!(f)?;
        for piece in &self.kernel.pieces {
            let kind = name_of(&PIECES, piece.kind).unwrap_or_default();
            writeln!(
                f,
                "piece {kind} {} align {} ; at {}",
                piece.size, piece.align, piece.offset
            )?;
        }
        for (id, object) in self.objects.iter() {
            write!(f, "object @{} align {} ", id.0, object.align)?;
            match &object.kind {
                ObjectKind::Buffer {
                    param,
                    writable,
                    pin,
                    element,
                    size,
                    is_short,
                } => {
                    let access = if *writable { "writable" } else { "readonly" };
                    write!(f, "{access} {param}")?;
                    if *pin != Pin::Global {
                        write!(f, " {pin}")?;
                    }
                    if *element > 0 {
                        write!(f, " of {element}")?;
                    }
                    if *size > 0 {
                        write!(f, " size {size}")?;
                    }
                    f.write_str(if *is_short { " short" } else { "" })?;
                }
                ObjectKind::Table(bytes) => {
                    write!(f, "table x")?;
                    for byte in bytes.iter() {
                        write!(f, "{byte:02x}")?;
                    }
                }
                ObjectKind::Argument { param } => write!(f, "argument {param}")?,
                ObjectKind::Shared { size } => write!(f, "shared {size}")?,
                ObjectKind::DynamicShared => write!(f, "dynamic")?,
                ObjectKind::Private { size } => write!(f, "private {size}")?,
            }
            writeln!(f)?;
        }
        for (id, site) in self.sites.iter() {
            writeln!(f, "site #{} {:?}", id.0, site.message)?;
        }
        for (id, text) in self.texts.iter() {
            writeln!(f, "text !{} {text:?}", id.0)?;
        }
        let functions = self.functions.values();
        functions.try_for_each(|func| writeln!(f).and_then(|()| func.fmt(f)))
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let mut printer = Printer {
            func: self,
            out,
            values: Table::filled(self.values.len(), None),
            labels: Table::filled(self.constructs.len(), None),
            counts: (0, 0),
        };
        write!(printer.out, "fn {:?}(", self.name)?;
        printer.list(self.params.iter().copied(), Printer::define)?;
        write!(printer.out, ")")?;
        if !self.results.is_empty() {
            write!(printer.out, " -> ")?;
            printer.list(self.results.iter(), |p, ty| write!(p.out, "{ty}"))?;
        }
        let levels = self.uniform_params.iter();
        let levels = levels.map_some(|&level| name_of(&LEVELS, level));
        for word in name_of(&INLINES, self.inline)
            .into_iter()
            .followed_by(levels)
        {
            write!(printer.out, " {word}")?;
        }
        printer.region(self.body, 0, Loc::KERNEL)?;
        writeln!(printer.out)
    }
}

struct Printer<'a, 'f> {
    func: &'a Function,
    out: &'a mut Formatter<'f>,
    values: Table<Value, Option<u32>>,
    labels: Table<Label, Option<u32>>,
    counts: (u32, u32),
}

fn number(slot: &mut Option<u32>, count: &mut u32) -> u32 {
    *slot.get_or_insert_with(|| std::mem::replace(count, *count + 1))
}

impl Printer<'_, '_> {
    fn list<T>(
        &mut self,
        items: impl Iterator<Item = T>,
        print: impl Fn(&mut Self, T) -> Result,
    ) -> Result {
        for (i, item) in items.enumerate() {
            self.out.write_str(if i == 0 { "" } else { ", " })?;
            print(self, item)?;
        }
        Ok(())
    }

    fn define(&mut self, value: Value) -> Result {
        self.value(value)?;
        write!(self.out, ": {}", self.func.ty(value))
    }

    fn results(&mut self, values: impl ExactSizeIterator<Item = Value>) -> Result {
        let equals = if values.len() == 0 { "" } else { " = " };
        self.list(values, Self::define)?;
        self.out.write_str(equals)
    }

    fn value(&mut self, value: Value) -> Result {
        let ty = self.func.ty(value);
        let bits = match self.func.values[value].def {
            Def::Const(bits) => bits,
            Def::Undef => return write!(self.out, "undef:{ty}"),
            _ => {
                return write!(
                    self.out,
                    "%{}",
                    number(&mut self.values[value], &mut self.counts.0)
                );
            }
        };
        let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
        match ty {
            Type::Bool => write!(self.out, "{}", bits != 0),
            Type::F32 if !single.is_nan() => write!(self.out, "{single:?}:{ty}"),
            Type::F64 if !double.is_nan() => write!(self.out, "{double:?}:{ty}"),
            Type::I32 | Type::I64 => write!(self.out, "{}:{ty}", ty.signed(bits)),
            _ => write!(self.out, "{bits:#x}:{ty}"),
        }
    }

    fn operands(&mut self, values: &[Value]) -> Result {
        self.out
            .write_str(if values.is_empty() { "" } else { " " })?;
        self.list(values.iter().copied(), Self::value)
    }

    fn label(&mut self, keyword: &str, label: Label) -> Result {
        write!(
            self.out,
            "{keyword} '{}",
            number(&mut self.labels[label], &mut self.counts.1)
        )
    }

    fn end_line(&mut self, loc: Loc) -> Result {
        match self.out.alternate() {
            true => writeln!(self.out, " ; loc {}", loc.0),
            false => writeln!(self.out),
        }
    }

    fn region(&mut self, region: Region, depth: usize, loc: Loc) -> Result {
        let region = &self.func.regions[region];
        write!(self.out, " {{")?;
        self.end_line(loc)?;
        for &stmt in &region.stmts {
            write!(self.out, "{:1$}", "", 2 * depth + 2)?;
            match stmt {
                Stmt::Inst(inst) => {
                    self.inst(&self.func.insts[inst])?;
                    self.end_line(self.func.insts[inst].loc)?;
                }
                Stmt::Construct(label) => {
                    self.construct(label, depth + 1)?;
                    writeln!(self.out)?;
                }
            }
        }
        write!(self.out, "{:1$}", "", 2 * depth + 2)?;
        match region.exit {
            Exit::Break(label, _) => self.label("break", label)?,
            Exit::Continue(label, _) => self.label("continue", label)?,
            Exit::Return(_) => write!(self.out, "return")?,
            Exit::Unreachable => write!(self.out, "unreachable")?,
        }
        self.operands(region.exit.args())?;
        write!(self.out, "\n{:1$}}}", "", 2 * depth)
    }

    fn construct(&mut self, label: Label, depth: usize) -> Result {
        let construct = &self.func.constructs[label];
        self.results(construct.results.iter().copied())?;
        match &construct.kind {
            Kind::Block { body } => {
                self.label("block", label)?;
                self.region(*body, depth, construct.loc)
            }
            Kind::If {
                cond,
                then,
                otherwise,
            } => {
                self.label("if", label)?;
                self.operands(&[*cond])?;
                self.region(*then, depth, construct.loc)?;
                let other = &self.func.regions[*otherwise];
                if other.stmts.is_empty() && other.exit == Exit::Break(label, Few::None) {
                    return Ok(());
                }
                write!(self.out, " else")?;
                self.region(*otherwise, depth, construct.loc)
            }
            Kind::Loop {
                params,
                inits,
                body,
                unroll,
            } => {
                self.label("loop", label)?;
                write!(self.out, " (")?;
                self.list(params.iter().beside(inits), |p, (&param, &init)| {
                    p.value(param)?;
                    write!(p.out, " = ")?;
                    p.value(init)
                })?;
                match unroll {
                    Unroll::Auto => write!(self.out, ")")?,
                    Unroll::Full => write!(self.out, ") unroll full")?,
                    Unroll::By(factor) => write!(self.out, ") unroll {factor}")?,
                }
                self.region(*body, depth, construct.loc)
            }
        }
    }

    fn inst(&mut self, inst: &Inst) -> Result {
        self.results(inst.results.iter())?;
        write!(self.out, "{}", inst.op.name())?;
        match inst.imm {
            Imm::None => {}
            Imm::Axis(axis) => write!(self.out, " {}", name_of(&AXES, axis).unwrap_or("?"))?,
            Imm::Mem(mem) => self.mem(mem)?,
            Imm::Object(object) => write!(self.out, " @{}", object.0)?,
            Imm::Site(site) => write!(self.out, " #{}", site.0)?,
            Imm::Callee(callee) => write!(self.out, " ${}", callee.0)?,
            Imm::Isa(isa) => write!(self.out, " {isa}")?,
            Imm::Matrix(kind) => write!(
                self.out,
                " {}",
                name_of(&Matrix::NAMES, kind).unwrap_or("?")
            )?,
            Imm::Text(text) => write!(self.out, " !{}", text.0)?,
            Imm::Pin(pin) => write!(self.out, " {pin}")?,
        }
        self.operands(&inst.args)
    }

    fn mem(&mut self, mem: Mem) -> Result {
        write!(self.out, " [{} align {}", mem.offset, mem.align)?;
        if let Some(object) = mem.object {
            write!(self.out, " @{}", object.0)?;
        }
        let buffer = mem.buffer;
        if buffer.stride != 0 {
            write!(self.out, " stride {}", buffer.stride)?;
        }
        let words = [
            buffer.atomic.map(Op::name),
            buffer.format.and_then(|format| name_of(&FORMATS, format)),
            buffer.coherent.then_some("coherent"),
            buffer.streaming.then_some("streaming"),
            buffer.in_range.then_some("in_range"),
            name_of(&WIDTHS, mem.width),
            mem.invariant.then_some("invariant"),
            name_of(&ORDERS, mem.order),
            name_of(&SCOPES, mem.scope),
        ];
        for word in words.iter().flat() {
            write!(self.out, " {word}")?;
        }
        write!(self.out, "]")
    }
}
