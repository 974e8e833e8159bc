//! The passes that pay only once the sizes of a launch are known.

use super::{hoist, simplify};
use crate::analysis::{Grouping, Specialization};
use crate::ir::Function;
use crate::opt;
use crate::target;

/// The most instructions that one loop, and the whole function, may be unrolled to.
const MAX_UNROLLED: usize = 400;
const MAX_SIZE: usize = 1200;
/// Each step unrolls one level of a nest.
const MAX_STEPS: usize = 4;

/// The most elements that are kept in values.
const MAX_PROMOTED: usize = 8;

/// The result is right only for launches in which the facts hold. It is in loop-simplify form and LCSSA.
pub fn specialize(general: &Function, specialization: &Specialization) -> Function {
    let mut function = general.clone();
    opt::mark_invariant_loads(&mut function, specialization);
    unroll(&mut function, specialization);
    for _ in 0..MAX_PROMOTED {
        if !opt::promote_scalar(&mut function, specialization) {
            break;
        }
        tidy(&mut function, specialization);
    }
    function
}

/// The steps that depend on the lanes. They keep the loops' form.
pub(super) fn for_lanes(function: &mut Function, specialization: &Specialization, grouping: Grouping) {
    if grouping.lanes > 1 && target::cpu::unroll_row_walks(function, grouping) {
        simplify(function);
        unroll(function, specialization);
    }
}

pub(super) fn unroll(function: &mut Function, specialization: &Specialization) {
    tidy(function, specialization);
    for _ in 0..MAX_STEPS {
        if !opt::unroll_loops(function, MAX_UNROLLED, MAX_SIZE) {
            break;
        }
        simplify(function);
        tidy(function, specialization);
    }
}

pub(super) fn tidy(function: &mut Function, specialization: &Specialization) {
    opt::propagate_ranges(function, specialization);
    simplify(function);
    hoist(function);
}
