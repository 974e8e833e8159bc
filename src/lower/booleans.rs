//! Masks the values that are stored in boolean arrays. `bastore` keeps one bit of a value if the array holds booleans,
//! and eight if it holds bytes, but the IR has one element type for both.
//!
//! It needs the front end's record of the arrays' declared types, so it runs before any pass renames a value.
//!
//! ```text
//! store(i8) flags, n, i, x   =>   store(i8) flags, n, i, (and x, 1)
//! ```

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::ir::{Binary, Builder, Element, Flow, Function, Op, Scalar, Value};

/// `known` says of some arrays whether they hold booleans, at any depth. The rest are like those that they come from.
pub fn mask_boolean_stores(function: &mut Function, known: &FxHashMap<Value, bool>) {
    if !known.values().any(|&holds| holds) {
        return;
    }
    let flow = Flow::of(function);
    // One that may be either is no array to the verifier until it has been cast, and then it is known.
    let mut holds: SecondaryMap<Value, bool> = SecondaryMap::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &flow.order {
            let data = &function.blocks[block];
            for (index, &value) in data.params.iter().chain(&data.insts).enumerate() {
                let inherited = match function.parts(value) {
                    _ if !matches!(function.ty(value).scalar, Scalar::Ref | Scalar::Ptr) => false,
                    (Op::Param, _) => flow.incoming(function, block, index).any(|arg| holds[arg]),
                    (Op::Object(_), _) => false,
                    (_, args) => args.iter().any(|&arg| holds[arg]),
                };
                let found = known.get(&value).copied().unwrap_or(inherited);
                changed |= std::mem::replace(&mut holds[value], found) != found;
            }
        }
    }
    for &block in &flow.order {
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            if let (Op::Store(Element::I8), &[data, _, _, value]) = function.parts(inst)
                && holds[data]
            {
                function.values[inst].args[3] = Builder::new(function, block).binary_with(Binary::And, value, 1);
            }
            function.blocks[block].insts.push(inst);
        }
    }
}
