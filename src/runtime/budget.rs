//! How much each item of a kernel may allocate. It starts small, and grows whenever an item runs out.

use parking_lot::Mutex;

use crate::abi::heap::{Budget, MAX_STACK_WORDS};
use crate::ir::Resource;

const FIRST: Budget = Budget { objects: 4, elements: 256 };
/// An item that needs more is finished on the JVM. The smallest window then takes some hundreds of megabytes.
const LARGEST: Budget = Budget { objects: 1 << 18, elements: 1 << 20 };
const GROWTH: i32 = 4;

pub struct Allowance(Mutex<Budget>);

impl Default for Allowance {
    fn default() -> Allowance {
        Allowance(Mutex::new(FIRST))
    }
}

impl Allowance {
    pub fn get(&self) -> Budget {
        *self.0.lock()
    }

    /// For an item that ran out of a resource under this budget. Returns whether the next will have more.
    pub fn grow(&self, used: Budget, resource: Resource) -> bool {
        let budget = &mut *self.0.lock();
        let (current, used, largest) = match resource {
            Resource::Objects => (&mut budget.objects, used.objects, LARGEST.objects),
            Resource::Elements => (&mut budget.elements, used.elements, LARGEST.elements),
            Resource::Stack => (&mut budget.elements, used.elements, 2 * MAX_STACK_WORDS),
            Resource::Patience => return false,
        };
        *current = (used * GROWTH).min(largest).max(*current);
        used < largest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_that_ran_out_together_grow_the_budget_once_and_only_up_to_the_limit() {
        let allowance = Allowance::default();
        assert!(allowance.grow(FIRST, Resource::Objects) && allowance.grow(FIRST, Resource::Objects));
        assert_eq!(allowance.get(), Budget { objects: 16, ..FIRST });
        while allowance.grow(allowance.get(), Resource::Stack) {}
        assert_eq!(allowance.get().elements, 2 * MAX_STACK_WORDS);
    }
}
