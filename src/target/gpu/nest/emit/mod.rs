//! Writes the kernel of a nest for one [`Schedule`](super::Schedule). It still needs `assign_to_threads`, for its
//! parameters.
//!
//! A thread may run several *copies* of the code at once, each for other values of the counters. A copy that has no
//! work keeps its counters within their extents, so that it may load, and only its stores are masked.

mod accesses;
mod code;
mod grid;
mod loops;
mod recurrences;
mod teams;
mod tiles;
mod trees;

use code::Code;
use rustc_hash::FxHashMap;

use super::launch::Way;
use super::plan::Plan;
use crate::abi::gpu::Geometry;
use crate::analysis::nest::{Axes, Nest};
use crate::ir::{Cell, Function, Op, Scalar, Value};

pub struct Emitted {
    pub function: Function,
    pub geometry: Geometry,
    pub shared_bytes: u32,
}

/// `inputs` is how many the launch has of its own.
pub fn emit(plan: &Plan, way: Way, inputs: u32) -> Emitted {
    let (pinned, vector_loads, scratch, tiles, shared_bytes) = Default::default();
    let nest = &plan.nest;
    let mut emitter =
        Emitter { plan, nest, inputs, code: Code::new(), pinned, vector_loads, scratch, tiles, shared_bytes };
    let geometry = match way {
        Way::Points => emitter.run_points(),
        Way::Tiles(outputs) => emitter.run_tiles(outputs),
        Way::Teams(teams) => emitter.run_teams(teams),
    };
    Emitted { function: emitter.code.function, geometry, shared_bytes: emitter.shared_bytes }
}

struct Emitter<'a> {
    plan: &'a Plan,
    nest: &'a Nest,
    /// Where those of `Choice::extents` begin.
    inputs: u32,
    code: Code,
    /// The loops of which each copy makes one iteration.
    pinned: Axes,
    /// The loads that each four copies make together.
    vector_loads: Vec<Value>,
    /// By pointer: where a pool of an item's own arrays lies in shared memory, and the row of its first element.
    scratch: FxHashMap<Value, (Cell, Value)>,
    tiles: Option<tiles::Tiles<'a>>,
    shared_bytes: u32,
}

#[derive(Clone)]
struct Copy {
    /// What stands for each of the nest's values.
    values: FxHashMap<Value, Value>,
    /// By pointer: an element that stays in a register throughout the loop.
    promoted: FxHashMap<Value, Value>,
    is_active: Value,
}

impl Copy {
    fn new(is_active: Value) -> Copy {
        Copy { values: FxHashMap::default(), promoted: FxHashMap::default(), is_active }
    }
}

impl Emitter<'_> {
    /// The counters, the carried values and the unsaved loads that it needs must have been bound.
    fn value(&mut self, copy: &mut Copy, value: Value) -> Value {
        if let Some(&known) = copy.values.get(&value) {
            return known;
        }
        let ((op, args), scalar) = (self.nest.function.parts(value), self.nest.function.ty(value).scalar);
        let args = Vec::from_iter(args.iter().map(|&arg| self.value(copy, arg)));
        let op =
            self.nest.common.iter().position(|it| it.0 == value).map_or(op, |at| Op::Input(self.inputs + at as u32));
        let emitted = match op {
            Op::Const(bits) => self.code.function.constant(scalar, bits),
            Op::Load { element, is_constant, .. } if self.nest.is_known(value) => {
                self.code.pure(Op::Load { element, is_constant, speculative: true }, scalar, &args)
            }
            Op::Load { .. } | Op::Param | Op::Leaf(_) => unreachable!("{op:?} is used before it is bound"),
            _ => self.code.pure(op, scalar, &args),
        };
        copy.values.insert(value, emitted);
        emitted
    }

    /// A value of the launch, or the place of the thread in it.
    fn given(&mut self, op: Op) -> Value {
        self.code.pure(op, Scalar::I32, &[])
    }

    /// Makes sure that shared memory reaches so far.
    fn reserve(&mut self, end: u32) {
        self.shared_bytes = self.shared_bytes.max(end);
    }
}
