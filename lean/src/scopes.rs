//! The names in scope: a stack in which finding a name does not pass the others.

use std::borrow::Borrow;

use crate::chains::{Chains, hash_of};

pub struct Scopes<K, V> {
    entries: Vec<(K, V)>,
    chains: Chains,
}

impl<K, V> Default for Scopes<K, V> {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            chains: Chains::default(),
        }
    }
}

impl<K: Borrow<str>, V> Scopes<K, V> {
    /// The position of the next entry.
    pub fn top(&self) -> usize {
        self.entries.len()
    }

    pub fn push(&mut self, name: K, value: V) {
        self.chains.push(hash_of(name.borrow()));
        self.entries.push((name, value));
    }

    /// The entries from this position on.
    pub fn since(&self, top: usize) -> &[(K, V)] {
        &self.entries[top..]
    }

    pub fn truncate(&mut self, top: usize) {
        while self.entries.len() > top {
            self.entries.pop();
            self.chains.swap_remove(self.entries.len());
        }
    }

    /// The newest entry of this name that is `wanted`, and its position.
    pub fn find(&self, name: &str, wanted: &dyn Fn(usize, &V) -> bool) -> Option<(usize, &V)> {
        let mut candidate = self.chains.first(hash_of(name));
        while let Some(at) = candidate {
            let (key, value) = &self.entries[at];
            if key.borrow() == name && wanted(at, value) {
                return Some((at, value));
            }
            candidate = self.chains.next(at);
        }
        None
    }

    pub fn newest(&self, name: &str) -> Option<(usize, &V)> {
        self.find(name, &|_, _| true)
    }
}

#[test]
fn it_agrees_with_a_search_from_the_top() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut scopes, mut all) = (Scopes::default(), Vec::<(String, u32)>::new());
    for step in 0..5_000 {
        let name = random.u32(..60).to_string();
        let is_odd = |entry: &(String, u32)| entry.0 == name && entry.1 % 2 == 1;
        let found = scopes.find(&name, &|_, value| value % 2 == 1);
        assert_eq!(found.map(|(at, _)| at), all.iter().rposition(is_odd));
        if random.u32(..100) == 0 {
            all.truncate(random.usize(..=all.len()));
            scopes.truncate(all.len());
        }
        scopes.push(name.clone(), step);
        all.push((name, step));
    }
    assert_eq!(scopes.since(0), all);
}
