//! A small map that only grows, so that its values can be borrowed, and found without a lock.

use once_cell::sync::OnceCell;

/// A linked list, in the order in which the keys were first asked for.
pub struct OnceMap<K, V>(OnceCell<Box<Node<K, V>>>);

struct Node<K, V> {
    key: K,
    value: OnceCell<V>,
    rest: OnceMap<K, V>,
}

impl<K, V> Default for OnceMap<K, V> {
    fn default() -> Self {
        OnceMap(OnceCell::new())
    }
}

impl<K: Copy + PartialEq, V> OnceMap<K, V> {
    /// The place of the key's value. A thread that is filling it holds up no other key.
    pub fn cell(&self, key: K) -> &OnceCell<V> {
        let mut map = self;
        loop {
            let node = map.0.get_or_init(|| Box::new(Node { key, value: OnceCell::new(), rest: OnceMap::default() }));
            if node.key == key {
                return &node.value;
            }
            map = &node.rest;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_key_keeps_its_first_value_and_may_be_filled_while_another_is() {
        let map = OnceMap::default();
        assert_eq!(*map.cell('a').get_or_init(|| map.cell('b').get_or_init(|| 1) + 1), 2);
        assert_eq!(['a', 'b', 'c'].map(|key| *map.cell(key).get_or_init(|| 3)), [2, 1, 3]);
    }
}
