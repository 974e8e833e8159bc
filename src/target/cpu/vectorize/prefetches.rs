//! Software prefetches, for the two cases in which the processor's own fall behind: reductions and indirect loads.

use super::Vectorizer;
use super::strides::Strided;
use crate::abi::cpu::CACHE_LINE;
use crate::analysis::index_into_far_table;
use crate::ir::{Binary, Element, Layout, Op, Scalar, Value};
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
            self.builder.effect(Op::Prefetch, &[address]);
        }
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
        self.builder.effect(Op::Prefetch, &[address]);
    }
}
