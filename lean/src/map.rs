//! A hash map and a hash set that keep their entries in a vector.
//!
//! The standard ones make about 50 functions for each type of entry. Here the table of positions is
//! the same for all. Entries stay in order of insertion, until a removal moves the last one.

use std::borrow::Borrow;
use std::hash::Hash;

use crate::chains::{Chains, hash_of};

#[derive(Clone, Debug)]
pub struct Map<K, V> {
    entries: Vec<(K, V)>,
    chains: Chains,
}

impl<K, V> Default for Map<K, V> {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            chains: Chains::default(),
        }
    }
}

impl<K, V> Map<K, V> {
    pub fn len(&self) -> usize {
        self.chains.len()
    }

    pub fn is_empty(&self) -> bool {
        self.chains.len() == 0
    }

    pub fn reserve(&mut self, more: usize) {
        self.entries.reserve(more);
        self.chains.grow(self.len() + more);
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.chains.clear();
    }

    pub fn iter(&self) -> std::slice::Iter<'_, (K, V)> {
        self.entries.iter()
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.entries.iter().map(|(_, value)| value)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&K, &mut V)> {
        self.entries.iter_mut().map(|(key, value)| (&*key, value))
    }

    /// In order of their keys.
    pub fn into_sorted(mut self) -> Vec<(K, V)>
    where
        K: Ord,
    {
        let entries = self.entries.as_mut_slice();
        for (a, b) in crate::sorting_swaps(entries.len(), &|a, b| entries[a].0.cmp(&entries[b].0)) {
            entries.swap(a, b);
        }
        self.entries
    }

    /// The key's position, or else its hash.
    fn find<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Result<usize, u32>
    where
        K: Borrow<Q>,
    {
        let hash = hash_of(key);
        let mut candidate = self.chains.first(hash);
        while let Some(at) = candidate {
            if *(*self.entries)[at].0.borrow() == *key {
                return Ok(at);
            }
            candidate = self.chains.next(at);
        }
        Err(hash)
    }

    pub fn contains_key<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.find(key).is_ok()
    }

    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        Some(&(*self.entries)[self.find(key).ok()?].1)
    }

    pub fn get_mut<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> Option<&mut V>
    where
        K: Borrow<Q>,
    {
        let at = self.find(key).ok()?;
        Some(&mut (*self.entries)[at].1)
    }

    pub fn remove<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        let at = self.find(key).ok()?;
        self.chains.swap_remove(at);
        Some(self.entries.swap_remove(at).1)
    }
}

impl<K: Hash + Eq, V> Map<K, V> {
    /// Gives the value that it replaces.
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        match self.find(&key) {
            Ok(at) => Some(std::mem::replace(&mut (*self.entries)[at].1, value)),
            Err(hash) => {
                self.chains.push(hash);
                self.entries.push((key, value));
                None
            }
        }
    }

    pub fn extend(&mut self, entries: impl IntoIterator<Item = (K, V)>) {
        for (key, value) in entries {
            self.insert(key, value);
        }
    }

    pub fn entry(&mut self, key: K) -> Entry<'_, K, V> {
        Entry { map: self, key }
    }
}

/// A key that may or may not have a value.
pub struct Entry<'a, K, V> {
    map: &'a mut Map<K, V>,
    key: K,
}

impl<'a, K: Hash + Eq, V> Entry<'a, K, V> {
    pub fn or_insert_with_key(self, value: impl FnOnce(&K) -> V) -> &'a mut V {
        let at = match self.map.find(&self.key) {
            Ok(at) => at,
            Err(hash) => {
                let value = value(&self.key);
                self.map.entries.push((self.key, value));
                self.map.chains.push(hash)
            }
        };
        &mut (*self.map.entries)[at].1
    }

    pub fn or_insert_with(self, value: impl FnOnce() -> V) -> &'a mut V {
        self.or_insert_with_key(|_| value())
    }

    pub fn or_insert(self, value: V) -> &'a mut V {
        self.or_insert_with_key(|_| value)
    }

    pub fn or_default(self) -> &'a mut V
    where
        V: Default,
    {
        self.or_insert_with_key(|_| V::default())
    }
}

impl<K: Borrow<Q>, V, Q: Hash + Eq + ?Sized> std::ops::Index<&Q> for Map<K, V> {
    type Output = V;

    fn index(&self, key: &Q) -> &V {
        self.get(key).expect("the key is in the map")
    }
}

impl<K: Hash + Eq, V> FromIterator<(K, V)> for Map<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut map = Self::default();
        map.extend(entries);
        map
    }
}

#[derive(Clone, Debug)]
pub struct Set<K>(Map<K, ()>);

impl<K> Default for Set<K> {
    fn default() -> Self {
        Self(Map::default())
    }
}

impl<K: Hash + Eq> Set<K> {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn iter(&self) -> impl Iterator<Item = &K> {
        self.0.iter().map(|(key, ())| key)
    }

    pub fn contains<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.0.find(key).is_ok()
    }

    /// Says whether the key is new.
    pub fn insert(&mut self, key: K) -> bool {
        self.0.insert(key, ()).is_none()
    }

    /// Says whether the key was there.
    pub fn remove<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.0.remove(key).is_some()
    }

    pub fn extend(&mut self, keys: impl IntoIterator<Item = K>) {
        for key in keys {
            self.insert(key);
        }
    }
}

impl<K: Hash + Eq> FromIterator<K> for Set<K> {
    fn from_iter<I: IntoIterator<Item = K>>(keys: I) -> Self {
        let mut set = Self::default();
        set.extend(keys);
        set
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashMap;
    use std::hash::Hasher;

    /// Four keys share each hash.
    #[derive(Clone, Copy, PartialEq, Eq)]
    struct Key(u32);

    impl Hash for Key {
        fn hash<H: Hasher>(&self, hasher: &mut H) {
            hasher.write_u32(self.0 / 4);
        }
    }

    #[test]
    fn a_map_agrees_with_the_standard_one() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut ours, mut theirs) = (Map::default(), HashMap::new());
        for step in 0..30_000 {
            let key = Key(random.u32(..1 + step % 700));
            match random.u32(..2000) {
                0 => (ours.clear(), theirs.clear()).0,
                1 => ours.reserve(random.usize(..100)),
                2..600 => assert_eq!(ours.insert(key, step), theirs.insert(key, step)),
                600..1200 => assert_eq!(ours.remove(&key), theirs.remove(&key)),
                1200..1400 => assert_eq!(
                    ours.entry(key).or_insert(step),
                    theirs.entry(key).or_insert(step)
                ),
                _ => assert_eq!(ours.get(&key), theirs.get(&key)),
            }
            assert_eq!(ours.len(), theirs.len());
        }
        assert!(ours.iter().all(|(key, value)| theirs[key] == *value));
    }
}
