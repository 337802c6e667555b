//! The examples in docs/language.md.

use crate::{accepted, compile};

#[test]
fn examples_compile_or_fail_as_shown() {
    let page = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/language.md");
    let page = std::fs::read_to_string(page).unwrap();
    let examples: Vec<_> = page.split("```rust").skip(1).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let example = example.split("```").next().unwrap();
        let Some(source) = example.strip_prefix(",compile_fail") else {
            accepted(example);
            continue;
        };
        let shown = source.split_once("// error: ").unwrap().1.trim();
        let message = compile(source).err().expect("it is refused").message;
        assert!(message.starts_with(shown), "{message}");
    }
}
