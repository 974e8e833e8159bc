//! Loops in which each lane moves along a row of its own, as in `a[i * n + k]` or `rows[i][k]`.
//!
//! A gather for each `k` would cost more than scalar code. Instead a block of every row is read at once and transposed
//! into a tile in the worker's memory, from which the next iterations take whole vectors. A row that fits stays there
//! for the outer loops too.
//!
//! In outline:
//!
//! ```text
//! x = gather a[i * n + k]   =>   if k is not in the tile: transpose the next 32 bytes of each lane's row into it
//!                                x = tile[k - first]
//! ```

use super::loads::PICKED_STRIDES;
use super::{Mask, Vectorizer};
use crate::analysis::{Loop, Shape};
use crate::ir::{Binary, Condition, Element, Layout, Linear, Op, Region, Scalar, Type, Value, Variable};

/// The bytes of each row that are read at once.
const BLOCK_BYTES: u32 = 32;
const MAX_TILES: usize = 4;
/// The columns of a tile that is read once, which stays in the nearest cache, and of one that an outer loop reads
/// again.
const PASSING_COLUMNS: usize = 32;
pub const KEPT_COLUMNS: usize = 512;

/// Column `c` holds what the load gives when the induction variable is `first + c`, for each `c` below `filled`.
#[derive(Clone, Copy)]
pub struct Tile {
    load: Value,
    induction: Value,
    /// The loop throughout which the rows stay the same.
    scope: Loop,
    /// Where it starts in the worker's memory, and how many columns it has room for.
    word: usize,
    columns: usize,
    first: Variable,
    filled: Variable,
}

impl Vectorizer<'_> {
    pub(super) fn plan_tiles(&mut self) {
        let source = self.source;
        for load in self.flow.insts(source).filter(|&load| self.interleaved.of_member(load).is_none()) {
            if let Some((induction, scope)) = self.row_of(load).filter(|_| self.tiles.len() < MAX_TILES) {
                let zero = self.builder.int(0);
                let [first, filled] = [(); 2].map(|()| self.builder.variable(zero));
                let is_kept = self.evolution.homes[induction] != Some(self.loops.all[scope].header);
                let (word, columns) = (self.records.end(), if is_kept { KEPT_COLUMNS } else { PASSING_COLUMNS });
                self.records.tile_words += columns * self.records.lanes * source.ty(load).scalar.bits() as usize / 64;
                self.tiles.push(Tile { load, induction, scope, word, columns, first, filled });
            }
        }
    }

    /// The variable and the scope of a load whose index is a uniform `{start, +, 1}` plus invariants of its loop.
    fn row_of(&self, load: Value) -> Option<(Value, Loop)> {
        let (source, loops, evolution) = (self.source, self.loops, self.evolution);
        let (Op::Load { element, is_constant, .. }, &[data, length, index]) = source.parts(load) else { return None };
        let is_near = self.shapes.is_uniform(data)
            && matches!(self.shapes.get(index), Shape::Affine(stride) if PICKED_STRIDES.contains(&stride));
        // The collector is not told of what a tile holds.
        let is_reference = element.scalar() == Scalar::Ptr;
        if is_near || is_reference || element.is_narrow() || self.lanes() < (BLOCK_BYTES / element.bytes()) as i32 {
            return None;
        }
        let inner = loops.innermost(evolution.homes[load]?)?;
        let mut rest = Linear::down_to(source, index, &|value| evolution.is_invariant(inner, value));
        let is_sum = rest.terms.iter().all(|&(_, coefficient)| coefficient == 1);
        let mut variables = evolution.induction_variables(source, inner);
        let variable = variables.find(|it| it.step == 1 && rest.remove(&it.param).is_some())?.param;
        let keeps_rows = |&around: &Loop| {
            (is_constant || !loops.all[around].stores[element as usize])
                && evolution.is_invariant_form(around, &rest)
                && [data, length].iter().all(|&value| evolution.is_invariant(around, value))
        };
        let scope = loops.around(loops.all[inner].header).take_while(keeps_rows).last()?;
        (is_sum && self.shapes.is_uniform(variable)).then_some((variable, scope))
    }

    /// Call it before a loop is entered.
    pub(super) fn empty_tiles(&mut self, scope: Loop) {
        let zero = self.builder.int(0);
        self.tiles.iter().filter(|tile| tile.scope == scope).for_each(|tile| self.builder.set(tile.filled, zero));
    }

    /// `None` if the load has no tile. What is in a tile was in bounds for every lane, and so needs no guard.
    pub(super) fn load_from_tile(
        &mut self,
        load: Value,
        element: Element,
        guard: Option<Value>,
        mask: Mask,
    ) -> Option<Value> {
        let tile = *self.tiles.iter().find(|tile| tile.load == load)?;
        let memory = self.worker_word(tile.word);
        let (induction, first, filled) =
            (self.scalar(tile.induction), self.builder.get(tile.first), self.builder.get(tile.filled));
        let column = self.builder.binary(Binary::Sub, induction, first);
        let is_there = self.builder.compare(Condition::Below, column, filled);
        let column = self.either(is_there, true, |this, is_there| {
            if is_there {
                return Some(column);
            }
            // The tile grows while the iterations follow each other and it has room. Otherwise it starts afresh.
            let builder = &mut this.builder;
            let is_next = builder.compare(Condition::Eq, column, filled);
            let has_room = builder.compare_with(Condition::Lt, filled, tile.columns as i64);
            let (grows, zero) = (builder.and(is_next, has_room), builder.int(0));
            let column = builder.select(grows, filled, zero);
            let first = builder.binary(Binary::Sub, induction, column);
            builder.set(tile.first, first);
            let added = this.fill(load, memory, column, guard, mask);
            let filled = this.builder.binary(Binary::Add, column, added);
            this.builder.set(tile.filled, filled);
            Some(column)
        })?;
        let start = self.builder.binary_with(Binary::Mul, column, self.lanes().into());
        let read = Op::Read(element, Region::Worker, Layout::Strided(1));
        Some(self.builder.push(read, Type::vector(element.scalar()), &[memory, start]))
    }

    /// Fills a block of columns, and returns how many. Near the end of any row it gathers one, which is not kept.
    fn fill(&mut self, load: Value, memory: Value, column: Value, guard: Option<Value>, mask: Mask) -> Value {
        let &[data, length, index] = self.source.parts(load).1 else { unreachable!("a load has three operands") };
        let element = Element::holding(self.source.ty(load).scalar);
        let (block, start) =
            (BLOCK_BYTES / element.bytes(), self.builder.binary_with(Binary::Mul, column, self.lanes().into()));
        let (indices, lengths) = (self.vector(index), self.vector(length));
        let room = self.builder.room(lengths, block.into());
        let some_overrun = self.any_beyond(indices, room);
        let added = self.either(some_overrun, false, |this, some_overrun| {
            if some_overrun {
                this.check_each_lane(guard, mask);
                let gathered = this.gather(element, [data, length, index]);
                this.write_worker(memory, start, gathered);
                return Some(this.builder.int(0));
            }
            let columns = this.builder.push(Op::Offset(element), Scalar::Ptr, &[memory, start]);
            this.transpose(element, [data, index], columns);
            Some(this.builder.int(block as i32))
        });
        added.expect("both arms count")
    }

    /// A loop over the lanes, a square of elements at a time.
    fn transpose(&mut self, element: Element, place: [Value; 2], columns: Value) {
        let (block, lanes) = (i64::from(BLOCK_BYTES / element.bytes()), self.builder.int(self.lanes()));
        self.spill(&place);
        self.for_each_step(lanes, block, |this, first_lane| {
            let mut args = vec![this.builder.push(Op::Offset(element), Scalar::Ptr, &[columns, first_lane])];
            for row in 0..block {
                let lane = this.builder.binary_with(Binary::Add, first_lane, row);
                let row = [0, 1].map(|position| this.lane_of(place[position], position, lane));
                args.push(this.builder.push(Op::Offset(element), Scalar::Ptr, &row));
            }
            this.builder.effect(Op::Transpose(element), &args);
        });
    }
}
