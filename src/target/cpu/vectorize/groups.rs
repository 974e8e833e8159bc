//! The kernel's own loop, which cuts a range of items into groups. See `abi` for what it takes and returns.

use super::{Mask, Vectorizer};
use crate::abi::cpu::{Decline, launch, worker};
use crate::analysis::{RowWidth, Shape};
use crate::ir::{
    Argument, Binary, Block, Builder, Condition, Edge, Function, Op, Scalar, Terminator, Type, Value, Variable,
};
use crate::lower::machine::launch_word;
use crate::target::cpu::kernel;
pub(super) use crate::target::cpu::kernel::scratch;

pub struct Group {
    /// An `I64` with a bit for each lane that is alive.
    pub alive: Variable,
    /// The same as a mask, in a kernel that often needs one.
    pub alive_lanes: Option<Variable>,
    /// Where a group goes when it is done.
    pub end: Block,
    start: Block,
    pub first_item: Value,
    /// The items that follow the group and the kernel's range, once the loop has begun.
    bounds: Option<(Value, Value)>,
}

impl Group {
    pub fn new(builder: &mut Builder, keeps_mask: bool) -> Group {
        let (start, end, nobody) = (builder.new_block(), builder.new_block(), builder.number(Scalar::I64, 0));
        let first_item = builder.function.add_param(start, Scalar::I32.into());
        let alive_lanes = keeps_mask.then(|| {
            let none = builder.number(Type::vector(Scalar::Bool), 0);
            builder.variable(none)
        });
        Group { alive: builder.variable(nobody), alive_lanes, end, start, first_item, bounds: None }
    }

    pub fn next_item(&self) -> Value {
        self.bounds.expect("only an item's code asks").0
    }

    pub fn end_item(&self) -> Value {
        self.bounds.expect("only an item's code asks").1
    }
}

impl Vectorizer<'_> {
    pub(super) fn emit_kernel(&mut self, is_too_long: Value) {
        self.emit_insts(Function::ENTRY, None);
        self.plan_tiles();
        self.plan_atomics();
        let row_widths = self.row_widths();
        let (is_too_long, declined) = (self.scalar(is_too_long), self.builder.int(Decline::LongLoops as i32));
        self.return_if(is_too_long, declined, |_| {});
        let [begin, end] =
            [Argument::Begin, Argument::End].map(|bound| self.builder.push(Op::Argument(bound), Scalar::I32, &[]));
        self.clear_copies(begin, end);
        let clock = launch_word(&mut self.builder, launch::CLOCK, Scalar::Ptr);
        let deadline = launch_word(&mut self.builder, launch::DEADLINE, Scalar::I64);
        self.plan_safepoints(clock);
        let stop = self.builder.variable(begin);
        self.builder.jump(self.group.start, &[begin]);

        self.builder.block = self.group.start;
        let (first, remaining) = (self.group.first_item, self.remaining(stop, end, &row_widths));
        let between = self.builder.new_block();
        let reached = self.builder.function.add_param(between, Scalar::I32.into());
        self.try_whole_block(remaining, between);
        let count = self.builder.binary_with(Binary::Min, remaining, self.lanes().into());
        let (present, next) = (self.low_bits(count), self.builder.binary(Binary::Add, first, count));
        self.group.bounds = Some((next, end));
        self.set_alive(present);
        let code = self.source.blocks[Function::ENTRY].terminator.edges()[0].target;
        self.try_fast_path(code);
        self.emit_node(code, None);

        self.builder.enter(self.group.end);
        let alive = self.builder.get(self.group.alive);
        let deoptimized = self.builder.binary(Binary::Xor, present, alive);
        let some_deoptimized = self.builder.is_nonzero(deoptimized);
        self.return_if(some_deoptimized, next, |this| {
            let (base, first) = (this.worker_word(0), this.builder.convert(Scalar::I64, first));
            this.write_word(base, worker::DEOPTIMIZED, deoptimized);
            this.write_word(base, worker::FIRST_ITEM, first);
        });
        let may_stop = if self.records.folds { self.ends_block() } else { self.builder.truth(true) };
        let edges = [between, self.group.start].map(|target| Edge { target, args: vec![next] });
        self.builder.branch_along(may_stop, edges);

        self.builder.block = between;
        let now = kernel::read_clock(&mut self.builder, clock);
        for (value, limit) in [(reached, end), (now, deadline)] {
            let is_reached = self.builder.compare(Condition::Le, limit, value);
            self.return_if(is_reached, reached, |_| {});
        }
        self.builder.jump(self.group.start, &[reached]);
    }

    /// The kernel declines rows that would leave half of its lanes idle.
    fn row_widths(&mut self) -> Vec<Value> {
        let shapes = self.shapes;
        let width = |row: &RowWidth| match *row {
            RowWidth::Constant(width) => self.builder.int(width),
            RowWidth::Launch(width) => {
                let (width, declined) = (self.scalar(width), self.builder.int(Decline::NarrowRows as i32));
                let is_narrow = self.builder.compare_with(Condition::Le, width, (self.lanes() / 2).into());
                self.return_if(is_narrow, declined, |_| {});
                width
            }
        };
        shapes.row_widths.iter().map(width).collect()
    }

    /// How many items the group could take. `stop` is where the current row or the range ends, and is found once, so
    /// that no group waits for a division.
    fn remaining(&mut self, stop: Variable, end: Value, row_widths: &[Value]) -> Value {
        let (lanes, first) = (self.lanes(), self.group.first_item);
        if lanes == 1 {
            return self.builder.int(1);
        }
        let limit = if row_widths.is_empty() {
            end
        } else {
            let known = self.builder.get(stop);
            let is_reached = self.builder.compare(Condition::Le, known, first);
            self.when(is_reached, true, |this| this.find_stop(stop, end, row_widths));
            self.builder.get(stop)
        };
        self.builder.binary(Binary::Sub, limit, first)
    }

    fn find_stop(&mut self, stop: Variable, end: Value, row_widths: &[Value]) {
        let (first, builder) = (self.group.first_item, &mut self.builder);
        let mut count = builder.binary(Binary::Sub, end, first);
        for &width in row_widths {
            let row = builder.binary(Binary::Div, first, width);
            let row_start = builder.binary(Binary::Mul, row, width);
            let column = builder.binary(Binary::Sub, first, row_start);
            let rest_of_row = builder.binary(Binary::Sub, width, column);
            count = builder.binary(Binary::Min, count, rest_of_row);
        }
        let limit = builder.binary(Binary::Add, first, count);
        builder.set(stop, limit);
    }

    /// A word with its lowest `count` bits set, for a count from 1 to 64.
    pub(super) fn low_bits(&mut self, count: Value) -> Value {
        let builder = &mut self.builder;
        let (ones, width, count) =
            (builder.number(Scalar::I64, -1), builder.number(Scalar::I64, 64), builder.convert(Scalar::I64, count));
        let spare = builder.binary(Binary::Sub, width, count);
        builder.binary(Binary::Ushr, ones, spare)
    }

    fn return_if(&mut self, condition: Value, result: Value, first: impl FnOnce(&mut Self)) {
        if self.builder.function.bits_of(condition) == Some(0) {
            return;
        }
        let (leave, stay) = (self.builder.cold_block(), self.builder.new_block());
        self.builder.branch(condition, leave, stay);
        self.builder.block = leave;
        first(self);
        self.merge_copies();
        self.builder.terminate(Terminator::Return(Some(result)));
        self.builder.block = stay;
    }

    /// A pointer into the worker's memory.
    pub(super) fn worker_word(&mut self, word: usize) -> Value {
        kernel::worker_word(&mut self.builder, word)
    }

    /// Writes a scalar or a whole vector to the worker's memory, so many words past a pointer.
    pub(super) fn write_word(&mut self, base: Value, word: usize, value: Value) {
        let index = self.builder.int(word as i32 * 64 / self.builder.ty(value).scalar.bits() as i32);
        self.write_worker(base, index, value);
    }

    /// The same at an index that counts elements of the value's own type.
    pub(super) fn write_worker(&mut self, base: Value, index: Value, value: Value) {
        kernel::write_worker(&mut self.builder, base, index, value);
    }

    /// Puts up to four source values in scratch memory, for `lane_of`.
    pub(super) fn spill(&mut self, values: &[Value]) {
        let base = self.worker_word(0);
        for (position, &value) in
            values.iter().enumerate().filter(|(_, value)| self.shapes.get(**value) == Shape::Varying)
        {
            let lanes = self.vector(value);
            self.write_word(base, scratch(position), lanes);
        }
    }

    /// A loop over the lanes that are alive and under the mask, in the order of their items.
    pub(super) fn for_each_live_lane(&mut self, mask: Mask, body: impl FnOnce(&mut Self, Value)) {
        let live = self.live_bits(mask);
        let lanes = kernel::begin_lane_loop(&mut self.builder, live);
        body(self, lanes.lane);
        lanes.end(&mut self.builder);
    }

    /// A loop from 0 to below a positive limit.
    pub(super) fn for_each_step(&mut self, limit: Value, step: i64, body: impl FnOnce(&mut Self, Value)) {
        let (start, done, zero) = (self.builder.new_block(), self.builder.new_block(), self.builder.int(0));
        let counter = self.builder.variable(zero);
        self.builder.enter(start);
        let current = self.builder.get(counter);
        body(self, current);
        let next = self.builder.binary_with(Binary::Add, current, step);
        self.builder.set(counter, next);
        let has_more = self.builder.compare(Condition::Lt, next, limit);
        self.builder.branch(has_more, start, done);
        self.builder.block = done;
    }

    /// One lane of the value that was last spilled at this position.
    pub(super) fn lane_of(&mut self, value: Value, position: usize, lane: Value) -> Value {
        match self.shapes.get(value) {
            Shape::Affine(0) => self.scalar(value),
            Shape::Affine(stride) => {
                let (first, offset) = (self.scalar(value), self.builder.binary_with(Binary::Mul, lane, stride.into()));
                self.builder.binary(Binary::Add, first, offset)
            }
            Shape::Varying => {
                let vector = self.worker_word(scratch(position));
                self.read_worker(self.source.ty(value).scalar, vector, lane)
            }
        }
    }

    pub(super) fn read_worker(&mut self, scalar: Scalar, base: Value, index: Value) -> Value {
        kernel::read_worker(&mut self.builder, scalar, base, index)
    }
}
