//! A bound on the instructions that an item runs, which is known before the launch. A GPU cannot interrupt an item.

use std::sync::OnceLock;

use indexmap::IndexSet;

use crate::abi::Parameter;
use crate::abi::formulas::Formulas;
use crate::analysis::{Evolution, ExitTest, LaunchInvariants, Loop, Loops};
use crate::device::Shape;
use crate::ir::{Flow, Function, Value};
use crate::pipeline::Error;
use crate::runtime::code::Code;

/// The instructions of an item on a card with a watchdog. A wave of such items takes under a fifth of a second, even
/// if all are of doubles and a multiprocessor does only two of those in a cycle.
const MAX_WATCHED_WORK: u64 = 1 << 18;

#[derive(Default)]
struct Slot(OnceLock<Result<Option<Work>, Error>>);

/// Refuses a launch one of whose items might outlast a card's watchdog.
pub fn check_items_are_short(code: &Code, inputs: &[u64], shapes: &[Shape]) -> Result<(), Error> {
    match work_of(code)? {
        Some(work) if work.most(inputs, shapes) <= MAX_WATCHED_WORK => Ok(()),
        _ => Err(Error::TooLarge("an item's loops might outlast the watchdog of a card with a display".into())),
    }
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
