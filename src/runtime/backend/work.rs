//! What is known before a launch about how long an item runs. A GPU cannot interrupt one, and no device can abandon it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use indexmap::IndexSet;

use crate::abi::Parameter;
use crate::abi::formulas::Formulas;
use crate::analysis::{Evolution, ExitTest, LaunchInvariants, Loop, Loops, limits_by_loop};
use crate::device::Shape;
use crate::front::is_users;
use crate::ir::{Cause, Deopt, Flow, Function, Resource, Scalar, Value};
use crate::pipeline::Error;
use crate::runtime::code::Code;

/// The instructions of an item on a card with a watchdog. A wave of such items takes under a fifth of a second, even
/// if all are of doubles and a multiprocessor does only two of those in a cycle.
const MAX_WATCHED_WORK: u64 = 1 << 18;
/// A loop that counts a long this far is not meant to get there, nor is one that counts to the last int.
const ENDLESS_LONG: u64 = 1 << 40;

/// The sizes of launch whose latest trial on the CPU was refused because nothing could bound it. Such a trial costs
/// nothing, and so may seem to have won.
#[derive(Default)]
pub struct Untried(AtomicU32);

impl Untried {
    pub fn has(&self, items: i32) -> bool {
        self.0.load(Relaxed) >> items.ilog2() & 1 != 0
    }

    pub fn set(&self, items: i32, is_untried: bool) {
        let size = 1 << items.ilog2();
        _ = if is_untried { self.0.fetch_or(size, Relaxed) } else { self.0.fetch_and(!size, Relaxed) };
    }
}

#[derive(Default)]
struct Slot(OnceLock<Result<Option<Work>, Error>>);

/// Refuses a launch one of whose items might outlast a card's watchdog.
pub fn check_items_are_short(code: &Code, inputs: &[u64], shapes: &[Shape]) -> Result<(), Error> {
    match most_instructions(code, inputs, shapes)? {
        0..=MAX_WATCHED_WORK => Ok(()),
        _ => Err(Error::TooLarge("an item's loops might outlast the watchdog of a card with a display".into())),
    }
}

/// Of an item in a launch with these inputs and arrays. It is `u64::MAX` if there is no bound.
pub fn most_instructions(code: &Code, inputs: &[u64], shapes: &[Shape]) -> Result<u64, Error> {
    Ok(work_of(code)?.as_ref().map_or(u64::MAX, |work| work.most(inputs, shapes)))
}

/// Whether an item may outgrow its stack after it has had an effect.
pub fn resumes_recursion(code: &Code) -> bool {
    #[derive(Default)]
    struct Slot(OnceLock<bool>);
    *code.slot::<Slot>().0.get_or_init(|| resumes_at(code, |deopt| deopt.cause == Cause::Full(Resource::Stack)))
}

/// Whether an item may leave the user's code after it has had an effect.
pub fn resumes_users_code(code: &Code) -> bool {
    #[derive(Default)]
    struct Slot(OnceLock<bool>);
    *code.slot::<Slot>().0.get_or_init(|| resumes_at(code, |deopt| is_users(&deopt.place)))
}

fn resumes_at(code: &Code, is_wanted: fn(&Deopt) -> bool) -> bool {
    let function = &code.analyzed.function;
    Flow::of(function)
        .insts(function)
        .any(|inst| function.resumes(inst) && function.deopt_of(inst).is_some_and(is_wanted))
}

/// Whether each loop counts towards a limit that it will reach. That may differ from item to item.
pub fn loops_end(code: &Code, inputs: &[u64]) -> bool {
    #[derive(Default)]
    struct Slot(OnceLock<Option<Vec<Vec<Value>>>>);
    let function = &code.analyzed.function;
    let is_within_reach = |&limit: &Value| {
        let bits = function.bits_of(limit).or_else(|| Some(inputs[function.input_of(limit)? as usize]));
        bits.is_none_or(|bits| match function.ty(limit).scalar {
            Scalar::I32 => (bits as i32).unsigned_abs() < i32::MAX as u32,
            _ => (bits as i64).unsigned_abs() < ENDLESS_LONG,
        })
    };
    let by_loop = code.slot::<Slot>().0.get_or_init(|| code.generate(|it| Ok(limits_by_loop(&it.function))).ok());
    by_loop.as_ref().is_some_and(|by_loop| by_loop.iter().all(|limits| limits.iter().any(is_within_reach)))
}

/// Whether every item ends, whatever it reads from memory.
pub fn has_only_counted_loops(code: &Code) -> Result<bool, Error> {
    Ok(work_of(code)?.is_some())
}

fn work_of(code: &Code) -> Result<&Option<Work>, Error> {
    let work = code.slot::<Slot>().0.get_or_init(|| code.generate(|analyzed| Ok(Work::of(&analyzed.function))));
    work.as_ref().map_err(Clone::clone)
}

/// Of a function whose loops all count between values that are fixed for a launch.
struct Work {
    /// Its results are the bounds that are not constants.
    formulas: Formulas,
    whole: Body,
}

/// The whole function, or one iteration of a loop.
struct Body {
    own_instructions: u64,
    loops: Vec<Counted>,
}

struct Counted {
    start: Bound,
    limit: Bound,
    test: ExitTest,
    iteration: Body,
}

#[derive(Clone, Copy)]
enum Bound {
    Constant(i64),
    Result(usize),
}

struct Finder<'a> {
    function: &'a Function,
    evolution: Evolution<'a>,
    fixed: &'a LaunchInvariants,
    results: IndexSet<Value>,
}

impl Work {
    /// `None` if the length of some loop depends on the item.
    pub fn of(function: &Function) -> Option<Work> {
        let flow = &Flow::of(function);
        let (loops, fixed) = (&Loops::of(function, flow), &LaunchInvariants::of(function, flow, &[]));
        let mut finder =
            Finder { function, evolution: Evolution::of(function, flow, loops), fixed, results: IndexSet::new() };
        let whole = finder.body(None)?;
        Some(Work { formulas: fixed.formulas(function, &Vec::from_iter(finder.results)), whole })
    }

    /// The most instructions of an item in a launch with these inputs and arrays.
    pub fn most(&self, inputs: &[u64], shapes: &[Shape]) -> u64 {
        let given = |parameter| match parameter {
            Parameter::Input(input) => inputs[input as usize],
            Parameter::Length(input) => shapes[inputs[input as usize] as usize].length as u64,
            _ => unreachable!("a fixed value depends on inputs alone"),
        };
        self.whole.instructions(&Vec::from_iter(self.formulas.evaluate(&given)))
    }
}

impl Finder<'_> {
    fn body(&mut self, of: Option<Loop>) -> Option<Body> {
        let Evolution { flow, loops, .. } = self.evolution;
        let own_blocks = flow.order.iter().filter(|&&block| loops.innermost(block) == of);
        let own_instructions = own_blocks.map(|&block| self.function.blocks[block].insts.len() as u64 + 1).sum();
        let inside = loops.all.iter().filter(|(_, data)| data.parent == of);
        Some(Body { own_instructions, loops: inside.map(|(inner, _)| self.counted(inner)).collect::<Option<_>>()? })
    }

    fn counted(&mut self, inner: Loop) -> Option<Counted> {
        let Finder { function, fixed, .. } = *self;
        let test = self.evolution.bounding_test(function, inner, |value| fixed.contains(function, value))?;
        let [start, limit] = [test.variable.start, test.limit].map(|value| {
            let constant = function.integer_of(value).map(Bound::Constant);
            constant.unwrap_or_else(|| Bound::Result(self.results.insert_full(value).0))
        });
        Some(Counted { start, limit, test, iteration: self.body(Some(inner))? })
    }
}

impl Body {
    fn instructions(&self, results: &[u64]) -> u64 {
        let of_loop = |each: &Counted| each.iterations(results).saturating_mul(each.iteration.instructions(results));
        self.loops.iter().map(of_loop).fold(self.own_instructions, u64::saturating_add)
    }
}

impl Counted {
    /// The test that ends the loop counts as an iteration.
    fn iterations(&self, results: &[u64]) -> u64 {
        let [start, limit] = [self.start, self.limit].map(|bound| match bound {
            Bound::Constant(value) => value,
            Bound::Result(index) => (results[index] as i32).into(),
        });
        self.test.most_runs(start, limit).unwrap_or(u64::MAX)
    }
}
