//! Instances of the standard library's generic functions that several crates need.
//!
//! An unoptimised crate uses the instances that one of its dependencies has made, but not those of
//! a crate beside it. Nothing calls the function here, and the linker drops it.

use crate::{Each, Map, Set};

pub fn instances(text: &str) {
    let _ = ([text].join(text), [String::from(text)].join(text) + text);
    let _ = (text.replace("-", text), text.replace('-', text));
    let _ = (
        text.trim(),
        text.split_once(' '),
        text.get(1..),
        text.get(..1),
    );
    let _ = (text.strip_prefix(text), text.strip_suffix(text));
    let _ = (text.split(' ').next(), [text].contains(&text));
    let _ = (text.contains(text), text.split_whitespace().next());
    list(0u8);
    list(0u32);
    list(0u64);
    list(0usize);
    list(false);
    list(text);
    Set::default().insert(String::new());
    Map::default().insert(0u32, 0u32);
}

fn list<T: Copy>(item: T) {
    let mut items = vec![item; 1];
    items.push(item);
    items[0] = items[1];
    for item in &items.clone() {
        items.extend_from_slice(&[*item]);
    }
    items.each().next();
}
