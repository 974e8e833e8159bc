//! `bastore` keeps one bit of a value if the array holds booleans, and eight if it holds bytes.

use crate::analysis::origins;
use crate::ir::{Binary, Builder, Element, Flow, Function, Op};

pub fn mask_boolean_stores(function: &mut Function, holds_booleans: impl Fn(u32) -> bool) {
    let flow = Flow::of(function);
    let origins = origins(function, &flow);
    for &block in &flow.order {
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            if let (Op::Store(Element::I8), &[data, _, _, value]) = function.parts(inst)
                && origins[data].inputs.iter().any(|&input| holds_booleans(input))
            {
                function.values[inst].args[3] = Builder::new(function, block).binary_with(Binary::And, value, 1);
            }
            function.blocks[block].insts.push(inst);
        }
    }
}
