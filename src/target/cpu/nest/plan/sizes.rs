//! Estimates of how often each loop of a nest goes round, in a typical launch.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::abi::cpu::MAX_LOOPS;
use crate::analysis::nest::{Axes, Axis, Nest};
use crate::analysis::{AddRec, Specialization};
use crate::ir::{HeapOp, Op, Scalar, Value, evaluate};

/// The iterations of a loop that does not count.
const UNCOUNTED_TRIPS: f64 = 16.0;
/// A size that only the heap holds is taken to be the side of a square, within these.
const GUESSES: [f64; 2] = [64.0, 1024.0];

/// What is known of a typical launch.
#[derive(Default)]
pub struct Hints {
    pub launch: Specialization,
    /// As an earlier kernel measured them: a grid's width or 0, and then the extent of each loop inside an item.
    pub extents: Option<[u32; MAX_LOOPS]>,
    /// Whether the plan will be timed against another, and so may take a risk.
    pub is_challenger: bool,
    /// For tests: chance picks among the legal plans.
    pub seed: Option<u64>,
}

pub struct Sizes {
    /// On average, each time that the loop is entered. It is at least 1.
    pub trips: SecondaryMap<Axis, f64>,
    /// Whether any of them is a guess.
    pub is_guessed: bool,
    /// The ints that are the same throughout, and not guessed.
    values: FxHashMap<Value, i64>,
}

struct Estimator<'a> {
    nest: &'a Nest,
    hints: &'a Specialization,
    guess: f64,
    /// Each value's bits, and whether they rest on a guess.
    found: FxHashMap<Value, (u64, bool)>,
}

impl Sizes {
    pub fn of(nest: &Nest, Hints { launch: hints, extents, .. }: &Hints) -> Sizes {
        let items = hints.last_item.map_or(GUESSES[1], |last| f64::from(last) + 1.0);
        let side = if nest.width.is_some() { items.sqrt() } else { items };
        let guess = side.clamp(GUESSES[0], GUESSES[1]);
        let mut estimator = Estimator { nest, hints, guess, found: FxHashMap::default() };
        let measured = |at: u32| extents.map(|extents| f64::from(extents[at as usize])).filter(|&extent| extent > 0.0);
        let width = nest.width.map(|width| match (estimator.int(width), measured(0)) {
            ((_, true), Some(width)) => (width, false),
            (estimate, _) => estimate,
        });
        let columns = width.map_or(1.0, |(width, _)| width.clamp(1.0, items));
        let (trips, values) = Default::default();
        let mut sizes = Sizes { trips, values, is_guessed: width.is_some_and(|it| it.1) };
        for (axis, data) in &nest.loops {
            let Some(range) = data.range else {
                sizes.trips[axis] = UNCOUNTED_TRIPS;
                continue;
            };
            let [(start, is_start_guessed), (limit, is_limit_guessed)] = match axis.as_u32() {
                0 => [(0.0, false), ((items / columns).ceil(), false)],
                1 if width.is_some() => [(0.0, false), (columns, false)],
                _ => [range.start, range.limit].map(|bound| estimator.int(bound)),
            };
            let is_guessed = is_start_guessed || is_limit_guessed;
            let measured =
                (is_guessed && !nest.slides(axis)).then(|| measured(axis.as_u32() - nest.item_axis().as_u32()));
            sizes.trips[axis] =
                measured.flatten().unwrap_or((limit - start).max(if is_guessed { GUESSES[0] } else { 1.0 }));
            sizes.is_guessed |= is_guessed && measured.flatten().is_none();
            estimator.found.insert(range.counter, (((start + limit) / 2.0) as i32 as u32 as u64, false));
        }
        let is_fixed = |&value: &Value| nest.is_known(value) && nest.axes(value) == Axes::NONE;
        for value in
            nest.function.values.keys().filter(is_fixed).filter(|&it| nest.function.ty(it) == Scalar::I32.into())
        {
            if let (number, false) = estimator.int(value) {
                sizes.values.insert(value, number as i64);
            }
        }
        sizes
    }

    /// How many elements an access moves on in each iteration of a loop, if the hints tell.
    pub fn stride(&self, nest: &Nest, access: Value, axis: Axis) -> Option<i64> {
        let place = Some(nest.place(access)).filter(|place| !nest.axes(place.data).contains(axis))?;
        let step = AddRec::along(&nest.polynomial(place.index)?, nest.loops[axis].range?.counter)?.step;
        let is_told = step.terms.iter().flat_map(|(factors, _)| factors).all(|it| self.values.contains_key(it));
        is_told.then(|| step.evaluate(|factor| self.values[&factor] as i32).into())
    }
}

impl Estimator<'_> {
    fn int(&mut self, value: Value) -> (f64, bool) {
        let (bits, is_guessed) = self.bits(value);
        ((bits as i32).into(), is_guessed)
    }

    fn bits(&mut self, value: Value) -> (u64, bool) {
        if let Some(&found) = self.found.get(&value) {
            return found;
        }
        let (function, mut is_guessed) = (&self.nest.function, false);
        let exact = match function.parts(value) {
            (Op::Const(bits), _) => Some(bits),
            (Op::Input(input), _) => self.hints.values.get(&input).map(|&it| it as u64),
            (Op::Length, &[array]) => {
                let handle =
                    if let (Op::Heap(HeapOp::Address), &[handle]) = function.parts(array) { handle } else { array };
                function.input_of(handle).and_then(|input| self.hints.lengths.get(&input)).map(|&it| it as u64)
            }
            (op, args @ [first, ..]) if op.is_pure() => {
                let operands = Vec::from_iter(args.iter().map(|&arg| self.bits(arg)));
                is_guessed = operands.iter().any(|it| it.1);
                let operands = Vec::from_iter(operands.into_iter().map(|it| it.0));
                evaluate(op, function.ty(*first).scalar, function.ty(value).scalar, &operands)
            }
            _ => None,
        };
        let mask = u64::MAX >> (64 - function.ty(value).scalar.bits());
        let found = exact.map_or((self.guess as u64 & mask, true), |bits| (bits & mask, is_guessed));
        *self.found.entry(value).or_insert(found)
    }
}
