//! Counts instructions in `nvdisasm`'s listing of one kernel.

use std::collections::HashMap;
use std::ops::Range;

/// A kernel's instructions, without NOPs and the branch to itself that ends it.
pub struct Sass<'a> {
    /// Without their predicates.
    instructions: Vec<&'a str>,
    /// From each backward branch's target to the branch.
    loops: Vec<Range<usize>>,
}

impl<'a> Sass<'a> {
    pub fn parse(listing: &'a str) -> Self {
        let (mut instructions, mut loops) = (Vec::new(), Vec::new());
        let mut labels = HashMap::new();
        for line in listing.lines().map(str::trim) {
            if let Some(label) = line.strip_suffix(':') {
                labels.insert(label, instructions.len());
            }
            let Some((_, text)) = line.strip_prefix("/*").and_then(|l| l.split_once("*/")) else {
                continue;
            };
            let text = match text.trim().split_once(' ') {
                Some((predicate, rest)) if predicate.starts_with('@') => rest.trim(),
                _ => text.trim(),
            };
            let target = text.split(['(', ')']).nth(1);
            let head = target.and_then(|label| labels.get(label).copied());
            let head = head.filter(|_| text.starts_with("BRA"));
            if head != Some(instructions.len()) && !text.starts_with("NOP") {
                instructions.push(text);
                loops.extend(head.map(|head| head..instructions.len()));
            }
        }
        Self {
            instructions,
            loops,
        }
    }

    pub fn count(&self) -> usize {
        self.instructions.len()
    }

    /// The hot loop's instructions for each one with this opcode. Of the innermost loops that have
    /// the opcode, the hot one has the most: the others run what unrolling has left over.
    pub fn per_marker(&self, opcode: &str) -> Option<f64> {
        let markers = |body: &Range<usize>| {
            let opcodes = self.instructions[body.clone()].iter();
            let opcodes = opcodes.filter_map(|text| text.split(['.', ' ']).next());
            opcodes.filter(|&found| found == opcode).count()
        };
        let marked: Vec<_> = self.loops.iter().filter(|body| markers(body) > 0).collect();
        let is_innermost = |body: &&&Range<usize>| {
            let inside = |other: &&Range<usize>| body.start < other.start && other.end < body.end;
            !marked.iter().any(inside)
        };
        let hot = marked.iter().filter(is_innermost);
        let hot = hot.max_by_key(|body| (markers(body), body.len()))?;
        Some(hot.len() as f64 / markers(hot) as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hot_loop_is_the_unrolled_innermost_one() {
        let listing = "/*00*/ MOV R0, RZ ;\n.outer:\n/*10*/ MOV R1, RZ ;\n.main:\n\
            /*20*/ FFMA R1 ;\n/*30*/ FFMA.FTZ R1 ;\n/*40*/ @P0 BRA `(.main) ;\n.rest:\n\
            /*50*/ FFMA R1 ;\n/*60*/ @!P1 BRA `(.rest) ;\n/*70*/ @P2 BRA `(.outer) ;\n\
            /*80*/ EXIT ;\n.end:\n/*90*/ BRA `(.end);\n/*a0*/ NOP;";
        let sass = Sass::parse(listing);
        assert_eq!(sass.count(), 9);
        assert_eq!(sass.per_marker("FFMA"), Some(1.5));
        assert_eq!(sass.per_marker("EXIT"), None);
    }
}
