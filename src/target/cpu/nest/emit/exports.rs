//! The values that an item takes from one stage to a later one, through tables in the workspace.

use super::Emitter;
use crate::ir::{Element, Layout, Op, Region, Type, Value};

impl Emitter<'_> {
    /// Call it before each stage.
    pub(super) fn expect_exports(&mut self, values: &[Value]) {
        self.imports.append(&mut self.exports);
        for &value in values {
            let count = self.volume(self.nest.axes(value));
            let table = self.allocate(self.nest.function.ty(value).scalar, count);
            self.exports.push((value, table));
        }
    }

    /// Call it at the start of an item's body.
    pub(super) fn import(&mut self) {
        for (value, table) in self.imports.clone() {
            let (axes, scalar) = (self.nest.axes(value), self.nest.function.ty(value).scalar);
            for point in self.points(axes) {
                let index = self.entry(axes, point);
                let ty = Type { scalar, is_vector: self.code.ty(index).is_vector };
                let read = Op::Read(Element::holding(scalar), Region::Worker, Layout::Indexed);
                let found = self.code.here(|builder| builder.push(read, ty, &[table, index]));
                self.bind(value, point, found);
            }
        }
    }

    /// Call it at the end of an item's body.
    pub(super) fn export(&mut self) {
        for (value, table) in self.exports.clone() {
            let (axes, scalar) = (self.nest.axes(value), self.nest.function.ty(value).scalar);
            for point in self.points(axes) {
                let mut args = vec![table, self.entry(axes, point), self.value(value, point)];
                if self.code.ty(args[1]).is_vector {
                    let present = self.lane_mask(axes, point);
                    args.splice(2.., [args[2], present].map(|operand| self.code.splat(operand)));
                }
                let write = Op::Write(Element::holding(scalar), Region::Worker, Layout::Indexed);
                self.code.here(|builder| builder.effect(write, &args));
            }
        }
    }
}
