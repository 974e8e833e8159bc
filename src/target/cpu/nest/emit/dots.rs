//! Sums of products of bytes or shorts, for which processors have instructions that take two vectors' worth at once.

use super::Emitter;
use super::values::Point;
use crate::analysis::nest::{Axes, Axis, Carried};
use crate::ir::{Binary, Op, Scalar, Type, Variable};

impl Emitter<'_> {
    /// Adds a strip's products to a sum's parts, if it is such a sum and the strip is made of whole pairs of vectors.
    pub(super) fn add_dot_products(&mut self, axis: Axis, sum: Carried, parts: &[(Point, Variable)]) -> Option<()> {
        let (_, strip) = self.strip_among(axis.into()).filter(|(_, it)| it.is_whole && it.vectors % 2 == 0)?;
        (self.masked == Axes::NONE).then_some(())?;
        let factors = self.nest.dot_product(axis, sum)?;
        let [left, right] = factors.map(|(load, _)| self.nest.place(load).element);
        let op = Op::Dot { left, right, masks_left: factors[0].1, masks_right: factors[1].1 };
        for &(point, part) in parts.iter().filter(|(point, _)| point.vector % 2 == 0 && point.vector < strip.vectors) {
            let places =
                factors.map(|(load, _)| [self.value(self.nest.place(load).data, point), self.first_index(load, point)]);
            let products = self.code.here(|builder| builder.push(op, Type::vector(Scalar::I32), places.as_flattened()));
            let so_far = self.code.get(part);
            let so_far = self.code.binary(Binary::Add, so_far, products);
            self.code.set(part, so_far);
        }
        Some(())
    }
}
