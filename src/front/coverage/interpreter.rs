//! Interprets items for a bounded time, to see where they go.
//!
//! What it cannot compute, such as a native's result or a read that would throw, is unknown. All that can follow a
//! branch on an unknown value counts as reached.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Coverage;
use super::objects::{Datum, Objects};
use crate::bytecode::sorts::sort_stand_in;
use crate::bytecode::{
    Arithmetic, ClassId, Dispatch, Field, Instruction, Kind, Library, Linked, Member, Method, MethodId, Number,
    Operands, Program, Readiness, Relation, Root, Sample, Signature, names,
};
use crate::front::jdk::intrinsics::operation;
use crate::front::parse::arithmetic::binary_of;
use crate::front::parse::calls::is_opaque;
use crate::front::parse::method_analysis::MethodAnalysis;
use crate::front::{Memory, scalar};
use crate::ir::{Op, Scalar, evaluate};

/// The instructions of all items together, which take about 10 ms.
const TOTAL_STEPS: usize = 200_000;
/// After so many, an item leaves each loop whose body it has seen. After twice as many it is given up.
const ITEM_STEPS: usize = 20_000;
const MAX_DEPTH: usize = 256;
/// The most elements that a copy or a new array of arrays is followed for.
const MAX_ELEMENTS: i32 = 1024;

struct Frame {
    id: MethodId,
    method: Arc<Method>,
    analysis: Rc<MethodAnalysis>,
    base: usize,
    node: usize,
    pc: usize,
}

/// What an instruction's name has resolved to.
#[derive(Clone, Copy)]
enum Resolved {
    Class(ClassId),
    Field(Field),
    /// With whether every receiver runs it.
    Method(MethodId, bool),
}

struct Interpreter<'a> {
    program: &'a mut dyn Program,
    memory: &'a mut Memory,
    coverage: &'a mut Coverage,
    objects: Objects,
    resolved: FxHashMap<(MethodId, usize), Option<Resolved>>,
    selected: FxHashMap<(ClassId, MethodId), Option<MethodId>>,
    frames: Vec<Frame>,
    /// For each frame, its locals and then its stack. A long or a double is in the first of its two slots.
    slots: Vec<Datum>,
    /// Of the current item.
    steps: usize,
    guesses: fastrand::Rng,
}

/// Runs as many of the items as there is time for. The root must be a lambda's.
pub fn run(program: &mut dyn Program, memory: &mut Memory, coverage: &mut Coverage, root: &Root, items: &[i32]) {
    let Some(Sample::Object(lambda)) = root.receiver else { return };
    let ((objects, resolved, selected, frames, slots), guesses) = (Default::default(), fastrand::Rng::with_seed(0));
    let mut this =
        Interpreter { program, memory, coverage, objects, resolved, selected, frames, slots, steps: 0, guesses };
    let (lambda, mut total) = (this.objects.of_program(Some(lambda)), 0);
    for &item in items {
        (this.slots, this.steps) = (vec![lambda, Datum::int(item)], 0);
        this.enter(root.method);
        while !this.frames.is_empty() && this.steps < 2 * ITEM_STEPS && this.step().is_some() {}
        for Frame { id, pc, .. } in this.frames.drain(..) {
            this.coverage.reach_all_from(this.program, id, pc);
        }
        total += this.steps;
        if total > TOTAL_STEPS {
            break;
        }
    }
}

impl Interpreter<'_> {
    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("an item is running")
    }

    fn push(&mut self, kind: Kind, value: Option<Datum>) {
        self.slots.push(value.unwrap_or(Datum::Unknown));
        self.slots.extend(kind.is_wide().then_some(Datum::Unknown));
    }

    fn pop(&mut self, kind: Kind) -> Datum {
        self.slots.drain(self.slots.len() - kind.slots()..).next().expect("a value has a slot")
    }

    fn local(&mut self, local: usize) -> &mut Datum {
        let slot = self.frame().base + local;
        &mut self.slots[slot]
    }

    /// Runs one instruction. `None` if the item can go no further.
    fn step(&mut self) -> Option<()> {
        self.steps += 1;
        let (method, pc, depth) = (self.frame().method.clone(), self.frame().pc, self.frames.len());
        match &method.code.as_ref()?.instructions[pc] {
            Instruction::If { operands, relation, .. } => {
                let holds = self.condition(*operands, *relation);
                self.branch(holds.map(|holds| usize::from(!holds)));
            }
            Instruction::Switch { cases, .. } => {
                let key = self.pop(Kind::Int).as_int();
                self.branch(key.map(|key| cases.binary_search_by_key(&key, |case| case.0).unwrap_or(cases.len())));
            }
            Instruction::Return(kind) => {
                let (result, base) = (kind.map(|kind| (kind, self.pop(kind))), self.frames.pop()?.base);
                self.slots.truncate(base);
                result.inspect(|&(kind, result)| self.push(kind, Some(result)));
                self.advance();
            }
            instruction => {
                self.execute(instruction)?;
                if self.frames.len() == depth {
                    self.advance();
                }
            }
        }
        Some(())
    }

    fn advance(&mut self) {
        let Some(frame) = self.frames.last_mut() else { return };
        let node = &frame.analysis.graph.nodes[frame.node];
        match node.instructions.contains(&(frame.pc + 1)) {
            true => frame.pc += 1,
            false => self.branch(Some(0)),
        }
    }

    /// Goes to the successor at this position, if that is known.
    fn branch(&mut self, position: Option<usize>) {
        let &mut Frame { id, pc, node, ref analysis, .. } = self.frame();
        let analysis = analysis.clone();
        let (successors, start) =
            (&analysis.graph.nodes[node].successors, |it: usize| analysis.graph.nodes[it].instructions.start);
        let may_return = |it: &usize| analysis.ahead[start(*it)].may_return;
        let mut next = position.map(|position| successors[position]).unwrap_or_else(|| {
            self.coverage.reach_all_from(self.program, id, pc);
            self.steps += analysis.ahead.len() / 4;
            self.guesses.choice(Vec::from_iter(successors.iter().copied().filter(may_return))).unwrap_or(successors[0])
        });
        if self.steps > ITEM_STEPS && successors.len() > 1 && self.coverage.has_reached(id, start(next)) {
            let is_in = |(&header, body): (&usize, &Vec<usize>), it: usize| header == it || body.contains(&it);
            let around = analysis.graph.loops.iter().filter(|&each| is_in(each, node) && is_in(each, next));
            let innermost = around.min_by_key(|(_, body)| body.len());
            let is_exit = |it: &usize| innermost.is_some_and(|each| !is_in(each, *it)) && may_return(it);
            next = successors.iter().copied().find(is_exit).unwrap_or(next);
        }
        (self.frame().node, self.frame().pc) = (next, start(next));
        self.coverage.reach(id, start(next));
    }

    fn condition(&mut self, operands: Operands, relation: Relation) -> Option<bool> {
        let right = match operands {
            Operands::IntAndZero => Datum::int(0),
            Operands::ReferenceAndNull => Datum::Null,
            Operands::Ints | Operands::References => self.pop(Kind::Int),
        };
        let left = self.pop(Kind::Int);
        if matches!(operands, Operands::References | Operands::ReferenceAndNull) {
            return Some(self.objects.are_same(self.program, left, right)? == (relation == Relation::Eq));
        }
        let order = left.as_int()?.cmp(&right.as_int()?);
        Some(match relation {
            Relation::Eq => order.is_eq(),
            Relation::Ne => order.is_ne(),
            Relation::Lt => order.is_lt(),
            Relation::Ge => order.is_ge(),
            Relation::Gt => order.is_gt(),
            Relation::Le => order.is_le(),
        })
    }

    /// Any instruction but those that choose where to go next.
    fn execute(&mut self, instruction: &Instruction) -> Option<()> {
        let (kind, result) = match *instruction {
            Instruction::Nop | Instruction::Goto(_) | Instruction::CheckCast(_) => return Some(()),
            Instruction::Null => (Kind::Reference, Some(Datum::Null)),
            Instruction::Number(number) => (number.kind(), Some(number.into())),
            Instruction::Load(kind, local) => (kind, Some(*self.local(local))),
            Instruction::Store(kind, local) => {
                *self.local(local) = self.pop(kind);
                return Some(());
            }
            Instruction::Increment(local, step) => {
                let local = self.local(local);
                *local = local.as_int().map_or(Datum::Unknown, |old| Datum::int(old.wrapping_add(step)));
                return Some(());
            }
            Instruction::Shuffle(shuffle) => {
                shuffle.apply(&mut self.slots);
                return Some(());
            }
            Instruction::Arithmetic(kind, op) => {
                let (right, left) = (self.pop(if op.is_shift() { Kind::Int } else { kind }), self.pop(kind));
                (kind, arithmetic(kind, op, left, right))
            }
            Instruction::Negate(kind) => {
                let minus_one = apply(Op::Convert, Kind::Int, kind, &[Datum::int(-1)])?;
                (kind, arithmetic(kind, Arithmetic::Mul, self.pop(kind), minus_one))
            }
            Instruction::Convert { from, to } => (to, apply(Op::Convert, from, to, &[self.pop(from)])),
            Instruction::Compare { kind, on_nan } => {
                let (right, left) = (self.pop(kind), self.pop(kind));
                (Kind::Int, apply(Op::ThreeWay { on_nan }, kind, Kind::Int, &[left, right]))
            }
            Instruction::Invoke(dispatch, ref name) => return self.invoke(instruction, dispatch, name),
            Instruction::Throw | Instruction::Subroutine | Instruction::Constant(_) => return None,
            _ => return self.use_object(instruction),
        };
        self.push(kind, result);
        Some(())
    }

    fn use_object(&mut self, instruction: &Instruction) -> Option<()> {
        let resolved = self.resolve(instruction);
        let (kind, result) = match (instruction, resolved) {
            (Instruction::String(text), _) => {
                (Kind::Reference, self.program.string(text).ok().map(|it| self.objects.of_program(Some(it))))
            }
            (Instruction::Class(_), Some(Resolved::Class(class))) => (Kind::Reference, Some(self.class_object(class))),
            (&Instruction::ArrayLoad(kind), _) => {
                let (index, array) = (self.pop(Kind::Int).as_int(), self.pop(Kind::Reference));
                (kind, index.and_then(|index| self.objects.get_element(self.program, array, index)))
            }
            (&Instruction::ArrayStore(kind), _) => {
                let (value, index, array) = (self.pop(kind), self.pop(Kind::Int), self.pop(Kind::Reference));
                let narrowed = value.bits().map_or(value, |bits| Number::from_bits(kind, bits).into());
                self.objects.set_element(array, index, narrowed);
                return Some(());
            }
            (Instruction::ArrayLength, _) => {
                let array = self.pop(Kind::Reference);
                (Kind::Int, self.objects.shape_of(self.program, array).map(|(_, length)| Datum::int(length)))
            }
            (&Instruction::GetField { is_static, .. }, Some(Resolved::Field(field))) => match is_static {
                true => (field.kind, Some(self.objects.get_static(self.program, field))),
                false => {
                    let holder = self.pop(Kind::Reference);
                    (field.kind, self.objects.get_field(self.program, holder, field))
                }
            },
            (&Instruction::PutField { is_static, .. }, Some(Resolved::Field(field))) => {
                let value = self.pop(field.kind);
                match (!is_static).then(|| self.pop(Kind::Reference)) {
                    Some(holder) => self.objects.set_field(holder, field, value),
                    None => self.objects.set_static(field, value),
                }
                return Some(());
            }
            (Instruction::New(_), Some(Resolved::Class(class))) => {
                (Kind::Reference, Some(self.objects.allocate(class, None)))
            }
            (&Instruction::NewArray { dimensions, .. }, Some(Resolved::Class(class))) => {
                let lengths = self.slots.split_off(self.slots.len() - dimensions);
                (Kind::Reference, self.new_array(class, &lengths))
            }
            (Instruction::InstanceOf(_), Some(Resolved::Class(wanted))) => {
                let object = self.pop(Kind::Reference);
                let is_instance =
                    self.objects.class_of(self.program, object).map(|it| self.program.is_subtype(it, wanted));
                (Kind::Int, is_instance.or((object == Datum::Null).then_some(false)).map(|it| Datum::int(it.into())))
            }
            (Instruction::Monitor { .. }, _) => return self.slots.pop().map(drop),
            (Instruction::InvokeDynamic(site), _) => {
                return self.invoke_dynamic(&Signature::parse(&site.descriptor).ok()?);
            }
            _ => return None,
        };
        self.push(kind, result);
        Some(())
    }

    /// `None` if the instruction has no name, or one that leads nowhere or to a class that is not initialised.
    fn resolve(&mut self, instruction: &Instruction) -> Option<Resolved> {
        let (from, pc) = (self.frame().id, self.frame().pc);
        let program = &mut *self.program;
        let is_ready =
            |program: &mut dyn Program, class| program.readiness(class).is_ok_and(|it| it == Readiness::Ready);
        *self.resolved.entry((from, pc)).or_insert_with(|| match instruction {
            Instruction::Class(class)
            | Instruction::New(class)
            | Instruction::InstanceOf(class)
            | Instruction::NewArray { class, .. } => program.resolve_class(from, class).ok().map(Resolved::Class),
            Instruction::GetField { field, is_static } | Instruction::PutField { field, is_static } => {
                let field = program.resolve_field(from, field, *is_static).ok()?;
                (!is_static || is_ready(program, field.owner)).then_some(Resolved::Field(field))
            }
            // The kernel's maths is shorter than the JDK's, and has no natives.
            Instruction::Invoke(dispatch, name) => {
                let is_maths = name.class == "java/lang/Math" || name.class == names::STRICT_MATH;
                let own =
                    is_maths.then(|| program.library_method(Library::Maths, &name.name, &name.descriptor).ok()?);
                let own = own.flatten().or_else(|| sort_stand_in(program, from, name).ok()?);
                let found = own.map(|own| (own, true)).or_else(|| program.resolve_method(from, *dispatch, name).ok());
                found.map(|(method, is_bound)| Resolved::Method(method, is_bound))
            }
            _ => None,
        })
    }

    fn class_object(&mut self, class: ClassId) -> Datum {
        self.objects.of_program(Some(self.program.class_as_object(class)))
    }

    fn new_array(&mut self, class: ClassId, lengths: &[Datum]) -> Option<Datum> {
        let length = lengths[0].as_int()?;
        let array = self.objects.allocate(class, Some(length));
        let Some(row) = (lengths.len() > 1).then(|| self.program.component(class).ok().flatten()) else {
            return Some(array);
        };
        for index in 0..length {
            self.steps += 1;
            (length <= MAX_ELEMENTS && self.steps < ITEM_STEPS).then_some(())?;
            let row = self.new_array(row?, &lengths[1..])?;
            self.objects.set_element(array, Datum::int(index), row);
        }
        Some(array)
    }

    fn invoke_dynamic(&mut self, signature: &Signature) -> Option<()> {
        let (from, pc) = (self.frame().id, self.frame().pc);
        // Linking asks the JVM much.
        self.steps += 100;
        let Linked::Lambda { class, captures } = self.program.link(from, pc).ok()? else {
            self.finish_call(signature, false, None);
            return Some(());
        };
        let lambda = self.objects.allocate(class, None);
        for &field in captures.iter().rev() {
            let value = self.pop(field.kind);
            self.objects.set_field(lambda, field, value);
        }
        self.push(Kind::Reference, Some(lambda));
        Some(())
    }

    fn invoke(&mut self, instruction: &Instruction, dispatch: Dispatch, name: &Member) -> Option<()> {
        let has_receiver = dispatch != Dispatch::Static;
        let Some(Resolved::Method(named, is_bound)) = self.resolve(instruction) else {
            self.finish_call(&Signature::parse(&name.descriptor).ok()?, has_receiver, None);
            return Some(());
        };
        let method = self.program.method(named).0;
        let first = self.slots.len() - method.argument_slots();
        let result = self.native(name, &method.signature, first);
        let callee = if is_bound { Some(named) } else { self.select(self.slots[first], named) };
        if result.is_some() || !callee.is_some_and(|callee| self.enter(callee)) {
            self.finish_call(&method.signature, has_receiver, result);
        }
        Some(())
    }

    fn select(&mut self, receiver: Datum, method: MethodId) -> Option<MethodId> {
        let class = self.objects.class_of(self.program, receiver)?;
        *self.selected.entry((class, method)).or_insert_with(|| self.program.select_method(class, method).ok())
    }

    fn finish_call(&mut self, signature: &Signature, has_receiver: bool, result: Option<Datum>) {
        self.slots.truncate(self.slots.len() - signature.slots() - usize::from(has_receiver));
        signature.result.inspect(|&kind| self.push(kind, result));
    }

    /// The result of a method that is not interpreted. Its arguments are the slots from `first` on.
    fn native(&mut self, name: &Member, signature: &Signature, first: usize) -> Option<Datum> {
        match (&*name.name, &self.slots[first..]) {
            ("random", []) if name.class == "java/lang/Math" => Some(Number::Double(self.guesses.f64()).into()),
            ("getClass", &[object]) => self.objects.class_of(self.program, object).map(|it| self.class_object(it)),
            ("clone", &[array]) if name.class.starts_with('[') => {
                self.steps += self.objects.size_of(array);
                self.objects.clone_of(array)
            }
            ("arraycopy", &[source, from, target, to, count]) if name.class == "java/lang/System" => {
                self.copy_elements((source, from), (target, to), count).unwrap_or_else(|| self.objects.spoil(target));
                Some(Datum::Unknown)
            }
            (_, slots) => {
                let (op, &from) = operation(&name.class, &name.name).zip(signature.parameters.first())?;
                let arguments = Vec::from_iter(slots.iter().copied().step_by(from.slots()));
                apply(op, from, signature.result?, &arguments)
            }
        }
    }

    fn copy_elements(
        &mut self,
        (source, from): (Datum, Datum),
        (target, to): (Datum, Datum),
        count: Datum,
    ) -> Option<()> {
        let (from, to, count) = (from.as_int()?, to.as_int()?, count.as_int().filter(|&it| it <= MAX_ELEMENTS)?);
        let read = |step| self.objects.get_element(self.program, source, from.wrapping_add(step));
        for (step, element) in (0..count).zip((0..count).map(read).collect::<Option<Vec<_>>>()?) {
            self.objects.set_element(target, Datum::int(to.wrapping_add(step)), element);
            self.steps += 1;
        }
        Some(())
    }

    /// Begins a method whose arguments are on the stack, unless it is one that kernels do not have.
    fn enter(&mut self, id: MethodId) -> bool {
        let method = self.program.method(id).0;
        let Some(code) = method.code.as_ref().filter(|_| !is_opaque(&method.class) && self.frames.len() < MAX_DEPTH)
        else {
            return false;
        };
        let Some(analysis) = self.memory.analysis_of(self.program, id) else { return false };
        let base = self.slots.len() - method.argument_slots();
        self.slots.resize(base + code.local_count, Datum::Unknown);
        self.frames.push(Frame { id, method, analysis, base, node: 0, pc: 0 });
        self.coverage.reach(id, 0);
        true
    }
}

fn apply(op: Op, from: Kind, to: Kind, operands: &[Datum]) -> Option<Datum> {
    let bits = operands.iter().map(|operand| operand.bits()).collect::<Option<smallvec::SmallVec<[u64; 3]>>>()?;
    evaluate(op, scalar(from), scalar(to), &bits).map(|result| Number::from_bits(to, result).into())
}

fn arithmetic(kind: Kind, op: Arithmetic, left: Datum, right: Datum) -> Option<Datum> {
    let compute = |op, a, b| apply(Op::Binary(binary_of(op)?), kind, kind, &[a, b]);
    match (op, scalar(kind)) {
        (Arithmetic::Rem, Scalar::I32 | Scalar::I64) => {
            compute(Arithmetic::Sub, left, compute(Arithmetic::Mul, compute(Arithmetic::Div, left, right)?, right)?)
        }
        (Arithmetic::Rem, float) => {
            let remainder = Number::Double(float.float(left.bits()?) % float.float(right.bits()?));
            apply(Op::Convert, Kind::Double, kind, &[remainder.into()])
        }
        _ => compute(op, left, right),
    }
}
