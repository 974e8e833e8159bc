//! Emits the reads and writes of interleaved access groups: vectors that lie in memory in pieces, or lane by lane.

use std::fmt::{self, Write};

use super::memory::annotation;
use super::{Writer, lane_list};
use crate::ir::{Element, Region, Value};

impl Writer<'_> {
    /// Picks lanes from two vectors, which are given with their type. Returns the same for the result.
    pub(super) fn shuffle(&mut self, lane: &str, [a, b]: [&str; 2], picks: Vec<i32>) -> String {
        let (count, picks) = (picks.len(), lane_list(picks));
        self.step(&format!("<{count} x {lane}>"), format!("shufflevector {a}, {b}, <{count} x i32> {picks}"))
    }

    /// Joins vectors of `size` lanes, of which there are a power of two, until `left` of them are left.
    fn join(&mut self, lane: &str, mut parts: Vec<String>, mut size: usize, left: usize) -> Vec<String> {
        while parts.len() > left {
            size *= 2;
            let join = |pair: &[String]| self.shuffle(lane, [&pair[0], &pair[1]], (0..size as i32).collect());
            parts = parts.chunks(2).map(join).collect();
        }
        parts
    }

    pub(super) fn read_pieces(&mut self, element: Element, pieces: &[Value]) -> String {
        let (lane, size) = (self.ty(element.scalar().into()), self.function.lanes as usize / pieces.len());
        let (ty, note) = (format!("<{size} x {lane}>"), annotation(element, Region::Heap));
        let load = |&piece: &Value| self.step(&ty, format!("load {ty}, {}, align 1{note}", self.typed(piece)));
        let parts = pieces.iter().map(load).collect();
        format!("bitcast {} to {}", self.join(&lane, parts, size, 1)[0], self.vector_of(&lane))
    }

    pub(super) fn write_pieces(&mut self, element: Element, vector: Value, pieces: &[Value]) -> fmt::Result {
        let (lane, size) = (self.ty(element.scalar().into()), self.function.lanes as i32 / pieces.len() as i32);
        let (vector, note) = (self.typed(vector), annotation(element, Region::Heap));
        pieces.iter().zip(0..).try_for_each(|(&piece, number)| {
            let part = self.shuffle(&lane, [&vector; 2], (number * size..(number + 1) * size).collect());
            writeln!(self.text, "  store {part}, {}, align 1{note}", self.typed(piece))
        })
    }

    pub(super) fn weave(&mut self, element: Element, pointer: Value, vectors: &[Value]) -> fmt::Result {
        let (lane, lanes, count) = (self.element_type(element), self.function.lanes as usize, vectors.len());
        let mut parts: Vec<String> = vectors.iter().map(|&vector| self.as_stored(element, vector)).collect();
        parts.resize(count.next_power_of_two(), format!("{} poison", self.vector_of(&lane)));
        let halves = self.join(&lane, parts, lanes, 2);
        let picks = (0..lanes * count).map(|place| (place % count * lanes + place / count) as i32).collect();
        let (interleaved, note) =
            (self.shuffle(&lane, [&halves[0], &halves[1]], picks), annotation(element, Region::Heap));
        writeln!(self.text, "  store {interleaved}, {}, align {}{note}", self.typed(pointer), element.bytes())
    }
}
