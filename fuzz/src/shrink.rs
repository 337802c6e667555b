//! Makes a failing program smaller, greedily, for as long as it fails in the same way.

use crate::generate::values::plainest;
use crate::program::{Kind, Node, Part, Program};

/// Candidates are offered this many at a time, since a call of rustc costs much the same for all.
const BATCH: usize = 24;

/// `first_failing` gives the position of the first of some programs that still fails.
pub fn shrink(
    mut program: Program,
    mut first_failing: impl FnMut(&[Program]) -> Option<usize>,
) -> Program {
    loop {
        let before = program.source().len();
        // Walking back from the end, a change leaves the positions still to visit as they were.
        for statements_only in [true, false] {
            let mut position = program.tree.walk().len();
            while position > 0 {
                let size = program.source().len();
                let (mut positions, mut candidates) = (Vec::new(), Vec::new());
                while position > 0 && candidates.len() < BATCH {
                    position -= 1;
                    for replacement in replacements(program.tree.walk()[position], statements_only)
                    {
                        let mut candidate = program.clone();
                        replace(&mut candidate.tree, &mut position.clone(), &replacement);
                        if candidate.is_closed() && candidate.source().len() < size {
                            positions.push(position);
                            candidates.push(candidate);
                        }
                    }
                }
                if let Some(index) = first_failing(&candidates) {
                    (program, position) = (candidates.swap_remove(index), positions[index]);
                }
            }
        }
        if program.source().len() == before {
            return program;
        }
    }
}

/// Smaller nodes that could stand in for `node`, the smallest first.
fn replacements(node: &Node, statements_only: bool) -> Vec<Node> {
    let mut found = Vec::new();
    let below = node.walk().into_iter().skip(1);
    match &node.kind {
        Kind::Block => {
            for index in 0..node.parts.len() {
                let mut shorter = node.clone();
                shorter.parts.remove(index);
                found.push(shorter);
            }
        }
        _ if statements_only => {}
        Kind::Statement => found.extend(
            below
                .filter(|inner| matches!(inner.kind, Kind::Block | Kind::Statement))
                .take(3)
                .cloned(),
        ),
        Kind::Value(ty) => {
            let value = |text| Node::new(node.kind.clone(), vec![Part::Text(text)]);
            found.push(value(plainest(ty)));
            if ty.is_number() {
                found.extend(["a", "p"].map(|input| value(format!("{input} as {ty}"))));
            }
            found.extend(
                below
                    .filter(|inner| inner.kind == node.kind)
                    .take(4)
                    .cloned(),
            );
        }
        Kind::Other(_) => found.extend(
            below
                .filter(|inner| inner.kind == node.kind)
                .take(3)
                .cloned(),
        ),
        Kind::Fixed => {}
    }
    found
}

/// Replaces the node at `position` in the order of [`Node::walk`].
fn replace(node: &mut Node, position: &mut usize, replacement: &Node) -> bool {
    if *position == 0 {
        *node = replacement.clone();
        return true;
    }
    *position -= 1;
    node.parts.iter_mut().any(|part| match part {
        Part::Node(child) => replace(child, position, replacement),
        _ => false,
    })
}
