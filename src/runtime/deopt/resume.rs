//! Finishes an item on the JVM from the frames with which it left the device, after it has had an effect.
//!
//! Each frame's continuation calls the next, so the JVM's stack becomes what it would have been all along.

use std::sync::Arc;

use crate::bytecode::{Entry, Kind, MethodId, Moment};
use crate::ir::Frame;
use crate::jvm::{Defined, Env, JavaValue, Object, Symbols, Thrown};

/// Frames are put on the stack this many at a time, since a continuation takes several times the room of its original.
const MAX_NESTED: usize = 128;
/// HotSpot's default limit on a stack trace.
const MAX_TRACED: usize = 1024;

/// What a method returned, or threw.
type Outcome<'e> = Result<Option<JavaValue<'e>>, Thrown<'e>>;

/// `values` fill the live slots of the frames, in order. The outcome is the outermost frame's.
pub fn finish<'e>(env: Env<'e>, symbols: &Symbols, frames: &[Frame], mut values: Vec<JavaValue<'e>>) -> Outcome<'e> {
    symbols.seed_thread(env)?;
    let mut outcome = None;
    for (done, nested) in frames.rchunks(MAX_NESTED).enumerate() {
        let own = values.split_off(values.len() - nested.iter().map(|frame| frame.live.len()).sum::<usize>());
        let next = run_nested(env, symbols, nested, own, outcome.as_ref());
        if let Err(thrown) = &next
            && !matches!(&outcome, Some(Err(earlier)) if earlier.0.is(&thrown.0))
        {
            for frame in frames.iter().rev().skip((done + 1) * MAX_NESTED).take(MAX_TRACED - MAX_NESTED) {
                symbols.insert_frame(thrown, MethodId::from_u32(frame.method), frame.pc);
            }
        }
        outcome = Some(next);
    }
    outcome.expect("an exit has a frame")
}

/// `called` is how the call in the last frame has ended, if that frame is inside one.
fn run_nested<'e>(
    env: Env<'e>,
    symbols: &Symbols,
    frames: &[Frame],
    values: Vec<JavaValue<'e>>,
    called: Option<&Outcome<'e>>,
) -> Outcome<'e> {
    let size = |frame: &Frame| frame.local_count + frame.stack_depth + 1;
    // A result that is pushed may take one slot more than the link that it replaces.
    let mut slots = Slots::new(env, frames.iter().map(size).sum::<usize>() + 1)?;
    let (mut values, mut at, mut outermost) = (values.iter(), 0, None::<Arc<Defined>>);
    for (depth, frame) in frames.iter().enumerate() {
        frame.live.iter().zip(&mut values).try_for_each(|(slot, value)| slots.set(at + slot, value))?;
        let (link, mut entry) =
            (at + size(frame) - 1, Entry { pc: frame.pc, stack_depth: frame.stack_depth, moment: Moment::Before });
        match called {
            _ if depth + 1 < frames.len() => entry.moment = Moment::InCall,
            None => {}
            Some(Err(thrown)) => {
                entry.moment = Moment::CallThrew;
                slots.set(link, &(&thrown.0).into())?;
            }
            Some(Ok(result)) => {
                entry.pc += 1;
                if let Some(result) = result {
                    entry.stack_depth +=
                        1 + usize::from(matches!(result, JavaValue::Number(it) if it.kind().is_wide()));
                    slots.set(link, result)?;
                }
            }
        }
        let continuation = symbols.continuation(env, MethodId::from_u32(frame.method), entry)?;
        match outermost {
            None => outermost = Some(continuation),
            Some(_) => slots.set(at - 1, &(&continuation.handle(env)?).into())?,
        }
        at = link + 1;
    }
    outermost.expect("no chunk is empty").run(&env.long_array(&slots.numbers)?, &slots.references)
}

/// The slots of some frames, as continuations take them.
struct Slots<'e> {
    numbers: Vec<u64>,
    references: Object<'e>,
}

impl<'e> Slots<'e> {
    fn new(env: Env<'e>, count: usize) -> Result<Self, Thrown<'e>> {
        Ok(Slots { numbers: vec![0; count], references: env.null_array(count as i32)? })
    }

    fn set(&mut self, slot: usize, value: &JavaValue<'e>) -> Result<(), Thrown<'e>> {
        match value {
            JavaValue::Number(number) => self.numbers[slot] = number.bits(),
            JavaValue::Reference(_) => self.references.set_element(Kind::Reference, slot as i32, value)?,
        }
        Ok(())
    }
}
