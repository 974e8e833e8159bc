//! Writes the kernel for a plan. Each call takes one *block* of items: the inspector proves its checks and saves its
//! rows, and then each stage runs over all of it.
//!
//! Counters and addresses are longs. That gives the very elements that Java's ints would, since the inspector has
//! proved that they do not wrap.

mod accesses;
mod code;
mod control;
mod dots;
mod exports;
mod inspector;
mod intervals;
mod loops;
mod overlaps;
mod packing;
mod panels;
mod prefetches;
mod relations;
mod strips;
mod uneven;
mod values;
mod workspace;

use code::Code;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::plan::{Part, Plan, Tile};
use crate::abi::cpu::{Decline, Granule, Records, launch, worker};
use crate::analysis::nest::{Axes, Axis, Nest};
use crate::ir::{Argument, Binary, Block, Builder, Condition, Function, Op, Scalar, Terminator, Value, Variable};
use crate::lower::machine::launch_word;
use crate::target::cpu::kernel;

/// The most items, or rows of a grid, in a block.
const MAX_ROWS: i64 = 4096;
/// So many rows that share what is packed make the packing a small part of their work.
const SHARING_ROWS: usize = 240;
/// A shorter chunk spends much of its time being inspected, and waiting for its first rows.
const CHUNK_CYCLES: f64 = 200_000.0;

/// In its methods, a value is one of the nest's if it is passed to `value`, `wide` or `interval`.
struct Emitter<'a> {
    plan: &'a Plan,
    nest: &'a Nest,
    code: Code,
    records: Records,
    /// The stage that is being emitted, its tiles, and the one that is open.
    part: Part<'a>,
    tiles: &'a [Tile],
    tile: Option<&'a Tile>,
    /// The values that earlier stages have left and that this one must, each with its table.
    imports: Vec<(Value, Value)>,
    exports: Vec<(Value, Value)>,
    bindings: values::Bindings,
    /// Each counter's interval over the whole block.
    extents: SecondaryMap<Axis, Option<intervals::Interval>>,
    workspace: workspace::Workspace,
    buffers: FxHashMap<Value, packing::Buffer>,
    panels: FxHashMap<Value, panels::Panel>,
    /// The uneven loops that are in an iteration which some point may lack.
    masked: Axes,
    cells: Vec<accesses::HeldCell<'a>>,
    work: control::Work,
    /// The clock's address, and the reading at which to stop at a safepoint.
    watch: (Value, Variable),
    unproved: Block,
    /// Whether something is required that can never hold.
    is_hopeless: bool,
}

/// The kernel still needs lowering. Returns `None` if some check could never be proved.
pub fn emit(plan: &Plan) -> Option<(Function, Records)> {
    let mut function = Function::new(plan.lanes);
    function.heap = plan.nest.function.heap;
    let mut code = Code::new(function);
    let (watch, unproved) = code.here(|builder| {
        let overdue = kernel::worker_value(builder, worker::OVERDUE, Scalar::I64);
        ((launch_word(builder, launch::CLOCK, Scalar::Ptr), builder.variable(overdue)), builder.cold_block())
    });
    kernel::decline(&mut Builder::new(&mut code.function, unproved), Decline::Unproved);
    let (imports, exports, bindings, extents, buffers, panels, masked, cells, work) = Default::default();
    let mut emitter = Emitter {
        plan,
        nest: &plan.nest,
        workspace: workspace::Workspace::new(&mut code),
        code,
        records: Records { lanes: plan.lanes as usize, granule: Some(granule(plan)), ..Records::default() },
        part: plan.part(&plan.stages[0]),
        tiles: &[],
        tile: None,
        imports,
        exports,
        bindings,
        extents,
        buffers,
        panels,
        masked,
        cells,
        work,
        watch,
        unproved,
        is_hopeless: false,
    };
    emitter.emit_kernel();
    (!emitter.is_hopeless).then_some((emitter.code.function, emitter.records))
}

fn granule(plan: &Plan) -> Granule {
    let together = |tile: &Tile| match Axis::OUTERMOST {
        rows if tile.jammed == Some(rows) => tile.copies,
        rows if tile.lanes == rows => tile.vectors * plan.lanes,
        _ => 1,
    };
    let shares = |tile: &Tile| tile.top != tile.lanes && tile.top == Axis::OUTERMOST;
    let rows = plan.tiles().map(together).max().unwrap_or(1) as usize;
    let worthwhile = (CHUNK_CYCLES * plan.sizes.trips[Axis::OUTERMOST] / plan.cycles) as usize;
    Granule { rows, best_rows: worthwhile.max(if plan.tiles().any(shares) { SHARING_ROWS } else { rows }) }
}

impl Emitter<'_> {
    fn emit_kernel(&mut self) {
        self.save_invariants();
        let next = self.take_block();
        self.inspect();

        // What the stages need is known only once they are emitted, and is then tested ahead of them.
        let (gate, start) = self.code.here(|builder| (builder.block, builder.new_block()));
        self.code.open(start);
        for stage in &self.plan.stages {
            (self.part, self.tiles) = (self.plan.part(stage), &stage.tiles);
            self.expect_exports(&stage.exports);
            self.emit_loop(Axis::OUTERMOST);
        }
        self.code.here(|builder| builder.terminate(Terminator::Return(Some(next))));
        self.code.close(gate);
        self.require_brevity();
        self.require_room();
        self.code.here(|builder| builder.jump(start, &[]));
    }

    /// Gives the items' loops their bounds, and returns the item after the block. In a grid, the block is whole rows or
    /// a part of one.
    fn take_block(&mut self) -> Value {
        let [begin, end] =
            [Argument::Begin, Argument::End].map(|it| self.code.pure(Op::Argument(it), Scalar::I32, &[]));
        let (count, rows) = (self.code.binary(Binary::Sub, end, begin), self.nest.range(Axis::OUTERMOST));
        let Some(width) = self.nest.width.map(|width| self.scalar(width)) else {
            let count = self.code.binary_with(Binary::Min, count, MAX_ROWS);
            let next = self.code.binary(Binary::Add, begin, count);
            self.bind_all([(rows.start, begin), (rows.limit, next)]);
            return next;
        };
        let [zero, one] = [0, 1].map(|number| self.code.number(Scalar::I32, number));
        let is_positive = self.code.less(zero, width);
        self.require(is_positive);
        self.require_row_width(width);
        let code = &mut self.code;
        let row = code.binary(Binary::Div, begin, width);
        let row_start = code.binary(Binary::Mul, row, width);
        let column = code.binary(Binary::Sub, begin, row_start);
        let rest_of_row = code.binary(Binary::Sub, width, column);
        let across = code.binary(Binary::Min, rest_of_row, count);
        let whole_rows = code.binary(Binary::Div, count, width);
        let whole_rows = code.binary_with(Binary::Min, whole_rows, MAX_ROWS);
        let is_whole = code.compare(Condition::Eq, across, width);
        let down = code.select(is_whole, whole_rows, one);
        let [row_limit, column_limit] = [(row, down), (column, across)].map(|(a, b)| code.binary(Binary::Add, a, b));
        let columns = self.nest.range(self.nest.item_axis());
        self.bind_all([
            (rows.start, row),
            (rows.limit, row_limit),
            (columns.start, column),
            (columns.limit, column_limit),
        ]);
        let taken = self.code.binary(Binary::Mul, down, across);
        self.code.binary(Binary::Add, begin, taken)
    }

    /// The kernel declines the block unless a condition holds. Nothing may have been stored yet.
    fn require(&mut self, condition: Value) {
        match self.code.function.bits_of(condition) {
            Some(holds) => self.is_hopeless |= holds == 0,
            None => self.code.here(|builder| builder.go_on_if(condition, self.unproved)),
        }
    }
}
