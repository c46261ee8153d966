//! A map that is bounded in entries and in bytes, and forgets what was used least recently.

use std::collections::HashMap;
use std::hash::Hash;

pub const MAX_ENTRIES: usize = 1000;
pub const MAX_BYTES: usize = 32 << 20;

pub struct Cache<K, V> {
    entries: HashMap<K, Entry<V>>,
    uses: u64,
}

struct Entry<V> {
    value: V,
    bytes: usize,
    last_use: u64,
}

impl<K: Clone + Eq + Hash, V: Clone> Cache<K, V> {
    pub fn new() -> Self {
        Cache { entries: HashMap::new(), uses: 0 }
    }

    pub fn get(&mut self, key: &K) -> Option<V> {
        let entry = self.entries.get_mut(key)?;
        self.uses += 1;
        entry.last_use = self.uses;
        Some(entry.value.clone())
    }

    /// It looks at every entry, which is little beside the request that came before.
    pub fn insert(&mut self, key: K, value: V, bytes: usize) {
        self.uses += 1;
        self.entries.insert(key, Entry { value, bytes, last_use: self.uses });
        while self.is_overfull()
            && let Some((oldest, _)) = self.entries.iter().min_by_key(|(_, entry)| entry.last_use)
        {
            self.entries.remove(&oldest.clone());
        }
    }

    fn is_overfull(&self) -> bool {
        self.entries.len() > MAX_ENTRIES || self.entries.values().map(|entry| entry.bytes).sum::<usize>() > MAX_BYTES
    }
}
