//! The definitions of the library, which is written in the kernel language and kept in `library/`.
//!
//! Parsing even the parts that one kernel needs would cost as much as the rest of the front end. So
//! the build script has stored them, and each is loaded when first needed.

use std::sync::OnceLock;

use isowave_syntax::{Def, DefId, NAME_SLOTS, name_slot};

// `LEN`; `STARTS`, of each definition in `STORED`; and `NAMED`, whose lists `SLOTS` bounds.
include!(concat!(env!("OUT_DIR"), "/library.rs"));

static STORED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/library.bin"));

pub fn get(id: DefId) -> &'static Def {
    static LOADED: [OnceLock<Box<Def>>; LEN as usize] = [const { OnceLock::new() }; LEN as usize];
    let index = id.0 as usize;
    match LOADED[index].get() {
        Some(def) => def,
        None => {
            LOADED[index].get_or_init(|| Box::new(Def::load(&STORED[STARTS[index] as usize..])))
        }
    }
}

/// All that has this name, but for the members of trait impls.
pub fn named(name: &str) -> &'static [DefId] {
    let mut slot = name_slot(name);
    loop {
        let ids = &NAMED[SLOTS[slot] as usize..SLOTS[slot + 1] as usize];
        match ids {
            &[first, ..] if get(first).name != name => slot = (slot + 1) % NAME_SLOTS,
            _ => return ids,
        }
    }
}

#[test]
fn each_definition_loads_as_it_was_stored_and_is_found_by_its_name() {
    for id in (0..LEN).map(DefId) {
        let (def, mut bytes) = (get(id), Vec::new());
        def.store(&mut bytes);
        assert!(STORED[STARTS[id.0 as usize] as usize..].starts_with(&bytes));
        let parent = def.parent.map(|parent| get(parent).kind);
        let is_listed = parent != Some(isowave_syntax::DefKind::TraitImpl);
        assert_eq!(named(&def.name).contains(&id), is_listed, "{}", def.name);
    }
}
