//! The checker against seeded faults in the allocation of a small kernel.

use super::*;
use crate::isa::Op;
use crate::mir::{Inst, Operand};
use crate::target::GFX1100;

/// A divergent loop that swaps scalars, rotates vectors, and leaves from two places.
const KERNEL: &str = r#"kernel "k" entry 0
piece pointer 8 align 8
piece value 16 align 4
object @0 align 16 writable 0
fn "k"() {
  %out: global = addr @0
  %t: i32 = thread_id x
  %m: i32 = param [8 align 4]
  %n: i32 = param [12 align 4]
  %u: i32 = mul %t, %m
  %v: i32 = xor %t, %n
  %x: i32, %y: i32 = loop 'l (%a = %t, %b = %u, %c = %v, %p = %m, %q = %n) {
    %low: bool = lt_u %a, %p
    if 'low %low { break 'l %b, %c }
    %high: bool = lt_u %q, %b
    if 'high %high {
      %d: i32 = sub %c, %q
      break 'l %d, %a
    }
    continue 'l %b, %c, %a, %q, %p
  }
  %wide: i64 = zext %u
  %offset: i64 = shl %wide, 4:i32
  %at: global = ptr_add %out, %offset
  store [0 align 16] %at, %y, %x, %v, %t
  return
}"#;

struct Allocated {
    virtuals: Program,
    assignment: Assignment,
    program: Program,
}

impl Allocated {
    fn new(scarce: Option<u32>) -> Allocated {
        let (virtuals, limits) = crate::pipeline::lower_text(KERNEL, &GFX1100);
        let mut assignment = assign(
            &virtuals,
            &live_out(&virtuals),
            &GFX1100,
            Limits { scarce, ..limits },
        );
        assignment.frame.first_holder = 100;
        let program = rewrite(virtuals.clone(), &assignment, None, &GFX1100);
        let this = Allocated {
            virtuals,
            assignment,
            program,
        };
        this.check(&this.program).unwrap();
        this
    }

    fn check(&self, program: &Program) -> Result<(), String> {
        check(&self.virtuals, program, &self.assignment.frame, &GFX1100)
    }

    /// Tries `fault` on each instruction; gives how many it spoiled, and how many of those were caught.
    fn seed(&self, fault: impl Fn(&mut Vec<Inst>, usize) -> bool) -> (usize, usize) {
        let (mut seeded, mut caught) = (0, 0);
        for (block, contents) in self.program.blocks.iter().enumerate() {
            for at in 0..contents.insts.len() {
                let mut program = self.program.clone();
                if fault(&mut program.blocks[block].insts, at) {
                    seeded += 1;
                    caught += usize::from(self.check(&program).is_err());
                }
            }
        }
        (seeded, caught)
    }

    fn catches_all(&self, least: usize, fault: impl Fn(&mut Vec<Inst>, usize) -> bool) {
        let (seeded, caught) = self.seed(fault);
        assert!(seeded >= least, "only {seeded} faults were seeded");
        assert_eq!(caught, seeded);
    }
}

/// Moves an operand to registers that hold nothing.
fn misplace(operand: Option<&mut Operand>) -> bool {
    let Some(Operand::Reg(reg)) = operand else {
        return false;
    };
    reg.index = 64;
    true
}

#[test]
fn a_lost_move_spill_or_reload_is_caught() {
    for (scarce, least) in [(None, 5), (Some(0), 50)] {
        let is_needed = |inst: &Inst| {
            inst.inserted
                && (scarce.is_none()
                    || inst.op == Op::mem_store_b32
                    || inst.op == Op::v_writelane_b32)
        };
        Allocated::new(scarce).catches_all(least / 3, |insts, at| {
            is_needed(&insts[at]) && insts.remove(at).inserted
        });
    }
}

#[test]
fn a_wrong_source_or_result_is_caught() {
    let allocated = Allocated::new(None);
    allocated.catches_all(15, |insts, at| {
        insts[at].op != Op::copy && misplace(insts[at].srcs.first_mut())
    });
    allocated.catches_all(10, |insts, at| {
        insts[at].op.is_valu() && misplace(insts[at].defs.first_mut())
    });
}

#[test]
fn a_cycle_of_copies_made_one_by_one_is_caught() {
    Allocated::new(None).catches_all(2, |insts, at| {
        let swaps = insts[at].op == Op::v_swap_b32;
        insts[at].op = Op::v_mov_b32;
        swaps
    });
}

#[test]
fn two_live_values_in_one_home_are_caught() {
    let allocated = Allocated::new(None);
    let (virtuals, homes) = (&allocated.virtuals, &allocated.assignment.homes);
    let spans = liveness::analyse(virtuals, &live_out(virtuals), &GFX1100).spans;
    let singles: Vec<usize> = (0..homes.len())
        .filter(|&index| {
            virtuals.virtuals[index].tuple.size == 1 && virtuals.virtuals[index].variable
        })
        .collect();
    let mut seeded = 0;
    for (&a, &b) in singles
        .iter()
        .flat_map(|a| singles.iter().map(move |b| (a, b)))
    {
        let file = |index: usize| virtuals.virtuals[index].tuple.file;
        if a != b && file(a) == file(b) && spans[a].clashes(&spans[b]) {
            let mut wrong = allocated.assignment.clone();
            wrong.homes[a] = homes[b];
            let outcome = allocated.check(&rewrite(virtuals.clone(), &wrong, None, &GFX1100));
            assert!(outcome.is_err(), "{a} and {b} share a home");
            seeded += 1;
        }
    }
    assert!(seeded >= 10);
}

#[test]
fn the_spans_of_a_walk_that_leaps_cover_the_exact_ones() {
    let virtuals = &Allocated::new(None).virtuals;
    let lives = [usize::MAX, 0].map(|room| live_out::within(virtuals, room));
    assert!(lives[0].passing.is_empty() && !lives[1].passing.is_empty());
    let [exact, rough] = lives.map(|live| liveness::analyse(virtuals, &live, &GFX1100).spans);
    for (exact, rough) in exact.iter().zip(&rough) {
        for position in exact.0.iter().flat_map(|span| span.start..span.end) {
            assert!((rough.0.iter()).any(|span| (span.start..span.end).contains(&position)));
        }
    }
}

#[test]
fn a_product_over_its_own_source_is_caught() {
    Allocated::new(None).catches_all(1, |insts, at| {
        let (Op::v_mad_u64_u32, [Operand::Reg(def), ..], [Operand::Reg(src), ..]) =
            (insts[at].op, &insts[at].defs[..], &insts[at].srcs[..])
        else {
            return false;
        };
        insts[at].defs[0] = crate::mir::Reg {
            index: src.index,
            ..*def
        }
        .into();
        true
    });
}

#[test]
fn a_callee_that_changes_a_register_it_did_not_declare_is_caught() {
    let Allocated {
        assignment,
        program,
        ..
    } = Allocated::new(None);
    let outcome = |clobbers: &[_]| check_clobbers(&program, clobbers, &assignment.frame);
    outcome(&assignment.taken).unwrap();
    assert!(outcome(&assignment.taken[..assignment.taken.len() - 1]).is_err());
}
