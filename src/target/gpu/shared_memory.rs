//! Shared-memory staging: the threads of a block share the work of a loop that is the same for every item.
//!
//! When each item goes through the same list of objects, every one follows the same references and works out the same
//! values from their fields. So before any item starts, each thread does that for one iteration, and writes a row of a
//! table in shared memory. The loop then reads the rows. The pass needs loop-simplify form and LCSSA. In outline:
//!
//! ```text
//! for (k = 0; k < n; k++)              for (k = thread; k < n; k += threads) table[k] = list[k].centre.x
//!     use(list[k].centre.x, i)     =>  barrier
//!                                      for (k = 0; k < n; k++) use(table[k], i)
//! ```

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Evolution, ExitTest, Interval, Loop, Loops};
use crate::ir::{Binary, Block, Builder, Cell, Condition, Flow, Function, Native, Op, Scalar, Terminator, Value};
use crate::opt::dce::eliminate_dead_code;
use crate::opt::loops::clone::Cloner;

/// The most iterations of a loop that has a table, and the most bytes of all a kernel's tables.
const TABLE_ROWS: u32 = 256;
const MAX_TABLE_BYTES: u32 = 16 << 10;
/// The instructions that a table must save in each iteration to be worth its barrier and its memory.
const MIN_SAVING: usize = 4;
/// A GPU reads this much of a row at once.
const ROW_ALIGNMENT: u32 = 16;

pub struct SharedTable {
    /// Its variable rises by one, between values of the entry block.
    pub test: ExitTest,
    header: Block,
    /// What an iteration computes from that variable and from memory that nothing writes, in order.
    shared: Vec<Value>,
    /// Those of them that the rest of the loop uses, widest first.
    columns: Vec<Value>,
}

impl SharedTable {
    /// The loops that would gain.
    pub fn all(function: &Function, flow: &Flow) -> Vec<SharedTable> {
        let loops = &Loops::of(function, flow);
        let evolution = &Evolution::of(function, flow, loops);
        let innermost = loops.all.keys().filter(|&inner| loops.is_innermost(inner));
        innermost.filter_map(|inner| SharedTable::of(function, evolution, inner)).collect()
    }

    fn of(function: &Function, evolution: &Evolution, inner: Loop) -> Option<SharedTable> {
        let blocks = evolution.loops.blocks_in_order(evolution.flow, inner);
        let (header, is_fixed) = (blocks[0], |value| evolution.is_fixed(value));
        // A test of equality will do, since `has_room` rules out a start that is past the limit.
        let test = evolution
            .header_test_or_equality(function, inner)
            .filter(|test| test.variable.step == 1 && is_fixed(test.variable.start) && is_fixed(test.limit))?;

        // For each shared value, through how many loads in a row it has come.
        let mut depths: FxHashMap<Value, usize> = [(test.variable.param, 0)].into_iter().collect();
        let mut shared = Vec::new();
        for inst in function.insts_in(&blocks) {
            let (op, args) = function.parts(inst);
            // The header runs once more than there are rows.
            let is_load = matches!(op, Op::Load { is_constant: true, .. }) && evolution.homes[inst] != Some(header);
            let mut varying = args.iter().filter(|&&arg| !is_fixed(arg));
            let deepest = varying.try_fold(0, |deepest, arg| Some(deepest.max(*depths.get(arg)?)));
            // A condition is as cheap to test again as to read.
            let may_share = is_load || op.is_pure() && op != Op::Item && function.ty(inst).scalar != Scalar::Bool;
            if let Some(deepest) = deepest.filter(|_| may_share) {
                depths.insert(inst, deepest + usize::from(is_load));
                shared.push(inst);
            }
        }
        let is_loaded = |value: &Value| depths.get(value).is_some_and(|&depth| depth > 0);
        let others = function.insts_in(&blocks).filter(|inst| !is_loaded(inst));
        let used = others.flat_map(|inst| function.values[inst].args.iter().copied());
        let used = used.chain(blocks.iter().flat_map(|&block| function.blocks[block].terminator.uses()));
        let mut columns = Vec::from_iter(used.filter(is_loaded).collect::<IndexSet<Value>>());
        columns.sort_by_key(|&column| std::cmp::Reverse(function.ty(column).scalar.bits()));

        let cost = |&inst: &Value| match function.values[inst].op {
            Op::Bitcast => 0,
            Op::Load { .. } | Op::Length | Op::Data => 2,
            _ => 1,
        };
        let saved: usize = shared.iter().filter(|&inst| is_loaded(inst)).map(cost).sum();
        let follows_references = depths.values().any(|&depth| depth > 1);
        (follows_references && saved >= columns.len() + MIN_SAVING && !function.blocks[header].is_cold)
            .then_some(SharedTable { test, header, shared, columns })
    }

    /// Whether the loop ends within the table's rows, if the values of the entry block have these bounds.
    pub fn has_room(&self, bounds: impl Fn(Value) -> Option<Interval>) -> bool {
        bounds(self.test.variable.start).zip(bounds(self.test.limit)).is_some_and(|(start, limit)| {
            let end = limit.high + i64::from(self.test.includes_limit);
            start.high <= limit.low && end - start.low <= TABLE_ROWS.into() && end <= i32::MAX.into()
        })
    }

    /// From where the builder is, fills the table and makes its loop read it. Returns its bytes.
    fn fill(&self, builder: &mut Builder, start: u32) -> u32 {
        let ExitTest { variable, limit, includes_limit } = self.test;
        let (stride, first, head) = (self.row_bytes(builder.function), variable.start, builder.new_block());
        let span = builder.binary(Binary::Sub, limit, first);
        let rows = builder.binary_with(Binary::Add, span, includes_limit.into());
        let thread = builder.push(Op::Native(Native::ThreadInBlock), Scalar::I32, &[]);
        builder.jump(head, &[thread]);
        builder.block = head;
        let row = builder.function.add_param(head, Scalar::I32.into());
        let has_row = builder.compare(Condition::Lt, row, rows);
        let after = builder.fork(has_row);

        // No guard or branch protects the loads here. Where an item would not get to one, its value goes unused.
        let mut cloner = Cloner::at(variable, builder.binary(Binary::Add, first, row));
        self.shared.iter().for_each(|&value| cloner.inst(builder, value, true));
        let own_row = Builder::new(builder.function, self.header).binary(Binary::Sub, variable.param, first);
        let mut offset = start;
        for &column in &self.columns {
            let cell = Cell { offset, stride };
            builder.effect(Op::Native(Native::WriteCell(cell)), &[row, cloner.get(column)]);
            builder.function.redefine(column, Op::Native(Native::ReadCell(cell)), &[own_row]);
            offset += builder.ty(column).scalar.bits() / 8;
        }
        let threads = builder.push(Op::Native(Native::BlockSize), Scalar::I32, &[]);
        let next = builder.binary(Binary::Add, row, threads);
        builder.jump(head, &[next]);
        builder.block = after;
        stride * TABLE_ROWS
    }

    fn row_bytes(&self, function: &Function) -> u32 {
        let bytes: u32 = self.columns.iter().map(|&column| function.ty(column).scalar.bits() / 8).sum();
        bytes.next_multiple_of(ROW_ALIGNMENT)
    }
}

/// Gives tables to the loops with these induction variables, which must have room in them. All the threads of a
/// block must run the code up to the block that is returned, with the bytes of shared memory that it takes.
pub fn stage_in_shared_memory(function: &mut Function, variables: &FxHashSet<Value>) -> (Block, u32) {
    if variables.is_empty() {
        return (Function::ENTRY, 0);
    }
    eliminate_dead_code(function);
    let tables = SharedTable::all(function, &Flow::of(function));
    let onward: Terminator = function.blocks[Function::ENTRY].terminator.clone();
    let (builder, mut bytes) = (&mut Builder::new(function, Function::ENTRY), 0);
    for table in tables.iter().filter(|table| variables.contains(&table.test.variable.param)) {
        if bytes + table.row_bytes(builder.function) * TABLE_ROWS <= MAX_TABLE_BYTES {
            bytes += table.fill(builder, bytes);
        }
    }
    if bytes > 0 {
        builder.effect(Op::Native(Native::Barrier), &[]);
        let first = builder.new_block();
        builder.enter(first);
        builder.terminate(onward);
    }
    eliminate_dead_code(builder.function);
    (builder.block, bytes)
}
