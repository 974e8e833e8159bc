//! Hoists out of the kernel, and leaves to the launcher, the conditions that are invariant for a launch and hold as a
//! rule, such as that a captured divisor is not zero, or that a captured angle is not huge.
//!
//! The result is right only for launches in which [`HoistedGuards::hold`], and is not in loop-simplify form. The bounds
//! checks of the footprint stay, since they also tell which loads and stores are in bounds.
//!
//! ```text
//! d = input(1)                 d = input(1)
//! guard (not (eq d, 0))   =>   q = div i, d
//! q = div i, d
//! ```

use crate::abi::Parameter;
use crate::abi::formulas::Formulas;
use crate::analysis::{Footprint, LaunchInvariants};
use crate::ir::{Flow, Function, Terminator, Value};

pub struct HoistedGuards {
    conditions: Formulas,
    expected: Vec<bool>,
}

impl HoistedGuards {
    /// `given` has the launch's inputs and lengths.
    pub fn hold(&self, given: impl Fn(Parameter) -> u64) -> bool {
        self.conditions.evaluate(given).map(|bit| bit == 1).eq(self.expected.iter().copied())
    }

    pub fn is_empty(&self) -> bool {
        self.expected.is_empty()
    }
}

pub fn hoist_guards(function: &mut Function) -> HoistedGuards {
    let flow = Flow::of(function);
    let (invariants, footprint) = (LaunchInvariants::of(function, &flow, &[]), Footprint::of(function, &flow));
    let mut guards = footprint.usual_guards;
    guards.retain(|guard| {
        invariants.is_computed(function.values[*guard].args[0]) && !footprint.checks.contains_key(guard)
    });
    let (mut conditions, mut expected): (Vec<Value>, Vec<bool>) =
        guards.iter().map(|&guard| (function.values[guard].args[0], true)).unzip();
    for &block in &flow.order {
        function.blocks[block].insts.retain(|inst| !guards.contains(inst));
        let Terminator::Branch(condition, edges) = function.blocks[block].terminator.clone() else { continue };
        let is_cold = edges.each_ref().map(|edge| function.blocks[edge.target].is_cold);
        if is_cold[0] != is_cold[1] && !function.blocks[block].is_cold && invariants.is_computed(condition) {
            conditions.push(condition);
            expected.push(is_cold[1]);
            function.blocks[block].terminator = Terminator::Jump(edges[usize::from(is_cold[0])].clone());
        }
    }
    HoistedGuards { conditions: invariants.formulas(function, &conditions), expected }
}
