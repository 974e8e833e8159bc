//! The passes that pay only once the sizes of a launch are known.

use super::{hoist, simplify};
use crate::analysis::Facts;
use crate::ir::Function;
use crate::passes;

/// The most instructions that one loop, and the whole function, may be unrolled to.
const MAX_UNROLLED: usize = 400;
const MAX_SIZE: usize = 1200;
/// Each step unrolls one level of a nest.
const MAX_STEPS: usize = 4;

/// The result is right only for launches in which the facts hold. It is in loop form, with its loops closed.
pub fn specialize(general: &Function, facts: &Facts) -> Function {
    let mut function = general.clone();
    for step in 0.. {
        passes::apply_facts(&mut function, facts);
        simplify(&mut function);
        hoist(&mut function);
        if step == MAX_STEPS || !passes::unroll_loops(&mut function, MAX_UNROLLED, MAX_SIZE) {
            break;
        }
        simplify(&mut function);
    }
    function
}
