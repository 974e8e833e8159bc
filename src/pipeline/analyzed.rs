//! What the first half of the pipeline is given, and what it leaves for every variant of a kernel.

use crate::abi::heap::Schema;
use crate::analysis::{Uses, resumes_after_signal};
use crate::front::{self, Refusal, RoutineCall, Way};
use crate::ir::{Cause, Deopt, Flow, Function, Op, Resource, Resumption};

/// What the user's settings ask of a kernel. The default is that of a named device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    /// The user named no device, so no thread may be able to tell where an item ran.
    pub is_auto: bool,
    /// The body is that of a stream which the agent has taken from the JDK.
    pub is_stream: bool,
    pub maths: Maths,
    /// The device could use objects where they are.
    pub shares_heap: bool,
}

/// Whose bits `Math.exp` and its kin give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Maths {
    /// The same on every device.
    #[default]
    Portable,
    /// The running JVM's.
    Jvm,
}

/// The optimised code of one item.
pub struct Analyzed {
    pub function: Function,
    /// The same with its scratch memory laid out for a variant that has no lanes, if that differs. It is not optimised
    /// yet.
    pub(super) for_one_lane: Option<Function>,
    /// The same for an item that has a team of a GPU's threads, if that differs. It is not optimised yet either.
    pub(super) for_teams: Option<Function>,
    pub uses: Uses,
    pub schema: Schema,
    /// By zone: where the code depends on the classes of its objects.
    pub class_sites: Vec<Vec<front::Site>>,
    /// Whether an item may find a class uninitialised after it has stored, and so need a continuation.
    pub resumes_to_initialize: bool,
    /// Whether an item that is handed back may run code that the compiler has not seen, and so may wait for a lock.
    pub may_block: bool,
    /// Whether it lacks code that no item was seen to reach.
    pub is_pruned: bool,
    /// Whether an item may wait for a real volatile value, and so for another item. It must then have no lanes.
    pub may_spin: bool,
    /// Whether items that are handed back may wait for each other, through real atomics. As in a stream, no more of
    /// them may then be begun than there are threads.
    pub may_queue: bool,
    pub way: Way,
    /// The user asked for this method's code, so its text must hold all of its arithmetic.
    pub is_method: bool,
    /// Why no GPU can run it, if it calls the JVM's maths routines.
    pub(super) needs_host: Option<Refusal>,
}

impl Analyzed {
    /// Refuses a function with a deopt from which the JVM could not finish the item.
    pub(super) fn of(function: Function, flow: &Flow) -> Result<Analyzed, Refusal> {
        let deopts: Vec<&Deopt> = flow.insts(&function).filter_map(|inst| function.deopt_of(inst)).collect();
        for Deopt { cause, place, resumption, .. } in &deopts {
            if let Resumption::Blocked(obstacle) = resumption {
                let construct = format!("{cause}, after a store and {obstacle},");
                return Err(Refusal::Unsupported { construct, place: place.clone() });
            }
        }
        let may_spin = function.heap.is_some() && deopts.iter().any(|it| it.cause == Cause::Full(Resource::Patience));
        let may_block =
            may_spin || deopts.iter().any(|it| !matches!(it.cause, Cause::Throws | Cause::NoClass | Cause::Full(_)));
        Ok(Analyzed {
            uses: Uses::of(&function, flow),
            for_one_lane: None,
            for_teams: None,
            schema: Schema::default(),
            class_sites: Vec::new(),
            resumes_to_initialize: deopts
                .iter()
                .any(|it| matches!(it.cause, Cause::Uninitialized(_)) && it.resumption == Resumption::Continue),
            is_pruned: deopts.iter().any(|it| matches!(it.cause, Cause::Unreached { .. })),
            may_spin,
            may_queue: may_block && function.heap.is_some() && resumes_after_signal(&function, flow),
            way: Way::Undecided,
            may_block,
            is_method: false,
            needs_host: None,
            function,
        })
    }

    pub(super) fn check_for_gpu(&self) -> Result<(), Refusal> {
        assert!(self.function.heap.is_none(), "a GPU's kernel copies its objects");
        self.needs_host.clone().map_or(Ok(()), Err)
    }
}

/// The first of the calls whose routine the code still has, as a GPU's refusal.
pub(super) fn first_routine_call(function: &Function, calls: Vec<RoutineCall>) -> Option<Refusal> {
    let flow = Flow::of(function);
    let is_kept = |call: &RoutineCall| flow.insts(function).any(|it| function.values[it].op == Op::Apply(call.routine));
    let RoutineCall { method, place, .. } = calls.into_iter().find(is_kept)?;
    let construct = format!("the JVM's own {method}, which a GPU can replace only under -Dsunda.math=portable,");
    Some(Refusal::Unsupported { construct, place })
}
