//! Finds the allocations whose address is used only to load and store, and where each access may be.

use isowave_ir::lean::*;
use isowave_ir::{Function, Inst, InstId, Loc, Op, Stmt, Table, Type, Value};

use crate::edit::append;
use crate::range::Range;

/// What each `ptr_add` to a private pointer may add, as the simplifier's last walk found: a range, and
/// a number that divides it.
pub type Offsets = Map<Value, (Range, u32)>;

/// Beyond any allocation, and far from wrapping.
const MAX_OFFSET: u32 = 1 << 24;
/// More indexed runs than this in one allocation are taken as one.
const MAX_RUNS: usize = 16;

pub struct Slot {
    pub alloca: Value,
    pub fields: Map<i64, Field>,
    pub indexed: Vec<Indexed>,
    escapes: bool,
}

/// The accesses at one constant offset.
pub struct Field {
    pub ty: Type,
    pub size: i64,
    pub accesses: Few<InstId>,
}

/// An access at an offset that varies: the least, the greatest, and the step between those it may have.
pub struct Indexed {
    pub access: InstId,
    pub least: i64,
    pub most: i64,
    pub step: u32,
    pub size: i64,
}

/// A pointer into an allocation, and how many of its uses are understood.
#[derive(Clone, Copy)]
struct Within {
    /// The allocation's place among the slots.
    slot: u32,
    least: u32,
    most: u32,
    step: u32,
    uses: u32,
}

impl Within {
    fn moved(self, range: Range, step: u32) -> Within {
        let (least, most, step) = match range.max.saturating_add(self.most.into()) {
            most if most < MAX_OFFSET.into() => (
                self.least + range.min as u32,
                most as u32,
                common_factor(self.step, step),
            ),
            // It may wrap, which keeps only powers of two.
            _ => (
                0,
                MAX_OFFSET,
                1 << (self.least | self.step | step).trailing_zeros(),
            ),
        };
        Within {
            slot: self.slot,
            least,
            most,
            step,
            uses: 0,
        }
    }
}

fn common_factor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { common_factor(b, a % b) }
}

/// What a load or a store of one value moves.
pub fn data_type(func: &Function, access: &Inst) -> Type {
    func.ty(access
        .args
        .get(1)
        .copied()
        .unwrap_or_else(|| access.result()))
}

/// Appends what computes how far a pointer is from the start of its allocation.
pub fn offset_in_allocation(
    func: &mut Function,
    stmts: &mut Vec<Stmt>,
    mut pointer: Value,
    loc: Loc,
) -> Value {
    let mut sum = func.constant(Type::I32, 0);
    while let Some(&[base, bytes]) = func.args_of(pointer, Op::PtrAdd) {
        (pointer, sum) = (
            base,
            append(func, stmts, Op::Add, &[sum, bytes], Type::I32, loc),
        );
    }
    sum
}

/// In the order of their values.
pub fn find(func: &Function, offsets: &Offsets) -> Vec<Slot> {
    if !func
        .insts
        .values()
        .any(|inst| matches!(inst.op, Op::Alloca))
    {
        return Vec::new();
    }
    let mut slots: Vec<Slot> = Vec::new();
    let mut pointers: Table<Value, Option<Within>> = Table::filled(func.values.len(), None);
    let mut tracked = Vec::new();
    func.walk(func.body, &mut |stmt| {
        let Stmt::Inst(id) = stmt else { return };
        let inst = &func.insts[id];
        match inst.op {
            Op::Alloca => {
                let alloca = inst.result();
                tracked.push(alloca);
                pointers[alloca] = Some(Within {
                    slot: slots.len() as u32,
                    least: 0,
                    most: 0,
                    step: 0,
                    uses: 0,
                });
                slots.push(Slot {
                    alloca,
                    fields: Map::default(),
                    indexed: Vec::new(),
                    escapes: false,
                });
            }
            Op::PtrAdd => {
                if let Some(base) = &mut pointers[inst.args[0]]
                    && let Some(&(range, step)) = offsets.get(&inst.result())
                {
                    base.uses += 1;
                    tracked.push(inst.result());
                    pointers[inst.result()] = Some(base.moved(range, step));
                }
            }
            Op::Load | Op::Store if inst.args.len() + inst.results.len() == 2 => {
                let (Some(within), Some(mem)) = (&mut pointers[inst.args[0]], inst.mem()) else {
                    return;
                };
                let slot = &mut slots[within.slot as usize];
                let ty = data_type(func, inst);
                let (offset, size) = (i64::from(mem.offset), mem.width.bytes(ty).into());
                within.uses += 1;
                if slot.alloca != inst.args[0] {
                    let [least, most] = [within.least, within.most].map_each(i64::from);
                    return slot.indexed.push(Indexed {
                        access: id,
                        least: least + offset,
                        most: most + offset,
                        step: within.step,
                        size,
                    });
                }
                let field = slot.fields.entry(offset).or_insert(Field {
                    ty,
                    size,
                    accesses: Few::None,
                });
                field.accesses.push(id);
                slot.escapes |= field.size != size || field.ty.space() != ty.space();
            }
            _ => {}
        }
    });
    let uses = func.use_counts();
    for &pointer in &tracked {
        if let Some(within) = pointers[pointer].filter(|within| within.uses != uses[pointer]) {
            slots[within.slot as usize].escapes = true;
        }
    }
    slots.keep(|slot| !slot.escapes);
    slots.arrange_by_key(|slot| slot.alloca);
    slots
}

impl Slot {
    /// The fields that overlap nothing else, in order of offset. So the length of a stack can be a value
    /// though its array is indexed.
    pub fn separate_fields(&self) -> Vec<&Field> {
        let mut fields = self.fields.iter().collect_vec();
        fields.arrange_by_key(|field| field.0);
        let apart =
            (1..fields.len()).all(|at| *fields[at - 1].0 + fields[at - 1].1.size <= *fields[at].0);
        if !apart {
            return Vec::new();
        }
        let run = |access: &Indexed| (access.least, access.most + access.size);
        let mut runs = self.indexed.iter().map_vec(run);
        runs.arrange();
        runs.dedup();
        if runs.len() > MAX_RUNS {
            let end = runs.iter().gather(i64::MIN, |end, run| end.max(run.1));
            runs = vec![(runs[0].0, end)];
        }
        let mut separate = Vec::new();
        for &(&offset, field) in &fields {
            if runs
                .iter()
                .all(|&(first, end)| end <= offset || offset + field.size <= first)
            {
                separate.push(field);
            }
        }
        separate
    }
}
