//! What the text has changed so far, in a map that is cheap to copy for each way it could go.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::rc::Rc;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Overlay<K: Eq, V: Eq>(Rc<BTreeMap<K, V>>);

impl<K: Eq, V: Eq> Default for Overlay<K, V> {
    fn default() -> Self {
        Self(Rc::default())
    }
}

impl<K: Eq, V: Eq> Deref for Overlay<K, V> {
    type Target = BTreeMap<K, V>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<K: Ord + Clone, V: Eq + Clone> Overlay<K, V> {
    pub fn edit(&mut self) -> &mut BTreeMap<K, V> {
        Rc::make_mut(&mut self.0)
    }

    pub fn set(&mut self, key: K, value: V) {
        if self.get(&key) != Some(&value) {
            self.edit().insert(key, value);
        }
    }

    /// Makes this cover `other` too. Where the two differ, `either` is given one of the values.
    pub fn join(&mut self, other: &Self, either: impl Fn(&V) -> V) {
        if Rc::ptr_eq(&self.0, &other.0) {
            return;
        }
        let differing = self.iter().chain(other.iter());
        let differing = differing.filter(|(key, _)| self.get(key) != other.get(key));
        let joined: Vec<_> = differing.map(|(key, value)| (key.clone(), either(value))).collect();
        for (key, value) in joined {
            self.set(key, value);
        }
    }
}
