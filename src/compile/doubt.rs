//! Refuses the streams that the agent must leave to the JDK. A program that never asked for Sunda has not agreed to
//! copies of its atomics, nor to items that are finished one after another, so its items may wait for other threads.
//!
//! This is part of every compilation, and so holds for each kernel that a stream's lambda comes to have.

use super::{Error, Rules};
use crate::bytecode::Program;
use crate::front::{Assumption, Assumptions};
use crate::ir::{Action, Cause, Flow, Function, ObjectOp, Op};

const SUNDA: &str = "dev/sunda/internal/";

pub fn check(program: &dyn Program, rules: Rules, assumptions: &Assumptions, function: &Function) -> Result<(), Error> {
    if !rules.is_stream {
        return Ok(());
    }
    let assumed = assumptions.inputs.iter().filter_map(|input| match input.assumption {
        Assumption::Class(class) => Some(class),
        _ => None,
    });
    let classes: Vec<&str> = assumed.map(|class| program.class_name(class)).collect();
    let lambda = classes.iter().find(|name| !name.starts_with(SUNDA) && !name.starts_with("java/"));
    let owner = lambda.and_then(|name| name.split("$$Lambda").next()).unwrap_or("the JDK").replace('/', ".");
    doubt(assumptions, function).map_or(Ok(()), |doubt| Err(Error::InDoubt(format!("a stream of {owner} {doubt}"))))
}

/// What lies beyond an exit has not been read, so only a failure or a want of room is above suspicion.
fn doubt(assumptions: &Assumptions, function: &Function) -> Option<String> {
    let mut synchronizes = assumptions.reads_volatile;
    for inst in Flow::of(function).insts(function) {
        match function.values[inst].op {
            Op::Object(ObjectOp::Access(_, Action::Update(_) | Action::Set { is_volatile: true })) => {
                synchronizes = true
            }
            Op::Guard(exit) if matches!(function.exits[exit].cause, Cause::Unsupported(_) | Cause::Uninitialized) => {
                return Some(format!("may reach {} at {}", function.exits[exit].cause, function.exits[exit].place));
            }
            _ => {}
        }
    }
    synchronizes.then(|| "uses an atomic or a volatile field".into())
}
