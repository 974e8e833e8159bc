//! A fold on the CPU. Groups leave their values in the worker's memory, and the group that ends a block combines them,
//! neighbours with neighbours.

use super::Vectorizer;
use crate::abi::FOLD;
use crate::abi::cpu::worker;
use crate::ir::{Binary, Builder, Combiner, Condition, Element, Layout, Op, Region, Scalar, Type, Unary, Value};

/// The most operations of a tree that is spelled out in registers.
const MAX_UNROLLED: usize = 600;

/// The values of one block.
#[derive(Clone, Copy)]
struct Leaves<'a> {
    memory: Value,
    ty: Type,
    inputs: &'a [Value],
}

impl<'a> Vectorizer<'a> {
    pub(super) fn fold(&mut self, fold: Value) -> Value {
        let operands = self.source.parts(fold).1.iter();
        let operands: Vec<Value> =
            operands.map(|&each| if self.lanes() > 1 { self.vector(each) } else { self.scalar(each) }).collect();
        let ty = self.builder.ty(operands[0]);
        let leaves = Leaves { memory: self.worker_word(worker::FOLDED), ty, inputs: &operands[1..] };
        if self.unrolled.is_some() {
            return match self.combiner_of_fold().as_orderless() {
                Some(op) => self.fold_in_lanes(op, operands[0]),
                None => self.fold_unrolled(leaves, operands[0]),
            };
        }
        let position = self.builder.binary_with(Binary::And, self.group.first_item, (FOLD - 1).into());
        self.write_worker(leaves.memory, position, operands[0]);

        let ends_block = self.ends_block();
        let total = self.either(ends_block, false, |this, ends_block| {
            if !ends_block {
                return Some(this.builder.number(ty.scalar, 0));
            }
            let in_block = [(Binary::Sub, 1), (Binary::And, (FOLD - 1).into()), (Binary::Add, 1)];
            let count = this.builder.chain(this.group.next_item(), &in_block);
            if this.unrolls_tree() {
                let is_whole = this.builder.compare_with(Condition::Eq, count, FOLD.into());
                this.either(is_whole, true, |this, is_whole| {
                    Some(if is_whole { this.fold_whole_block(leaves) } else { this.fold_any_block(leaves, count) })
                })
            } else {
                Some(this.fold_any_block(leaves, count))
            }
        });
        total.expect("both arms give one")
    }

    pub(super) fn unrolls_tree(&self) -> bool {
        self.lanes() > 1 && self.combiner_of_fold().steps.len() * (FOLD / self.lanes()) as usize <= MAX_UNROLLED
    }

    /// Combines a group's values with each subtree that they complete.
    fn fold_unrolled(&mut self, leaves: Leaves, mut nodes: Value) -> Value {
        let mut unrolled = self.unrolled.take().expect("the caller has seen one");
        for level in 0..unrolled.group.trailing_ones() {
            let left = self.builder.get(unrolled.waiting.pop().expect("an earlier group left it"));
            nodes = self.climb(leaves, level, [left, nodes]);
        }
        unrolled.waiting.push(self.builder.variable(nodes));
        let total =
            if unrolled.is_last { self.root_of(leaves, nodes) } else { self.builder.number(leaves.ty.scalar, 0) };
        self.unrolled = Some(unrolled);
        total
    }

    /// For an operator that needs no order: each lane has a total of its own until the block ends.
    fn fold_in_lanes(&mut self, op: Binary, mut values: Value) -> Value {
        let (ty, mut unrolled) = (self.builder.ty(values), self.unrolled.take().expect("the caller has seen one"));
        let sign = |builder: &mut Builder, values| {
            if ty.scalar.is_float() && op == Binary::Max { builder.unary(Unary::Neg, values) } else { values }
        };
        let combine = |builder: &mut Builder, a, b| {
            if ty.scalar.is_float() { least(builder, a, b) } else { builder.binary(op, a, b) }
        };
        values = sign(&mut self.builder, values);
        if let Some(earlier) = unrolled.waiting.pop() {
            let earlier = self.builder.get(earlier);
            values = combine(&mut self.builder, earlier, values);
        }
        unrolled.waiting.push(self.builder.variable(values));
        let is_last = self.unrolled.insert(unrolled).is_last;
        if !is_last {
            return self.builder.number(ty.scalar, 0);
        }
        let lanes = self.lanes() as u32;
        for span in (1..=lanes.ilog2()).rev().map(|level| 1 << level) {
            let [low, high] =
                [0, 1].map(|first| self.builder.push(Op::Unzip { span, unit: span / 2, first }, ty, &[values; 2]));
            values = combine(&mut self.builder, low, high);
        }
        let total = self.builder.push(Op::Lane(0), ty.scalar, &[values]);
        if ty.scalar.is_float() {
            // Which NaN it is does depend on the order.
            let is_nan = self.builder.compare(Condition::Unordered, total, total);
            self.when(is_nan, true, Self::retry_if_possible);
        }
        sign(&mut self.builder, total)
    }

    fn combiner_of_fold(&self) -> &'a Combiner {
        self.source.combiner.as_ref().expect("a fold has a combiner")
    }

    /// Whether this group holds the last item of a block, or of the launch.
    pub(super) fn ends_block(&mut self) -> Value {
        if let Some(unrolled) = &self.unrolled {
            return self.builder.truth(unrolled.is_last);
        }
        let (next, end, builder) = (self.group.next_item(), self.group.end_item(), &mut self.builder);
        let position = builder.binary_with(Binary::And, next, (FOLD - 1).into());
        let (is_full, is_last) =
            (builder.compare_with(Condition::Eq, position, 0), builder.compare(Condition::Eq, next, end));
        builder.binary(Binary::Or, is_full, is_last)
    }

    /// The subtree of so many vectors of leaves, as one vector. Which lane holds which node is as `climb` leaves it.
    fn fold_vectors(&mut self, leaves: Leaves, first: i32, count: i32) -> Value {
        if count == 1 {
            let index = self.builder.int(first * self.lanes());
            let read = Op::Read(Element::holding(leaves.ty.scalar), Region::Worker, Layout::Strided(1));
            return self.builder.push(read, leaves.ty, &[leaves.memory, index]);
        }
        let halves = [first, first + count / 2].map(|half| self.fold_vectors(leaves, half, count / 2));
        self.climb(leaves, count.ilog2() - 1, halves)
    }

    /// Combines the siblings in two vectors of nodes at a level of the tree.
    ///
    /// Shuffles are cheapest within 128 bits. So the first levels keep to those, which leaves siblings in neighbouring
    /// spans, and the next levels move whole spans. Once a lane covers a whole vector, lanes are in order again.
    fn climb(&mut self, Leaves { ty, inputs, .. }: Leaves, level: u32, nodes: [Value; 2]) -> Value {
        let lanes = self.lanes() as u32;
        let narrow = lanes.min(128 / ty.scalar.bits());
        let (span, unit) = if level % lanes.ilog2() < narrow.ilog2() { (narrow, 1) } else { (lanes, narrow) };
        let [left, right] = [0, 1].map(|first| self.builder.push(Op::Unzip { span, unit, first }, ty, &nodes));
        self.combiner_of_fold().apply(&mut self.builder, left, right, inputs)
    }

    fn fold_whole_block(&mut self, leaves: Leaves) -> Value {
        let nodes = self.fold_vectors(leaves, 0, FOLD / self.lanes());
        self.root_of(leaves, nodes)
    }

    /// The levels above one vector have fewer nodes than lanes. LLVM drops the registers that the root does not need.
    fn root_of(&mut self, leaves: Leaves, mut nodes: Value) -> Value {
        for level in (FOLD / self.lanes()).ilog2()..FOLD.ilog2() {
            nodes = self.climb(leaves, level, [nodes; 2]);
        }
        self.builder.push(Op::Lane(0), leaves.ty.scalar, &[nodes])
    }

    /// Combines any number of leaves, by loops.
    fn fold_any_block(&mut self, leaves: Leaves, count: Value) -> Value {
        let (level, done, nodes) = (self.builder.new_block(), self.builder.new_block(), self.builder.variable(count));
        self.builder.enter(level);
        let children = self.builder.get(nodes);
        let parents = self.builder.chain(children, &[(Binary::Add, 1), (Binary::Shr, 1)]);
        self.for_each_step(parents, self.lanes().into(), |this, first| this.combine_children(leaves, first, children));
        self.builder.set(nodes, parents);
        let is_root = self.builder.compare_with(Condition::Eq, parents, 1);
        self.builder.branch(is_root, done, level);
        self.builder.block = done;
        let root = self.builder.int(0);
        self.read_worker(leaves.ty.scalar, leaves.memory, root)
    }

    /// Writes a vector of parents over nodes that have been read. A child without a sibling is its own parent.
    fn combine_children(&mut self, leaves: Leaves, first: Value, children: Value) {
        let Leaves { memory, ty, inputs } = leaves;
        let (combiner, builder) = (self.combiner_of_fold(), &mut self.builder);
        let layout = if ty.is_vector { Layout::Strided(2) } else { Layout::Indexed };
        let left_child = builder.binary_with(Binary::Shl, first, 1);
        let right_child = builder.binary_with(Binary::Add, left_child, 1);
        let read = Op::Read(Element::holding(ty.scalar), Region::Worker, layout);
        let [left, right] = [left_child, right_child].map(|child| builder.push(read, ty, &[memory, child]));
        let combined = combiner.apply(builder, left, right, inputs);
        let (mut offsets, mut room) = (builder.int(0), builder.binary(Binary::Sub, children, right_child));
        if ty.is_vector {
            let lane_numbers = builder.push(Op::Iota, Type::vector(Scalar::I32), &[]);
            (offsets, room) = (builder.binary_with(Binary::Shl, lane_numbers, 1), builder.splat(room));
        }
        let has_sibling = builder.compare(Condition::Lt, offsets, room);
        let parents = builder.select(has_sibling, combined, left);
        self.write_worker(memory, first, parents);
    }
}

/// `Math.min`, except that a NaN may lose its bits. The two picks differ only for NaNs and for zeros.
fn least(builder: &mut Builder, a: Value, b: Value) -> Value {
    let scalar = builder.ty(a).scalar;
    let [one, other] = [(a, b), (b, a)].map(|(first, otherwise)| {
        let is_less = builder.compare(Condition::Lt, first, otherwise);
        let picked = builder.select(is_less, first, otherwise);
        builder.bitcast(scalar.as_integer(), picked)
    });
    let bits = builder.binary(Binary::Or, one, other);
    builder.bitcast(scalar, bits)
}
