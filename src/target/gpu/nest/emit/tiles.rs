//! Gives blocks the tiles of a nest's grid. The loads that a tile's rows or columns share go through shared memory.
//!
//! There are two buffers, so one barrier serves each step. The next step's loads come before it and do not claim to be
//! constant, since `ptxas` would otherwise sink them to their uses and leave their latency exposed.
//!
//! ```text
//! next = load step 0
//! for each step s:  buffer[s % 2] = next;  next = load step s + 1;  barrier;  run the iterations from buffer[s % 2]
//! ```

use super::super::launch::{TILE_DEPTH, TILE_THREADS};
use super::super::plan::Tiling;
use super::code::cell_bytes;
use super::grid::Span;
use super::{Copy, Emitter};
use crate::abi::gpu::{Geometry, VECTOR};
use crate::ir::{Binary, Cell, Layout, Native, Op, Region, Scalar, Value};

const BLOCK: u32 = TILE_THREADS * TILE_THREADS;

#[derive(Clone)]
pub struct Tiles<'a> {
    pub tiling: &'a Tiling,
    spans: Vec<Span>,
    /// Where the block's tile begins, along each span.
    corner: Vec<Value>,
    outputs: [u32; 2],
    /// The thread's place along each side.
    places: [Value; 2],
}

/// A staged load's two buffers, each with a row for each iteration and a column for each point along its side.
struct Stage {
    load: Value,
    side: usize,
    offset: u32,
    bytes: u32,
    /// The elements from one row to the next. The padding puts a column's elements in different banks.
    pitch: u32,
}

impl Tiles<'_> {
    /// A thread's outputs lie side by side in runs of this length, so that one instruction reads their operands.
    fn run_length(&self, side: usize) -> u32 {
        self.outputs[side].min(VECTOR)
    }

    /// How far along a side an output of the first thread lies.
    fn distance(&self, side: usize, output: u32) -> u32 {
        let run = self.run_length(side);
        output / run * run * TILE_THREADS + output % run
    }

    /// For each copy, which of the thread's outputs it is along each side.
    fn copies(&self) -> impl Iterator<Item = [u32; 2]> + use<> {
        let [across, down] = self.outputs;
        (0..down).flat_map(move |y| (0..across).map(move |x| [x, y]))
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn run_tiles(&mut self, outputs: [u32; 2]) -> Geometry {
        let (tiling, spans) = (self.grid().tiling.as_ref().expect("the schedule has tiles"), self.spans());
        let mut lengths = vec![1; spans.len()];
        (0..2).for_each(|side| lengths[tiling.sides[side]] = outputs[side] * TILE_THREADS);
        let counts =
            Vec::from_iter(spans.iter().zip(&lengths).map(|(span, &length)| self.code.parts(span.size, length)));
        let [block, thread] = [Native::BlockInGrid, Native::ThreadInBlock].map(|place| self.given(Op::Native(place)));
        let tile = self.unravel(block, &counts, tiling.sides[0]);
        let corner =
            tile.iter().zip(&lengths).map(|(&tile, &length)| self.code.with(Binary::Mul, tile, length)).collect();
        let [y, x] = self.code.split(thread, TILE_THREADS);
        let sides = spans.iter().map(|span| span.extent).zip(lengths).collect();
        let tiles = Tiles { tiling, spans, corner, outputs, places: [x, y] };

        let mut copies = self.outputs(&tiles, thread);
        self.tiles = Some(tiles);
        self.run_grid(&mut copies);
        Geometry { threads: BLOCK, sides, tiles_per_block: 1 }
    }

    /// A copy for each of a thread's outputs.
    fn outputs(&mut self, tiles: &Tiles, thread: Value) -> Vec<Copy> {
        let [y, x] = self.code.split(thread, TILE_THREADS);
        Vec::from_iter(tiles.copies().map(|output| {
            let distances = [0, 1].map(|side| {
                let first = self.code.with(Binary::Mul, [x, y][side], tiles.run_length(side));
                self.code.with(Binary::Add, first, tiles.distance(side, output[side]))
            });
            self.copy_in(tiles, distances)
        }))
    }

    /// The copy that is so far along each side of the block's tile.
    fn copy_in(&mut self, tiles: &Tiles, distances: [Value; 2]) -> Copy {
        let mut offsets = tiles.corner.clone();
        for (position, distance) in tiles.tiling.sides.into_iter().zip(distances) {
            offsets[position] = self.code.binary(Binary::Add, offsets[position], distance);
        }
        self.copy_at(&tiles.spans, &offsets)
    }

    /// Runs the tiled loop's whole steps, of which there is at least one. Returns where the rest begins, and the state.
    pub(super) fn run_staged(
        &mut self,
        [start, limit]: [Value; 2],
        copies: &mut [Copy],
        state: &[Value],
    ) -> (Value, Vec<Value>) {
        let tiles = &self.tiles.clone().expect("the loop is tiled");
        let stages = &self.lay_out(tiles);
        let trips = self.code.binary(Binary::Sub, limit, start);
        let whole = self.code.with(Binary::And, trips, -i64::from(TILE_DEPTH));
        let (end, zero) = (self.code.binary(Binary::Add, start, whole), self.code.int(0));
        let last = self.code.with(Binary::Sub, end, TILE_DEPTH);

        let (places, fetched) = self.fetch(tiles, stages, &copies[0], start);
        let starts = [state, &fetched, &[zero]].concat();
        let mut results = self.count([start, end], TILE_DEPTH, &starts, |this, first, params| {
            let (state, rest) = params.split_at(state.len());
            let (&buffer, fetched) = rest.split_last().expect("the buffer's number is carried");
            for (&(stage, place), &loaded) in places.iter().zip(fetched) {
                let row = this.code.scaled(buffer, TILE_DEPTH * stage.pitch, place);
                this.code.write_cell(Cell { offset: stage.offset, stride: stage.bytes }, row, loaded);
            }
            let ahead = this.code.with(Binary::Add, first, TILE_DEPTH);
            let ahead = this.code.binary(Binary::Min, ahead, last);
            let (_, fetched) = this.fetch(tiles, stages, &copies[0], ahead);
            this.code.barrier();
            let state = (0..TILE_DEPTH).fold(state.to_vec(), |state, row| {
                let mut copies = copies.to_vec();
                stages.iter().for_each(|stage| this.bind_staged(tiles, stage, buffer, row, &mut copies));
                let counter = this.code.with(Binary::Add, first, row);
                this.iterate(tiles.tiling.axis, counter, copies, &state)
            });
            [state, fetched, vec![this.code.with(Binary::Xor, buffer, 1)]].concat()
        });
        // A loop around this one would fill the buffers again.
        self.code.barrier();
        // The counters are worked out again, since they would take 16 registers throughout the loop.
        let thread = self.code.here(Op::Native(Native::ThreadInBlock), Scalar::I32, &[]);
        for (copy, fresh) in copies.iter_mut().zip(self.outputs(tiles, thread)) {
            copy.values.extend(fresh.values);
            copy.is_active = fresh.is_active;
        }
        results.truncate(state.len());
        (end, results)
    }

    fn lay_out(&mut self, tiles: &Tiles) -> Vec<Stage> {
        let (mut stages, mut end) = (Vec::new(), 0);
        for (side, &load) in (0..2).flat_map(|side| tiles.tiling.staged[side].iter().map(move |load| (side, load))) {
            let bytes = cell_bytes(self.nest.function.ty(load).scalar);
            let pitch = tiles.outputs[side] * TILE_THREADS + VECTOR;
            stages.push(Stage { load, side, offset: end, bytes, pitch });
            end += 2 * TILE_DEPTH * pitch * bytes;
        }
        self.reserve(end);
        stages
    }

    /// Loads the thread's share of a step. Returns each value's stage and place in a buffer, and the values.
    fn fetch<'s>(
        &mut self,
        tiles: &Tiles,
        stages: &'s [Stage],
        outer: &Copy,
        first: Value,
    ) -> (Vec<(&'s Stage, Value)>, Vec<Value>) {
        let (nest, axis, mut fetched) = (self.nest, tiles.tiling.axis, Vec::new());
        let thread = self.given(Op::Native(Native::ThreadInBlock));
        for stage in stages {
            // Neighbouring threads load neighbouring elements, and a thread keeps to one row.
            let shares = tiles.outputs[stage.side] * TILE_THREADS * TILE_DEPTH / BLOCK;
            let [row, column] = match nest.stride(stage.load, axis) {
                Some(1 | -1) => {
                    let [column, row] = self.code.split(thread, TILE_DEPTH);
                    [row, column]
                }
                _ => self.code.split(thread, BLOCK / TILE_DEPTH),
            };
            for share in 0..shares {
                let column = self.code.with(Binary::Add, column, share * BLOCK / TILE_DEPTH);
                let mut distances = [self.code.int(0); 2];
                distances[stage.side] = column;
                let mut copy = self.copy_in(tiles, distances);
                let around = nest.around(axis).filter(|&each| !self.pinned.contains(each)).skip(1);
                copy.values.extend(around.map(|each| nest.range(each).counter).map(|it| (it, outer.values[&it])));
                copy.values.insert(nest.range(axis).counter, self.code.binary(Binary::Add, first, row));
                let place = nest.place(stage.load);
                let address = [place.data, place.index].map(|value| self.value(&mut copy, value));
                let read = Op::Read(place.element, Region::Heap, Layout::Indexed);
                let loaded = self.code.here(read, place.element.scalar(), &address);
                fetched.push(((stage, self.code.scaled(row, stage.pitch, column)), loaded));
            }
        }
        fetched.into_iter().unzip()
    }

    /// Gives each copy its element of one row of a buffer.
    fn bind_staged(&mut self, tiles: &Tiles, stage: &Stage, buffer: Value, row: u32, copies: &mut [Copy]) {
        let (side, run) = (stage.side, tiles.run_length(stage.side));
        let own = self.code.scaled(buffer, TILE_DEPTH * stage.pitch / run, tiles.places[side]);
        let elements = Vec::from_iter((0..tiles.outputs[side]).map(|output| {
            let offset = stage.offset + (row * stage.pitch + tiles.distance(side, output)) * stage.bytes;
            let scalar = self.nest.function.ty(stage.load).scalar;
            self.code.read_cell(Cell { offset, stride: run * stage.bytes }, own, scalar)
        }));
        for (copy, output) in copies.iter_mut().zip(tiles.copies()) {
            copy.values.insert(stage.load, elements[output[side] as usize]);
        }
    }
}
