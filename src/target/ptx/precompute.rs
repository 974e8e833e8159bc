//! Leaves to the launcher the arithmetic that is the same for every item. Its results become further parameters, and
//! the interface gets the formulas for them.
//!
//! It takes a lowered GPU kernel. What finds no room among the parameters stays in the kernel.
//!
//! ```text
//! step = div 1.0, parameter(2)   =>   step = parameter(3)
//! y = mul x, step                     y = mul x, step
//! ```

use indexmap::IndexSet;

use crate::abi::gpu::{Interface, MAX_PARAMETERS};
use crate::analysis::LaunchInvariants;
use crate::ir::{Argument, Builder, Condition, Flow, Function, Native, Op, Scalar, Value};

pub fn precompute(function: &mut Function, interface: &mut Interface, only_reciprocals: bool) {
    let flow = Flow::of(function);
    let invariants = LaunchInvariants::of(function, &flow, &interface.parameters);
    let by_items = flow.insts(function).filter(|&inst| !invariants.contains(function, inst));
    let by_branches = flow.order.iter().flat_map(|&block| function.blocks[block].terminator.uses());
    let used = by_items.flat_map(|inst| function.values[inst].args.iter().copied()).chain(by_branches);
    let reciprocals = flow.insts(function).filter(|&inst| function.values[inst].op == Op::Native(Native::Reciprocal));
    let others = used.filter(|&value| !only_reciprocals && invariants.is_computed(value));
    let results = Vec::from_iter(reciprocals.chain(others).collect::<IndexSet<Value>>());
    let mut formulas = invariants.formulas(function, &results);
    let mut steps = IndexSet::new();
    let positions: Vec<usize> =
        formulas.results.iter().map(|&step| interface.parameters.len() + steps.insert_full(step).0).collect();
    formulas.results = steps.into_iter().take(MAX_PARAMETERS - interface.parameters.len()).collect();
    interface.precomputed = formulas;

    let rest = std::mem::take(&mut function.blocks[Function::ENTRY].insts);
    let builder = &mut Builder::new(function, Function::ENTRY);
    for (position, result) in positions.into_iter().zip(results).filter(|&(position, _)| position < MAX_PARAMETERS) {
        let read = Op::Argument(Argument::Parameter(position as u32));
        let (op, args) = match builder.ty(result).scalar {
            Scalar::Bool => (Op::Compare(Condition::Eq), vec![builder.push(read, Scalar::I32, &[]), builder.int(1)]),
            // A copy, since only the entry block reads parameters.
            scalar => (Op::Bitcast, vec![builder.push(read, scalar, &[])]),
        };
        builder.function.redefine(result, op, &args);
    }
    function.blocks[Function::ENTRY].insts.extend(rest);
}
