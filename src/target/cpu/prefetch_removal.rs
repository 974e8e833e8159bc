//! Removes every `prefetch` from a kernel, for the tuned variant that leaves prefetching to the processor.

use crate::ir::{Function, Op};

pub fn remove_prefetches(function: &mut Function) {
    let Function { blocks, values, .. } = function;
    blocks.values_mut().for_each(|block| block.insts.retain(|&inst| !matches!(values[inst].op, Op::Prefetch(_))));
}
