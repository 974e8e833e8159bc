//! How lanes can run a loop that carries values from one iteration to the next.
//!
//! A sum of integers, a minimum or a maximum may be taken in any order, so each lane keeps its own. Any other
//! recurrence, such as a sum of floats, is finished one iteration at a time from the terms that the lanes computed.

use rustc_hash::FxHashSet;

use super::{Axis, Carried, Nest, Statement};
use crate::ir::{Binary, Element, Op, Scalar, Value};

#[derive(Clone, Default)]
pub struct Recurrences {
    pub reductions: Vec<(Carried, Binary)>,
    pub ordered: Vec<Carried>,
    /// The values that depend on the ordered ones, and those of their operands that lanes compute.
    pub serial: Vec<Value>,
    pub terms: Vec<Value>,
}

impl Nest {
    /// `None` if an access or another loop needs a carried value.
    pub fn recurrences(&self, axis: Axis) -> Option<Recurrences> {
        let (carried, mut found) = (&self.loops[axis].carried, Recurrences::default());
        let is_inside = |value: Value| self.axes(value).contains(axis);
        let takes = |value: Value, param: Value| self.sources([value], is_inside).contains(&param);
        let mut roots = Vec::new();
        for inner in self.within(axis).iter() {
            let data = &self.loops[inner];
            for statement in &data.body {
                if let Statement::Access(access) = *statement {
                    roots.extend([access, self.sites[&access].predicate.value]);
                }
            }
            if inner != axis {
                roots.extend(data.carried.iter().flat_map(|it| [it.start, it.next]).chain([data.predicate.value]));
            }
        }
        let needed = self.sources(roots, is_inside);
        for &each in carried {
            if needed.contains(&each.param) {
                return None;
            }
            let is_alone = carried
                .iter()
                .filter(|other| other.param != each.param)
                .all(|other| !takes(other.next, each.param) && !takes(each.next, other.param));
            let mut operator = None;
            let reduces = is_alone && self.reduces(each.next, each.param, &mut operator, &|it| takes(it, each.param));
            match operator.filter(|_| reduces) {
                Some(operator) => found.reductions.push((each, operator)),
                None => found.ordered.push(each),
            }
        }
        let is_serial = |value: Value| found.ordered.iter().any(|each| takes(value, each.param));
        let reached = self.sources(found.ordered.iter().map(|each| each.next), is_serial);
        let serial: FxHashSet<Value> = reached.iter().copied().filter(|&value| is_serial(value)).collect();
        (found.serial, found.terms) = reached.into_iter().partition(|value| serial.contains(value));
        found.terms.retain(|&term| is_inside(term) && !self.is_known(term));
        Some(found)
    }

    /// If a loop adds up products of bytes or shorts that lie side by side: the two loads, and for each whether it is
    /// taken without its sign.
    pub fn dot_product(&self, axis: Axis, Carried { param, next, .. }: Carried) -> Option<[(Value, bool); 2]> {
        let (Op::Binary(Binary::Add), &[a, b]) = self.function.parts(next) else { return None };
        let term = [(a, b), (b, a)].into_iter().find(|&(sum, _)| sum == param)?.1;
        let (Op::Binary(Binary::Mul), &[a, b]) = self.function.parts(term) else { return None };
        let factor = |value: Value| {
            let (load, is_unsigned) = match self.function.parts(value) {
                (Op::Binary(Binary::And), &[load, mask]) if self.function.integer_of(mask) == Some(0xFF) => {
                    (load, true)
                }
                _ => (value, false),
            };
            let (site, element) = (self.sites.get(&load)?, self.place(load).element);
            let suits = (element == Element::I8 || element == Element::I16 && !is_unsigned)
                && (site.axis, site.predicate.value) == (axis, self.loops[axis].predicate.value)
                && self.stride(load, axis) == Some(1)
                && !self.axes(site.predicate.value).meets(self.axes(load))
                && !self.accesses().any(|store| {
                    self.is_store(store) && self.sites[&store].axis >= axis && self.may_conflict(store, load)
                });
            suits.then_some((load, is_unsigned))
        };
        Some([factor(a)?, factor(b)?])
    }

    /// Whether a value is the parameter, combined with others by one operator that is associative and commutative.
    fn reduces(&self, value: Value, param: Value, known: &mut Option<Binary>, takes: &impl Fn(Value) -> bool) -> bool {
        use Binary::*;
        let scalar = self.function.ty(value).scalar;
        match self.function.parts(value) {
            _ if value == param => true,
            (Op::Binary(op), &[a, b]) if takes(a) != takes(b) && scalar != Scalar::Bool => {
                let op = if op == Sub && takes(a) { Add } else { op };
                let commutes = matches!(op, Min | Max) || scalar.is_integer() && matches!(op, Add | And | Or | Xor);
                let rest = if takes(a) { a } else { b };
                commutes && *known.get_or_insert(op) == op && self.reduces(rest, param, known, takes)
            }
            // Following both arms of each of many selects would take exponential time.
            (Op::Select, &[choice, a, b]) if !takes(choice) => {
                let (a_sources, b_sources) = (self.sources([a], takes), self.sources([b], takes));
                let longer = if a_sources.contains(&b) { Some(a) } else { b_sources.contains(&a).then_some(b) };
                takes(a) && takes(b) && longer.is_some_and(|longer| self.reduces(longer, param, known, takes))
            }
            _ => false,
        }
    }
}
