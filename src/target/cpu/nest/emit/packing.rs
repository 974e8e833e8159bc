//! Packing: copies what a strip will load to the workspace, with each iteration's vectors side by side.
//!
//! That pays if it is read again for many rows, since it is then aligned and in the cache. It also pays if each lane
//! has a row of its own, since a square of those is transposed in registers for far less than gathers cost.

use super::Emitter;
use super::control::Trips;
use super::values::{Counter, Point, Strip};
use crate::analysis::nest::Axis;
use crate::ir::{Binary, Element, Layout, Op, Region, Value};
use crate::target::cpu::kernel;
use crate::target::cpu::nest::plan::{Pack, Tile};

/// The bytes within which a processor shuffles lanes most cheaply.
const PIECE_BYTES: u32 = 16;

#[derive(Clone, Copy)]
pub struct Buffer {
    start: Value,
    along: Axis,
    /// The iteration whose vectors come first, and how many lanes each has.
    first: Value,
    width: i64,
}

impl Emitter<'_> {
    pub(super) fn with_reused_packs(&mut self, tile: &Tile, body: impl FnOnce(&mut Self)) {
        for pack in tile.packs.iter().filter(|pack| pack.is_reused) {
            let (bounds, size) = (self.bounds(pack.along), self.size(pack.along));
            let size = self.code.binary_with(Binary::Add, size, self.plan.lanes.into());
            self.fill(tile, pack, bounds, size);
        }
        body(self);
        tile.packs.iter().filter(|pack| pack.is_reused).for_each(|pack| _ = self.buffers.remove(&pack.value));
    }

    /// Runs `body` for a loop's range, or for one run of it after another if values are packed just ahead of it.
    pub(super) fn in_packed_runs(&mut self, axis: Axis, body: &mut dyn FnMut(&mut Self, [Value; 2], Trips)) {
        let is_due = |pack: &&Pack| !pack.is_reused && pack.along == axis;
        let (bounds @ [_, limit], length) = (self.bounds(axis), i64::from(self.plan.lanes));
        let Some(tile) = self.tile.filter(|tile| tile.packs.iter().any(|pack| is_due(&pack))) else {
            let trips = self.trips(axis, 1);
            return body(self, bounds, trips);
        };
        let (runs, size) = (self.trips(axis, length), self.code.long(length));
        let cursors =
            Vec::from_iter(tile.packs.iter().filter(is_due).filter_map(|pack| self.cursor(tile, pack, bounds)));
        self.count(bounds, length, runs, |this, first| {
            let end = this.code.binary_with(Binary::Add, first, length);
            let run = [first, this.code.binary(Binary::Min, end, limit)];
            cursors.iter().for_each(|cursor| this.prefetch(cursor));
            tile.packs.iter().filter(is_due).for_each(|pack| this.fill(tile, pack, run, size));
            body(this, run, Trips(length as f64, Some(size)));
            tile.packs.iter().filter(is_due).for_each(|pack| _ = this.buffers.remove(&pack.value));
        });
    }

    /// `size` is at least the number of iterations, rounded up to whole vectors.
    fn fill(&mut self, tile: &Tile, pack: &Pack, bounds: [Value; 2], size: Value) {
        let (_, strip) = self.strip_among(tile.lanes.into()).expect("it has the lanes");
        let width = i64::from(strip.vectors * self.plan.lanes);
        let count = self.code.binary_with(Binary::Mul, size, width);
        let start = self.allocate(self.nest.function.ty(pack.value).scalar, count);
        let buffer = Buffer { start, along: pack.along, first: bounds[0], width };
        if pack.is_transposed {
            self.fill_transposed(tile.lanes, pack, buffer, bounds);
        } else {
            let trips = self.trips(pack.along, 1);
            self.count(bounds, 1, trips, |this, position| {
                this.with_counter(pack.along, Counter::At(position), |this| {
                    for point in this.points(tile.lanes.into()) {
                        let (value, lane) =
                            (this.value(pack.value, point), this.code.long((point.vector * this.plan.lanes).into()));
                        this.put(buffer, position, lane, value);
                    }
                });
            });
        }
        self.buffers.insert(pack.value, buffer);
    }

    /// The two loops change roles: each lane's row is read along the other loop, which has the lanes meanwhile.
    fn fill_transposed(&mut self, axis: Axis, pack: &Pack, buffer: Buffer, bounds @ [from, limit]: [Value; 2]) {
        let ((_, strip), lanes) =
            (self.strip_among(axis.into()).expect("it has the lanes"), i64::from(self.plan.lanes));
        let last = self.code.binary_with(Binary::Sub, strip.limit, 1);
        let [zero, width, vectors] = [0, buffer.width, strip.vectors.into()].map(|number| self.code.long(number));
        self.count([zero, width], lanes, Trips(strip.vectors.into(), Some(vectors)), |this, lane| {
            let first = this.code.binary(Binary::Add, strip.first, lane);
            let square = &mut |this: &mut Self| {
                let rows = (0..lanes).map(|row| {
                    let position = this.code.binary_with(Binary::Add, first, row);
                    let position = this.code.binary(Binary::Min, position, last);
                    this.with_counter(axis, Counter::At(position), |this| {
                        let row = this.scalar(pack.value);
                        this.code.splat(row)
                    })
                });
                let (rows, corner) = (Vec::from_iter(rows), this.position(pack.along, Point::default()));
                for (column, number) in this.transposed(rows).into_iter().zip(0..) {
                    let position = this.code.binary_with(Binary::Add, corner, number);
                    this.put(buffer, position, lane, column);
                }
            };
            if pack.is_reused {
                this.for_each_strip(pack.along, bounds, [1; 2], square);
            } else {
                this.with_counter(
                    pack.along,
                    Counter::Lanes(Strip { first: from, limit, vectors: 1, is_whole: false }),
                    square,
                );
            }
        });
    }

    /// It first transposes the squares within pieces of the vectors, and then the pieces.
    fn transposed(&mut self, rows: Vec<Value>) -> Vec<Value> {
        let (ty, lanes) = (self.code.ty(rows[0]), self.plan.lanes);
        let piece = (PIECE_BYTES * 8 / ty.scalar.bits()).min(lanes);
        let mut shuffle = |mut vectors: Vec<Value>, span: u32, unit: u32| {
            for _ in 0..vectors.len().ilog2() {
                let halves = [0, 1].into_iter().flat_map(|first| vectors.chunks(2).map(move |pair| (first, pair)));
                vectors = Vec::from_iter(
                    halves.map(|(first, pair)| self.code.pure(Op::Unzip { span, unit, first }, ty, pair)),
                );
            }
            vectors
        };
        let groups = Vec::from_iter(rows.chunks(piece as usize).map(|group| shuffle(group.into(), piece, 1)));
        let by_place =
            (0..piece as usize).map(|at| shuffle(groups.iter().map(|group| group[at]).collect(), lanes, piece));
        let by_place = Vec::from_iter(by_place);
        (0..lanes).map(|column| by_place[(column % piece) as usize][(column / piece) as usize]).collect()
    }

    fn index_in(&mut self, buffer: Buffer, position: Value, lane: Value) -> Value {
        let row = self.code.binary(Binary::Sub, position, buffer.first);
        let row = self.code.binary_with(Binary::Mul, row, buffer.width);
        self.code.binary(Binary::Add, row, lane)
    }

    fn put(&mut self, buffer: Buffer, position: Value, lane: Value, value: Value) {
        let (index, value) = (self.index_in(buffer, position, lane), self.code.splat(value));
        self.code.here(|builder| kernel::write_worker(builder, buffer.start, index, value));
    }

    pub(super) fn unpack(&mut self, value: Value, point: Point) -> Value {
        let (buffer, ty) = (self.buffers[&value], self.vector_type(value));
        let (position, lane) =
            (self.position(buffer.along, point), self.code.long((point.vector * self.plan.lanes).into()));
        let (read, index) = (
            Op::Read(Element::holding(ty.scalar), Region::Worker, Layout::Strided(1)),
            self.index_in(buffer, position, lane),
        );
        self.code.here(|builder| builder.push(read, ty, &[buffer.start, index]))
    }
}
