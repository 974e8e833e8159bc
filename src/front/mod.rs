//! Bytecode to SSA.
//!
//! The root method is interpreted over symbolic values, block by block, and every call is inlined as it is met.
//! Constants fold on the way, so code behind a constant condition is never read. Whatever does not compile becomes
//! a deopt on its own path, and so costs nothing unless an item reaches it. Objects start as virtual objects, which are
//! nothing but their fields' values.

mod coverage;
mod deopt;
mod escape;
mod jdk;
mod parse;
mod recursion;
mod speculation;
mod views;

use std::rc::Rc;
use std::sync::Arc;

pub use deopt::guards::{REFERENCE, WITHIN, is_users};
pub use escape::locks::HOLDS_LOCK;
use escape::virtual_objects::Layout;
use indexmap::IndexSet;
pub use jdk::maths::{Implementation, JvmFunctions, JvmMaths, RoutineCall};
use parse::method_analysis::{Ahead, MethodAnalysis};
use parse::state::{HIDDEN_COUNT, Hidden, Slot, State};
use rustc_hash::{FxHashMap, FxHashSet};
pub use speculation::coverage::Arrival;
pub use speculation::inputs::{Assumption, Assumptions, Input, Source};
pub use speculation::log::{Site, SpeculationLog, Way};

use crate::bytecode::{ClassId, FieldId, Kind, Method, MethodId, Program, Root, Unresolved};
use crate::ir::{Builder, Cause, Element, Flow, Function, Linear, Op, Resource, Scalar, Snapshots, Value};

/// The most bytecode instructions that a kernel may have after inlining. A switch counts once for each range of keys,
/// and an instruction of the maths library or of a reduction's tree, or a value in a deopt's frames, counts an eighth.
pub const MAX_INSTRUCTIONS: usize = 20_000;
/// The deepest that calls may nest below the lambda's own method.
pub const MAX_CALL_DEPTH: usize = 64;

/// A kernel of more instructions than this will have no lanes, and take seconds to optimise. So it shares its methods.
const SHARED_FROM: usize = 6000;

/// Each failed speculation that shows only once another has been corrected costs a translation. Ordinary code takes
/// fewer than five.
const MAX_TRANSLATIONS: usize = 100;

/// Why a whole body cannot be compiled.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Refusal {
    #[error("it uses {construct} at {place}")]
    Unsupported { construct: String, place: String },
    #[error("it is past the limit of {limit} at {place}")]
    Limit { limit: String, place: String },
}

/// Why the translation of one path ends early.
enum Stop {
    /// Every item that comes this way deoptimises.
    Deoptimized,
    /// A speculation has failed, and there is no point in going on with this translation.
    Invalidated,
    Refused(Refusal),
}

type Outcome<T = ()> = Result<T, Stop>;

/// Translates the rest of an instruction, for one of the cases into which it has been split.
type Arm<'a, 'p, Case> = &'a mut dyn FnMut(&mut Translator<'p>, Case) -> Outcome;

/// A method that is being inlined.
struct Activation {
    id: MethodId,
    method: Arc<Method>,
    analysis: Rc<MethodAnalysis>,
    /// Where its slots start in the state.
    base: usize,
    pc: usize,
    /// The node of its graph that is being translated, and the loops whose headers have been.
    node: usize,
    loops: Vec<parse::control_flow::OpenLoop>,
    /// The first argument, if that is a reference input.
    subject: Option<Value>,
    /// Sunda's maths library is trusted to need no checks.
    is_library: bool,
}

impl Activation {
    /// The loops around the current instruction, outermost first.
    fn loops_around(&self) -> impl Iterator<Item = &parse::control_flow::OpenLoop> {
        let is_around = |header| header == self.node || self.analysis.graph.loops[&header].contains(&self.node);
        self.loops.iter().filter(move |open| is_around(open.node))
    }
}

#[derive(Clone, Copy)]
struct Constants {
    yes: Value,
    no: Value,
    null: Value,
    no_identity: Value,
}

/// What holds for a program however it is translated.
#[derive(Default)]
struct Memory {
    analyses: FxHashMap<MethodId, Rc<MethodAnalysis>>,
    layouts: FxHashMap<ClassId, Layout>,
    /// The loops within which an item could see another thread's write.
    spin_loops: FxHashSet<Site>,
}

impl Memory {
    /// `None` if the method has no code, or too much.
    fn analysis_of(&mut self, program: &mut dyn Program, id: MethodId) -> Option<Rc<MethodAnalysis>> {
        if let Some(known) = self.analyses.get(&id) {
            return Some(known.clone());
        }
        let mut analysis = MethodAnalysis::of(&program.method(id).0)?;
        // A walker would find a continuation's class in the place of this one.
        if program.walks_stack(id).unwrap_or(true) {
            analysis.obstacle = Some("within a method whose frame getClassContext looks at");
        }
        Some(self.analyses.entry(id).or_insert(Rc::new(analysis)).clone())
    }
}

struct Translator<'a> {
    program: &'a mut dyn Program,
    maths: JvmFunctions<'a>,
    routine_calls: Vec<RoutineCall>,
    builder: Builder<'a>,
    inputs: speculation::inputs::Inputs<'a>,
    speculations: &'a mut SpeculationLog,
    memory: &'a mut Memory,
    constants: Constants,
    /// The methods that are being inlined, outermost first.
    activations: Vec<Activation>,
    state: State,
    /// The descriptor of each array whose declared type is known.
    types: FxHashMap<Value, String>,
    /// The classes that a reference may have, where a test has left fewer than its site knows.
    narrowed: FxHashMap<Value, Vec<ClassId>>,
    /// The sets of classes to which references have been narrowed.
    promises: IndexSet<Vec<ClassId>>,
    literals: FxHashMap<Value, speculation::classes::Choices>,
    /// The fields that have been taken for inputs.
    fixed: FxHashSet<FieldId>,
    /// The classes of the objects whose locks have been left out.
    locked: FxHashSet<ClassId>,
    /// Offsets that must fall on whole elements, each with the number of its view array.
    unproved: Vec<(usize, Linear)>,
    /// Those that are open, outermost first.
    recursions: Vec<recursion::Recursion>,
    snapshots: Snapshots,
    inlined: recursion::Inlined,
    /// The `long[]` that holds suspended calls.
    stack: Option<Value>,
    replay: Option<deopt::guards::Replay>,
    unrolling: parse::unrolling::Unrolling,
    /// Counts the instructions that must not run twice.
    effects: usize,
    /// Counts what must stay even if every path deoptimises: the places whose code holds only for the classes seen so
    /// far, which a launch has to check, and the failures that a handler may catch, whose items reach nothing
    /// unsupported.
    kept: usize,
    /// The size of the code so far, in eighths of an instruction.
    spent: usize,
    /// How many of the instructions are the JDK's.
    of_jdk: usize,
    /// Whether a speculation has failed. The translation goes on only to find more such failures.
    is_invalidated: bool,
}

/// One item's code, with operations on objects.
pub struct Translation {
    pub function: Function,
    /// The descriptor of each array whose declared type is known.
    pub array_types: FxHashMap<Value, String>,
    /// The root is a method that the user named, and no lambda.
    pub is_method: bool,
    pub routine_calls: Vec<RoutineCall>,
    pub snapshots: Snapshots,
}

/// Translates the body of the launch. `assumptions` says for which launches the outcome holds, even a refusal.
pub fn translate(
    program: &mut dyn Program,
    maths: JvmFunctions,
    assumptions: &mut Assumptions,
    speculations: &mut SpeculationLog,
) -> Result<Translation, Refusal> {
    let unreadable = |assumptions: &mut Assumptions, missing: Unresolved| {
        assumptions.is_transient = matches!(missing, Unresolved::Exhausted);
        Refusal::Unsupported { construct: missing.to_string(), place: "its class".into() }
    };
    let root = program.check_stack().and_then(|()| program.root()).map_err(|cause| unreadable(assumptions, cause))?;
    let (method, _) = program.method(root.method);
    if let Some(construct) = parse::calls::obstacle(&method) {
        return Err(Refusal::Unsupported { construct, place: method.full_name() });
    }
    let mut memory = Memory::default();
    for _ in 0..MAX_TRANSLATIONS {
        speculations.coverage.update(program, &mut memory, &root);
        *assumptions = Assumptions::default();
        let stack = (!speculations.recursive.is_empty()).then(|| program.resolve_class(root.method, "[J")).transpose();
        let stack = stack.map_err(|cause| unreadable(assumptions, cause))?;
        let mut function = Function::new(1);
        let mut translator = Translator::new(program, maths, &mut function, assumptions, speculations, &mut memory);
        let outcome = translator.translate_root(&root, stack);
        if matches!(outcome, Ok(()) | Err(Stop::Deoptimized)) {
            translator.plan_unrolling();
            if !translator.is_invalidated {
                translator.prove_offsets();
            }
        }
        let Translator { is_invalidated, kept, routine_calls, types, snapshots, inlined, .. } = translator;
        let obstacle = match outcome {
            Err(Stop::Invalidated) => continue,
            _ if is_invalidated && !assumptions.is_transient => continue,
            Err(Stop::Refused(refusal)) => return Err(refusal),
            Err(Stop::Deoptimized) if kept == 0 => deopt::guards::decisive(function.deopts.values()),
            Ok(()) | Err(Stop::Deoptimized) => None,
        };
        if let Some((Cause::Unsupported(construct), place)) = obstacle {
            return Err(Refusal::Unsupported { construct, place });
        }
        if Flow::of(&function).insts(&function).count() > SHARED_FROM && inlined.share(speculations) {
            continue;
        }
        let is_method = root.extents.is_some();
        return Ok(Translation { function, array_types: types, is_method, routine_calls, snapshots });
    }
    let limit = format!("{MAX_TRANSLATIONS} attempts to follow its objects");
    Err(Refusal::Limit { limit, place: method.full_name() })
}

impl<'a> Translator<'a> {
    fn new(
        program: &'a mut dyn Program,
        maths: JvmFunctions<'a>,
        function: &'a mut Function,
        assumptions: &'a mut Assumptions,
        speculations: &'a mut SpeculationLog,
        memory: &'a mut Memory,
    ) -> Self {
        let mut builder = Builder::new(function, Function::ENTRY);
        let (null, no_identity) = (builder.number(Scalar::Ref, 0), builder.number(Scalar::I64, 0));
        let constants = Constants { yes: builder.truth(true), no: builder.truth(false), null, no_identity };
        let mut state = State {
            slots: vec![None; recursion::PINS],
            virtuals: FxHashMap::default(),
            hidden: [builder.int(0); HIDDEN_COUNT],
        };
        state.set(Hidden::Identity, no_identity);
        let (activations, types, narrowed, promises, literals, fixed) = Default::default();
        Translator {
            program,
            maths,
            routine_calls: Vec::new(),
            builder,
            inputs: speculation::inputs::Inputs::new(assumptions),
            speculations,
            memory,
            constants,
            activations,
            state,
            types,
            narrowed,
            promises,
            literals,
            fixed,
            locked: FxHashSet::default(),
            unproved: Vec::new(),
            recursions: Vec::new(),
            snapshots: Snapshots::default(),
            inlined: Default::default(),
            stack: None,
            replay: None,
            unrolling: Default::default(),
            effects: 0,
            kept: 0,
            spent: 0,
            of_jdk: 0,
            is_invalidated: false,
        }
    }

    /// `stack` is the class of `long[]`, if there is recursion.
    fn translate_root(&mut self, root: &Root, stack: Option<ClassId>) -> Outcome {
        let first = self.builder.new_block();
        self.builder.enter(first);
        let item = self.builder.push(Op::Item, Scalar::I32, &[]);
        let receiver = self.enter_root(root, item);
        let random = self.first_random_state(item);
        self.state.set(Hidden::Random, random);
        if let Some(class) = stack {
            self.memory.layouts.insert(class, Layout::Array(Kind::Long));
            let length = self.budget(Resource::Stack);
            self.stack = Some(self.allocate(class, length));
        }
        let slots = self.state.slots.len() - recursion::PINS;
        match self.speculations.shared.contains(&root.method) {
            true => self.recurse(root.method, slots)?,
            false => self.inline(root.method, slots, receiver, false)?,
        }
        if let Some(kind) = self.program.method(root.method).0.signature.result {
            let result = self.state.pop(kind);
            self.store_result(item, result);
        }
        Ok(())
    }

    fn current(&mut self) -> &mut Activation {
        self.activations.last_mut().expect("instructions are translated inside a method")
    }

    fn ahead(&mut self) -> &Ahead {
        let current = self.current();
        &current.analysis.ahead[current.pc]
    }

    fn local(&mut self, local: usize) -> &mut Slot {
        let slot = self.current().base + local;
        &mut self.state.slots[slot]
    }

    fn zero_like(&mut self, value: Value) -> Value {
        self.builder.number(self.builder.ty(value), 0)
    }
}

/// The type that holds a value of this kind on the operand stack.
fn scalar(kind: Kind) -> Scalar {
    match kind {
        Kind::Boolean | Kind::Byte | Kind::Char | Kind::Short | Kind::Int => Scalar::I32,
        Kind::Long => Scalar::I64,
        Kind::Float => Scalar::F32,
        Kind::Double => Scalar::F64,
        Kind::Reference => Scalar::Ref,
    }
}

/// How an array of this kind holds its elements.
pub fn element(kind: Kind) -> Element {
    match kind {
        Kind::Boolean | Kind::Byte => Element::I8,
        Kind::Char => Element::U16,
        Kind::Short => Element::I16,
        other => Element::holding(scalar(other)),
    }
}
