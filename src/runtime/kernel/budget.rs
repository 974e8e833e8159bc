//! How much each item of a kernel may allocate. Every item of a window pays for the budget, used or not, so it starts
//! small, grows when items run out, and now and then shrinks to see whether they still do.

use parking_lot::Mutex;

use crate::abi::Budget;
use crate::abi::heap::MAX_STACK_WORDS;
use crate::ir::Resource;

const FIRST: Budget = Budget { objects: 4, elements: 256 };
/// Up to here one item is reason enough to grow. Past it, a rare large item must not cost all the others room.
const MODEST: Budget = Budget { objects: 64, elements: 4096 };
/// An item that needs more is finished on the JVM. The smallest window then takes some hundreds of megabytes.
const LARGEST: Budget = Budget { objects: 1 << 18, elements: 1 << 20 };
const GROWTH: i32 = 4;
/// The launches without growth after which a budget that is not modest first shrinks.
const FIRST_REST: u32 = 4;

pub struct Allowance(Mutex<State>);

struct State {
    budget: Budget,
    quiet_launches: u32,
    /// Doubles whenever shrinking proves a mistake.
    rest: u32,
    has_shrunk: bool,
}

impl Default for Allowance {
    fn default() -> Allowance {
        Allowance(Mutex::new(State { budget: FIRST, quiet_launches: 0, rest: FIRST_REST, has_shrunk: false }))
    }
}

impl Allowance {
    pub fn get(&self) -> Budget {
        self.0.lock().budget
    }

    pub fn count_launch(&self) {
        let State { budget, quiet_launches, rest, has_shrunk } = &mut *self.0.lock();
        *quiet_launches = quiet_launches.saturating_add(1);
        if *quiet_launches > *rest {
            for (current, modest) in [(&mut budget.objects, MODEST.objects), (&mut budget.elements, MODEST.elements)] {
                *has_shrunk |= *current > modest;
                *current = (*current / GROWTH).max(modest.min(*current));
            }
        }
    }

    /// For an item that ran out of a resource under this budget. Returns whether the next will have more.
    pub fn grow(&self, used: Budget, resource: Resource, is_common: bool) -> bool {
        let State { budget, quiet_launches, rest, has_shrunk } = &mut *self.0.lock();
        let Some(wanted) = larger(used, resource, if is_common { LARGEST } else { MODEST }) else { return false };
        // The other resource may have been an exception's, which the rest need not have.
        let wanted = budget.max(match resource {
            Resource::Objects => Budget { elements: 0, ..wanted },
            _ => Budget { objects: 0, ..wanted },
        });
        if std::mem::replace(budget, wanted) != wanted {
            *rest = rest.saturating_mul(if std::mem::take(has_shrunk) { 2 } else { 1 });
            *quiet_launches = 0;
        }
        true
    }
}

/// The next budget for an item that ran out of a resource under this one, if there is any, however rare such items are.
pub fn exceptional(used: Budget, resource: Resource) -> Option<Budget> {
    larger(used, resource, LARGEST)
}

fn larger(mut budget: Budget, resource: Resource, limits: Budget) -> Option<Budget> {
    let (amount, limit) = match resource {
        Resource::Objects => (&mut budget.objects, limits.objects),
        Resource::Elements => (&mut budget.elements, limits.elements),
        Resource::Stack => (&mut budget.elements, limits.elements.min(2 * MAX_STACK_WORDS)),
        Resource::Patience => return None,
    };
    // A kernel without a heap has a budget of zero, and its tail calls have a fixed limit.
    *amount = (1..limit).contains(amount).then_some((*amount * GROWTH).min(limit))?;
    Some(budget)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_that_ran_out_together_grow_the_budget_once() {
        let allowance = Allowance::default();
        assert!(allowance.grow(FIRST, Resource::Objects, false) && allowance.grow(FIRST, Resource::Objects, false));
        assert_eq!(allowance.get(), Budget { objects: 16, ..FIRST });
    }

    #[test]
    fn only_common_items_take_it_past_the_modest_and_it_returns_when_they_are_gone() {
        let allowance = Allowance::default();
        let grown = |is_common| {
            while allowance.grow(allowance.get(), Resource::Stack, is_common) {}
            allowance.get().elements
        };
        assert_eq!([grown(false), grown(true)], [MODEST.elements, 2 * MAX_STACK_WORDS]);
        (0..FIRST_REST).for_each(|_| allowance.count_launch());
        assert_eq!(allowance.get().elements, 2 * MAX_STACK_WORDS);
        (0..10).for_each(|_| allowance.count_launch());
        assert_eq!(allowance.get(), Budget { elements: MODEST.elements, ..FIRST });
    }
}
