//! Functions and calls, in the `.param` convention.
//!
//! Neighbours of one type travel as a vector. Each argument or vector of them is a parameter, and the
//! results are the fields of one aggregate. Only a kernel can read its own parameters, so a function
//! that needs the status record takes its address last.

use std::fmt::Write;
use std::ops::Range;

use isowave_ir::lean::*;
use isowave_ir::{Func, Function, Inst, Module, Op, Table, Type, Value};

use crate::writer::{Operand, Writer, emit, storage};

/// One, two or four values that move together.
struct Field {
    values: Range<usize>,
    ty: Type,
    size: u32,
    offset: u32,
}

/// Predicates cannot be stored.
fn stored(ty: Type) -> Type {
    if ty == Type::Bool { Type::I32 } else { ty }
}

fn fields(types: &[Type]) -> Vec<Field> {
    let (mut fields, mut first, mut end) = (Vec::new(), 0, 0u32);
    while let Some(ty) = types.get(first).copied().map(stored) {
        let most = types[first..].iter().take(16 / ty.bytes() as usize);
        let alike = most.count_while(|&other| storage(stored(other)) == storage(ty));
        let count = 1 << alike.ilog2();
        let size = count as u32 * ty.bytes();
        let offset = end.next_multiple_of(size);
        fields.push(Field {
            values: first..first + count,
            ty,
            size,
            offset,
        });
        (first, end) = (first + count, offset + size);
    }
    fields
}

/// Declares a parameter that holds these fields.
fn declaration(name: &str, fields: &[Field]) -> String {
    match fields {
        [only] if only.values.len() == 1 => format!(".param .b{} {name}", 8 * only.size),
        _ => {
            let align = fields.iter().map(|field| field.size).gather(1, u32::max);
            let end = fields.last().map_or(0, |last| last.offset + last.size);
            let size = (end - fields[0].offset).next_multiple_of(align);
            format!(".param .align {align} .b8 {name}[{size}]")
        }
    }
}

/// Which functions can panic or print, themselves or in what they call.
pub fn status_users(module: &Module, order: &[Func]) -> Table<Func, bool> {
    let mut users = Table::filled(module.functions.len(), false);
    for &id in order.iter().such_that(|&&id| id != module.entry) {
        let func = &module.functions[id];
        let mut uses = func.callees().each().any(|callee| users[callee]);
        func.walk_insts(func.body, |inst| {
            uses |= matches!(inst.op, Op::Assert | Op::StatusPtr)
        });
        users[id] = uses;
    }
    users
}

/// The number makes it unique, and the rest is for whoever reads a profile.
fn symbol(id: Func, func: &Function) -> String {
    let words = func.name.split(|c: char| !c.is_ascii_alphanumeric());
    let words = words
        .such_that(|word| !word.is_empty())
        .take(8)
        .collect_vec();
    format!("$f{}_{}", id.0, words.join("_"))
}

impl Writer<'_> {
    fn parameter_fields(&self, id: Func) -> Vec<Field> {
        let func = &self.module.functions[id];
        let status = self.facts.status_users[id].then_some(Type::GLOBAL);
        let types = func.params.iter().map(|&param| func.ty(param));
        fields(&types.followed_by(status).collect_vec())
    }

    pub fn signature(&self) -> String {
        let mut text = String::from(".func ");
        if !self.func.results.is_empty() {
            _ = write!(
                text,
                "({}) ",
                declaration("$out", &fields(&self.func.results))
            );
        }
        _ = write!(text, "{}(", symbol(self.id, self.func));
        for (i, field) in self.parameter_fields(self.id).chunks(1).enumerate() {
            let comma = if i == 0 { "" } else { "," };
            _ = write!(
                text,
                "{comma}\n\t{}",
                declaration(&format!("$in{i}"), field)
            );
        }
        text + "\n)\n"
    }

    pub fn receive_parameters(&mut self) {
        let params = &self.func.params;
        let mut registers = params.iter().map_vec(|&param| self.operand(param));
        if self.facts.status_users[self.id] {
            self.status = Some(self.temporary(Type::GLOBAL));
            registers.push_some(self.status);
        }
        for (i, field) in self.parameter_fields(self.id).iter().enumerate() {
            self.load_field(field, &registers, &format!("$in{i}"));
        }
        self.claim(params.iter().copied());
    }

    pub fn give_results(&mut self, values: &[Value]) {
        let registers = values.iter().map_vec(|&value| self.register(value));
        for field in fields(&self.func.results) {
            self.store_field(&field, &registers, &format!("$out+{}", field.offset));
        }
    }

    pub fn call(&mut self, inst: &Inst, id: Func) {
        let callee = &self.module.functions[id];
        let mut args = inst.args.iter().map_vec(|&arg| self.register(arg));
        if self.facts.status_users[id] {
            let record = self.temporary(Type::GLOBAL);
            self.status_address(record);
            args.push(record);
        }
        self.text += "\t{\n";
        let mut names = Vec::new();
        for (i, field) in self.parameter_fields(id).chunks(1).enumerate() {
            let name = names.push_mut(format!("$arg{i}"));
            emit!(self, "{}", declaration(name, field));
            self.store_field(&field[0], &args, name);
        }
        let (results, names) = (fields(&callee.results), names.join(", "));
        if results.is_empty() {
            emit!(self, "call {}, ({names})", symbol(id, callee));
        } else {
            emit!(self, "{}", declaration("$result", &results));
            emit!(self, "call ($result), {}, ({names})", symbol(id, callee));
        }
        let registers = inst.results.iter().map_vec(|value| self.operand(value));
        for field in results {
            self.load_field(&field, &registers, &format!("$result+{}", field.offset));
        }
        self.text += "\t}\n";
    }

    /// The field's type suffix and operand, and the word that stands in for each predicate.
    fn carriers(
        &mut self,
        field: &Field,
        registers: &[Operand],
    ) -> (String, String, Vec<[Operand; 2]>) {
        let (mut names, mut predicates) = (Vec::new(), Vec::new());
        for &register in &registers[field.values.clone()] {
            names.push(match register.is_predicate() {
                true => predicates.push_mut([register, self.temporary(Type::I32)])[1].to_string(),
                false => register.to_string(),
            });
        }
        match (storage(field.ty), names.len(), names.join(", ")) {
            (ty, 1, name) => (ty.to_owned(), name, predicates),
            (ty, count, names) => (format!("v{count}.{ty}"), format!("{{{names}}}"), predicates),
        }
    }

    fn store_field(&mut self, field: &Field, registers: &[Operand], address: &str) {
        let (ty, data, predicates) = self.carriers(field, registers);
        for &[predicate, word] in &predicates {
            emit!(self, "selp.b32 {word}, 1, 0, {predicate}");
        }
        emit!(self, "st.param.{ty} [{address}], {data}");
    }

    fn load_field(&mut self, field: &Field, registers: &[Operand], address: &str) {
        let (ty, data, predicates) = self.carriers(field, registers);
        emit!(self, "ld.param.{ty} {data}, [{address}]");
        for &[predicate, word] in &predicates {
            emit!(self, "setp.ne.u32 {predicate}, {word}, 0");
        }
    }
}
