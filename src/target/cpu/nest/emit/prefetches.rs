//! Prefetches for lanes or copies that each walk a row, since the processor does not keep up with so many streams.
//!
//! If they take items that are far apart, each asks for what lies a little ahead of it. If they take neighbouring rows,
//! the rows of the next strip are asked for one after another, in the order in which they lie in memory.

use super::Emitter;
use super::values::{Counter, Point};
use crate::abi::cpu::CACHE_LINE;
use crate::analysis::nest::{Axis, Place};
use crate::ir::{Binary, Op, Value, Variable};
use crate::target::cpu::nest::plan::{Pack, Tile};

/// The lines that are asked for at one place.
const RUN: u32 = 4;
/// What all the lanes or copies together have asked for and not yet read.
const AHEAD_BYTES: u32 = 8192;
/// A stream of rows that are no longer than this asks for the next row.
const SHORT_ROW_BYTES: f64 = 8192.0;

/// How far the next strip has been asked for.
pub struct Cursor {
    load: Value,
    /// The loop that has the lanes and the one along the rows, and where each of them stands.
    axes: [Axis; 2],
    position: [Variable; 2],
    /// The last row that may be named, and the bounds of each.
    last_row: Option<Value>,
    bounds: [Value; 2],
    /// The bytes that the strip reads between two prefetches.
    bytes: u32,
}

impl Emitter<'_> {
    /// Asks for what lies ahead of a load's vector, if that starts a line of its strip. The items must be spaced.
    pub(super) fn prefetch_ahead(&mut self, load: Value, point: Point) {
        let (nest, items) = (self.nest, Axis::OUTERMOST);
        let Place { element, data, index, .. } = nest.place(load);
        if !(point.vector * self.plan.lanes * element.bytes()).is_multiple_of(CACHE_LINE as u32) {
            return;
        }
        let length: f64 = (nest.axes(index) - items.into()).iter().map(|axis| self.plan.sizes.trips[axis]).product();
        // The collector leaves a table's rows in any order, so what follows one in memory need not be the next.
        let address = if nest.axes(data).contains(items) && length * f64::from(element.bytes()) <= SHORT_ROW_BYTES {
            let (position, last) = (self.position(items, point), self.extent(items).high);
            let next = self.code.binary_with(Binary::Add, position, 1);
            let next = self.code.binary(Binary::Min, next, last);
            // The inspector has fetched a row's first line, and the elements seldom end with a whole one.
            let distance = CACHE_LINE as u32 / element.bytes() - 1;
            self.with_counter(items, Counter::At(next), |this| this.address(load, point, distance.into()))
        } else {
            let tile = self.tile.expect("streams are a tile's");
            let ways = if tile.lanes == items { tile.vectors * self.plan.lanes } else { tile.copies };
            self.address(load, point, (AHEAD_BYTES / ways / element.bytes()).into())
        };
        self.code.here(|builder| builder.effect(Op::Prefetch(2), &[address]));
    }

    /// `bounds` are those of the loop along the rows.
    pub(super) fn cursor(&mut self, tile: &Tile, pack: &Pack, bounds: [Value; 2]) -> Option<Cursor> {
        let ((_, strip), Place { element, data, index, .. }) = (
            self.strip_among(tile.lanes.into()).filter(|(_, strip)| strip.spacing.is_none())?,
            self.nest.place(pack.load),
        );
        let (width, nest) = (strip.vectors * self.plan.lanes, self.nest);
        let has_table = nest
            .sources([data, index], |_| true)
            .iter()
            .any(|&it| nest.is_saved(it) && nest.axes(it).contains(tile.lanes));
        let next = self.code.binary_with(Binary::Add, strip.first, width.into());
        Some(Cursor {
            load: pack.load,
            axes: [tile.lanes, pack.along],
            position: [next, bounds[0]].map(|start| self.code.variable(start)),
            last_row: has_table.then(|| self.code.binary_with(Binary::Sub, strip.limit, 1)),
            bounds,
            bytes: width * self.plan.lanes * element.bytes(),
        })
    }

    pub(super) fn prefetch(&mut self, cursor: &Cursor) {
        let per_line = i64::from(CACHE_LINE as u32 / self.nest.place(cursor.load).element.bytes());
        let [mut row, mut column] = cursor.position.map(|variable| self.code.get(variable));
        for _ in 0..cursor.bytes.div_ceil(RUN * CACHE_LINE as u32) {
            let named = cursor.last_row.map_or(row, |last| self.code.binary(Binary::Min, row, last));
            self.with_counter(cursor.axes[0], Counter::At(named), |this| {
                this.with_counter(cursor.axes[1], Counter::At(column), |this| {
                    for line in 0..RUN {
                        let address = this.address(cursor.load, Point::default(), i64::from(line) * per_line);
                        this.code.here(|builder| builder.effect(Op::Prefetch(1), &[address]));
                    }
                });
            });
            let (onward, next_row) = (
                self.code.binary_with(Binary::Add, column, i64::from(RUN) * per_line),
                self.code.binary_with(Binary::Add, row, 1),
            );
            let stays = self.code.less(onward, cursor.bounds[1]);
            (row, column) = (self.code.select(stays, row, next_row), self.code.select(stays, onward, cursor.bounds[0]));
        }
        cursor.position.into_iter().zip([row, column]).for_each(|(variable, value)| self.code.set(variable, value));
    }
}
