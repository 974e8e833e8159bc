//! A team's reduction in the API's order: neighbours in pairs, then those results in pairs, and so on.
//!
//! The team takes a section of the items at a time. Threads combine their own runs in registers, and the levels above
//! those in shared memory. The sections' totals are then combined in the same way.

use super::super::plan::Spread;
use super::code::cell_bytes;
use super::teams::Team;
use super::{Copy, Emitter};
use crate::abi::gpu::VECTOR;
use crate::analysis::nest::Carried;
use crate::ir::{Binary, Cell, Scalar, Value};

type Operator<'o, E> = &'o mut dyn FnMut(&mut E, Value, Value) -> Value;

/// A level of the trees of a block's teams.
#[derive(Clone, Copy)]
struct Level {
    cell: Cell,
    /// The nodes that each team has room for, and those that it has.
    room: u32,
    count: Value,
}

impl Level {
    fn end(&self, team: &Team) -> u32 {
        (self.cell.offset + team.count() * self.room * self.cell.stride).next_multiple_of(16)
    }
}

impl Emitter<'_> {
    pub(super) fn run_tree(
        &mut self,
        team: &Team,
        spread: &Spread,
        total: Carried,
        operands: [Value; 2],
        copy: &mut Copy,
    ) {
        let (outer, [of_total, term]) = (&copy.clone(), operands.map(|it| self.nest.function.values[it].args[0]));
        // Nodes have the type of the operands, which may not be that of the total.
        let as_node = |this: &mut Self, value: Value| this.value_given(outer, &[(total.param, value)], of_total);
        let apply = |this: &mut Self, a, b| this.value_given(outer, &[(operands[0], a), (operands[1], b)], total.next);
        let operator: Operator<Self> = &mut |this, a, b| {
            let combined = apply(this, a, b);
            as_node(this, combined)
        };
        let (bounds @ [start, limit], identity) = (self.bounds(spread.axis, copy), self.value(copy, total.start));
        let (first_node, items) = (as_node(self, identity), self.code.binary(Binary::Sub, limit, start));
        let scalar = self.code.scalar(first_node);
        let (run, section) = (spread.per_thread().min(VECTOR), spread.per_thread() * team.shape.size);
        let cell = Cell { offset: team.exchange, stride: cell_bytes(scalar) };
        let sections = Level { cell, room: VECTOR * team.shape.size, count: self.code.parts(items, section) };
        let within = &Team { exchange: sections.end(team), ..*team };

        let last = self.count(bounds, section, &[first_node], |this, first, _| {
            let mut shares = this.run_share(team, spread, copy, first, spread.per_thread());
            let nodes = Vec::from_iter(shares.chunks_mut(run as usize).map(|run| {
                let leaves = Vec::from_iter(run.iter_mut().map(|(copy, _)| this.value(copy, term)));
                this.pairwise(&leaves, run[0].1, limit, operator)
            }));
            let rest = this.code.binary(Binary::Sub, limit, first);
            let count = this.code.parts(rest, run);
            let total = this.combine_nodes(within, &nodes, count, operator);
            let done = this.code.binary(Binary::Sub, first, start);
            let number = this.code.with(Binary::Ushr, done, section.ilog2());
            this.write_node(team, sections, team.is_first, number, total);
            vec![total]
        });
        let [zero, one] = [0, 1].map(|number| self.code.int(number));
        let (has_any, has_several) = (self.code.less(zero, items), self.code.less(one, sections.count));
        self.code.begin_if(has_several, &last);
        let root = self.climb(team, sections, scalar, operator);
        let root = self.code.end(&[root])[0];
        // No thread may still be writing the last section's total when the memory is next used.
        self.code.barrier();
        let result = apply(self, first_node, root);
        copy.values.insert(total.result, self.code.select(has_any, result, identity));
    }

    fn value_given(&mut self, outer: &Copy, bindings: &[(Value, Value)], value: Value) -> Value {
        let copy = &mut outer.clone();
        copy.values.extend(bindings.iter().copied());
        self.value(copy, value)
    }

    /// Gives every thread the total of the team's first `count` nodes. The threads' nodes take turns.
    pub(super) fn combine_nodes(
        &mut self,
        team: &Team,
        nodes: &[Value],
        count: Value,
        operator: Operator<Self>,
    ) -> Value {
        let (scalar, always) = (self.code.scalar(nodes[0]), self.code.function.constant(Scalar::Bool, 1));
        let cell = Cell { offset: team.exchange, stride: cell_bytes(scalar) };
        let level = Level { cell, room: nodes.len() as u32 * team.shape.size, count };
        for (turn, &node) in (0..).zip(nodes) {
            let position = self.code.with(Binary::Add, team.thread, turn * team.shape.size);
            self.write_node(team, level, always, position, node);
        }
        self.climb(team, level, scalar, operator)
    }

    fn write_node(&mut self, team: &Team, level: Level, condition: Value, position: Value, node: Value) {
        self.reserve(level.end(team));
        let row = self.code.scaled(team.number, level.room, position);
        self.code.begin_if(condition, &[]);
        self.code.write_cell(level.cell, row, node);
        self.code.end(&[]);
    }

    /// Combines a level that has just been written, four nodes to a thread, until one is left.
    fn climb(&mut self, team: &Team, level: Level, scalar: Scalar, operator: Operator<Self>) -> Value {
        self.code.barrier();
        let (run, Cell { offset, stride }) = (level.room.min(VECTOR), level.cell);
        let parents = level.room / run;
        let own = self.code.with(Binary::And, team.thread, parents - 1);
        let (row, first) = (self.code.scaled(team.number, parents, own), self.code.with(Binary::Mul, own, run));
        let cells = (0..run).map(|node| Cell { offset: offset + node * stride, stride: run * stride });
        let nodes = Vec::from_iter(cells.map(|cell| self.code.read_cell(cell, row, scalar)));
        let parent = self.pairwise(&nodes, first, level.count, operator);
        if parents == 1 {
            self.code.barrier();
            return parent;
        }
        let count = self.code.parts(level.count, run);
        let (above, limit) =
            (Level { cell: Cell { offset: level.end(team), stride }, room: parents, count }, self.code.int(parents));
        let has_parent = self.code.less(team.thread, limit);
        self.write_node(team, above, has_parent, own, parent);
        self.climb(team, above, scalar, operator)
    }

    /// Combines a power of two of nodes, which are numbered from `first`. Those from `limit` on are left out.
    fn pairwise(&mut self, nodes: &[Value], first: Value, limit: Value, operator: Operator<Self>) -> Value {
        if let [only] = *nodes {
            return only;
        }
        let (left, right) = nodes.split_at(nodes.len() / 2);
        let middle = self.code.with(Binary::Add, first, left.len() as u32);
        let (left, right) =
            (self.pairwise(left, first, limit, operator), self.pairwise(right, middle, limit, operator));
        let (has_right, both) = (self.code.less(middle, limit), operator(self, left, right));
        self.code.select(has_right, both, left)
    }
}
