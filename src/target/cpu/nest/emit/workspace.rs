//! The workspace, in which a kernel keeps tables of saved values and what it packs; see `abi::cpu::Room`.
//!
//! A table has an entry for every combination of its loops' counters, over their extents. Tables of pointers come
//! first, so that the launcher can show them to the collector.

use rustc_hash::FxHashMap;

use super::Emitter;
use super::code::Code;
use super::intervals::Interval;
use super::values::Point;
use crate::abi::cpu::{CACHE_LINE, Decline, worker};
use crate::analysis::nest::Axes;
use crate::ir::{Binary, Condition, Element, Layout, Op, Region, Scalar, Type, Value};
use crate::target::cpu::kernel;

pub struct Workspace {
    start: Value,
    /// For pointers and for other words: how many there is room for, and how many are taken.
    room: [Value; 2],
    taken: [Value; 2],
    /// Where each saved value's table starts, and for an int its least and greatest entries.
    pub tables: FxHashMap<Value, Value>,
    pub hulls: FxHashMap<Value, Interval>,
}

impl Workspace {
    pub fn new(code: &mut Code) -> Workspace {
        let (start, room) = code.here(|builder| {
            // As a constant, the address is not taken for one that the collector may move.
            let (base, index) = (kernel::worker_word(builder, 0), builder.int(worker::WORKSPACE as i32));
            let start =
                builder.push(Op::Read(Element::Ptr, Region::Constant, Layout::Indexed), Scalar::Ptr, &[base, index]);
            (start, [worker::POINTERS, worker::WORDS].map(|word| kernel::worker_value(builder, word, Scalar::I64)))
        });
        Workspace { start, room, taken: [code.long(0); 2], tables: FxHashMap::default(), hulls: FxHashMap::default() }
    }

    pub fn hull(&self, value: Value) -> Option<Interval> {
        self.hulls.get(&value).copied()
    }
}

impl Emitter<'_> {
    /// Takes room for so many values. [`Self::require_room`] must run before it is used.
    pub(super) fn allocate(&mut self, scalar: Scalar, count: Value) -> Value {
        let (Workspace { start, room, taken, .. }, code) = (&mut self.workspace, &mut self.code);
        let (area, offset, words) = if scalar == Scalar::Ptr {
            (0, taken[0], count)
        } else {
            let bytes = code.binary_with(Binary::Mul, count, (scalar.bits() / 8).into());
            let lines = code.binary_with(Binary::Add, bytes, CACHE_LINE as i64 - 1);
            let lines = code.binary_with(Binary::Shr, lines, CACHE_LINE.ilog2().into());
            (
                1,
                code.binary(Binary::Add, room[0], taken[1]),
                code.binary_with(Binary::Mul, lines, CACHE_LINE as i64 / 8),
            )
        };
        taken[area] = code.binary(Binary::Add, taken[area], words);
        code.pure(Op::Offset(Element::I64), Scalar::Ptr, &[*start, offset])
    }

    /// Declines the block, and asks for more, if what has been allocated does not fit.
    pub(super) fn require_room(&mut self) {
        let Workspace { room, taken, .. } = self.workspace;
        let overruns = [0, 1].map(|area| self.code.less(room[area], taken[area]));
        let is_cramped = self.code.any(overruns);
        self.ask_if(is_cramped, &[(worker::POINTERS, taken[0]), (worker::WORDS, taken[1])]);
    }

    /// The launcher must know a grid's width, so as to hand out whole rows.
    pub(super) fn require_row_width(&mut self, width: Value) {
        let known = self.code.here(|builder| kernel::worker_value(builder, worker::ROW_WIDTH, Scalar::I64));
        let width = self.code.convert(Scalar::I64, width);
        let is_known = self.code.compare(Condition::Eq, known, width);
        let is_news = self.code.not(is_known);
        self.ask_if(is_news, &[(worker::ROW_WIDTH, width)]);
    }

    /// Every table of pointers must be full.
    pub(super) fn publish_pointers(&mut self) {
        self.tell(worker::KEPT, self.workspace.taken[0]);
    }

    fn ask_if(&mut self, condition: Value, words: &[(usize, Value)]) {
        let (asking, onward) = self.code.here(|builder| {
            let (asking, onward) = (builder.cold_block(), builder.new_block());
            builder.branch(condition, asking, onward);
            (asking, onward)
        });
        self.code.open(asking);
        words.iter().for_each(|&(word, value)| self.tell(word, value));
        self.code.here(|builder| kernel::decline(builder, Decline::Cramped));
        self.code.close(onward);
    }

    pub(super) fn tell(&mut self, word: usize, value: Value) {
        self.code.here(|builder| {
            let (base, index) = (kernel::worker_word(builder, 0), builder.int(word as i32));
            kernel::write_worker(builder, base, index, value);
        });
    }

    /// The index of a point's entry in a table along these axes. An idle lane has that of the last lane that is not.
    pub(super) fn entry(&mut self, axes: Axes, point: Point) -> Value {
        let mut index = self.code.long(0);
        for axis in axes.iter() {
            let mut position = self.position(axis, point);
            if let Some((_, strip)) = self.strip_among(axis.into()) {
                if !point.is_first_lane {
                    let numbers = self.lane_numbers(point);
                    let numbers = self.code.convert(Scalar::I64, numbers);
                    position = self.position_of_lane(strip, numbers);
                }
                let last = self.code.binary_with(Binary::Sub, strip.limit, 1);
                position = self.code.binary(Binary::Min, position, last);
            }
            let (extent, size) = (self.extent(axis), self.size(axis));
            let (before, offset) =
                (self.code.binary(Binary::Mul, index, size), self.code.binary(Binary::Sub, position, extent.low));
            index = self.code.binary(Binary::Add, before, offset);
        }
        index
    }

    /// Reads a saved value from its table.
    pub(super) fn recall(&mut self, value: Value, point: Point) -> Value {
        let (index, scalar) = (self.entry(self.nest.axes(value), point), self.nest.function.ty(value).scalar);
        let read = Op::Read(Element::holding(scalar), Region::Worker, Layout::Indexed);
        let ty = Type { scalar, is_vector: self.code.ty(index).is_vector };
        self.code.pure(read, ty, &[self.workspace.tables[&value], index])
    }
}
