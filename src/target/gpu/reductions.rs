//! A fold on a GPU: five levels of the tree by shuffles within each warp, and the rest by the block's first warp.

use crate::abi::FOLD;
use crate::ir::{Binary, Builder, Combiner, Condition, Op, Value};

const WARP: i32 = 32;

/// Whether this thread ends up with its block's total.
pub fn has_total(builder: &mut Builder, item: Value) -> Value {
    let thread = builder.binary_with(Binary::And, item, (FOLD - 1).into());
    builder.compare_with(Condition::Eq, thread, 0)
}

/// `operands` are those of the `Fold`. Threads from `end` on have returned, so their values are left out.
pub fn fold(builder: &mut Builder, combiner: &Combiner, operands: &[Value], item: Value, end: Value) -> Value {
    // `remaining` counts the items from the first that the thread's node covers, of which a node has `span`.
    let climb = |builder: &mut Builder, mut node: Value, remaining: Value, span: i32, nodes: i32| {
        for distance in (0..nodes.ilog2()).map(|level| 1 << level) {
            let sibling = builder.push(Op::Shuffle(distance), builder.ty(node), &[node]);
            let (parent, gap) = (combiner.apply(builder, node, sibling, &operands[1..]), builder.int(distance * span));
            let has_sibling = builder.compare(Condition::Lt, gap, remaining);
            node = builder.select(has_sibling, parent, node);
        }
        node
    };
    let remaining = builder.binary(Binary::Sub, end, item);
    let of_warp = climb(builder, operands[0], remaining, 1, WARP);

    let of_warps = builder.push(Op::FromWarps, builder.ty(of_warp), &[of_warp]);
    let thread = builder.binary_with(Binary::And, item, (FOLD - 1).into());
    let skipped = builder.binary_with(Binary::Mul, thread, (WARP - 1).into());
    let remaining = builder.binary(Binary::Sub, remaining, skipped);
    climb(builder, of_warps, remaining, WARP, FOLD / WARP)
}
