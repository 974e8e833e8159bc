//! The vectoriser turns the code of one item into a CPU kernel that runs a group of consecutive items at once, one to a
//! lane. It needs loop-simplify form and LCSSA, and its result still needs lowering.
//!
//! Uniform and affine values stay scalars. A uniform branch stays a branch, and a divergent one runs both sides under
//! masks; see Moll and Hack, "Partial Control-Flow Linearization" (2018), for the idea. With one lane everything is
//! uniform, and the result is the scalar kernel.
//!
//! A lane is *alive* if it holds an item that has not deoptimised. Lanes that are masked off or not alive go on
//! computing meaningless values, so the rules are: no read may leave its array whatever the index, only live lanes
//! under the mask write, and only they keep a loop going. Once no lane is alive the group ends, as does [masked
//! code](occupancy) that has lost its own.
//!
//! ```text
//! i = item                       branch ...all lanes are below n, whole, edge
//! guard (below i, n)    =>   whole:
//! x = load data, n, i            x: <f32> = read(f32, heap, strided(1)) data, first
//! y = mul x, x                   y: <f32> = mul x, x
//! ```

mod atomics;
mod control;
mod extremes;
mod fast_path;
mod fields;
mod groups;
mod guards;
mod interleaved_accesses;
mod interleaved_groups;
mod loads;
mod occupancy;
mod prefetches;
mod privatisation;
mod reductions;
mod remarks;
mod routines;
mod safepoints;
mod stores;
mod strides;
mod tiles;
mod unrolled_reductions;

use cranelift_entity::SecondaryMap;
pub(super) use interleaved_groups::{PIECE_BYTES, is_scattered};
pub use remarks::{Remark, SlowAccess};
pub(super) use tiles::KEPT_COLUMNS;

use crate::abi::cpu::{Records, record};
use crate::analysis::{Evolution, Grouping, Loops, Shape, Shapes, Specialization};
use crate::ir::{
    Args, Argument, Binary, Block, Builder, Condition, Deopt, Flow, Function, HeapOp, Op, Scalar, Type, Value,
};
use crate::lower::deopt_sites::most_saved;

pub struct Vectorized {
    pub records: Records,
    pub sites: Vec<Deopt>,
    /// Whether it has gathers, scatters or divergent loops, with which lanes can be slower than scalar code.
    pub is_irregular: bool,
    pub remarks: Vec<Remark>,
}

/// The lanes that run a block. `None` is all of them.
type Mask = Option<Value>;

/// In its methods, a value is one of the source function's if it is passed to `scalar`, `vector` or the shapes.
struct Vectorizer<'a> {
    source: &'a Function,
    flow: &'a Flow,
    loops: &'a Loops,
    evolution: &'a Evolution<'a>,
    shapes: &'a Shapes<'a>,
    interleaved: &'a interleaved_groups::InterleavedGroups,
    field_pieces: &'a fields::FieldPieces,
    builder: Builder<'a>,
    /// For each source value, its vector if it is varying, and otherwise its value in lane 0.
    values: SecondaryMap<Value, Option<Value>>,
    tree: control::Tree,
    /// The masked code around the point that has been reached, from the outside in.
    occupied: Vec<occupancy::Occupied>,
    tiles: Vec<tiles::Tile>,
    atomics: atomics::Plan,
    safepoints: safepoints::Safepoints,
    group: groups::Group,
    unrolled: Option<unrolled_reductions::UnrolledBlock>,
    fast_path: fast_path::FastPath,
    records: Records,
    sites: Vec<Deopt>,
    is_irregular: bool,
    remarks: Vec<Remark>,
}

/// The kernel declines to run if `is_too_long` holds, which is a value of the entry block.
pub fn vectorize(
    function: &mut Function,
    grouping: Grouping,
    specialization: &Specialization,
    is_too_long: Value,
) -> Vectorized {
    let source = &std::mem::replace(function, Function::new(grouping.lanes));
    let flow = &Flow::of(source);
    let loops = &Loops::of(source, flow);
    let shapes = &Shapes::of(source, flow, loops, grouping);
    let evolution = &Evolution::of(source, flow, loops);
    let interleaved =
        &interleaved_groups::InterleavedGroups::of(source, evolution, shapes, grouping.lanes, &specialization.alone);
    let lanes = grouping.lanes as usize;
    (function.heap, function.suspensions) = (source.heap, source.suspensions.clone());
    let mut builder = Builder::new(function, Function::ENTRY);
    let narrows_lanes =
        |inst| matches!(source.values[inst].op, Op::Heap(HeapOp::Narrow(_))) && !shapes.is_uniform(inst);
    let mut vectorizer = Vectorizer {
        source,
        flow,
        loops,
        evolution,
        shapes,
        interleaved,
        field_pieces: &fields::FieldPieces::of(source, flow, shapes, grouping.lanes),
        group: groups::Group::new(&mut builder, flow.insts(source).any(narrows_lanes)),
        builder,
        values: SecondaryMap::new(),
        tree: control::Tree::of(source, flow, loops, shapes),
        records: Records {
            lanes,
            words_per_record: record::VALUES + most_saved(source, flow) * lanes,
            folds: source.combiner.is_some(),
            ..Records::default()
        },
        unrolled: None,
        fast_path: fast_path::FastPath::of(source, flow, specialization),
        occupied: Vec::new(),
        tiles: Vec::new(),
        safepoints: safepoints::Safepoints::default(),
        atomics: atomics::Plan::default(),
        sites: Vec::new(),
        is_irregular: false,
        remarks: Vec::new(),
    };
    vectorizer.emit_kernel(is_too_long);
    let Vectorizer { records, sites, is_irregular, remarks, .. } = vectorizer;
    Vectorized { records, sites, is_irregular, remarks }
}

impl Vectorizer<'_> {
    fn lanes(&self) -> i32 {
        self.builder.function.lanes as i32
    }

    /// Lane 0 of a value that is not varying.
    fn scalar(&mut self, value: Value) -> Value {
        match self.source.bits_of(value) {
            Some(bits) => self.builder.function.constant(self.source.ty(value), bits),
            None => self.values[value].expect("definitions are emitted before uses"),
        }
    }

    fn vector(&mut self, value: Value) -> Value {
        let emitted = self.scalar(value);
        let spread = self.builder.splat(emitted);
        match self.shapes.get(value) {
            Shape::Varying | Shape::Affine(0) => spread,
            Shape::Affine(stride) => {
                let lane_numbers = self.builder.push(Op::Iota, Type::vector(Scalar::I32), &[]);
                let steps = self.builder.binary_with(Binary::Mul, lane_numbers, stride.into());
                self.builder.binary(Binary::Add, spread, steps)
            }
        }
    }

    /// A value in the form that `user` has: a vector if that is varying, and otherwise lane 0.
    fn in_form_of(&mut self, user: Value, value: Value) -> Value {
        if self.shapes.get(user) == Shape::Varying { self.vector(value) } else { self.scalar(value) }
    }

    fn form_of(&self, value: Value) -> Type {
        Type { scalar: self.source.ty(value).scalar, is_vector: self.shapes.get(value) == Shape::Varying }
    }

    fn emit_insts(&mut self, block: Block, mask: Mask) {
        let source = self.source;
        let insts = &source.blocks[block].insts;
        // A guard waits for the access that it checks, so that the two can share one test.
        let mut waiting = None;
        self.fast_path.enter(block);
        for (position, &inst) in insts.iter().enumerate() {
            let (op, args) = source.parts(inst);
            if op.writes() {
                self.fast_path.end();
            }
            self.values[inst] = match op {
                Op::Item => Some(self.group.first_item),
                Op::FirstItem => Some(self.builder.push(Op::Argument(Argument::Begin), Scalar::I32, &[])),
                // To LLVM, a variable that is never set has whatever value is cheapest.
                Op::Undefined if self.lanes() == 1 => {
                    let unset = self.builder.function.variables.push(source.ty(inst));
                    Some(self.builder.get(unset))
                }
                Op::Binary(op @ (Binary::Min | Binary::Max)) if self.branches_on_ties(inst, block) => {
                    Some(self.extreme(inst, op))
                }
                Op::Load { .. } => Some(self.load(inst, waiting.take(), mask)),
                Op::Store(_) => {
                    self.store(inst, waiting.take(), mask);
                    None
                }
                Op::Atomic { .. } => Some(self.atomic(inst, mask)),
                Op::Apply(routine) => Some(self.apply(inst, routine, mask)),
                Op::Heap(HeapOp::Narrow(_)) => Some(self.narrow(inst, mask)),
                Op::Poll => None,
                Op::Fold => Some(self.fold(inst)),
                Op::HasTotal => Some(self.ends_block()),
                Op::Guard(_) => {
                    let next = insts[position + 1..].iter().find(|&&later| !source.values[later].op.is_pure());
                    if next.is_some_and(|&access| guards::checks(source, inst, access)) {
                        waiting = Some(inst);
                    } else {
                        self.guard(inst, mask);
                    }
                    None
                }
                _ => {
                    let keeps_choice = op == Op::Select && self.shapes.is_uniform(args[0]);
                    let operand = |(index, &arg): (usize, &Value)| {
                        if index == 0 && keeps_choice { self.scalar(arg) } else { self.in_form_of(inst, arg) }
                    };
                    let args: Args = args.iter().enumerate().map(operand).collect();
                    Some(self.builder.push(op, self.form_of(inst), &args))
                }
            };
        }
    }

    /// Emits `body` so that it runs only if a scalar condition holds.
    fn when(&mut self, condition: Value, is_rare: bool, body: impl FnOnce(&mut Self)) {
        let inside = if is_rare { self.builder.cold_block() } else { self.builder.new_block() };
        let after = self.builder.new_block();
        self.builder.branch(condition, inside, after);
        self.builder.block = inside;
        body(self);
        self.builder.enter(after);
    }

    /// Emits `arm` for each outcome of a scalar condition. Returns what the arm that ran gave, if they give values.
    fn either(
        &mut self,
        condition: Value,
        rarely_fails: bool,
        mut arm: impl FnMut(&mut Self, bool) -> Option<Value>,
    ) -> Option<Value> {
        let (if_true, after) = (self.builder.new_block(), self.builder.new_block());
        let if_false = if rarely_fails { self.builder.cold_block() } else { self.builder.new_block() };
        self.builder.branch(condition, if_true, if_false);
        let mut result = None;
        for (block, holds) in [(if_true, true), (if_false, false)] {
            self.builder.block = block;
            let given = arm(self, holds);
            self.builder.jump(after, given.as_slice());
            result =
                result.or_else(|| given.map(|value| self.builder.function.add_param(after, self.builder.ty(value))));
        }
        self.builder.block = after;
        result
    }

    fn restrict(&mut self, mask: Mask, lanes: Value) -> Value {
        mask.map_or(lanes, |mask| self.builder.and(mask, lanes))
    }

    fn any(&mut self, mask: Value) -> Value {
        self.builder.push(Op::Any, Scalar::Bool, &[mask])
    }

    /// Whether any lane's index is outside its length.
    fn any_beyond(&mut self, indices: Value, lengths: Value) -> Value {
        let fits = self.builder.compare(Condition::Below, indices, lengths);
        let overruns = self.builder.not(fits);
        self.any(overruns)
    }

    /// A bit for each lane that is alive and under the mask.
    fn live_bits(&mut self, mask: Mask) -> Value {
        let alive = self.builder.get(self.group.alive);
        let Some(mask) = mask else { return alive };
        let bits = self.builder.push(Op::MaskToBits, Scalar::I64, &[mask]);
        self.builder.and(bits, alive)
    }

    /// The same as a mask.
    fn live_lanes(&mut self, mask: Mask) -> Value {
        let alive = match self.group.alive_lanes {
            Some(variable) => self.builder.get(variable),
            None => {
                let bits = self.builder.get(self.group.alive);
                self.builder.push(Op::BitsToMask, Type::vector(Scalar::Bool), &[bits])
            }
        };
        self.restrict(mask, alive)
    }

    fn set_alive(&mut self, bits: Value) {
        self.builder.set(self.group.alive, bits);
        if let Some(variable) = self.group.alive_lanes {
            let lanes = self.builder.push(Op::BitsToMask, Type::vector(Scalar::Bool), &[bits]);
            self.builder.set(variable, lanes);
        }
    }

    fn are_all_live(&mut self, mask: Mask) -> Value {
        let (live, lane_count) = (self.live_bits(mask), self.builder.int(self.lanes()));
        let everyone = self.low_bits(lane_count);
        self.builder.compare(Condition::Eq, live, everyone)
    }

    fn any_live(&mut self, mask: Mask) -> Value {
        let bits = self.live_bits(mask);
        self.builder.is_nonzero(bits)
    }
}
