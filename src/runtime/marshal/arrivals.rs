//! The blocks that a kernel lacks and its items have reached. The next launch asks for a kernel that has them.

use parking_lot::Mutex;

use super::Unfit;
use crate::front::Arrival;

/// Each is interpreted, so a few for each block are enough.
const ITEMS_PER_BLOCK: usize = 2;

#[derive(Default)]
pub struct Arrivals(Mutex<Vec<Arrival>>);

impl Arrivals {
    pub fn add(&self, arrival: Arrival) {
        let mut known = self.0.lock();
        if known.iter().filter(|it| (it.method, it.pc) == (arrival.method, arrival.pc)).count() < ITEMS_PER_BLOCK {
            known.push(arrival);
        }
    }

    /// Fails if the kernel should be replaced before it runs.
    pub fn check<'e>(&self) -> Result<(), Unfit<'e>> {
        let known = self.0.lock();
        if known.is_empty() { Ok(()) } else { Err(Unfit::NewPaths(known.clone())) }
    }
}
