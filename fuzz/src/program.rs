//! A generated program: a tree of source text that knows enough about itself to be shrunk.

use crate::generate::types::Type;
use std::array::from_fn;
use std::collections::{HashMap, HashSet};

/// Two blocks, each of whole waves and part of another.
pub const THREADS: usize = 2 * RAGGED_BLOCK;
const RAGGED_BLOCK: usize = 72;
/// Threads that cooperate are one block of whole waves.
const WHOLE_BLOCK: usize = 128;
pub const OUT_WORDS: usize = 8;

/// Definitions that programs may name, each ending at a blank line.
const ITEMS: &str = include_str!("../grammar/items.txt");
const KERNEL: &str = include_str!("../harness/kernel.txt");
const RESOURCES: &str = include_str!("../harness/resources.txt");

#[derive(Clone)]
pub struct Inputs {
    /// `a`, `b` and `c` of each thread.
    pub rows: Vec<[u64; 3]>,
    /// `p` and `q`.
    pub uniform: [u64; 2],
    pub table: [u64; 4],
}

#[derive(Clone)]
pub struct Program {
    /// The element type of `far` and `near`, a thread's own global and shared memory.
    pub element: Type,
    /// The helper functions, then the body of `subject`.
    pub tree: Node,
    pub inputs: Inputs,
    /// How many registers the variant that spills may keep.
    pub scarce_registers: u32,
}

/// A line of `harness/resources.txt`.
struct Resource {
    name: &'static str,
    ty: &'static str,
    in_kernel: &'static str,
    on_host: &'static str,
    setup: &'static str,
}

#[derive(Clone)]
pub struct Node {
    pub kind: Kind,
    pub parts: Vec<Part>,
}

#[derive(Clone, PartialEq)]
pub enum Kind {
    Value(Type),
    /// A pattern, slice, iterator or jump.
    Other(Type),
    Statement,
    Block,
    Fixed,
}

#[derive(Clone)]
pub enum Part {
    Text(String),
    /// The binding of a generated name: `v` and a number.
    Declare(String),
    Node(Node),
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

impl Node {
    pub fn new(kind: Kind, mut parts: Vec<Part>) -> Self {
        parts.retain(|part| !matches!(part, Part::Text(text) if text.is_empty()));
        Self { kind, parts }
    }

    pub fn children(&self) -> impl Iterator<Item = &Node> {
        self.parts.iter().filter_map(|part| match part {
            Part::Node(node) => Some(node),
            _ => None,
        })
    }

    /// This node and all below it, parents first.
    pub fn walk(&self) -> Vec<&Node> {
        std::iter::once(self)
            .chain(self.children().flat_map(Node::walk))
            .collect()
    }

    /// Statements get a line each, so that a panic's line tells them apart.
    pub fn print(&self, indent: usize) -> String {
        let mut out = String::new();
        for (index, part) in self.parts.iter().enumerate() {
            match part {
                Part::Text(text) | Part::Declare(text) => out += text,
                Part::Node(node) if self.kind == Kind::Block => {
                    out += &format!("\n{}{}", "    ".repeat(indent + 1), node.print(indent + 1));
                }
                Part::Node(node) => {
                    let text = node.print(indent);
                    let opens = out.trim_end().ends_with(['(', '[', ',']) || out.ends_with(" = ");
                    let closes = matches!(self.parts.get(index + 1), Some(Part::Text(next)) if next.starts_with([')', ']', ',', ';']));
                    let bare = matches!(node.kind, Kind::Block | Kind::Statement)
                        || opens
                            && closes
                            && !matches!(&node.kind, Kind::Other(ty) if ty.name == "Pat");
                    out += &if bare || is_primary(&text) {
                        text
                    } else {
                        format!("({text})")
                    };
                }
            }
        }
        if self.kind == Kind::Block && !out.is_empty() {
            out += &format!("\n{}", "    ".repeat(indent));
        }
        out
    }
}

/// Whether an expression binds as tightly as a method call.
fn is_primary(text: &str) -> bool {
    let mut depth = 0;
    let outermost: String = (text.chars())
        .filter(|&c| {
            depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
            depth == 0
        })
        .collect();
    !outermost.contains([' ', '-', '!', '*', '&']) && !outermost.contains("..")
}

impl Program {
    fn resources(&self) -> Vec<Resource> {
        let body = self.tree.children().last().map(|body| body.print(0));
        let mentioned: HashSet<_> = body.iter().flat_map(|body| words(body)).collect();
        let rows = RESOURCES.lines().filter(|line| !line.starts_with("//"));
        let resources = rows.map(|line| {
            let mut cells = line.split('|').map(str::trim);
            let [name, ty, in_kernel, on_host, setup] =
                from_fn(|_| cells.next().unwrap_or_default());
            Resource {
                name,
                ty,
                in_kernel,
                on_host,
                setup,
            }
        });
        resources
            .filter(|resource| mentioned.contains(resource.name))
            .collect()
    }

    /// Whether a thread's results depend on the other threads.
    pub fn cooperates(&self) -> bool {
        let text = self
            .source()
            .replace("isowave::", "")
            .replace("wave::active", "")
            .replace("wave::lane", "");
        ["wave::", "block::", "board", "ledger"]
            .iter()
            .any(|word| text.contains(word))
    }

    pub fn block(&self) -> usize {
        if self.cooperates() {
            WHOLE_BLOCK
        } else {
            RAGGED_BLOCK
        }
    }

    pub fn threads(&self) -> usize {
        if self.cooperates() {
            WHOLE_BLOCK
        } else {
            THREADS
        }
    }

    /// The program as ordinary Rust: `subject`, and the items that it needs.
    pub fn source(&self) -> String {
        let mut texts: Vec<_> = self.tree.children().map(|node| node.print(0)).collect();
        let (body, element) = (texts.pop().unwrap_or_default(), &self.element);
        let resources = self.resources().into_iter();
        let resources: String = resources
            .map(|r| format!(" {}: {},", r.name, r.ty))
            .collect();
        let mut source = format!(
            "use core::sync::atomic::{{AtomicU32, Ordering}};\n\
             use half::{{bf16, f16}};\n\
             use isowave::packed::Pair;\n\n\
             pub fn subject(\n    a: u64, b: u64, c: u64, p: u64, q: u64, table: &[u64],\n    \
             far: &mut [{element}], near: &mut [{element}],{resources}\n) {{{body}}}\n"
        );
        texts.extend(ITEMS.trim_end().split("\n\n").map(str::to_owned));
        let mut unused: HashMap<_, _> = texts
            .iter()
            .filter_map(|item| Some((item_name(item)?.to_owned(), item)))
            .collect();
        let mut read = 0;
        while read < source.len() {
            let named = words(&source[read..]).filter_map(|word| unused.remove(word));
            let named: String = named.map(|item| format!("\n{item}\n")).collect();
            read = source.len();
            source += &named;
        }
        source
    }

    /// The source with its entry points, `from_buffers` and `from_constants`.
    pub fn kernels(&self) -> String {
        let Inputs {
            rows,
            uniform,
            table,
        } = &self.inputs;
        let constants = rows[0]
            .iter()
            .chain(uniform)
            .map(|word| format!("{word:#x}, "));
        let constants = format!("{}&{table:?}", constants.collect::<String>());
        let (element, resources) = (self.element.name, self.resources());
        let kernel = |name, setup: &str, inputs: &str| {
            let setups = resources.iter().map(|r| r.setup).chain([setup]);
            let setups: Vec<_> = setups.filter(|setup| !setup.is_empty()).collect();
            let arguments: Vec<_> = resources.iter().map(|r| r.in_kernel).collect();
            (KERNEL.replace("NAME", name).replace("ELEMENT", element))
                .replace("SETUP", &setups.join("\n    "))
                .replace("ARGUMENTS", &format!("{inputs}, {}", arguments.join(", ")))
        };
        let from_buffers = kernel(
            "from_buffers",
            &format!("#[shared] let mut near: [{element}; 512];"),
            "rows[3 * t], rows[3 * t + 1], rows[3 * t + 2], p, q, table, \
             &mut far[4 * t..4 * t + 4], &mut near[own..own + 4]",
        );
        let inputs = format!("{constants}, &mut [0; 4], &mut [0; 4]");
        self.source() + &from_buffers + &kernel("from_constants", "", &inputs)
    }

    /// The source as rustc takes it, line for line, and then `thread`, which the harness calls.
    pub fn for_host(&self) -> String {
        let attributes = [
            "#[unroll] ",
            "#[unroll(2)] ",
            "#[unroll(3)] ",
            "#[uniform] ",
            "#[uniform(block)] ",
        ];
        let source = (attributes.iter()).fold(self.source(), |text, ours| text.replace(ours, ""));
        let arguments: Vec<_> = self.resources().iter().map(|r| r.on_host).collect();
        format!(
            "{}use crate::gpu::*;
            pub fn thread(thread: &mut crate::Thread) {{
                let [a, b, c, p, q] = thread.inputs;
                subject(a, b, c, p, q, thread.table, &mut [0; 4], &mut [0; 4], {});
            }}",
            source.replace("sum_lanes::<8>", "sum_lanes::<8, _>"),
            arguments.join(", ")
        )
    }

    /// Whether each generated name that it uses is still bound somewhere.
    pub fn is_closed(&self) -> bool {
        let nodes = self.tree.walk();
        let parts = || nodes.iter().flat_map(|node| &node.parts);
        let mut declared = HashSet::new();
        for part in parts() {
            if let Part::Declare(name) = part {
                declared.insert(name.trim_start_matches('\''));
            }
        }
        let generated = |word: &&str| {
            word.strip_prefix('v')
                .is_some_and(|n| n.parse::<u32>().is_ok())
        };
        parts().all(|part| match part {
            Part::Text(text) => words(text)
                .filter(generated)
                .all(|name| declared.contains(name)),
            _ => true,
        })
    }
}

fn item_name(item: &str) -> Option<&str> {
    let keyword = |word: &&str| ["const", "fn", "struct", "enum", "trait"].contains(word);
    words(item)
        .skip_while(|word| !keyword(word))
        .find(|word| !keyword(word))
}
