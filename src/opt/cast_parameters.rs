//! Sinks casts through block parameters: where a parameter only ever gets casts from one type, it takes that type.
//! Sunda's own Java code carries every number as the bits in a `long`, which would double the registers of a float.
//!
//! It takes IR of any level, and finds most before if-conversion. Afterwards the function wants simplifying.
//!
//! ```text
//!     w = convert x                 jump b(x)
//!     jump b(w)            =>   b(q: i32):
//! b(p: i64): ...                    p = convert q
//! ```

use rustc_hash::FxHashSet;

use crate::ir::{Block, Builder, Flow, Function, Op, Scalar, Value};

/// Each loses nothing. A float becomes a long by the second and then the first.
const CASTS: [Cast; 3] = [
    Cast { op: Op::Convert, from: Scalar::I32, to: Scalar::I64 },
    Cast { op: Op::Bitcast, from: Scalar::F32, to: Scalar::I32 },
    Cast { op: Op::Bitcast, from: Scalar::F64, to: Scalar::I64 },
];

#[derive(Clone, Copy)]
struct Cast {
    op: Op,
    from: Scalar,
    to: Scalar,
}

/// A parameter, where it is, and what the edges pass for it.
struct Parameter {
    value: Value,
    block: Block,
    index: usize,
    incoming: Vec<Value>,
}

pub fn sink_casts(function: &mut Function) {
    let flow = Flow::of(function);
    for cast in CASTS {
        let chosen = cast.parameters(function, &flow);
        for &Parameter { value, block, index, .. } in &chosen {
            let source = function.placeholder(cast.from.into());
            function.redefine(value, cast.op, &[source]);
            function.blocks[block].params[index] = source;
            function.blocks[block].insts.insert(0, value);
        }
        for &Parameter { block, index, .. } in &chosen {
            for from in FxHashSet::from_iter(flow.predecessors[block].iter().copied()) {
                let mut terminator = function.blocks[from].terminator.clone();
                for edge in terminator.edges_mut().iter_mut().filter(|edge| edge.target == block) {
                    // The inverse of a cast, or of a constant, folds.
                    edge.args[index] = Builder::new(function, from).push(cast.op, cast.from, &[edge.args[index]]);
                }
                function.blocks[from].terminator = terminator;
            }
        }
    }
}

impl Cast {
    fn gives(self, function: &Function, value: Value) -> bool {
        matches!(function.parts(value), (op, &[source]) if op == self.op && function.ty(source) == self.from.into())
    }

    /// The parameters that get nothing but such casts, constants that could be, and each other.
    fn parameters(self, function: &Function, flow: &Flow) -> Vec<Parameter> {
        let mut all = Vec::new();
        for &block in &flow.order {
            for (index, &value) in function.blocks[block].params.iter().enumerate() {
                if function.ty(value) == self.to.into() {
                    let incoming = flow.incoming(function, block, index).collect();
                    all.push(Parameter { value, block, index, incoming });
                }
            }
        }
        let fits = |constant: i64| self.op == Op::Bitcast || i32::try_from(constant).is_ok();
        let is_source = |&arg: &Value| self.gives(function, arg) || function.integer_of(arg).is_some_and(fits);
        loop {
            let left = FxHashSet::from_iter(all.iter().map(|param| param.value));
            all.retain(|param| param.incoming.iter().all(|arg| left.contains(arg) || is_source(arg)));
            if all.len() == left.len() {
                break;
            }
        }
        // Those that have to do only with constants gain nothing.
        let mut joined = FxHashSet::default();
        loop {
            let count = joined.len();
            for Parameter { value, incoming, .. } in &all {
                if joined.contains(value) || incoming.iter().any(|it| joined.contains(it) || self.gives(function, *it))
                {
                    joined.extend(incoming.iter().chain([value]).copied().filter(|&it| function.bits_of(it).is_none()));
                }
            }
            if joined.len() == count {
                all.retain(|param| joined.contains(&param.value));
                return all;
            }
        }
    }
}
