//! One kernel with everything that it uses.

use crate::{Arena, Function, Isa, Object, ObjectData, Op, Table};

crate::ids! {
    pub struct Func;
    /// A place in the user's source. `Loc::KERNEL` is the kernel itself.
    pub struct Loc;
    /// A way to panic. Its index, plus one, is what the status record holds.
    pub struct Site;
    /// Inline PTX, or a message for the user.
    pub struct Text;
}

impl Loc {
    pub const KERNEL: Loc = Loc(0);
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: std::sync::Arc<str>,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SiteData {
    pub loc: Loc,
    /// Opaque to the optimiser and the back ends.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PieceKind {
    /// The address of global memory.
    Pointer,
    /// The length of a slice whose elements have a size, and so below 2^56.
    Length,
    /// Bytes passed by value.
    Value,
}

/// One parameter as the driver sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    pub kind: PieceKind,
    pub offset: u32,
    pub size: u32,
    pub align: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Kernel {
    pub name: String,
    pub block: Option<[u32; 3]>,
    pub min_blocks: Option<u32>,
    /// How many blocks along x form a cluster.
    pub cluster: Option<u32>,
    /// The NVIDIA levels that the user asked for. With none, the compiler chooses.
    pub levels: Vec<Isa>,
    /// What this copy of the module is compiled for.
    pub isa: Isa,
    /// The user's parameters. The status pointer follows them.
    pub pieces: Vec<Piece>,
}

impl Kernel {
    /// Appends a parameter, and gives its offset.
    pub fn add_piece(&mut self, kind: PieceKind, size: u32, align: u32) -> u32 {
        let align = align.min(16);
        let offset = self.end().next_multiple_of(align);
        self.pieces.push(Piece {
            kind,
            offset,
            size,
            align,
        });
        offset
    }

    /// The last parameter: the address of the status record.
    pub fn status_piece(&self) -> Piece {
        let offset = self.end().next_multiple_of(8);
        Piece {
            kind: PieceKind::Pointer,
            offset,
            size: 8,
            align: 8,
        }
    }

    pub fn piece_at(&self, offset: u32) -> Option<(usize, &Piece)> {
        let index = self
            .pieces
            .partition_point(|piece| piece.offset + piece.size <= offset);
        Some((
            index,
            self.pieces
                .get(index)
                .filter(|piece| piece.offset <= offset)?,
        ))
    }

    fn end(&self) -> u32 {
        self.pieces
            .last()
            .map_or(0, |piece| piece.offset + piece.size)
    }
}

/// Byte offsets in the status record, which a failed `assert` fills.
pub mod status {
    /// The site's index plus one, claimed by a compare-and-swap from zero.
    pub const SITE: u32 = 0;
    pub const BLOCK: u32 = 4;
    pub const THREAD: u32 = 16;
    /// The values for the message, eight bytes apart.
    pub const VALUES: u32 = 32;
    pub const MAX_VALUES: usize = 8;
}

#[derive(Clone, Debug)]
pub struct Module {
    pub kernel: Kernel,
    /// The function that is launched. It has no parameters and no results, and reads the kernel's
    /// parameters with `param` and `addr`.
    pub entry: Func,
    pub functions: Arena<Func, Function>,
    pub objects: Arena<Object, ObjectData>,
    pub sites: Arena<Site, SiteData>,
    pub texts: Arena<Text, String>,
    pub locations: Arena<Loc, Location>,
    /// The optimiser has made a choice that it would make otherwise for the other vendor.
    pub is_for_one_vendor: bool,
}

impl Module {
    /// Whether this inline PTX is undefined unless all 32 lanes of a warp run it.
    pub fn needs_whole_warp(&self, text: Text) -> bool {
        self.texts[text].contains(".aligned")
    }

    /// A module without functions, whose entry is the first to be added unless it is set.
    pub fn new(kernel: Kernel, location: Location) -> Self {
        let mut locations = Arena::default();
        locations.push(location);
        Self {
            is_for_one_vendor: false,
            kernel,
            entry: Func(0),
            functions: Arena::default(),
            objects: Arena::default(),
            sites: Arena::default(),
            texts: Arena::default(),
            locations,
        }
    }

    pub fn entry(&self) -> &Function {
        &self.functions[self.entry]
    }

    pub fn entry_mut(&mut self) -> &mut Function {
        &mut self.functions[self.entry]
    }

    /// The functions that the entry reaches, each after all that it calls. The entry is last.
    pub fn call_order(&self) -> Vec<Func> {
        if self.functions.len() == 1 {
            return vec![self.entry];
        }
        let mut seen = Table::filled(self.functions.len(), false);
        let mut order = Vec::new();
        let mut path = vec![(self.entry, self.entry().callees())];
        while let Some((func, callees)) = path.last_mut() {
            match callees.pop() {
                Some(callee) if std::mem::replace(&mut seen[callee], true) => {}
                Some(callee) => path.push((callee, self.functions[callee].callees())),
                None => {
                    order.push(*func);
                    path.pop();
                }
            }
        }
        order
    }

    /// Whether any function has such an operation, leaving out calls.
    pub fn contains(&self, wanted: impl Fn(Op) -> bool) -> bool {
        let mut found = false;
        for func in self.functions.values() {
            func.walk_insts(func.body, |inst| {
                found |= wanted(inst.op) && inst.op != Op::Call
            });
        }
        found
    }
}

/// Why a kernel cannot be compiled, and where.
#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    pub loc: Loc,
    pub message: String,
}

impl Error {
    pub fn new(loc: Loc, message: impl Into<String>) -> Self {
        Self {
            loc,
            message: message.into(),
        }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
