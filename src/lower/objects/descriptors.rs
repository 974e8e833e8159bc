//! Keeps the length and the place of a new array in SSA values beside its reference, wherever all that can reach a
//! parameter or a select are new arrays. Lanes are then seen to agree on them, and need no load for either.
//!
//! ```text
//!     jump loop(a)                   jump loop(a, start of a, length of a)
//! loop(row):                =>   loop(row, start, n):
//!     n = length row
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{made_only_of, sources_of_references};
use crate::ir::{Builder, Flow, Function, ObjectOp, Op, Scalar, Value};

/// For each such reference: its first unit of the budget of elements, and its length.
pub type Descriptors = FxHashMap<Value, [Value; 2]>;

pub fn describe_new_arrays(function: &mut Function, flow: &Flow) -> Descriptors {
    let arrays = new_arrays(function, flow);
    let (zero, mut descriptors, mut params) = (function.constant(Scalar::I32, 0), Descriptors::default(), Vec::new());
    let of = |descriptors: &Descriptors, array: Value| descriptors.get(&array).copied().unwrap_or([zero; 2]);
    for &block in flow.order.iter().filter(|_| !arrays.is_empty()) {
        for (position, param) in function.blocks[block].params.clone().into_iter().enumerate() {
            if arrays.contains(&param) {
                descriptors.insert(param, [(); 2].map(|()| function.add_param(block, Scalar::I32.into())));
                params.push((block, position));
            }
        }
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            let builder = &mut Builder::new(function, block);
            let descriptor = match builder.function.parts(inst) {
                _ if !arrays.contains(&inst) => None,
                (Op::Select, &[condition, a, b]) => Some(
                    [0, 1].map(|part| builder.select(condition, of(&descriptors, a)[part], of(&descriptors, b)[part])),
                ),
                (_, &[_, start, length]) => Some([start, length]),
                (_, args) => Some(of(&descriptors, args[0])),
            };
            descriptors.extend(descriptor.map(|descriptor| (inst, descriptor)));
            function.blocks[block].insts.push(inst);
        }
    }
    for (block, position) in params {
        for from in FxHashSet::from_iter(flow.predecessors[block].iter().copied()) {
            for edge in function.blocks[from].terminator.edges_mut().iter_mut().filter(|edge| edge.target == block) {
                edge.args.extend(of(&descriptors, edge.args[position]));
            }
        }
    }
    descriptors
}

/// The references that are null or the result of a `NewArray`, on every path.
fn new_arrays(function: &Function, flow: &Flow) -> FxHashSet<Value> {
    let mut sources = sources_of_references(function, flow);
    sources.retain(|&value, _| !matches!(function.values[value].op, Op::Object(ObjectOp::New(_))));
    made_only_of(sources, |source| function.bits_of(source).is_some())
}
