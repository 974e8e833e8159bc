//! Gives each item a team of threads. They all run the item's own code, and so all have its values, but only the first
//! touches what the nest stores. They share out the iterations of the chosen loops.
//!
//! Control flow around a barrier is the same for the whole block. Predicates only mask accesses.

use super::super::launch::Teams;
use super::super::plan::{Carry, Spread};
use super::code::cell_bytes;
use super::{Copy, Emitter};
use crate::abi::gpu::{Extent, Geometry, VECTOR};
use crate::analysis::nest::{Axis, Statement};
use crate::ir::{Argument, Binary, Cell, Native, Op, Value};

#[derive(Clone, Copy)]
pub struct Team {
    pub shape: Teams,
    /// Which of its block's teams it is, and which of the team's threads this one is.
    pub number: Value,
    pub thread: Value,
    pub is_first: Value,
    /// Where the shared memory begins through which threads pass values. Each use of it ends in a barrier.
    pub exchange: u32,
}

impl Team {
    /// The teams in a block.
    pub fn count(&self) -> u32 {
        self.shape.block / self.shape.size
    }
}

impl Emitter<'_> {
    pub(super) fn run_teams(&mut self, shape: Teams) -> Geometry {
        let [block, thread] = [Native::BlockInGrid, Native::ThreadInBlock].map(|place| self.given(Op::Native(place)));
        let ([number, thread], one) = (self.code.split(thread, shape.size), self.code.int(1));
        let mut team = Team { shape, number, thread, is_first: self.code.less(thread, one), exchange: 0 };
        // With one team, nothing that decides a barrier may seem to vary within the block.
        team.number = if team.count() == 1 { self.code.int(0) } else { number };
        for (&data, place) in &self.nest.scratch {
            let (stride, first) =
                (cell_bytes(place.element.scalar()), self.code.with(Binary::Mul, team.number, shape.scratch));
            self.scratch.insert(data, (Cell { offset: team.exchange, stride }, first));
            team.exchange += team.count() * shape.scratch * stride;
        }
        self.reserve(team.exchange);

        let [begin, end] = [Argument::Begin, Argument::End].map(|bound| self.given(Op::Argument(bound)));
        let offset = self.code.scaled(block, team.count(), team.number);
        let (item, last) = (self.code.binary(Binary::Add, begin, offset), self.code.with(Binary::Sub, end, 1));
        let copy = &mut Copy::new(self.code.less(item, end));
        copy.values.insert(self.nest.range(Axis::OUTERMOST).counter, self.code.binary(Binary::Min, item, last));
        self.pinned = shape.axes;
        self.run_together(&team, Axis::OUTERMOST, copy);
        Geometry { threads: shape.block, sides: vec![(Extent::Items, 1)], tiles_per_block: team.count() }
    }

    /// Runs a loop's body. Returns the accesses that no barrier has followed.
    fn run_together(&mut self, team: &Team, axis: Axis, copy: &mut Copy) -> Vec<Value> {
        let (nest, mut recent) = (self.nest, Vec::new());
        for &statement in &nest.loops[axis].body {
            let accesses = match statement {
                Statement::Access(access) => vec![access],
                Statement::Loop(inner) => nest.accesses_in(nest.within(inner)).collect(),
            };
            self.order(&mut recent, &accesses);
            let is_stored = accesses.iter().any(|&access| nest.is_stored_through(nest.place(access).data));
            match statement {
                Statement::Loop(inner) if nest.within(inner).meets(team.shape.axes) => {
                    match team.shape.spread(self.plan, inner) {
                        Some(spread) => self.share_out(team, spread, copy),
                        None => self.repeat_together(team, inner, &accesses, copy),
                    }
                }
                _ if is_stored => self.run_on_first(team, statement, copy),
                _ => self.run(&[statement], std::slice::from_mut(copy)),
            }
            recent.extend(accesses);
        }
        recent
    }

    /// Puts a barrier between the recent accesses and the next, if one of them may depend on another.
    fn order(&mut self, recent: &mut Vec<Value>, next: &[Value]) {
        let nest = self.nest;
        let conflict =
            |a: Value, b: Value| nest.place(a).data == nest.place(b).data && (nest.is_store(a) || nest.is_store(b));
        if recent.iter().any(|&a| next.iter().any(|&b| conflict(a, b))) {
            self.code.barrier();
            recent.clear();
        }
    }

    fn repeat_together(&mut self, team: &Team, axis: Axis, accesses: &[Value], copy: &mut Copy) {
        let (data, bounds, starts) = (&self.nest.loops[axis], self.bounds(axis, copy), self.starts(axis, copy));
        let results = self.count(bounds, 1, &starts, |this, counter, params| {
            let inner = &mut copy.clone();
            inner.values.insert(this.nest.range(axis).counter, counter);
            inner.values.extend(data.carried.iter().map(|carried| carried.param).zip(params.iter().copied()));
            let recent = &mut this.run_together(team, axis, inner);
            this.order(recent, accesses);
            this.nexts(axis, inner)
        });
        self.bind_results(axis, copy, &results);
    }

    /// The first thread runs the statement, and passes its results to the others. So they agree even if items race.
    fn run_on_first(&mut self, team: &Team, statement: Statement, copy: &mut Copy) {
        let mut first = [self.narrow(copy, team.is_first)];
        self.run(&[statement], &mut first);
        let results = match statement {
            Statement::Access(access) => Vec::from_iter((!self.nest.is_store(access)).then_some(access)),
            Statement::Loop(axis) => self.nest.loops[axis].carried.iter().map(|carried| carried.result).collect(),
        };
        for value in results {
            copy.values.insert(value, self.broadcast(team, first[0].values[&value]));
        }
    }

    /// Gives every thread the first one's value.
    pub(super) fn broadcast(&mut self, team: &Team, value: Value) -> Value {
        let scalar = self.code.scalar(value);
        let cell = Cell { offset: team.exchange, stride: cell_bytes(scalar) };
        self.reserve(cell.offset + team.count() * cell.stride);
        self.code.begin_if(team.is_first, &[]);
        self.code.write_cell(cell, team.number, value);
        self.code.end(&[]);
        self.code.barrier();
        let shared = self.code.read_cell(cell, team.number, scalar);
        self.code.barrier();
        shared
    }

    fn share_out(&mut self, team: &Team, spread: &Spread, copy: &mut Copy) {
        match &spread.carry {
            Carry::Recurrences(recurrences) => self.run_recurrences(team, spread, recurrences, copy),
            &Carry::Tree { total, operands } => self.run_tree(team, spread, total, operands, copy),
            Carry::Nothing => {
                let [start, limit] = self.bounds(spread.axis, copy);
                let start = self.code.binary(Binary::Add, start, team.thread);
                self.count([start, limit], team.shape.size, &[], |this, counter, _| {
                    let mut inner = [copy.clone()];
                    inner[0].values.insert(this.nest.range(spread.axis).counter, counter);
                    this.run(&[Statement::Loop(spread.outer)], &mut inner);
                    Vec::new()
                });
            }
        }
    }

    /// Runs a thread's share of the iterations from `first` on, as so many copies. They come in runs of neighbours, and
    /// the threads' runs take turns. Returns each copy with its iteration, which may be past the limit.
    pub(super) fn run_share(
        &mut self,
        team: &Team,
        spread: &Spread,
        outer: &mut Copy,
        first: Value,
        count: u32,
    ) -> Vec<(Copy, Value)> {
        let (run, limit) = (count.min(VECTOR), self.bounds(spread.axis, outer)[1]);
        let has_vectors = run == VECTOR && team.shape.has_vector_loads;
        self.vector_loads = spread.vector_loads(self.nest).filter(|_| has_vectors).collect();
        let has_vectors = !self.vector_loads.is_empty();
        let own = self.code.scaled(team.thread, run, first);
        let (mut copies, iterations): (Vec<Copy>, Vec<Value>) = (0..count)
            .map(|number| {
                let (start, lane) =
                    (self.code.with(Binary::Add, own, number / run * run * team.shape.size), number % run);
                let iteration = self.code.with(Binary::Add, start, lane);
                // A vector is all within the limit or all past it.
                let (leader, length, rest) = if has_vectors { (start, VECTOR, lane) } else { (iteration, 1, 0) };
                let (is_there, last) = (self.code.less(leader, limit), self.code.with(Binary::Sub, limit, length));
                let (mut copy, clamped) = (self.narrow(outer, is_there), self.code.binary(Binary::Min, leader, last));
                copy.values.insert(self.nest.range(spread.axis).counter, self.code.with(Binary::Add, clamped, rest));
                (copy, iteration)
            })
            .unzip();
        self.run(&self.nest.loops[spread.axis].body, &mut copies);
        copies.into_iter().zip(iterations).collect()
    }
}
