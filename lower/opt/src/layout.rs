//! Places the shared and private objects that a kernel still uses.

use isowave_ir::lean::*;
use isowave_ir::{Imm, Module, Object, ObjectKind, Table};

pub struct Layout {
    /// Where each object that is used starts in its space. Zero for those in global memory.
    pub offsets: Table<Object, Option<u32>>,
    /// Static shared memory, a multiple of 16. The memory that is sized at launch starts here.
    pub shared_bytes: u32,
    pub private_bytes: u32,
}

impl Layout {
    /// Sizes saturate, for callers to refuse.
    pub fn of(module: &Module) -> Self {
        let mut offsets = Table::filled(module.objects.len(), None);
        for func in module.functions.values() {
            func.walk_insts(func.body, |inst| {
                if let Imm::Object(object) = inst.imm {
                    offsets[object] = Some(0);
                }
            });
        }
        let place = |end: &mut u32, size: u32, align: u32| {
            let start = end
                .checked_next_multiple_of(align.max(1))
                .unwrap_or(u32::MAX);
            *end = start.saturating_add(size);
            start
        };
        let (mut shared, mut private) = (0, 0);
        for (object, data) in module.objects.iter() {
            let Some(offset) = &mut offsets[object] else {
                continue;
            };
            match data.kind {
                ObjectKind::Shared { size } => {
                    *offset = place(&mut shared, size, data.placed_align())
                }
                ObjectKind::Private { size } => {
                    *offset = place(&mut private, size, data.placed_align())
                }
                _ => {}
            }
        }
        let objects = module.objects.iter();
        let dynamic = objects.find(|&(object, data)| {
            data.kind == ObjectKind::DynamicShared && offsets[object].is_some()
        });
        let align = dynamic.map_or(16, |(_, data)| data.placed_align());
        let shared_bytes = place(&mut shared, 0, align);
        if let Some((object, _)) = dynamic {
            offsets[object] = Some(shared_bytes);
        }
        Self {
            offsets,
            shared_bytes,
            private_bytes: place(&mut private, 0, 16),
        }
    }
}
