//! The rules in `grammar/`: `[leaf] WEIGHT TYPE => TEMPLATE`, with holes between backquotes.

use super::types::Type;
use std::sync::LazyLock;

pub struct Rule {
    /// May be used once the depth or the budget has run out.
    pub leaf: bool,
    pub weight: f64,
    pub result: Type,
    pub template: &'static str,
}

pub static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let files = [
        include_str!("../../grammar/numbers.txt"),
        include_str!("../../grammar/halves.txt"),
        include_str!("../../grammar/control.txt"),
        include_str!("../../grammar/data.txt"),
        include_str!("../../grammar/gpu.txt"),
        include_str!("../../grammar/memory.txt"),
    ];
    let lines = files.into_iter().flat_map(str::lines);
    let rules = lines.filter(|line| !line.is_empty() && !line.starts_with("//"));
    rules
        .map(|line| parse(line).unwrap_or_else(|| panic!("a malformed rule: {line}")))
        .collect()
});

fn parse(line: &'static str) -> Option<Rule> {
    let (head, template) = line.split_once(" => ")?;
    let (weight, result) = head.trim_start_matches("leaf ").split_once(' ')?;
    Some(Rule {
        leaf: head.starts_with("leaf "),
        weight: weight.parse().ok()?,
        result: Type::parse(result),
        template,
    })
}
