//! Replaces each block parameter that can have only one value by that value. These are the trivial phis of other SSA
//! forms.
//!
//! It takes IR of any level, and does not keep LCSSA, whose parameters are trivial.
//!
//! ```text
//!     jump loop(0, n)               jump loop(0)
//! loop(k, m): ...          =>   loop(k): ...
//!     jump loop(next, m)            jump loop(next)
//! ```

use cranelift_entity::SecondaryMap;

use super::dce::retain_parameters;
use crate::ir::{Flow, Function, Value};

pub fn remove_trivial_parameters(function: &mut Function) {
    let flow = Flow::of(function);
    let mut aliases: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    let resolve = |aliases: &SecondaryMap<Value, Option<Value>>, value| {
        std::iter::successors(Some(value), |&alias| aliases[alias]).last().unwrap_or(value)
    };
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &flow.order {
            for (index, &param) in function.blocks[block].params.iter().enumerate() {
                let incoming = flow.incoming(function, block, index).map(|arg| resolve(&aliases, arg));
                let mut others = incoming.filter(|&arg| arg != param);
                let only = others.next().filter(|&first| others.all(|arg| arg == first));
                drop(others);
                if aliases[param].is_none() && only.is_some() {
                    aliases[param] = only;
                    changed = true;
                }
            }
        }
    }
    retain_parameters(function, &flow, |param| aliases[param].is_none());
    flow.order.iter().for_each(|&block| function.map_uses(block, |value| resolve(&aliases, value)));
}
