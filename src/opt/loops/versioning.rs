//! Loop versioning, which takes the bounds checks out of counted innermost loops.
//!
//! A test before the loop proves its checks for every iteration, and chooses a copy that has none. The original stays,
//! as cold code, for items that may throw and for the remainder of an unrolled copy. A loop with a safepoint gets a
//! second copy without one, for when it has few iterations. Where copies are unrolled, a small loop without checks gets
//! one too, and the checks of loaded indices are made for a whole batch of iterations at once.
//!
//! It needs loop-simplify form and LCSSA, and keeps only the latter. In outline:
//!
//! ```text
//! for (k = 0; k < n; k++) {            if (0 < n && base below length && n - 1 below length - base)
//!     guard base + k below length  =>      for (p = &a[base]; k < n; k++, p++) sum += *p
//!     sum += a[base + k]               for (; k < n; k++) { the original, cold }
//! }
//! ```

mod copies;
mod early;

use self::copies::{Original, Pointer, Tier};
use self::early::Early;
use super::expand::Expander;
use super::safepoints::STRIP_WORK;
use crate::analysis::{AddRec, Evolution, InductionVariable, Loop, Loops, index_into_far_table, place_of};
use crate::ir::{Binary, Block, Builder, Condition, Flow, Function, Linear, Op, Scalar, Value};

/// Larger loops gain too little for the code that a copy adds.
const MAX_LOOP_SIZE: usize = 400;
/// A loop is unrolled as far as these allow.
const UNROLLED_SIZE: usize = 240;
const MAX_UNROLL_FACTOR: usize = 16;
/// A loop that has neither loads nor checks gains only its own test, and is unrolled so many times less.
const ARITHMETIC_THRIFT: usize = 2;
/// What an unrolled copy leaves over goes to one that is unrolled so many times less.
const TIER_RATIO: i64 = 4;

struct Versioner<'a> {
    /// In the preheader.
    builder: Builder<'a>,
    evolution: &'a Evolution<'a>,
    expander: Expander<'a>,
    inner: Loop,
    variable: InductionVariable,
    unrolls: bool,
}

/// `unrolls` is for targets whose own compilers leave that to us.
pub fn version_loops(function: &mut Function, unrolls: bool) {
    let flow = &Flow::of(function);
    let loops = &Loops::of(function, flow);
    let evolution = &Evolution::of(function, flow, loops);
    for (inner, data) in loops.all.iter().filter(|(_, data)| data.has_guard || unrolls) {
        let size = function.insts_in(&data.blocks).count();
        let suits = size <= MAX_LOOP_SIZE && !function.blocks[data.header].is_cold && loops.is_innermost(inner);
        // The copies run only if the start is short of the limit, so a test of equality will do.
        let test = evolution.header_test_or_equality(function, inner);
        if let Some(test) = test.filter(|test| suits && evolution.is_invariant(inner, test.limit)) {
            let mut builder = Builder::new(function, flow.immediate_dominator(data.header));
            let expander = Expander::new(&mut builder, evolution, inner, test);
            Versioner { builder, evolution, expander, inner, variable: test.variable, unrolls }
                .version(&loops.blocks_in_order(flow, inner), size);
        }
    }
}

/// The index and the length of a bounds check.
fn checked_place(function: &Function, guard: Value) -> Option<[Value; 2]> {
    let (Op::Compare(Condition::Below), &[index, length]) = function.parts(function.values[guard].args[0]) else {
        return None;
    };
    Some([index, length])
}

/// The index and the length of a store, or of a load that is not speculative.
fn unspeculated_place(function: &Function, access: Value) -> Option<[Value; 2]> {
    let (op, &[_, length, index, ..]) = function.parts(access) else { return None };
    matches!(op, Op::Load { speculative: false, .. } | Op::Store(_)).then_some([index, length])
}

/// How many elements the second access lies past the first, if that is a constant. Both must be among those that are
/// always in bounds, so that neither index wraps.
fn distance_between(function: &Function, accesses: [Value; 2], in_bounds: &[[Value; 2]]) -> Option<i32> {
    let is_proved = |&access: &Value| unspeculated_place(function, access).is_some_and(|it| in_bounds.contains(&it));
    let ((element, data, first), second) = (place_of(function, accesses[0])?, place_of(function, accesses[1])?);
    let distance = Linear::of(function, second.2).distance_from(&Linear::of(function, first))?;
    ((element, data) == (second.0, second.1) && accesses.iter().all(is_proved)).then_some(distance as i32)
}

impl Versioner<'_> {
    /// `blocks` are the loop's, in order, so the header is first and the latch last.
    fn version(mut self, blocks: &[Block], size: usize) {
        let (last_iteration, mut is_safe) = (self.expander.last_iteration, self.expander.is_counted);
        let mut proved = Vec::new();
        // The header runs once more than the body, with the variable past its limit.
        for inst in self.insts(&blocks[1..]) {
            if let (Op::Guard(_), &[condition, ..]) = self.builder.function.parts(inst)
                && let Some(holds) = self.holds_throughout(condition)
            {
                is_safe = self.builder.and(is_safe, holds);
                proved.push(inst);
            }
        }
        let mut in_bounds: Vec<[Value; 2]> =
            proved.iter().filter_map(|&guard| checked_place(self.builder.function, guard)).collect();
        for place in self.shifted_places(blocks, &in_bounds) {
            if let Some(holds) = self.stays_below(place) {
                is_safe = self.builder.and(is_safe, holds);
                in_bounds.push(place);
            }
        }
        let count = self.builder.binary_with(Binary::Add, last_iteration, 1);
        let count = self.builder.convert(Scalar::I32, count);
        let tiers = self.tiers(blocks, size, count);
        let is_unrolled = tiers[0].factor > 1;
        let mut early = if is_unrolled { self.early(blocks, &proved, &in_bounds) } else { Early::default() };
        for load in std::mem::take(&mut early.unproved) {
            // Its check has been proved by other means, unless it is speculative anyway and so may be out of bounds.
            match unspeculated_place(self.builder.function, load).and_then(|place| self.stays_below(place)) {
                Some(holds) => is_safe = self.builder.and(is_safe, holds),
                None => early.unproved.push(load),
            }
        }
        // Each way out of an unrolled loop costs a GPU more than the header's test does.
        let exits = self.builder.function.successors(blocks).filter(|target| !blocks.contains(target)).count();
        let is_plain = !self.evolution.loops.all[self.inner].has_guard && exits == 1;
        if proved.is_empty() && early.guards.is_empty() && !(is_plain && is_unrolled) {
            return;
        }
        let checked = self.builder.function.blocks[self.builder.block].terminator.edges()[0].clone();
        let (pointers, variable) = (&self.pointers(blocks, &in_bounds), self.variable);
        let copy = |builder: &mut Builder, dropped: &[Value]| {
            // The collector could not be told of a pointer into the middle of a row that is used in place.
            let mut kept = builder.function.blocks[blocks[0]].insts.iter().filter(|inst| !dropped.contains(inst));
            let polls = kept.any(|&inst| builder.function.values[inst].op == Op::Poll);
            let pointers = if polls && builder.function.heap.is_some() { &[] } else { &pointers[..] };
            Original { blocks, variable, dropped, early: &early, pointers }.copy(builder, &tiers, checked.args.clone())
        };
        let mut unchecked = copy(&mut self.builder, &proved);
        if let Some(poll) =
            self.insts(&blocks[..1]).into_iter().find(|&it| self.builder.function.parts(it).0 == Op::Poll)
        {
            // The loops of a sparse matrix's rows are so short that even setting up a strip would show.
            proved.push(poll);
            let short = copy(&mut self.builder, &proved);
            let choice = self.builder.new_block();
            let builder = &mut Builder::new(self.builder.function, choice);
            let is_short = builder.compare_with(Condition::Lt, last_iteration, (STRIP_WORK / size) as i64);
            builder.branch_along(is_short, [short, unchecked]);
            unchecked = choice.into();
        }
        self.builder.branch_along(is_safe, [unchecked, checked]);
        blocks.iter().for_each(|&block| self.builder.function.blocks[block].is_cold = true);
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.evolution.is_invariant(self.inner, value)
    }

    /// Whether every iteration that goes on to another runs this instruction.
    fn is_in_every_iteration(&self, blocks: &[Block], inst: Value) -> bool {
        self.evolution.homes[inst].is_some_and(|home| self.evolution.flow.dominates(home, blocks[blocks.len() - 1]))
    }

    fn insts(&self, blocks: &[Block]) -> Vec<Value> {
        self.builder.function.insts_in(blocks).collect()
    }

    /// The copies for a loop of `count` iterations, the most unrolled first.
    fn tiers(&mut self, blocks: &[Block], size: usize, count: Value) -> Vec<Tier> {
        let is_arithmetic = |&inst: &Value| self.builder.function.values[inst].op.is_pure();
        let thrift = if self.insts(blocks).iter().all(is_arithmetic) { ARITHMETIC_THRIFT } else { 1 };
        let most = if self.unrolls { (UNROLLED_SIZE / size).min(MAX_UNROLL_FACTOR) / thrift } else { 1 };
        let known = self.builder.function.integer_of(count);
        let longest = 1 << known.unwrap_or(i64::MAX).min(most as i64).max(1).ilog2();
        let shorter = longest / TIER_RATIO;
        let has_rest = shorter > 1 && known.is_none_or(|count| count % longest >= shorter);
        let tier = |factor: i64| {
            let distance = self.builder.chain(count, &[(Binary::And, -factor), (Binary::Mul, self.variable.step)]);
            Tier { factor, stop: self.builder.binary(Binary::Add, self.variable.start, distance) }
        };
        std::iter::once(longest).chain(has_rest.then_some(shorter)).map(tier).collect()
    }

    /// The indices and lengths of the accesses to rows that share an array. They have no check of their own: each is
    /// a fixed start plus an index that is checked against its row's length.
    fn shifted_places(&self, blocks: &[Block], checked: &[[Value; 2]]) -> Vec<[Value; 2]> {
        let function = &*self.builder.function;
        let is_checked = |value: Value| checked.iter().any(|&[index, _]| index == value);
        let place = |access: Value| {
            let [index, length] = unspeculated_place(function, access)?;
            let (Op::Binary(Binary::Add), &[a, b]) = function.parts(index) else { return None };
            let is_shifted = self.is_invariant(a) && is_checked(b) || self.is_invariant(b) && is_checked(a);
            (is_shifted && !is_checked(index)).then_some([index, length])
        };
        function.insts_in(&blocks[1..]).filter_map(place).collect()
    }

    fn stays_below(&mut self, place: [Value; 2]) -> Option<Value> {
        self.expander.always(&mut self.builder, Condition::Below, place)
    }

    /// A condition of the preheader that implies a guard's condition in every iteration.
    fn holds_throughout(&mut self, condition: Value) -> Option<Value> {
        match self.builder.function.parts(condition) {
            (Op::Const(_), _) => None,
            _ if self.is_invariant(condition) => Some(condition),
            (Op::Compare(test), &[a, b]) => self.expander.always(&mut self.builder, test, [a, b]),
            _ => None,
        }
    }

    /// The accesses whose addresses are worth carrying from one iteration to the next, as pointers. The index must not
    /// wrap, and one that is used in every iteration cannot, since it is in bounds each time.
    fn pointers(&mut self, blocks: &[Block], in_bounds: &[[Value; 2]]) -> Vec<Pointer> {
        let mut insts = self.insts(blocks);
        // A CPU looks ahead of these, for which it needs their places in their arrays.
        let indices = insts.iter().filter_map(|&load| index_into_far_table(self.builder.function, load));
        let indices = Vec::from_iter(indices.filter(|_| !self.unrolls));
        insts.retain(|access| !indices.contains(access));
        let mut pointers: Vec<Pointer> = Vec::new();
        for access in insts {
            let function = &*self.builder.function;
            let mut near = pointers.iter_mut().filter_map(|pointer| {
                let distance = distance_between(function, [pointer.accesses[0].0, access], in_bounds)?;
                Some((pointer, distance))
            });
            match near.next() {
                Some((pointer, distance)) => pointer.accesses.push((access, distance)),
                None => pointers.extend(self.pointer(blocks, in_bounds, access)),
            }
        }
        pointers
    }

    fn pointer(&mut self, blocks: &[Block], in_bounds: &[[Value; 2]], access: Value) -> Option<Pointer> {
        let (element, data, index) = place_of(self.builder.function, access)?;
        let place = unspeculated_place(self.builder.function, access)?;
        let is_proved = in_bounds.contains(&place) || self.is_in_every_iteration(blocks, access);
        let recurrence = self.expander.recurrence(&mut self.builder, index);
        let AddRec { start, step } = recurrence.filter(|_| is_proved && self.is_invariant(data))?;
        let advance = Op::Offset(element);
        let start = self.builder.push(advance, Scalar::Ptr, &[data, start]);
        Some(Pointer { accesses: vec![(access, 0)], advance, start, step })
    }
}
