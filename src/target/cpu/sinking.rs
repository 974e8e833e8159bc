//! Copies the vectors that only cold blocks use into those blocks, so that the originals die. It takes the vectoriser's
//! output.
//!
//! An affine index is checked by one scalar test, and its lanes are needed only where that fails. LLVM's own pass sinks
//! a value into one block but not into several. It also sinks whole sums to their last use, and so keeps all their
//! terms alive.
//!
//! ```text
//!     lanes = add (splat i), iota            branch fits, fast, slow
//!     branch fits, fast, slow       =>   slow: cold
//! slow: cold                                 lanes = add (splat i), iota
//!     x = read data, lanes                   x = read data, lanes
//! ```

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::ir::{Args, Block, Builder, Flow, Function, Value};
use crate::opt::dce::eliminate_dead_code;

/// The most operations that are copied for one use.
const MAX_COPIED: u32 = 48;

/// The operations that a copy of each value takes, or 0 if it stays.
type Sizes = SecondaryMap<Value, u32>;

pub fn sink_cold_vectors(function: &mut Function) {
    eliminate_dead_code(function);
    let flow = Flow::of(function);
    let (cold, warm): (Vec<Block>, Vec<Block>) = flow.order.iter().partition(|&&block| function.blocks[block].is_cold);
    let mut stays: SecondaryMap<Value, bool> = SecondaryMap::new();
    for data in warm.iter().rev().map(|&block| &function.blocks[block]) {
        data.terminator.uses().for_each(|used| stays[used] = true);
        for &inst in data.insts.iter().rev() {
            stays[inst] |= !function.values[inst].op.is_pure() || !function.ty(inst).is_vector;
            if stays[inst] {
                function.values[inst].args.iter().for_each(|&arg| stays[arg] = true);
            }
        }
    }
    let mut sizes = Sizes::new();
    for inst in function.insts_in(&warm).filter(|&inst| !stays[inst]) {
        let below: u32 = function.values[inst].args.iter().map(|&arg| sizes[arg]).sum();
        sizes[inst] = if below < MAX_COPIED { below + 1 } else { 0 };
    }
    for &block in &cold {
        let (used, mut copies): (Vec<Value>, _) = (function.uses(block).collect(), FxHashMap::default());
        let own = std::mem::take(&mut function.blocks[block].insts);
        used.into_iter().for_each(|value| _ = copy(&mut Builder::new(function, block), value, &sizes, &mut copies));
        function.blocks[block].insts.extend(own);
        function.map_uses(block, |value| copies.get(&value).copied().unwrap_or(value));
    }
}

/// A value that stays is its own copy.
fn copy(builder: &mut Builder, value: Value, sizes: &Sizes, copies: &mut FxHashMap<Value, Value>) -> Value {
    if sizes[value] > 0 && !copies.contains_key(&value) {
        let inst = builder.function.values[value].clone();
        let args: Args = inst.args.iter().map(|&arg| copy(builder, arg, sizes, copies)).collect();
        copies.insert(value, builder.push_verbatim(inst.op, inst.ty, &args));
    }
    copies.get(&value).copied().unwrap_or(value)
}
