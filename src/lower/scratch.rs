//! Gives the arrays that an item makes for itself the layout of any other array.
//!
//! They are interleaved with those of its neighbours, for lanes that each take an item; see `abi::heap`. A nest runs such
//! items one at a time on a core, or each in a team on a GPU, and so wants their elements side by side.

use crate::abi::heap::{INTERLEAVED, Schema, Supply};
use crate::ir::{Binary, Builder, Flow, Function, Linear, Op, Scalar, Value};

/// The function must be specialised for a [`Supply::BlockMask`] of 0. Returns false, and leaves a function that must not
/// be used, if it needs more of a new object than an array's elements at places that it computes.
pub fn deinterleave_scratch(function: &mut Function, schema: &Schema) -> bool {
    let flow = Flow::of(function);
    flow.order.iter().all(|&block| {
        std::mem::take(&mut function.blocks[block].insts).into_iter().all(|inst| {
            let builder = &mut Builder::new(function, block);
            let (op, args) = builder.function.parts(inst);
            let is_kept = match (op, args.first().and_then(|&data| pool(builder.function, schema, data))) {
                (_, None) => true,
                (Op::Load { .. } | Op::Store(_), Some(Supply::NewElements(..))) => {
                    let Some(place) = own_place(builder, schema, inst) else { return false };
                    builder.function.values[inst].args[1..3].copy_from_slice(&place);
                    true
                }
                // Nothing reads an array's class or length back.
                (Op::Store(_), _) => false,
                _ => return false,
            };
            function.blocks[block].insts.extend(is_kept.then_some(inst));
            true
        })
    })
}

/// What a pointer leads to, if that is room for private objects.
fn pool(function: &Function, schema: &Schema, data: Value) -> Option<Supply> {
    let (Op::Data, &[array]) = function.parts(data) else { return None };
    function.input_of(array).filter(|&input| schema.is_scratch(input)).map(|input| schema.supplies[&input])
}

/// The length and the index of an access, within its item's own budget.
fn own_place(builder: &mut Builder, schema: &Schema, access: Value) -> Option<[Value; 2]> {
    let (function, width) = (&*builder.function, i64::from(INTERLEAVED));
    let is_lane = |term: Value| {
        matches!(function.parts(term), (Op::Binary(Binary::And), &[item, mask])
            if function.values[item].op == Op::Item && function.integer_of(mask) == Some(width - 1))
    };
    let Linear { mut terms, constant, .. } = Linear::of(function, function.values[access].args[2]);
    terms.iter_mut().find(|(term, _)| is_lane(*term))?.1 -= 1;
    (constant % width == 0 && terms.iter().all(|(_, coefficient)| coefficient % width == 0)).then_some(())?;
    let start = builder.number(Scalar::I32, constant / width);
    let index = terms.into_iter().fold(start, |sum, (term, coefficient)| {
        let product = builder.binary_with(Binary::Mul, term, coefficient / width);
        builder.binary(Binary::Add, sum, product)
    });
    let budget = schema.input_for(Supply::ElementBudget)?;
    Some([builder.push(Op::Input(budget), Scalar::I32, &[]), index])
}
