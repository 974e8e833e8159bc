//! What an item holds at one point of its code, as SSA values.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::bytecode::{ClassId, Kind};
use crate::ir::Value;

/// Empty if dead, or if it is the upper half of a long or a double.
pub type Slot = Option<Value>;

/// Variables that no Java code names, and that pass through every call.
#[derive(Clone, Copy)]
pub enum Hidden {
    /// The counter behind `Math.random`.
    Random,
    /// The last identity that a virtual object was given.
    Identity,
    /// How much of each budget has been used.
    Objects,
    Elements,
    Stack,
    /// Which landing of a recursion the item is on its way to, or 0.
    Target,
    /// How much the item has done in loops that may be waiting for another thread.
    Work,
}

pub const HIDDEN_COUNT: usize = Hidden::Work as usize + 1;

#[derive(Clone)]
pub struct State {
    /// A recursion's pins. Then for each method that is being inlined, outermost first, its locals and then its stack.
    pub slots: Vec<Slot>,
    /// Each key is a name that slots and other virtual objects may hold, and that no instruction may use.
    pub virtuals: FxHashMap<Value, VirtualObject>,
    pub hidden: [Value; HIDDEN_COUNT],
}

/// A reference to an object or a short array that the item has made, and that lives in SSA values alone.
#[derive(Clone)]
pub struct VirtualObject {
    pub class: ClassId,
    /// The four below, and then the fields or the elements.
    pub parts: Vec<Value>,
    /// Whether it may be the very object that another shared virtual object of its class is. Their identities then
    /// tell.
    pub is_shared: bool,
}

impl VirtualObject {
    /// A condition. On the paths where it fails, the reference is `REAL` instead, and the fields mean nothing.
    pub const IS_VIRTUAL: usize = 0;
    pub const REAL: usize = 1;
    /// A long that no other object of the item has.
    pub const IDENTITY: usize = 2;
    /// A condition: `REAL` too is of this class and has these fields, which never change.
    pub const IS_DESCRIBED: usize = 3;
    pub const FIELDS: usize = 4;

    pub fn fields(&self) -> &[Value] {
        &self.parts[VirtualObject::FIELDS..]
    }
}

impl State {
    pub fn push(&mut self, kind: Kind, value: Value) {
        self.slots.push(Some(value));
        self.slots.extend(kind.is_wide().then_some(None));
    }

    pub fn pop(&mut self, kind: Kind) -> Value {
        let value = self.peek(kind.slots());
        self.discard(kind.slots());
        value
    }

    /// Replaces so many slots at the top with an instruction's result.
    pub fn finish(&mut self, operands: usize, kind: Kind, result: Value) {
        self.discard(operands);
        self.push(kind, result);
    }

    pub fn discard(&mut self, slots: usize) {
        self.slots.truncate(self.slots.len() - slots);
    }

    /// The value that starts `depth` slots from the top, where the top slot is 1.
    pub fn peek(&self, depth: usize) -> Value {
        self.slots[self.slots.len() - depth].expect("verified code reads only what it has written")
    }

    /// The values in so many slots at the top, deepest first.
    pub fn top_values(&self, slots: usize) -> Vec<Value> {
        self.slots[self.slots.len() - slots..].iter().flatten().copied().collect()
    }

    pub fn poke(&mut self, depth: usize, value: Value) {
        let slot = self.slots.len() - depth;
        self.slots[slot] = Some(value);
    }

    pub fn get(&self, hidden: Hidden) -> Value {
        self.hidden[hidden as usize]
    }

    pub fn set(&mut self, hidden: Hidden, value: Value) {
        self.hidden[hidden as usize] = value;
    }

    pub fn virtual_mut(&mut self, name: Value) -> &mut VirtualObject {
        self.virtuals.get_mut(&name).expect("the caller has seen that it is virtual")
    }

    /// Turns a virtual object into a real reference, wherever it is held.
    pub fn replace(&mut self, name: Value, real: Value) {
        self.virtuals.remove(&name);
        let parts = self.virtuals.values_mut().flat_map(|virtual_object| &mut virtual_object.parts);
        self.slots.iter_mut().flatten().chain(parts).filter(|held| **held == name).for_each(|held| *held = real);
    }

    /// The virtual objects that these values lead to, each once.
    pub fn reachable(&self, roots: impl IntoIterator<Item = Value>) -> IndexSet<Value, FxBuildHasher> {
        self.reachable_before(roots, &[])
    }

    /// The same, without what some slots hold, and what only that leads to.
    pub fn reachable_before(
        &self,
        roots: impl IntoIterator<Item = Value>,
        excluded: &[Slot],
    ) -> IndexSet<Value, FxBuildHasher> {
        let is_wanted = |value: &Value| self.virtuals.contains_key(value) && !excluded.contains(&Some(*value));
        let mut found = IndexSet::from_iter(roots.into_iter().filter(is_wanted));
        let mut next = 0;
        while let Some(name) = found.get_index(next) {
            found.extend(self.virtuals[name].fields().iter().copied().filter(is_wanted));
            next += 1;
        }
        found
    }

    pub fn forget_unreachable(&mut self) {
        if !self.virtuals.is_empty() {
            let reachable = self.reachable(self.slots.iter().flatten().copied());
            let mut all = std::mem::take(&mut self.virtuals);
            self.virtuals.extend(reachable.iter().filter_map(|name| all.remove_entry(name)));
        }
    }
}
