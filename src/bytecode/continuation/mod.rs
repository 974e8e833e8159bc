//! Makes a class whose one method is the rest of a Java method, from some instruction on, for the JVM to run.
//!
//! The method takes `(long[] numbers, Object[] references, int at)` and finds the frame's slots, locals first, from
//! `at` on in one array or the other. Every reference in it is an `Object`, so it verifies wherever it starts, and may
//! hold an object whose constructor has not run. What names a class or a member becomes an `invokedynamic`, which
//! Java's `Sites` links with the rights of the original class.

mod body;
mod opcodes;
mod stack_walker;
mod writer;

use rustc_hash::FxHashMap;

use self::opcodes::*;
pub use self::stack_walker::hook_stack_walker;
use self::writer::{Header, Label, TooLarge, Writer};
use super::stacks::{Stack, on_stack, push, stacks};
use super::{Code, Instruction, Kind, Malformed, Method, Number, Shuffle, Signature};
use crate::bytecode::names;

const STATE: &str = "([J[Ljava/lang/Object;I)";
const STATE_SLOTS: usize = 3;
const METHOD_HANDLE: &str = "java/lang/invoke/MethodHandle";
/// What a continuation pushes beyond the original's stack.
const SPARE_STACK: usize = 6;
/// Code of no more bytes than this is within every limit of a class file and of a method handle.
const SURELY_SMALL: usize = 240;

/// Where and how a continuation starts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Entry {
    pub pc: usize,
    pub stack_depth: usize,
    pub moment: Moment,
}

/// Inside a call the arguments have been popped, and the reference after the frame's slots has a meaning.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Moment {
    Before,
    /// The reference is a handle to the callee's continuation, whose slots follow it.
    InCall,
    /// The reference is what the call threw.
    CallThrew,
}

pub struct Continuation {
    pub file: Vec<u8>,
    pub method: String,
    pub descriptor: String,
    pub result: Option<Kind>,
    /// Where the code for each instruction starts, and that instruction's offset in the original.
    pub offsets: Vec<[i32; 2]>,
}

#[derive(Debug, thiserror::Error)]
pub enum Unresumable {
    #[error("the method is too large")]
    TooLarge,
    #[error(transparent)]
    Malformed(#[from] Malformed),
}

impl From<TooLarge> for Unresumable {
    fn from(_: TooLarge) -> Self {
        Unresumable::TooLarge
    }
}

/// Each kind that a local of the original takes has a variable of its own, so no variable ever changes type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Variable {
    Local(usize),
    /// These hold an array instruction's operands while the array is cast.
    Index,
    Element,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Usual,
    /// Jumps go further than 16 bits can say.
    Far,
    /// Nothing after the entry's instruction, which is sure to throw. It serves a method that cannot be resumed.
    Unwinding,
}

struct Generator<'a> {
    method: &'a Method,
    code: &'a Code,
    /// The stack before each instruction, or `None` for those that this continuation cannot reach.
    stacks: Vec<Option<Stack>>,
    out: Writer,
    variables: FxHashMap<(Variable, Kind), usize>,
    locals: Stack,
    /// The labels of the instructions that are jumped to.
    labels: FxHashMap<usize, Label>,
    /// The code that tries a list of the original's handlers, by their positions in its table.
    catchers: Vec<(Vec<usize>, Label)>,
    form: Form,
    offsets: Vec<[i32; 2]>,
}

impl Method {
    /// Why no frame of this method can be finished on the JVM, if that is so. One can still throw, or be thrown
    /// through.
    pub fn obstacle_to_resuming(&self) -> Option<&'static str> {
        let code = self.code.as_ref()?;
        // An entry further in adds only the loads of its stack to this one.
        let whole =
            || Continuation::in_form(self, Entry { pc: 0, stack_depth: 0, moment: Moment::Before }, false, Form::Far);
        // A continuation cannot share the original's call sites and constants, and so links its own.
        let is_linked_once = |each: &Instruction| {
            each.dynamic().is_some_and(|dynamic| !dynamic.is_idempotent()) && each.probe_fetcher(&self.class).is_none()
        };
        if code.instructions.contains(&Instruction::Subroutine) {
            Some("within a method that has a jsr subroutine")
        } else if code.needs_class_file() {
            Some("within a method whose exception table or bootstrap methods cannot be read")
        } else if code.instructions.iter().any(is_linked_once) {
            Some("within a method that has a bootstrap method which must run only once")
        } else if code.byte_count() > SURELY_SMALL && whole().is_err() {
            Some("within a method that is too large to resume")
        } else {
            None
        }
    }
}

impl Continuation {
    /// The class has the original's names and lines, so that stack traces and loggers see the original. One that
    /// `is_hidden` is to be defined as a hidden class beside `Sites`, and shows in no trace.
    pub fn of(method: &Method, entry: Entry, is_hidden: bool) -> Result<Continuation, Unresumable> {
        let in_form = |form| Continuation::in_form(method, entry, is_hidden, form);
        match method.obstacle_to_resuming() {
            Some(_) => in_form(Form::Unwinding),
            None => in_form(Form::Usual).or_else(|_| in_form(Form::Far)),
        }
    }

    fn in_form(method: &Method, entry: Entry, is_hidden: bool, form: Form) -> Result<Continuation, Unresumable> {
        let class = match &method.class {
            _ if is_hidden => names::RESUMED.into(),
            // The JVM keeps these names, and that of a constructor, for itself. `Traces` puts them back.
            reserved if reserved.starts_with("java/") => format!("resumed/{reserved}"),
            other => other.clone(),
        };
        let name = if method.name == "<init>" { "new" } else { &method.name };
        let result = method.signature.result.map(on_stack);
        let descriptor = format!("{STATE}{}", erased(result));
        let mut generator = Generator::new(method, entry, form)?;
        generator.emit_body()?;
        generator.emit_catchers(name);
        let deepest = generator.stacks.iter().flatten().map(Vec::len).max().unwrap_or(0);
        let file = generator.out.finish(&Header {
            class: &class,
            source_file: method.source_file.as_deref(),
            fields: &[("origin", "Ljava/lang/Object;")],
            method: name,
            descriptor: &descriptor,
            max_stack: deepest.max(entry.stack_depth) + SPARE_STACK,
            locals: &generator.locals,
        })?;
        Ok(Continuation { file, method: name.into(), descriptor, result, offsets: generator.offsets })
    }
}

impl<'a> Generator<'a> {
    /// Emits the code that loads the frame and enters it.
    fn new(method: &'a Method, entry: Entry, form: Form) -> Result<Self, Malformed> {
        let code = method.code.as_ref().ok_or(Malformed("a frame's method has no code"))?;
        let (Entry { pc, stack_depth, moment }, whole) = (entry, stacks(code, vec![(0, Vec::new())])?);
        let stack_at = |pc: usize| whole[pc].clone().ok_or(Malformed("a frame is in code that nothing reaches"));
        let first = match moment {
            Moment::Before if form == Form::Unwinding => Some(pc),
            Moment::Before => Some(with_its_copy(code, pc)),
            Moment::InCall if form != Form::Unwinding => Some(pc + 1),
            _ => None,
        };
        let mut starts: Vec<_> = code.handlers_at(pc).map(|it| (it.target, vec![Some(Kind::Reference)])).collect();
        starts.extend(first.map(stack_at).transpose()?.zip(first).map(|(stack, first)| (first, stack)));
        let (out, variables, labels, catchers, offsets) = Default::default();
        let (mut stacks, locals) = (stacks(code, starts)?, vec![None; STATE_SLOTS]);
        if form == Form::Unwinding {
            (0..stacks.len()).filter(|&other| Some(other) != first).for_each(|other| stacks[other] = None);
        }
        let mut this = Generator { method, code, stacks, out, variables, locals, labels, catchers, form, offsets };

        this.load_variables();
        let mut is_upper_half = false;
        for (slot, kind) in (code.local_count..).zip(&stack_at(pc)?[..stack_depth]) {
            if !std::mem::replace(&mut is_upper_half, kind.is_some_and(Kind::is_wide)) {
                this.load_slot(slot, kind.unwrap_or(Kind::Int));
            }
        }
        let link = code.local_count + stack_depth;
        this.enter_instruction(pc);
        match moment {
            Moment::Before => {}
            Moment::InCall if form == Form::Unwinding => {
                this.call_callee(link, None);
                this.out.emit(DEAD_END);
            }
            Moment::InCall => this.call_callee(link, stack_at(pc + 1)?.get(stack_depth).copied().flatten()),
            Moment::CallThrew => {
                this.load_slot(link, Kind::Reference);
                this.throw();
            }
        }
        if let Some(first) = first {
            let first = this.label(first);
            this.goto(first);
        }
        Ok(this)
    }

    /// A variable whose kind is not the one that its local has now gets bits that nothing reads.
    fn load_variables(&mut self) {
        for (pc, instruction) in self.code.instructions.iter().enumerate() {
            match *instruction {
                _ if self.stacks[pc].is_none() => {}
                Instruction::Load(kind, local) | Instruction::Store(kind, local) => {
                    self.declare(Variable::Local(local), kind);
                }
                Instruction::Increment(local, _) => self.declare(Variable::Local(local), Kind::Int),
                Instruction::ArrayLoad(_) => self.declare(Variable::Index, Kind::Int),
                Instruction::ArrayStore(kind) => {
                    self.declare(Variable::Index, Kind::Int);
                    self.declare(Variable::Element, on_stack(kind));
                }
                _ => {}
            }
        }
    }

    fn declare(&mut self, variable: Variable, kind: Kind) {
        if self.variables.contains_key(&(variable, kind)) {
            return;
        }
        self.variables.insert((variable, kind), self.locals.len());
        push(&mut self.locals, kind);
        match (variable, kind) {
            (Variable::Local(slot), _) => self.load_slot(slot, kind),
            (_, Kind::Reference) => self.out.emit(&[ACONST_NULL]),
            _ => {
                self.out.emit(&[LCONST_0]);
                self.convert_bits(kind);
            }
        }
        self.access(ISTORE, variable, kind);
    }

    fn push_place(&mut self, slot: usize) {
        if slot <= i16::MAX as usize {
            self.out.emit_with(SIPUSH, slot);
        } else {
            self.push_number(Number::Int(slot as i32));
        }
        self.out.emit(&[ILOAD_2, IADD]);
    }

    fn load_slot(&mut self, slot: usize, kind: Kind) {
        self.out.emit(&[if kind == Kind::Reference { ALOAD_1 } else { ALOAD_0 }]);
        self.push_place(slot);
        self.out.emit(&[if kind == Kind::Reference { AALOAD } else { LALOAD }]);
        self.convert_bits(kind);
    }

    fn convert_bits(&mut self, kind: Kind) {
        if matches!(kind, Kind::Int | Kind::Float) {
            self.out.emit(&[L2I]);
        }
        let conversion = match kind {
            Kind::Float => self.out.method("java/lang/Float", "intBitsToFloat", "(I)F"),
            Kind::Double => self.out.method("java/lang/Double", "longBitsToDouble", "(J)D"),
            _ => return,
        };
        self.out.emit_with(INVOKESTATIC, conversion);
    }

    fn call_callee(&mut self, link: usize, result: Option<Kind>) {
        self.load_slot(link, Kind::Reference);
        self.cast(METHOD_HANDLE);
        self.out.emit(&[ALOAD_0, ALOAD_1]);
        self.push_place(link + 1);
        let invoke = self.out.method(METHOD_HANDLE, "invoke", &format!("{STATE}{}", erased(result)));
        self.out.emit_with(INVOKEVIRTUAL, invoke);
    }
}

/// The JVM compiles a method only if it sees that what is unlocked is a copy of what was locked. So an entry at a lock
/// goes back to where that copy is made, which does no harm twice.
fn with_its_copy(code: &Code, pc: usize) -> usize {
    const DUPLICATE: Instruction = Instruction::Shuffle(Shuffle::Duplicate { count: 1, under: 0 });
    let is_copied =
        matches!(code.instructions[..=pc], [.., DUPLICATE, Instruction::Store(..), Instruction::Monitor { .. }]);
    let is_joined = |target: usize| {
        let mut others = code.instructions.iter().enumerate().filter(|&(from, _)| from + 1 != target);
        others.any(|(from, other)| other.successors(from).contains(&target))
    };
    if is_copied && !is_joined(pc) && !is_joined(pc - 1) { pc - 2 } else { pc }
}

/// The descriptor of a kind as it is on the stack, or of void.
fn erased(kind: Option<Kind>) -> &'static str {
    match kind {
        None => "V",
        Some(Kind::Long) => "J",
        Some(Kind::Float) => "F",
        Some(Kind::Double) => "D",
        Some(Kind::Reference) => "Ljava/lang/Object;",
        Some(_) => "I",
    }
}

fn erased_descriptor(signature: &Signature) -> String {
    let parameters: String = signature.parameters.iter().map(|&kind| erased(Some(kind))).collect();
    format!("({parameters}){}", erased(signature.result))
}
