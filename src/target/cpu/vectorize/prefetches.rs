//! Software prefetches, for the cases in which the processor's own fall behind: reductions, indirect loads and the rows
//! of nested arrays.

use super::Vectorizer;
use super::interleaved_groups::PIECE_BYTES;
use super::strides::Strided;
use crate::abi::cpu::CACHE_LINE;
use crate::analysis::{FAR_TABLE_BYTES, Shape, index_into_far_table};
use crate::ir::{Binary, Condition, Element, HeapOp, Layout, Linear, Op, Scalar, Value};
use crate::lower::machine::clamp;

/// How far ahead of its loads a fold asks for memory.
const FOLD_AHEAD_BYTES: i32 = 8192;
/// How many entries ahead a list of indices is read.
const INDICES_AHEAD: i64 = 64;

impl Vectorizer<'_> {
    /// Nothing is read while a block is combined, so the processor's own prefetching would fall behind.
    pub(super) fn prefetch_for_fold(&mut self, element: Element, data: Value, strided: Strided) {
        if !self.records.folds || strided.stride != 1 || !self.loops.all.is_empty() {
            return;
        }
        let first = self.builder.push(Op::Offset(element), Scalar::Ptr, &[data, strided.first]);
        for line in (0..self.lanes() * element.bytes() as i32).step_by(CACHE_LINE) {
            let bytes = self.builder.int(FOLD_AHEAD_BYTES + line);
            let address = self.builder.push(Op::Offset(Element::I8), Scalar::Ptr, &[first, bytes]);
            self.builder.effect(Op::Prefetch(2), &[address]);
        }
    }

    /// For a piece of `rows[i][k]` in an unrolled loop over `k`. The next group cannot start until it has its rows'
    /// lengths, so this one asks for those rows as it goes. The pieces of one cache line share out the lanes.
    /// `length` is that of the shortest row, as a scalar.
    pub(super) fn prefetch_next_rows(&mut self, element: Element, data: Value, length: Value, index: Value) {
        let source = self.source;
        let (Op::Heap(HeapOp::Elements(_)), &[mut row, _]) = source.parts(data) else { return };
        while let (Op::Heap(HeapOp::Narrow(_)), &[wider]) = source.parts(row) {
            row = wider;
        }
        let (Op::Load { element: reference @ (Element::Oop | Element::CompressedOop), .. }, &[rows, count, position]) =
            source.parts(row)
        else {
            return;
        };
        let are_uniform = [rows, count, index].iter().all(|&value| self.shapes.is_uniform(value));
        if !are_uniform || self.shapes.get(position) != Shape::Affine(1) {
            return;
        }
        let bytes = Linear::of(source, index).constant * i64::from(element.bytes());
        let first_lane = bytes.rem_euclid(CACHE_LINE as i64) as i32 / PIECE_BYTES as i32;
        let [rows, count, position, index] = [rows, count, position, index].map(|each| self.scalar(each));
        let [height, width] = [count, length].map(|each| self.builder.convert(Scalar::I64, each));
        let elements = self.builder.binary(Binary::Mul, height, width);
        let most = FAR_TABLE_BYTES / u64::from(element.bytes());
        let is_near = self.builder.compare_with(Condition::Le, elements, most as i64);
        self.either(is_near, false, |this, is_near| {
            for lane in (first_lane..this.lanes()).step_by(CACHE_LINE / PIECE_BYTES).filter(|_| !is_near) {
                let ahead = this.builder.binary_with(Binary::Add, position, (this.lanes() + lane).into());
                let ahead = clamp(&mut this.builder, ahead, count);
                let later = this.read(reference, Layout::Indexed, &[rows, ahead]);
                let address = this.builder.push(Op::Offset(element), Scalar::Ptr, &[later, index]);
                this.builder.effect(Op::Prefetch(2), &[address]);
            }
            None
        });
    }

    /// For `table[indices[k]]` in a scalar loop over `k`. Where such a loop ends is seldom predicted, so the processor
    /// would not start on the misses of the next.
    pub(super) fn prefetch_indirect(&mut self, load: Value, element: Element, table: Value) {
        let Some(index) = index_into_far_table(self.source, load) else { return };
        let &[indices, count, position] = self.source.parts(index).1 else { unreachable!("it is a load") };
        let mut variables =
            self.loops.all.keys().flat_map(|each| self.evolution.induction_variables(self.source, each));
        if self.lanes() > 1 || !variables.any(|variable| variable.param == position && variable.step == 1) {
            return;
        }
        let [table, indices, count, position] = [table, indices, count, position].map(|each| self.scalar(each));
        let ahead = self.builder.binary_with(Binary::Add, position, INDICES_AHEAD);
        let ahead = clamp(&mut self.builder, ahead, count);
        let later = self.read(Element::I32, Layout::Indexed, &[indices, ahead]);
        let address = self.builder.push(Op::Offset(element), Scalar::Ptr, &[table, later]);
        self.builder.effect(Op::Prefetch(2), &[address]);
    }
}
