//! Compiles once the large methods that a large kernel calls from several places.
//!
//! They become procedures, as if they were recursive. So does the innermost method whose call covers all of theirs,
//! which opens the loop. The kernel then grows with the code that it runs, and not with the number of ways to reach
//! that.

use rustc_hash::FxHashMap;

use crate::bytecode::MethodId;
use crate::front::{SpeculationLog, Translator};

/// A method whose copies have fewer values than this, on average, costs less than a call would.
const LEAST_SHARED: usize = 100;

/// The copies of one method in a translation.
struct Copies {
    count: usize,
    /// Of all together, with their callees.
    values: usize,
    /// The calls that lead to every one of them.
    common: Vec<(MethodId, usize)>,
}

#[derive(Default)]
pub struct Inlined(FxHashMap<MethodId, Copies>);

impl Inlined {
    /// Logs the methods that are worth sharing. Returns whether there are any.
    pub fn share(&self, log: &mut SpeculationLog) -> bool {
        let is_worth = |copies: &Copies| copies.count > 1 && copies.values >= LEAST_SHARED * copies.count;
        // A procedure has a copy in each loop that calls it, until a caller of them all opens a single loop.
        let is_open = |method, copies: &Copies| {
            !log.shared.contains(method) || copies.common.last().is_some_and(|call| !log.shared.contains(&call.0))
        };
        let mut chosen = Vec::from_iter(self.0.iter().filter(|&(it, copies)| is_worth(copies) && is_open(it, copies)));
        // A call is slower than a copy, so the others wait to see whether the kernel is still too large.
        let saving = |copies: &Copies| copies.values - copies.values / copies.count;
        let most = chosen.iter().map(|(_, copies)| saving(copies)).max().unwrap_or(0);
        chosen.retain(|(_, copies)| 2 * saving(copies) >= most);
        let Some(mut common) = chosen.first().map(|(_, copies)| copies.common.clone()) else { return false };
        chosen.iter().for_each(|(_, copies)| keep_common(&mut common, copies.common.iter().copied()));
        let known = log.shared.len();
        for method in chosen.iter().map(|(method, _)| **method).chain(common.last().map(|call| call.0)) {
            for set in [&mut log.shared, &mut log.recursive, &mut log.joined] {
                set.insert(method);
            }
        }
        let has_grown = log.shared.len() > known;
        if has_grown {
            log.loops.clear();
        }
        has_grown
    }
}

/// Leaves the calls that begin both chains, and then a method that they both enter.
fn keep_common(common: &mut Vec<(MethodId, usize)>, other: impl Iterator<Item = (MethodId, usize)>) {
    let mut has_parted = false;
    let is_common = |(one, other): &(&(MethodId, usize), (MethodId, usize))| {
        !std::mem::replace(&mut has_parted, one.1 != other.1) && one.0 == other.0
    };
    let count = common.iter().zip(other).take_while(is_common).count();
    common.truncate(count);
}

impl Translator<'_> {
    /// For an inlined call, or the body of a shared procedure, that has been translated to so many values.
    pub fn note_copy(&mut self, method: MethodId, values: usize) {
        let chain = || self.activations.iter().map(|call| (call.id, call.pc));
        let copies =
            self.inlined.0.entry(method).or_insert_with(|| Copies { count: 0, values: 0, common: chain().collect() });
        (copies.count, copies.values) = (copies.count + 1, copies.values + values);
        keep_common(&mut copies.common, chain());
    }
}
