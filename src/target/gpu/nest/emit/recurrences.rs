//! A team's loop that carries values.
//!
//! Each thread keeps its own total of what may be taken in any order. For the rest, such as a sum of floats, the
//! threads compute a chunk of terms and leave them in shared memory. The first thread then takes them in order. So the
//! loads are coalesced, and the bits stay Java's.

use super::super::plan::Spread;
use super::code::cell_bytes;
use super::teams::Team;
use super::{Copy, Emitter};
use crate::abi::gpu::VECTOR;
use crate::analysis::nest::{Axis, Carried, Recurrences};
use crate::ir::{Binary, Cell, Element, Native, Op, Scalar, Value};

/// The shared memory for a chunk's terms, without padding.
const MAX_TERM_BYTES: u32 = 16 << 10;
/// The iterations of the serial loop that are unrolled.
const UNROLLED: u32 = 16;

/// Where a chunk's terms lie.
struct Terms<'a> {
    recurrences: &'a Recurrences,
    /// The offset and the size of each term's elements.
    columns: Vec<(u32, u32)>,
    /// The first of the team's elements, in vectors.
    first_vector: Value,
}

impl Emitter<'_> {
    pub(super) fn run_recurrences(&mut self, team: &Team, spread: &Spread, recurrences: &Recurrences, copy: &mut Copy) {
        let Recurrences { reductions, ordered, .. } = recurrences;
        let sizes = recurrences.terms.iter().map(|&term| cell_bytes(self.nest.function.ty(term).scalar));
        let room = MAX_TERM_BYTES / (sizes.clone().sum::<u32>().max(1) * team.shape.block);
        let most = if team.shape.size > 32 { VECTOR } else { VECTOR * VECTOR };
        let count = 1 << spread.per_thread().min(most).min(room).ilog2();
        // The padding puts the teams of a warp in different banks.
        let (chunk, mut end) = (count * team.shape.size, team.exchange);
        let columns = Vec::from_iter(sizes.map(|bytes| {
            end += team.count() * (chunk + VECTOR) * bytes;
            (end - team.count() * (chunk + VECTOR) * bytes, bytes)
        }));
        self.reserve(end);
        let first_vector = self.code.with(Binary::Mul, team.number, chunk / VECTOR + 1);
        let terms = &Terms { recurrences, columns, first_vector };

        let mut starts = Vec::from_iter(reductions.iter().map(|&(carried, operator)| {
            let start = self.value(copy, carried.start);
            let zero = self.code.function.constant(self.code.scalar(start), 0);
            if let Binary::Add | Binary::Xor = operator { self.code.select(team.is_first, start, zero) } else { start }
        }));
        starts.extend(ordered.iter().map(|carried| self.value(copy, carried.start)));
        let bounds @ [_, limit] = self.bounds(spread.axis, copy);
        let results = self.count(bounds, chunk, &starts, |this, first, state| {
            let (totals, serial) = state.split_at(reductions.len());
            let mut shares = this.run_share(team, spread, copy, first, count);
            let mut nexts = Vec::from_iter(
                reductions
                    .iter()
                    .zip(totals)
                    .map(|(it, &total)| this.accumulate(spread.axis, it.0, total, &mut shares)),
            );
            if !ordered.is_empty() {
                this.write_terms(team, terms, &mut shares);
                this.code.barrier();
                let end = this.code.with(Binary::Add, first, chunk);
                let bounds = [first, this.code.binary(Binary::Min, end, limit)];
                this.code.begin_if(team.is_first, serial);
                let serial = this.finish_in_order(spread.axis, terms, bounds, copy, serial);
                nexts.extend(this.code.end(&serial));
                this.code.barrier();
            }
            nexts
        });

        let (totals, serial) = results.split_at(reductions.len());
        for (carried, &result) in ordered.iter().zip(serial) {
            copy.values.insert(carried.result, self.broadcast(team, result));
        }
        for (&(carried, operator), &total) in reductions.iter().zip(totals) {
            let all = self.code.int(team.shape.size);
            let combine = &mut |this: &mut Self, a, b| this.code.binary(operator, a, b);
            copy.values.insert(carried.result, self.combine_nodes(team, &[total], all, combine));
        }
    }

    /// Adds a thread's iterations to its own total.
    fn accumulate(&mut self, axis: Axis, carried: Carried, total: Value, shares: &mut [(Copy, Value)]) -> Value {
        let is_packed = |&(load, _): &(Value, bool)| {
            self.vector_loads.contains(&load) && self.nest.place(load).element == Element::I8
        };
        let bytes = self.nest.dot_product(axis, carried).filter(|factors| factors.iter().all(is_packed));
        let step = if bytes.is_some() { VECTOR as usize } else { 1 };
        shares.iter_mut().step_by(step).fold(total, |total, (copy, _)| {
            copy.values.insert(carried.param, total);
            let next = match bytes {
                None => self.value(copy, carried.next),
                Some(factors @ [(_, masks_left), (_, masks_right)]) => {
                    let [a, b] = factors.map(|(load, _)| {
                        let (address, zero) = (self.safe_address(load, copy), self.code.int(0));
                        let word = self.code.pure(Op::Offset(Element::I8), Scalar::Ptr, &address);
                        self.read(load, Element::I32, [word, zero])
                    });
                    self.code.pure(Op::Native(Native::Dot4 { masks_left, masks_right }), Scalar::I32, &[a, b, total])
                }
            };
            self.code.select(copy.is_active, next, total)
        })
    }

    fn write_terms(&mut self, team: &Team, terms: &Terms, shares: &mut [(Copy, Value)]) {
        let run = VECTOR.min(shares.len() as u32);
        let row = self.code.scaled(terms.first_vector, VECTOR / run, team.thread);
        for (number, (copy, _)) in (0..).zip(shares) {
            let distance = number / run * run * team.shape.size + number % run;
            for (&term, &(offset, bytes)) in terms.recurrences.terms.iter().zip(&terms.columns) {
                let value = self.value(copy, term);
                self.code.write_cell(Cell { offset: offset + distance * bytes, stride: run * bytes }, row, value);
            }
        }
    }

    /// Takes the ordered values through a chunk.
    fn finish_in_order(
        &mut self,
        axis: Axis,
        terms: &Terms,
        [first, end]: [Value; 2],
        outer: &Copy,
        state: &[Value],
    ) -> Vec<Value> {
        let length = self.code.binary(Binary::Sub, end, first);
        let (zero, whole) = (self.code.int(0), self.code.with(Binary::And, length, -i64::from(UNROLLED)));
        let parts = [([zero, whole], UNROLLED, VECTOR), ([whole, length], 1, 1)];
        parts.into_iter().fold(state.to_vec(), |state, (bounds, step, run)| {
            self.count(bounds, step, &state, |this, position, state| {
                let runs = this.code.with(Binary::Ushr, position, run.ilog2());
                let row = this.code.scaled(terms.first_vector, VECTOR / run, runs);
                let iteration = this.code.binary(Binary::Add, first, position);
                (0..step).fold(state.to_vec(), |state, number| {
                    let (Recurrences { ordered, terms: values, .. }, copy) = (terms.recurrences, &mut outer.clone());
                    copy.values.insert(this.nest.range(axis).counter, this.code.with(Binary::Add, iteration, number));
                    copy.values.extend(ordered.iter().map(|carried| carried.param).zip(state));
                    for (&term, &(offset, bytes)) in values.iter().zip(&terms.columns) {
                        let cell = Cell { offset: offset + number * bytes, stride: run * bytes };
                        copy.values.insert(term, this.code.read_cell(cell, row, this.nest.function.ty(term).scalar));
                    }
                    ordered.iter().map(|carried| this.value(copy, carried.next)).collect()
                })
            })
        })
    }
}
