//! Keeps the length and the place of a new array in SSA values beside its reference, wherever all that can reach a
//! parameter or a select are new arrays. Lanes are then seen to agree on them, and need no load for either.
//!
//! ```text
//!     jump loop(a)                   jump loop(a, start of a, length of a)
//! loop(row):                =>   loop(row, start, n):
//!     n = length row
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Builder, Flow, Function, HeapOp, ObjectOp, Op, Scalar, Value};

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
                (Op::Select, &[condition, a, b]) => {
                    Some([0, 1].map(|part| builder.select(condition, of(&descriptors, a)[part], of(&descriptors, b)[part])))
                }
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
    let mut sources: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    for &block in &flow.order {
        let data = &function.blocks[block];
        for (position, &param) in data.params.iter().enumerate().filter(|(_, it)| function.ty(**it).scalar == Scalar::Ref) {
            sources.insert(param, flow.incoming(function, block, position).collect());
        }
        for &inst in data.insts.iter().filter(|&&inst| function.ty(inst).scalar == Scalar::Ref) {
            match function.parts(inst) {
                (Op::Object(ObjectOp::NewArray(..)), _) => sources.insert(inst, Vec::new()),
                (Op::Select, [_, arms @ ..]) | (Op::Heap(HeapOp::Narrow(_)), arms) => sources.insert(inst, arms.into()),
                _ => None,
            };
        }
    }
    loop {
        let is_known = |source: &Value| sources.contains_key(source) || function.bits_of(*source).is_some();
        let others = Vec::from_iter(sources.iter().filter(|(_, its)| !its.iter().all(is_known)).map(|(&value, _)| value));
        if others.is_empty() {
            return sources.into_keys().collect();
        }
        others.iter().for_each(|other| _ = sources.remove(other));
    }
}
