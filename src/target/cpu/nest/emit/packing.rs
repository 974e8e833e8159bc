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
            let (bounds, size) = match tile.is_uneven(self.nest, pack.along) {
                true => (self.hull(pack.along), self.size(pack.along)),
                false => (self.bounds(pack.along), self.size(pack.along)),
            };
            let size = self.code.binary_with(Binary::Add, size, self.plan.lanes.into());
            self.fill(tile, pack, bounds, size);
        }
        body(self);
        tile.packs.iter().filter(|pack| pack.is_reused).for_each(|pack| _ = self.buffers.remove(&pack.value));
    }

    /// Runs `body` for each iteration of a loop, with the values that are packed just ahead of it.
    pub(super) fn with_streamed_packs(&mut self, axis: Axis, mut bounds: [Value; 2], body: &mut dyn FnMut(&mut Self)) {
        let packs = self.tile.iter().flat_map(|tile| &tile.packs);
        let packs = Vec::from_iter(packs.filter(|pack| !pack.is_reused && pack.along == axis));
        let Some(tile) = self.tile.filter(|_| !packs.is_empty()) else {
            let trips = self.trips(axis, 1);
            return self.each(axis, bounds, trips, body);
        };
        let (length, limit) = (i64::from(self.plan.lanes), bounds[1]);
        let (mut runs, size) = (self.trips(axis, length), self.code.long(length));
        let cursors = Vec::from_iter(packs.iter().filter_map(|pack| self.cursor(tile, pack, bounds)));
        if tile.keeps_squares {
            let middle = self.end_of_whole(bounds, length);
            self.count([bounds[0], middle], length, runs, |this, first| {
                cursors.iter().for_each(|cursor| this.prefetch(cursor));
                this.run_squares(tile, &packs, Strip::new(first, limit, 1, true), body);
            });
            (bounds[0], runs) = (middle, Trips(1.0, Some(self.code.long(1))));
            // Such masked loads would be made lane by lane.
            let is_narrow = |pack: &&Pack| self.nest.place(pack.load).element.is_narrow();
            if !self.plan.machine.has_mask_registers && packs.iter().any(is_narrow) {
                return self.each(axis, bounds, Trips(1.0, Some(size)), body);
            }
        }
        self.count(bounds, length, runs, |this, first| {
            let end = this.code.binary_with(Binary::Add, first, length);
            let run = [first, this.code.binary(Binary::Min, end, limit)];
            cursors.iter().filter(|_| !tile.keeps_squares).for_each(|cursor| this.prefetch(cursor));
            packs.iter().for_each(|pack| this.fill(tile, pack, run, size));
            this.each(axis, run, Trips(length as f64, Some(size)), body);
            packs.iter().for_each(|pack| _ = this.buffers.remove(&pack.value));
        });
    }

    /// A whole run, unrolled, with its squares in registers.
    fn run_squares(&mut self, tile: &Tile, packs: &[&Pack], run: Strip, body: &mut dyn FnMut(&mut Self)) {
        let ((_, strip), along) = (self.strip_among(tile.lanes.into()).expect("it has the lanes"), packs[0].along);
        let mut squares = Vec::new();
        for point in self.points(tile.lanes.into()) {
            let lane = self.code.long((point.vector * self.plan.lanes).into());
            for pack in packs {
                let square = |this: &mut Self| this.square(tile.lanes, strip, lane, pack);
                squares.push((pack.value, point, self.with_counter(along, Counter::Lanes(run), square)));
            }
        }
        for column in 0..self.plan.lanes {
            let position = self.code.binary_with(Binary::Add, run.first, column.into());
            self.with_counter(along, Counter::At(position), |this| {
                squares.iter().for_each(|(value, point, square)| this.bind(*value, *point, square[column as usize]));
                body(this);
            });
        }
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
            self.each(pack.along, bounds, trips, &mut |this| {
                let position = this.position(pack.along, Point::default());
                for point in this.points(tile.lanes.into()) {
                    let (value, lane) =
                        (this.value(pack.value, point), this.code.long((point.vector * this.plan.lanes).into()));
                    this.put(buffer, position, lane, value);
                }
            });
        }
        self.buffers.insert(pack.value, buffer);
    }

    /// The two loops change roles: each lane's row is read along the other loop, which has the lanes meanwhile.
    fn fill_transposed(&mut self, axis: Axis, pack: &Pack, buffer: Buffer, bounds @ [from, limit]: [Value; 2]) {
        let ((_, strip), lanes) =
            (self.strip_among(axis.into()).expect("it has the lanes"), i64::from(self.plan.lanes));
        let [zero, width, vectors] = [0, buffer.width, strip.vectors.into()].map(|number| self.code.long(number));
        self.count([zero, width], lanes, Trips(strip.vectors.into(), Some(vectors)), |this, lane| {
            let put = &mut |this: &mut Self| {
                let corner = this.position(pack.along, Point::default());
                for (column, number) in this.square(axis, strip, lane, pack).into_iter().zip(0..) {
                    let position = this.code.binary_with(Binary::Add, corner, number);
                    this.put(buffer, position, lane, column);
                }
            };
            if pack.is_reused {
                this.for_each_strip(pack.along, bounds, [1; 2], put);
            } else {
                this.with_counter(pack.along, Counter::Lanes(Strip::new(from, limit, 1, false)), put);
            }
        });
    }

    /// The columns of the rows of one of a strip's vectors, which starts at `lane`.
    fn square(&mut self, axis: Axis, strip: Strip, lane: Value, pack: &Pack) -> Vec<Value> {
        let (lanes, element) = (self.plan.lanes, self.nest.place(pack.load).element);
        let ((_, run), piece) =
            (self.strip_among(pack.along.into()).expect("it has the lanes"), PIECE_BYTES / element.bytes());
        if strip.spacing.is_some() {
            (0..lanes).for_each(|row| {
                self.in_row(axis, strip, lane, row, |it| it.prefetch_ahead(pack.load, Point::default()))
            });
        }
        if !run.is_whole || element.is_narrow() || lanes <= piece || !self.nest.sites[&pack.load].is_checked {
            let rows = Vec::from_iter((0..lanes).map(|row| {
                let row = self.in_row(axis, strip, lane, row, |this| this.scalar(pack.value));
                self.code.splat(row)
            }));
            return self.transposed(rows);
        }
        // Loads that each take half a vector from two rows do one stage of the shuffles.
        let halves = [0, lanes / 2].into_iter().flat_map(|column| {
            let rows = Vec::from_iter((0..lanes).filter(|row| row / piece % 2 == 0).map(|low| {
                let address = |this: &mut Self| this.address(pack.load, Point::default(), column.into());
                let (pieces, ty) = (
                    [low, low + piece].map(|row| self.in_row(axis, strip, lane, row, address)),
                    self.vector_type(pack.load),
                );
                self.code.here(|builder| builder.push(Op::ReadPieces(element), ty, &pieces))
            }));
            self.transposed(rows)
        });
        halves.collect()
    }

    /// Runs `body` in the iteration of the lane `row` after `lane`. An idle lane has the last iteration.
    fn in_row<T>(&mut self, axis: Axis, strip: Strip, lane: Value, row: u32, body: impl FnOnce(&mut Self) -> T) -> T {
        let (lane, last) =
            (self.code.binary_with(Binary::Add, lane, row.into()), self.code.binary_with(Binary::Sub, strip.limit, 1));
        let position = self.position_of_lane(strip, lane);
        let position = if strip.is_whole { position } else { self.code.binary(Binary::Min, position, last) };
        self.with_counter(axis, Counter::At(position), body)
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
        (0..rows.len() as u32).map(|column| by_place[(column % piece) as usize][(column / piece) as usize]).collect()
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
