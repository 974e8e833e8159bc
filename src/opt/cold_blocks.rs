//! Marks as cold the arms that the maths library takes only for huge operands, so that their loops are not unrolled.
//!
//! It needs the front end's marks, which are on the block before each loop of that library, and extends each to the
//! whole arm.
//!
//! ```text
//! branch is_huge, b1, b4        branch is_huge, b1, b4
//! b1: jump b2              =>   b1: cold; jump b2
//! b2: cold; jump b3             b2: cold; jump b3
//! b3: ...                       b3: cold; ...
//! ```

use crate::analysis::Loops;
use crate::ir::{Block, Flow, Function, Terminator};

pub fn mark_cold_blocks(function: &mut Function) {
    if !function.blocks.values().any(|block| block.is_cold) {
        return;
    }
    let flow = Flow::of(function);
    let loops = Loops::of(function, &flow);
    let is_head = |&block: &Block| {
        matches!(flow.predecessors[block][..], [from] if loops.innermost(from) == loops.innermost(block)
            && matches!(function.blocks[from].terminator, Terminator::Branch(..)))
    };
    let above = |&block: &Block| (block != Function::ENTRY).then(|| flow.immediate_dominator(block));
    let marked = flow.order.iter().filter(|&&block| function.blocks[block].is_cold);
    let heads: Vec<Block> = marked.filter_map(|&it| std::iter::successors(Some(it), above).find(is_head)).collect();
    for &block in &flow.order {
        function.blocks[block].is_cold = heads.iter().any(|&head| flow.dominates(head, block));
    }
}
