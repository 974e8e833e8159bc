//! Loads. None leaves its array, whatever idle lanes ask for, so they need no mask to be safe.

use std::ops::RangeInclusive;

use super::strides::Strided;
use super::{Mask, SlowAccess, Vectorizer};
use crate::ir::{Binary, Condition, Element, Layout, Op, Region, Scalar, Type, Value};
use crate::lower::machine::clamp;

/// The strides at which reading the whole span and picking from it beats a gather.
pub const PICKED_STRIDES: RangeInclusive<i32> = -1..=4;

impl Vectorizer<'_> {
    /// `guard` is the load's bounds check, if that has not been emitted yet.
    pub(super) fn load(&mut self, load: Value, guard: Option<Value>, mask: Mask) -> Value {
        let (Op::Load { element, speculative, .. }, &[data, length, index]) = self.source.parts(load) else {
            unreachable!("the caller matched a load")
        };
        if let Some(loaded) = self.load_field(load).or_else(|| self.load_interleaved(load, guard, mask)) {
            return loaded;
        }
        let strided = if self.shapes.is_uniform(load) { None } else { self.strided_in_array([data, length, index]) };
        let Some((strided, [start, limit])) = strided.filter(|(strided, _)| PICKED_STRIDES.contains(&strided.stride))
        else {
            if let Some(loaded) = self.load_from_tile(load, element, guard, mask) {
                self.remark(load, SlowAccess::Tiled);
                return loaded;
            }
            guard.inspect(|&guard| self.guard(guard, mask));
            if !self.shapes.is_uniform(load) {
                self.remark(load, SlowAccess::Gather);
                return self.gather(element, [data, length, index]);
            }
            self.prefetch_indirect(load, element, data);
            // A failed check has ended code that is occupied. Any other goes on.
            let [data, length, mut index] = [data, length, index].map(|operand| self.scalar(operand));
            if speculative || !self.is_occupied(mask) {
                index = clamp(&mut self.builder, index, length);
            }
            return self.read(element, Layout::Indexed, &[data, index]);
        };

        // The read takes in the gap after the last lane's element too.
        let limit = self.builder.binary_with(Binary::Sub, limit, (strided.stride - 1).max(0).into());
        let limit = if strided.stride > 1 { self.builder.binary_with(Binary::Max, limit, 0) } else { limit };
        let fits = self.fits(strided, limit);
        let is_contiguous = strided.stride == 1 && self.builder.function.bits_of(strided.holds).is_some();
        let loaded = self.either(fits, true, |this, fits| {
            if fits {
                this.prefetch_for_fold(element, start, strided);
                return Some(this.read_strided(element, start, strided));
            }
            this.retry_if_possible();
            this.check_each_lane(guard, mask);
            if !is_contiguous || element.is_narrow() {
                return Some(this.gather(element, [data, length, index]));
            }
            let (indices, limits) = (this.vector(index), this.vector(length));
            let inside = this.builder.compare(Condition::Below, indices, limits);
            Some(this.read(element, Layout::Strided(1), &[start, strided.first, inside]))
        });
        loaded.expect("both arms load")
    }

    pub(super) fn read(&mut self, element: Element, layout: Layout, args: &[Value]) -> Value {
        let is_vector = layout != Layout::Indexed || args.iter().any(|&arg| self.builder.ty(arg).is_vector);
        self.builder.push(Op::Read(element, Region::Heap, layout), Type { scalar: element.scalar(), is_vector }, args)
    }

    fn read_strided(&mut self, element: Element, data: Value, strided: Strided) -> Value {
        let layout = if strided.stride == 0 { Layout::Indexed } else { Layout::Strided(strided.stride) };
        let loaded = self.read(element, layout, &[data, strided.first]);
        self.builder.splat(loaded)
    }

    pub(super) fn gather(&mut self, element: Element, [data, length, index]: [Value; 3]) -> Value {
        let indices = self.vector(index);
        self.gather_from(element, [data, length], indices)
    }

    /// Gathers at an index that is a value of the kernel, and not of the source.
    pub(super) fn gather_from(&mut self, element: Element, [data, length]: [Value; 2], index: Value) -> Value {
        let data = self.scalar(data);
        let length = if self.shapes.is_uniform(length) { self.scalar(length) } else { self.vector(length) };
        let index = clamp(&mut self.builder, index, length);
        if !element.is_narrow() {
            return self.read(element, Layout::Indexed, &[data, index]);
        }
        // Hardware gathers nothing narrower than a word. An aligned word cannot reach past its array's padding.
        let (bits, per_word) = (i64::from(element.bytes()) * 8, 4 / element.bytes());
        let word_index = self.builder.binary_with(Binary::Shr, index, per_word.ilog2().into());
        let word = self.read(Element::I32, Layout::Indexed, &[data, word_index]);
        let offset = self.builder.binary_with(Binary::Mul, index, bits);
        self.narrow_part(element, word, offset)
    }

    /// The element that starts at a bit of a word. Only the low five bits of `start` count.
    pub(super) fn narrow_part(&mut self, element: Element, word: Value, start: Value) -> Value {
        let top = self.builder.number(Type::vector(Scalar::I32), 32 - i64::from(element.bytes()) * 8);
        let rise = self.builder.binary(Binary::Sub, top, start);
        let raised = self.builder.binary(Binary::Shl, word, rise);
        self.builder.binary(if element == Element::U16 { Binary::Ushr } else { Binary::Shr }, raised, top)
    }
}
