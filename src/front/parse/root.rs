//! How an item enters the outermost method, and what becomes of that method's result.

use crate::bytecode::{Argument, Axis, Kind, Root};
use crate::front::{Source, Translator};
use crate::ir::{Binary, Condition, Scalar, Value};

impl Translator<'_> {
    /// Pushes the root's arguments, and returns its receiver.
    pub fn enter_root(&mut self, root: &Root, item: Value) -> Option<Value> {
        let receiver = root.receiver.map(|sample| self.sampled_input(Source::Body, Kind::Reference, sample));
        self.state.slots.extend(receiver.map(Some));
        let indices = self.split_item(root, item);
        for (position, argument) in root.arguments.iter().enumerate() {
            match argument {
                Argument::Index(axis) => self.state.push(Kind::Int, indices[*axis as usize]),
                Argument::Number(kind) => {
                    let value = self.input(Source::Argument(position), *kind, None);
                    self.state.push(*kind, value);
                }
                Argument::Element(descriptor) => {
                    let array = self.input(Source::Argument(position), Kind::Reference, None);
                    self.types.insert(array, descriptor.clone());
                    let element = self.load_element(Kind::Reference, array, item);
                    self.state.push(Kind::Reference, element);
                }
                Argument::Reference { descriptor, sample } => {
                    let value = self.sampled_input(Source::Argument(position), Kind::Reference, *sample);
                    self.push_typed(Kind::Reference, value, descriptor);
                }
            }
        }
        receiver
    }

    /// The item's index on each axis, up to the last that the root asks for. X varies fastest.
    fn split_item(&mut self, root: &Root, item: Value) -> Vec<Value> {
        let Some(extents) = root.extents else { return vec![item] };
        let axis_of = |argument: &Argument| if let Argument::Index(axis) = argument { Some(*axis) } else { None };
        let Some(last) = root.arguments.iter().filter_map(axis_of).max() else { return Vec::new() };
        let (wanted, beyond) = Axis::ALL.split_at(last as usize + 1);
        // Where the grid ends with the last axis, that index needs no division, and in one dimension it is the item.
        let ends_with_last = beyond.iter().all(|&axis| extents[axis as usize] == 1);
        for &axis in beyond.iter().filter(|_| ends_with_last) {
            let extent = self.input(Source::Extent(axis), Kind::Int, None);
            self.assume_bits(extent, 1);
        }
        let mut rest = item;
        let index_on = |&axis: &Axis| {
            if axis == last && ends_with_last {
                return rest;
            }
            let extent = self.input(Source::Extent(axis), Kind::Int, None);
            let quotient = self.builder.binary(Binary::Div, rest, extent);
            let whole = self.builder.binary(Binary::Mul, quotient, extent);
            self.builder.binary(Binary::Sub, std::mem::replace(&mut rest, quotient), whole)
        };
        wanted.iter().map(index_on).collect()
    }

    /// Item 0 stores the result as [`Source::Result`] describes.
    pub fn store_result(&mut self, item: Value, result: Value) {
        let cell = self.input(Source::Result, Kind::Reference, None);
        let builder = &mut self.builder;
        let is_first = builder.compare_with(Condition::Eq, item, 0);
        let end = builder.fork(is_first);
        let bits = builder.bitcast(builder.ty(result).scalar.as_integer(), result);
        let (bits, first) = (builder.convert(Scalar::I64, bits), builder.int(0));
        self.store_element(Kind::Long, cell, first, bits);
        self.builder.enter(end);
    }
}
