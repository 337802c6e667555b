//! Finds a kernel's main loop in a vendor's disassembly.
//!
//! Compilers move parts of a loop out of line, and put code that leaves it in between. So a loop is
//! not a range of addresses: it is all that lies on a cycle.

use std::collections::HashMap;

struct Instruction<'a> {
    opcode: &'a str,
    target: Option<usize>,
    falls_through: bool,
}

/// A kernel's instructions, and where each can lead.
pub struct Flow<'a>(Vec<Instruction<'a>>);

/// The opcodes of one loop, without those that only pass time.
pub struct Loop<'a>(pub Vec<&'a str>);

impl Loop<'_> {
    /// How many opcodes start with `prefix`.
    pub fn count(&self, prefix: &str) -> usize {
        self.0.iter().filter(|op| op.starts_with(prefix)).count()
    }
}

impl<'a> Flow<'a> {
    /// Reads what `nvdisasm -c` prints.
    pub fn of_sass(listing: &'a str) -> Self {
        let (mut texts, mut labels) = (Vec::new(), HashMap::new());
        for line in listing.lines().map(str::trim) {
            labels.extend(line.strip_suffix(':').map(|label| (label, texts.len())));
            let code = line.strip_prefix("/*").and_then(|l| l.split_once("*/"));
            texts.extend(code.map(|(_, text)| text.trim()));
        }
        let read = |text: &'a str| {
            let mut words = text.split([' ', ';']).filter(|word| !word.is_empty());
            let opcode = words
                .find(|word| !word.starts_with('@'))
                .unwrap_or_default();
            let is_conditional = text.starts_with('@') || text.contains(',');
            // `BRA.DIV` leads to a slow copy of a shuffle, which a whole warp never takes.
            let jumps = opcode.starts_with("BRA") && !opcode.contains(".DIV");
            let label = text.split(['(', ')']).nth(1).filter(|_| jumps);
            let ends = jumps || opcode == "EXIT" || opcode.starts_with("RET");
            Instruction {
                opcode,
                target: label.and_then(|label| labels.get(label).copied()),
                falls_through: is_conditional || !ends,
            }
        };
        Self(texts.into_iter().map(read).collect())
    }

    /// Reads what `llvm-objdump -d` prints.
    pub fn of_amdgpu(listing: &'a str) -> Self {
        let read = |line: &'a str| {
            let (text, comment) = line.split_once("// ")?;
            let mut numbers = comment.split([':', ' ']).filter(|word| !word.is_empty());
            let mut number = || i64::from_str_radix(numbers.next()?, 16).ok();
            Some((text.split_whitespace().next()?, number()?, number()?))
        };
        let lines: Vec<_> = listing.lines().filter_map(read).collect();
        let link = |&(opcode, address, word): &(&'a str, i64, i64)| {
            let jumps = opcode == "s_branch" || opcode.starts_with("s_cbranch");
            let to = address + 4 + 4 * i64::from(word as i16);
            let target = lines.binary_search_by_key(&to, |line| line.1).ok();
            Instruction {
                opcode,
                target: target.filter(|_| jumps),
                falls_through: !["s_branch", "s_endpgm"].contains(&opcode),
            }
        };
        Self(lines.iter().map(link).collect())
    }

    fn edges(&self) -> Vec<(usize, usize)> {
        let from = |(at, instruction): (usize, &Instruction)| {
            let next = (instruction.falls_through && at + 1 < self.0.len()).then_some(at + 1);
            let all = next.into_iter().chain(instruction.target);
            all.map(move |to| (at, to))
        };
        self.0.iter().enumerate().flat_map(from).collect()
    }

    /// What one or more edges lead to from `start`.
    fn reached(&self, start: usize, edges: impl Iterator<Item = (usize, usize)>) -> Vec<bool> {
        let mut next = vec![Vec::new(); self.0.len()];
        edges.for_each(|(from, to)| next[from].push(to));
        let (mut seen, mut pending) = (vec![false; self.0.len()], next[start].clone());
        while let Some(at) = pending.pop() {
            if !std::mem::replace(&mut seen[at], true) {
                pending.extend(&next[at]);
            }
        }
        seen
    }

    /// Peels the loops around an instruction, by cutting the edges back to each one's entries.
    fn innermost(&self, at: usize) -> Vec<usize> {
        let (mut edges, mut members) = (self.edges(), Vec::new());
        let live = self.reached(0, edges.iter().copied());
        edges.retain(|&(from, _)| from == 0 || live[from]);
        loop {
            let after = self.reached(at, edges.iter().copied());
            if !after[at] {
                return members;
            }
            let before = self.reached(at, edges.iter().map(|&(from, to)| (to, from)));
            let inside = |at: usize| after[at] && before[at];
            members = (0..self.0.len()).filter(|&at| inside(at)).collect();
            let entering = edges
                .iter()
                .filter(|&&(from, to)| !inside(from) && inside(to));
            let entries: Vec<_> = entering.map(|edge| edge.1).chain([0]).collect();
            edges.retain(|&(from, to)| inside(from) && inside(to) && !entries.contains(&to));
        }
    }

    /// Of the innermost loops around opcodes that start with `marker`, the one that has the most.
    pub fn main_loop(&self, marker: &str) -> Option<Loop<'a>> {
        let (mut loops, mut seen) = (Vec::new(), vec![false; self.0.len()]);
        for (at, instruction) in self.0.iter().enumerate() {
            if instruction.opcode.starts_with(marker) && !seen[at] {
                let members = self.innermost(at);
                members.iter().for_each(|&at| seen[at] = true);
                let opcodes = members.iter().map(|&at| self.0[at].opcode);
                let counted = opcodes.filter(|op| !["NOP", "s_nop", "s_delay_alu"].contains(op));
                loops.push(Loop(counted.collect()));
            }
        }
        let main = loops.into_iter().max_by_key(|body| body.count(marker));
        main.filter(|body| !body.0.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_has_its_parts_out_of_line_and_not_its_exits() {
        let listing = "/*00*/ HMMA R0 ;\n.outer:\n/*10*/ MOV R1, RZ ;\n.main:\n\
            /*20*/ @!P0 BRA `(.retry) ;\n.back:\n/*30*/ HMMA.16816 R1 ;\n/*38*/ NOP;\n\
            /*40*/ @P1 BRA `(.on) ;\n/*48*/ STG R1 ;\n/*50*/ EXIT ;\n.on:\n\
            /*58*/ @P0 BRA `(.main) ;\n/*60*/ @P2 BRA `(.outer) ;\n/*70*/ EXIT ;\n.retry:\n\
            /*80*/ SYNCS P0 ;\n/*90*/ @!P0 BRA `(.retry) ;\n/*a0*/ BRA `(.back) ;";
        let flow = Flow::of_sass(listing);
        let expected = ["BRA", "HMMA.16816", "BRA", "BRA", "SYNCS", "BRA", "BRA"];
        assert_eq!(flow.main_loop("HMMA").unwrap().0, expected);
        assert!(flow.main_loop("STG").is_none());
    }

    #[test]
    fn amd_branches_count_words_from_the_next_instruction() {
        let listing = "\ts_mov_b32 s0, 0 // 100: BE800080\n\
            \tv_wmma_f32 v[0:7] // 104: CC414000 1C020000\n\ts_nop 0 // 10C: BF800000\n\
            \ts_cbranch_scc1 65532 // 110: BFA2FFFC <gemm+0x4>\n\ts_endpgm // 114: BFB00000";
        let found = Flow::of_amdgpu(listing).main_loop("v_wmma").unwrap();
        assert_eq!(found.0, ["v_wmma_f32", "s_cbranch_scc1"]);
    }
}
