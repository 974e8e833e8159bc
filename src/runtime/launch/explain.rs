//! What a launch's kernel would do, in lines for people. Nothing runs, and nothing is logged.

use std::sync::atomic::Ordering::Relaxed;

use indexmap::IndexMap;

use super::{Launch, traffic};
use crate::abi::Items;
use crate::device::transfer;
use crate::front::{REFERENCE, WITHIN, Way, is_users};
use crate::ir::{Cause, Condition, Flow, Function, Op, Scalar, Value};
use crate::opt::TripCounts;
use crate::pipeline::{self, Generated, GpuOptions, Variant};
use crate::runtime::Failure;
use crate::runtime::backend::cpu::{self, Tuned};
use crate::runtime::backend::runner::{Runner, Stop};
use crate::runtime::code::Code;
use crate::runtime::marshal::Marshalled;
use crate::runtime::report::on_one_line;
use crate::runtime::report::statistics::Counter;
use crate::target::cpu::{Remark, SlowAccess};

/// A list names at most this many places.
const MAX_PLACES: usize = 12;

impl<'e> Launch<'_, 'e> {
    /// See [`Launch::explain_on`].
    pub(super) fn explain<R: Runner>(&mut self, ordinal: usize, is_count_open: bool) -> Result<String, Failure<'e>> {
        self.turn_to::<R>();
        let (count, mut runner) = (self.count, R::open(ordinal, 1, &self.mode)?);
        let describe = |code: &Code, marshalled: &Marshalled<'e>| {
            let items = 0..if is_count_open { longest_array(code, marshalled) } else { count };
            runner.prepare(code, marshalled, &items)?;
            let target = cpu::target(code).map_err(Stop::Refused)?;
            let generate = |analyzed: &_| pipeline::generate(analyzed, Variant::Rows, TripCounts::Short, target);
            let generated = code.generate(generate).map_err(Stop::Refused)?;
            let plan = if is_cpu::<R>() { cpu::nest_plan(code) } else { Vec::new() };
            let tuned = cpu::favourite(code).filter(|_| is_cpu::<R>());
            let remarks = tuned.map_or(&generated.remarks[..], |tuned| &tuned.remarks);
            let lines = [
                match plan.is_empty() {
                    true => lanes::<R>(code, &generated, tuned) + &slow_accesses::<R>(remarks),
                    false => format!("Lanes: {}\nNest: its checks are proved before it runs\n", plan.join("; ")),
                },
                deopts(&code.analyzed.function, tuned.filter(|_| plan.is_empty())),
                copies::<R>(code, marshalled, &items),
            ];
            Ok(lines.concat())
        };
        Ok(match self.inspect(true, describe)? {
            (kernel, Ok(details)) if kernel.is_abandoned.load(Relaxed) && !self.mode.is_strict => {
                format!("too many of its items have been handed back\n{details}")
            }
            (_, Ok(details)) => format!("\n{details}"),
            (_, Err(cause)) => on_one_line(&cause.to_string()) + "\n",
        })
    }
}

fn is_cpu<R: Runner>() -> bool {
    matches!(R::LAUNCHES, Counter::CpuLaunches)
}

/// A column counts for the objects of its zone, which are one fewer than its entries.
fn longest_array(code: &Code, marshalled: &Marshalled) -> i32 {
    let shapes: Vec<_> = marshalled.shapes().collect();
    let arrays = code.analyzed.uses.inputs.iter().filter(|(_, usage)| usage.is_some());
    let length = |(input, _): (&u32, _)| {
        shapes[marshalled.inputs[*input as usize] as usize].length
            - i32::from(code.analyzed.schema.supplies.contains_key(input))
    };
    arrays.map(length).fold(1, i32::max)
}

fn lanes<R: Runner>(code: &Code, generated: &Generated, tuned: Option<&Tuned>) -> String {
    let general = generated.records.lanes;
    match tuned.map_or(general, |tuned| tuned.lanes) {
        _ if !is_cpu::<R>() => "Lanes: one thread for each item\n".into(),
        1 if general > 1 => format!("Lanes: 1, since scalar code has proved faster than {general}\n"),
        1 if code.analyzed.may_spin => {
            "Lanes: 1, since a loop reads a volatile value, for which it may be waiting\n".into()
        }
        1 if code.analyzed.may_queue => {
            "Lanes: 1, since an item may be handed back after an atomic update for which others wait\n".into()
        }
        1 if code.analyzed.schema.nursery().is_some_and(|it| it.has_dense_references) => {
            "Lanes: 1, since its items keep references in arrays of their own, or in a recursion\n".into()
        }
        1 => "Lanes: 1, since the kernel is too large or its loops too full of branches for more, or the processor \
              has no vectors\n"
            .into(),
        lanes if tuned.is_some() => format!("Lanes: {lanes}, in code that is tuned for its launches\n"),
        lanes if generated.is_irregular => {
            format!("Lanes: {lanes}, or 1 if gathers, scatters or divergent loops make scalar code faster\n")
        }
        lanes => format!("Lanes: {lanes}\n"),
    }
}

fn slow_accesses<R: Runner>(remarks: &[Remark]) -> String {
    let places = |wanted: SlowAccess| -> Vec<String> {
        // A GPU has no tiles.
        let kind = |kind| if kind == SlowAccess::Tiled && !is_cpu::<R>() { SlowAccess::Gather } else { kind };
        let place = |remark: &Remark| on_one_line(remark.near.as_deref().unwrap_or("a line that is not known"));
        remarks.iter().filter(|it| kind(it.kind) == wanted).map(|remark| format!("at {}", place(remark))).collect()
    };
    let tiled = places(SlowAccess::Tiled);
    let tiled = if tiled.is_empty() { String::new() } else { list("Loads from transposed rows", tiled) };
    [list("Gathers", places(SlowAccess::Gather)), list("Scatters", places(SlowAccess::Scatter)), tiled].concat()
}

/// Those at places where the tuned variant, if there is one, still has any.
fn deopts(function: &Function, tuned: Option<&Tuned>) -> String {
    let (mut checks, mut hand_backs) = (Vec::new(), Vec::new());
    for inst in Flow::of(function).insts(function) {
        let (Op::Guard(deopt), &[condition, ..]) = function.parts(inst) else { continue };
        if tuned.is_some_and(|tuned| tuned.sites().iter().all(|site| site.place != function.deopts[deopt].place)) {
            continue;
        }
        let (cause, place) = (&function.deopts[deopt].cause, on_one_line(&function.deopts[deopt].place));
        match cause {
            Cause::Throws | Cause::ThrowsLater | Cause::MayCatch | Cause::NoClass
                if !function.always_deoptimizes(inst) =>
            {
                // Those that the call of the body makes have no line in the user's code.
                let is_users_own = !place.starts_with(REFERENCE) && place.split(WITHIN).any(is_users);
                checks.extend(is_users_own.then(|| format!("{} at {place}", kind_of_check(function, condition))))
            }
            Cause::NoHash => checks.push(format!("identity hash at {place}")),
            Cause::NewClass => checks.push(format!("class at {place}")),
            _ => hand_backs.push(format!("{cause} at {place}")),
        }
    }
    list("Checks", checks) + &list("Handed back", hand_backs)
}

fn kind_of_check(function: &Function, condition: Value) -> &'static str {
    let negated = if let (Op::Unary(_), &[negated]) = function.parts(condition) { Some(negated) } else { None };
    match (function.parts(condition), negated.map(|negated| function.parts(negated))) {
        ((Op::Compare(Condition::Below), _), _) => "index",
        (_, Some((Op::Compare(Condition::Eq), &[a, _])))
            if matches!(function.ty(a).scalar, Scalar::Ref | Scalar::Ptr) =>
        {
            "null"
        }
        // An object's number is an int by now.
        (_, Some((Op::Compare(Condition::Eq), &[_, b]))) if function.bits_of(b) == Some(0) => "null or zero",
        _ => "condition",
    }
}

fn copies<R: Runner>(code: &Code, marshalled: &Marshalled, items: &Items) -> String {
    let mut lines = match traffic::marshalled_bytes(code, marshalled) {
        0 => "Copied from objects: 0 bytes\n".into(),
        bytes => format!("Copied from objects: {bytes} bytes at each launch, and what changed goes back\n"),
    };
    if code.analyzed.schema.in_place.is_some() {
        return "Objects: used in place, on the Java heap\n".into();
    }
    if let (Way::Copied(reason), true) = (&code.analyzed.way, R::SHARES_HEAP) {
        lines.insert_str(0, &format!("Objects: copied, because {}\n", on_one_line(reason)));
    }
    let options = GpuOptions { assumes_checks: true, shares_memory: false };
    if let Ok(kernel) = code.generate(|analyzed| pipeline::generate_ptx(analyzed, options)) {
        let shapes = Vec::from_iter(marshalled.shapes());
        let [sent, fetched] = transfer::most_bytes(&kernel.interface, &marshalled.inputs, &shapes, items);
        let heading = if R::NEEDS_IDENTITY { "Copied to and from the card" } else { "A card would copy" };
        lines += &format!("{heading}: {sent} bytes in and up to {fetched} bytes out, for {} items\n", items.len());
    }
    lines
}

/// A heading with a count, and a line for each different entry.
fn list(heading: &str, entries: Vec<String>) -> String {
    let mut lines =
        if entries.is_empty() { format!("{heading}: none\n") } else { format!("{heading}: {}\n", entries.len()) };
    let mut counts: IndexMap<String, usize> = IndexMap::new();
    entries.into_iter().for_each(|entry| *counts.entry(entry).or_default() += 1);
    for (entry, &count) in counts.iter().take(MAX_PLACES) {
        lines += &if count > 1 { format!("  {entry} ({count} times)\n") } else { format!("  {entry}\n") };
    }
    if counts.len() > MAX_PLACES {
        lines += &format!("  and {} more places\n", counts.len() - MAX_PLACES);
    }
    lines
}
