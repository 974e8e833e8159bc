//! Bounds-check elimination for a GPU: removes the guards that the launcher tests once, for all of a launch's items.
//!
//! It needs the function's footprint, which has the checks whose indices are affine in the item, and the other guards
//! that `pipeline::Preconditions` has proved from the ranges of the launch's values.
//!
//! ```text
//! ok = below i, n
//! guard ok else ...          =>    x = load data, n, i
//! x = load data, n, i
//! ```
//!
//! Four other places remove bounds checks or make them cheap. `gvn` drops a check that repeats another,
//! `range_propagation` one that ranges decide, and `loops::versioning` those of a counted loop. On the CPU,
//! `vectorize::guards` tests a whole group of lanes at once.

use std::collections::BTreeSet;

use crate::analysis::Footprint;
use crate::ir::{Flow, Function, Op, Value};

pub fn eliminate_bounds_checks(function: &mut Function, footprint: &Footprint, proofs: &BTreeSet<Value>) {
    let is_tested = |inst: &Value| footprint.checks.contains_key(inst) || proofs.contains(inst);
    Flow::of(function).order.iter().for_each(|&block| function.blocks[block].insts.retain(|inst| !is_tested(inst)));
    // A load that was moved above its check is safe there too.
    for (&access, place) in &footprint.accesses {
        if let Op::Load { speculative: speculative @ true, .. } = &mut function.values[access].op {
            *speculative = !footprint.checks.values().any(|checked| checked == place);
        }
    }
}
