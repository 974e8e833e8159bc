//! Panels: copies of what jammed iterations load from far apart in every strip, such as a few columns of a matrix.
//!
//! The jammed loop is cut into blocks, so that the copy stays in a cache. Each group of copies has its values side by
//! side, in the order in which it will want them.

use super::Emitter;
use super::control::Trips;
use super::values::Point;
use crate::analysis::nest::Axis;
use crate::ir::{Binary, Value};
use crate::target::cpu::kernel;
use crate::target::cpu::nest::plan::Tile;

/// The most values in a panel, unless one group has more.
const MAX_VALUES: i64 = 1 << 17;

#[derive(Clone, Copy)]
pub struct Panel {
    start: Value,
    along: Axis,
    /// The first iteration of the jammed loop that it has.
    first: Value,
}

impl Emitter<'_> {
    /// Runs `body` for each block of the top loop's range, with its panels filled.
    pub(super) fn with_panels(&mut self, tile: &Tile, body: &mut dyn FnMut(&mut Self, [Value; 2])) {
        let bounds @ [start, limit] = self.bounds(tile.top);
        if tile.panels.is_empty() {
            let is_entered = self.code.less(start, limit);
            return self.when(is_entered, false, |this| body(this, bounds));
        }
        let (copies, one, most) = (i64::from(tile.copies), self.code.long(1), self.code.long(MAX_VALUES));
        let length = tile.panels.iter().fold(one, |sum, &(_, along)| {
            let size = self.size(along);
            self.code.binary(Binary::Add, sum, size)
        });
        let (rows, all) = (self.code.binary(Binary::Div, most, length), self.size(tile.top));
        let rows = self.code.binary(Binary::Min, rows, all);
        let groups = self.code.binary_with(Binary::Div, rows, copies);
        let groups = self.code.binary_with(Binary::Add, groups, 1);
        let rows = self.code.binary_with(Binary::Mul, groups, copies);
        let (position, is_entered) = (self.code.variable(start), self.code.less(start, limit));
        self.when(is_entered, false, |this| {
            this.repeat(Trips(1.0, None), |this| {
                let first = this.code.get(position);
                let end = this.code.binary(Binary::Add, first, rows);
                let block = [first, this.code.binary(Binary::Min, end, limit)];
                tile.panels.iter().for_each(|&panel| this.fill_panel(tile, panel, block, rows));
                body(this, block);
                this.panels.clear();
                this.code.set(position, end);
                this.code.less(end, limit)
            })
        });
    }

    fn fill_panel(&mut self, tile: &Tile, (load, along): (Value, Axis), block: [Value; 2], rows: Value) {
        let (length, bounds, trips) = (self.size(along), self.bounds(along), self.trips(along, 1));
        let count = self.code.binary(Binary::Mul, rows, length);
        let panel = Panel { start: self.allocate(self.nest.function.ty(load).scalar, count), along, first: block[0] };
        self.each(along, bounds, trips, &mut |this| {
            this.for_each_group(tile, block, &mut |this| {
                for point in this.points(tile.top.into()) {
                    let (value, index) = (this.value(load, point), this.index_in_panel(panel, point));
                    this.code.here(|builder| kernel::write_worker(builder, panel.start, index, value));
                }
            });
        });
        self.panels.insert(load, panel);
    }

    fn index_in_panel(&mut self, panel: Panel, point: Point) -> Value {
        let tile = self.tile.expect("a panel is a tile's");
        let [row, column] = [tile.top, panel.along].map(|axis| self.position(axis, Point::default()));
        let (origin, length, code) = (self.extent(panel.along).low, self.size(panel.along), &mut self.code);
        let [row, column] =
            [(row, panel.first), (column, origin)].map(|(at, first)| code.binary(Binary::Sub, at, first));
        let (group, within) =
            (code.binary(Binary::Mul, row, length), code.binary_with(Binary::Mul, column, tile.copies.into()));
        let index = code.binary(Binary::Add, group, within);
        code.binary_with(Binary::Add, index, point.copy.into())
    }

    pub(super) fn read_panel(&mut self, load: Value, point: Point) -> Value {
        let (panel, scalar) = (self.panels[&load], self.nest.function.ty(load).scalar);
        let index = self.index_in_panel(panel, point);
        self.code.here(|builder| kernel::read_worker(builder, scalar, panel.start, index))
    }
}
