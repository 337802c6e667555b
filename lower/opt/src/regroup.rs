//! Ends the rest of a warp before an `.aligned` instruction, if one of its lanes has panicked.
//!
//! On NVIDIA a panic ends only its own thread, and such an instruction is undefined without all 32.
//! A check that the whole warp passes or fails together needs nothing.

use isowave_ir::lean::*;
use isowave_ir::{Divergence, Function, Imm, Inst, Label, Loc, Module, Op, Region, Stmt, Type};

use crate::edit::append;
use crate::poll::any_site;

pub fn regroup_warps(module: &mut Module) {
    let texts = module.texts.keys();
    let aligned = texts.map_vec(|text| module.needs_whole_warp(text));
    if !aligned.contains(&true) {
        return;
    }
    let Some(site) = any_site(module) else { return };
    let entry = module.entry;
    for id in module.functions.keys() {
        let func = &mut module.functions[id];
        let (divergence, body) = (Divergence::of(func), func.body);
        let mut pass = Regroup {
            func,
            divergence,
            aligned: &aligned,
            losses: Set::default(),
            site,
        };
        pass.find_losses(body, false);
        pass.region(body, id != entry);
    }
}

struct Regroup<'a> {
    func: &'a mut Function,
    divergence: Divergence,
    aligned: &'a [bool],
    losses: Set<Stmt>,
    /// The record is already claimed when the new `assert` fails, so any site will do.
    site: Imm,
}

impl Regroup<'_> {
    /// Marks the checks that only some lanes may fail, and each construct that holds one. `parted`
    /// if only some lanes may get to the region.
    fn find_losses(&mut self, region: Region, parted: bool) -> bool {
        let mut any = false;
        for at in 0..self.func.regions[region].stmts.len() {
            let (stmt, facts) = (self.func.regions[region].stmts[at], &self.divergence);
            let differs = (self.func.args(stmt).first()).is_some_and(|&v| facts.is_divergent(v));
            let loses = match stmt {
                Stmt::Inst(id) => match self.func.insts[id].op {
                    Op::Assert => parted || differs,
                    op => op == Op::Call,
                },
                Stmt::Construct(label) => {
                    let construct = &self.func.constructs[label];
                    let jumps = facts.breaks(label).max(facts.continues(label));
                    let parted = parted || differs && !construct.is_loop() || jumps.is_divergent();
                    let sides = construct.regions();
                    sides.gather(false, |any, side| self.find_losses(side, parted) | any)
                }
            };
            if loses {
                any |= self.losses.insert(stmt);
            }
        }
        any
    }

    /// Takes whether lanes may have been lost on the way in, and gives the same for any way out.
    fn region(&mut self, region: Region, mut lost: bool) -> bool {
        let (mut stmts, mut jumped_out) = (Vec::new(), false);
        for &stmt in &std::mem::take(&mut self.func.regions[region].stmts) {
            match stmt {
                Stmt::Inst(id) => {
                    let inst = &self.func.insts[id];
                    lost |= self.losses.contains(&stmt);
                    if lost && self.is_aligned(inst) {
                        self.check(&mut stmts, inst.loc);
                        lost = false;
                    }
                }
                Stmt::Construct(label) => {
                    let construct = &self.func.constructs[label];
                    let (sides, repeats) = (construct.regions(), construct.is_loop());
                    let again = repeats && self.losses.contains(&stmt);
                    // One check ahead of a loop serves all its rounds.
                    if lost && repeats && !again && self.holds_aligned(label) {
                        self.check(&mut stmts, construct.loc);
                        lost = false;
                    }
                    let before = lost || again;
                    lost = sides.gather(false, |any, side| self.region(side, before) | any);
                    jumped_out |= lost;
                }
            }
            stmts.push(stmt);
        }
        self.func.regions[region].stmts = stmts;
        lost || jumped_out
    }

    fn is_aligned(&self, inst: &Inst) -> bool {
        matches!(inst.imm, Imm::Text(text) if self.aligned[text.0 as usize])
    }

    fn holds_aligned(&self, label: Label) -> bool {
        let mut found = false;
        for region in self.func.constructs[label].regions() {
            (self.func).walk_insts(region, |inst| found |= self.is_aligned(inst));
        }
        found
    }

    fn check(&mut self, stmts: &mut Vec<Stmt>, loc: Loc) {
        let func = &mut *self.func;
        let yes = func.constant(Type::Bool, 1);
        let all = func.constant(Type::I64, u32::MAX.into());
        let lanes = append(func, stmts, Op::Ballot, &[yes], Type::I64, loc);
        let whole = append(func, stmts, Op::Eq, &[lanes, all], Type::Bool, loc);
        let check = func.add_inst(Op::Assert, self.site, vec![whole], &[], loc);
        stmts.push(Stmt::Inst(check));
    }
}
