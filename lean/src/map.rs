//! A hash map and a hash set that keep their entries in vectors.
//!
//! The standard ones make about 50 functions for each type of entry. Here the table of positions is
//! the same for all. Entries stay in order of insertion, until a removal moves the last one.

use std::borrow::Borrow;
use std::hash::Hash;

use crate::chains::{Chains, hash_of};
use crate::{Adapt, Each};

#[derive(Clone, Debug)]
pub struct Set<K> {
    keys: Vec<K>,
    chains: Chains,
}

impl<K> Default for Set<K> {
    fn default() -> Self {
        Self {
            keys: Vec::new(),
            chains: Chains::default(),
        }
    }
}

impl<K> Set<K> {
    pub fn len(&self) -> usize {
        self.chains.len()
    }

    pub fn is_empty(&self) -> bool {
        self.chains.len() == 0
    }

    pub fn clear(&mut self) {
        self.keys.clear();
        self.chains.clear();
    }

    pub fn iter(&self) -> std::slice::Iter<'_, K> {
        self.keys.iter()
    }

    pub fn contains<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.find(key).is_ok()
    }

    /// Says whether the key was there.
    pub fn remove<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.take(key).is_some()
    }

    /// The key's position, or else its hash.
    fn find<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Result<usize, u32>
    where
        K: Borrow<Q>,
    {
        let hash = hash_of(key);
        let mut candidate = self.chains.first(hash);
        while let Some(at) = candidate {
            if *(*self.keys)[at].borrow() == *key {
                return Ok(at);
            }
            candidate = self.chains.next(at);
        }
        Err(hash)
    }

    /// Removes a key, and gives the position that it had.
    fn take<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> Option<usize>
    where
        K: Borrow<Q>,
    {
        let at = self.find(key).ok()?;
        self.chains.swap_remove(at);
        self.keys.swap_remove(at);
        Some(at)
    }
}

impl<K: Hash + Eq> Set<K> {
    /// Says whether the key is new.
    pub fn insert(&mut self, key: K) -> bool {
        self.position_or_add(key).is_none()
    }

    pub fn extend(&mut self, keys: impl IntoIterator<Item = K>) {
        for key in keys {
            self.insert(key);
        }
    }

    fn position_or_add(&mut self, key: K) -> Option<usize> {
        match self.find(&key) {
            Ok(at) => Some(at),
            Err(hash) => {
                self.keys.push(key);
                self.chains.push(hash);
                None
            }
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

/// The values lie apart from the keys, so that maps with one type of key share most of their code.
#[derive(Clone, Debug)]
pub struct Map<K, V> {
    keys: Set<K>,
    values: Vec<V>,
}

impl<K, V> Default for Map<K, V> {
    fn default() -> Self {
        Self {
            keys: Set::default(),
            values: Vec::new(),
        }
    }
}

impl<K, V> Map<K, V> {
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    pub fn reserve(&mut self, more: usize) {
        self.values.reserve(more);
        self.keys.keys.reserve(more);
        self.keys.chains.grow(self.len() + more);
    }

    pub fn clear(&mut self) {
        self.values.clear();
        self.keys.clear();
    }

    pub fn iter(&self) -> impl Iterator<Item = (&K, &V)> + Clone {
        self.keys.iter().beside(&self.values)
    }

    pub fn keys(&self) -> std::slice::Iter<'_, K> {
        self.keys.iter()
    }

    pub fn values(&self) -> std::slice::Iter<'_, V> {
        self.values.iter()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&K, &mut V)> {
        self.keys.iter().beside(&mut self.values)
    }

    /// In order of their keys.
    pub fn sorted(&self) -> impl Iterator<Item = (&K, &V)> + Clone
    where
        K: Ord,
    {
        let (keys, values) = (self.keys.keys.as_slice(), self.values.as_slice());
        let order = crate::sorted_positions(keys.len(), &|a, b| keys[a].cmp(&keys[b]));
        order.each().map(|at| (&keys[at], &values[at]))
    }

    pub fn contains_key<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.keys.contains(key)
    }

    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        match self.keys.find(key) {
            Ok(at) => Some(&(*self.values)[at]),
            Err(_) => None,
        }
    }

    pub fn get_mut<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> Option<&mut V>
    where
        K: Borrow<Q>,
    {
        match self.keys.find(key) {
            Ok(at) => Some(&mut (*self.values)[at]),
            Err(_) => None,
        }
    }

    pub fn remove<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        Some(self.values.swap_remove(self.keys.take(key)?))
    }
}

impl<K: Hash + Eq, V> Map<K, V> {
    /// Gives the value that it replaces.
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        match self.keys.position_or_add(key) {
            Some(at) => Some(std::mem::replace(&mut (*self.values)[at], value)),
            None => {
                self.values.push(value);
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

/// A key that may or may not have a value. A panic in making one leaves the map unfit for use.
pub struct Entry<'a, K, V> {
    map: &'a mut Map<K, V>,
    key: K,
}

impl<'a, K: Hash + Eq, V> Entry<'a, K, V> {
    pub fn or_insert_with(self, value: impl FnOnce() -> V) -> &'a mut V {
        match self.map.keys.position_or_add(self.key) {
            Some(at) => &mut (*self.map.values)[at],
            None => self.map.values.push_mut(value()),
        }
    }

    pub fn or_insert_with_key(self, value: impl FnOnce(&K) -> V) -> &'a mut V {
        let Map { keys, values } = self.map;
        match keys.position_or_add(self.key) {
            Some(at) => &mut (**values)[at],
            None => values.push_mut(value(&keys.keys[keys.len() - 1])),
        }
    }

    pub fn or_insert(self, value: V) -> &'a mut V {
        match self.map.keys.position_or_add(self.key) {
            Some(at) => &mut (*self.map.values)[at],
            None => self.map.values.push_mut(value),
        }
    }

    pub fn or_default(self) -> &'a mut V
    where
        V: Default,
    {
        match self.map.keys.position_or_add(self.key) {
            Some(at) => &mut (*self.map.values)[at],
            None => self.map.values.push_mut(V::default()),
        }
    }
}

impl<K: Borrow<Q>, V, Q: Hash + Eq + ?Sized> std::ops::Index<&Q> for Map<K, V> {
    type Output = V;

    fn index(&self, key: &Q) -> &V {
        &(*self.values)[self.keys.find(key).expect("the key is in the map")]
    }
}

impl<K: Hash + Eq, V> FromIterator<(K, V)> for Map<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut map = Self::default();
        map.extend(entries);
        map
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
                1400..1500 => assert_eq!(
                    ours.entry(key).or_insert_with_key(|key| key.0),
                    theirs.entry(key).or_insert_with_key(|key| key.0)
                ),
                _ => assert_eq!(ours.get(&key), theirs.get(&key)),
            }
            assert_eq!(ours.len(), theirs.len());
        }
        assert!(ours.iter().all(|(key, value)| theirs[key] == *value));
    }
}
