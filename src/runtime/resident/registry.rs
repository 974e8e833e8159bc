//! All that scopes have named.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use super::array::Array;
use crate::jvm::Object;
use crate::runtime::marshal::Origin;

pub static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    arrays: BTreeMap::new(),
    ranges: Vec::new(),
    windows: BTreeMap::new(),
    named: 0,
    tickets: Vec::new(),
    yields: 0,
    epoch: 0,
    is_on_gpu: false,
});

pub struct Registry {
    /// By identity hash and order.
    pub arrays: BTreeMap<(i32, u64), Entry>,
    /// One for each time that a scope names memory outside the heap.
    pub ranges: Vec<NamedRange>,
    /// The parts of those that launches have used, by their first address.
    pub windows: BTreeMap<usize, Window>,
    /// The latest order that has been given out.
    named: u64,
    /// For each [`Ticket`], what `named` was when it was taken. They are in order.
    pub tickets: Vec<u64>,
    /// While there are any, code that may use the host's arrays is running, and no launch leaves one on a GPU.
    pub yields: usize,
    /// How many of those have ended.
    pub epoch: u64,
    /// Whether any array may have a device copy.
    pub is_on_gpu: bool,
}

pub struct Entry {
    pub array: Arc<Array>,
    pub scopes: usize,
}

pub struct NamedRange {
    /// Java's number for it.
    pub id: i64,
    pub memory: Range<usize>,
    pub order: u64,
}

pub struct Window {
    pub origin: Origin,
    pub array: Arc<Array>,
}

/// Held throughout a launch or a job on a GPU. That may be writing the host's copy of an array that is named meanwhile,
/// so the array gets no device copy until it has ended.
pub struct Ticket(u64);

impl Registry {
    pub fn next_order(&mut self) -> u64 {
        self.named += 1;
        self.named
    }

    pub fn find(&self, object: &Object, hash: i32) -> Option<&Arc<Array>> {
        self.arrays.range((hash, 0)..=(hash, u64::MAX)).map(|(_, entry)| &entry.array).find(|array| array.is(object))
    }

    pub fn all(&self) -> Vec<Arc<Array>> {
        let windows = self.windows.values().map(|window| &window.array);
        let mut all = Vec::from_iter(self.arrays.values().map(|entry| &entry.array).chain(windows).cloned());
        all.sort_unstable_by_key(|array| array.order);
        all
    }
}

impl Ticket {
    pub fn take() -> Ticket {
        let registry = &mut *REGISTRY.lock();
        registry.tickets.push(registry.named);
        Ticket(registry.named)
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let tickets = &mut REGISTRY.lock().tickets;
        tickets.remove(tickets.partition_point(|&ticket| ticket < self.0));
    }
}
