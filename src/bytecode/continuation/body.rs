//! The original's instructions and handlers, as a continuation has them.

use jvmti_bindings::mutf8;

use super::opcodes::*;
use super::writer::Label;
use super::{Form, Generator, Unresumable, Variable, erased_descriptor};
use crate::bytecode::stacks::{Stack, on_stack, push};
use crate::bytecode::{Dispatch, Handle, Instruction, Kind, Member, Number, names};

const LINK: &str = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;\
    [Ljava/lang/String;)Ljava/lang/invoke/CallSite;";
/// A method handle takes 255 slots, and needs some for itself.
const MAX_ARGUMENT_SLOTS: usize = 250;

impl Generator<'_> {
    pub(super) fn emit_body(&mut self) -> Result<(), Unresumable> {
        let code = self.code;
        let reached: Vec<usize> = (0..code.instructions.len()).filter(|&pc| self.stacks[pc].is_some()).collect();
        for &pc in &reached {
            let instruction = &code.instructions[pc];
            let mut targets = instruction.successors(pc);
            if !matches!(instruction, Instruction::Goto(_) | Instruction::Switch { .. }) {
                targets.pop();
            }
            targets.extend(code.handlers_at(pc).map(|handler| handler.target));
            targets.into_iter().for_each(|target| _ = self.label(target));
        }
        for pc in reached {
            let stack = self.stacks[pc].clone().expect("it is reached");
            if let Some(&label) = self.labels.get(&pc) {
                self.out.place(label, &stack);
            }
            self.enter_instruction(pc);
            self.emit_instruction(pc, stack)?;
            if self.form == Form::Unwinding && code.instructions[pc] != Instruction::Throw {
                self.out.emit(DEAD_END);
            }
        }
        Ok(())
    }

    /// Gives the code that follows the line and the handlers of an instruction of the original.
    pub(super) fn enter_instruction(&mut self, pc: usize) {
        let handlers = &self.code.handlers;
        let covering: Vec<usize> = (0..handlers.len()).filter(|&each| handlers[each].covers.contains(&pc)).collect();
        covering.iter().for_each(|&each| _ = self.label(handlers[each].target));
        let catcher = self.catcher(&covering);
        self.out.set_handler(Some(catcher));
        self.out.set_line(self.method.line(pc));
        self.offsets.push([self.out.position() as i32, self.code.offsets[pc] as i32]);
    }

    fn emit_instruction(&mut self, pc: usize, mut stack: Stack) -> Result<(), Unresumable> {
        let (instruction, original) = (&self.code.instructions[pc], self.code.bytes_at(pc));
        let effect = instruction.effect()?;
        stack.truncate(stack.len() - effect.slots());
        if let Some((operation, words)) = self.site(pc).filter(|_| original[0] != NEWARRAY) {
            if effect.slots() > MAX_ARGUMENT_SLOTS {
                return Err(Unresumable::TooLarge);
            }
            self.call_site(operation, &erased_descriptor(&effect), &words);
            return Ok(());
        }
        match *instruction {
            // It may have replaced another instruction.
            Instruction::Nop => self.out.emit(&[NOP]),
            Instruction::Number(number) if matches!(original[0], LDC | LDC_W | LDC2_W) => self.push_number(number),
            Instruction::String(ref text) => {
                let string = self.out.string(text);
                self.out.emit_with(LDC_W, string);
            }
            Instruction::Load(kind, local) => self.access(ILOAD, Variable::Local(local), kind),
            Instruction::Store(kind, local) => self.access(ISTORE, Variable::Local(local), kind),
            Instruction::Increment(local, step) => {
                self.out.emit(&[WIDE]);
                self.out.emit_with(IINC, self.variables[&(Variable::Local(local), Kind::Int)]);
                self.out.emit(&(step as i16).to_be_bytes());
            }
            Instruction::If { target, .. } => self.branch(original[0], self.labels[&target], &stack),
            Instruction::Goto(target) => self.goto(self.labels[&target]),
            Instruction::Switch { ref cases, default } => self.switch(original[0], cases, default),
            Instruction::ArrayLoad(kind) => self.array_access(original[0], kind, false, stack),
            Instruction::ArrayStore(kind) => self.array_access(original[0], kind, true, stack),
            Instruction::Throw => self.throw(),
            Instruction::Return(_) => {
                self.out.emit(match self.method.signature.result {
                    Some(Kind::Boolean) => &[ICONST_1, IAND],
                    Some(Kind::Byte) => &[I2B],
                    Some(Kind::Char) => &[I2C],
                    Some(Kind::Short) => &[I2S],
                    _ => &[],
                });
                self.out.emit(original);
            }
            _ => self.out.emit(original),
        }
        Ok(())
    }

    /// What `Sites` is to link in place of an instruction that names a class or a member.
    fn site(&self, pc: usize) -> Option<(&'static str, Vec<Vec<u8>>)> {
        let mut words = Vec::new();
        let mut member = |kind, member: &Member| {
            Handle { kind, member: member.clone() }.spell(&mut words);
            if kind > Handle::PUT_STATIC {
                words.push(member.is_of_interface.to_string().into());
                return "method";
            }
            let may_set_finals = self.method.may_set_finals(kind == Handle::PUT_STATIC);
            words.extend([may_set_finals.to_string().into(), mutf8::encode(&self.method.name)]);
            "field"
        };
        let operation = match &self.code.instructions[pc] {
            Instruction::GetField { field, is_static: false } => member(Handle::GET_FIELD, field),
            Instruction::GetField { field, is_static: true } => member(Handle::GET_STATIC, field),
            Instruction::PutField { field, is_static: false } => member(Handle::PUT_FIELD, field),
            Instruction::PutField { field, is_static: true } => member(Handle::PUT_STATIC, field),
            Instruction::Invoke(Dispatch::Virtual, method) if method.is_of_interface => {
                member(Handle::INVOKE_INTERFACE, method)
            }
            Instruction::Invoke(Dispatch::Virtual, method) => member(Handle::INVOKE_VIRTUAL, method),
            Instruction::Invoke(Dispatch::Static, method) => member(Handle::INVOKE_STATIC, method),
            Instruction::Invoke(Dispatch::Special, method) => member(Handle::INVOKE_SPECIAL, method),
            Instruction::InvokeDynamic(site) => {
                site.spell(&self.method.site_name(pc), &mut words);
                "dynamic"
            }
            Instruction::Constant(constant) => {
                constant.spell(&mut words);
                "constant"
            }
            Instruction::ArrayLength => "length",
            Instruction::Class(class) => return Some(("class", vec![mutf8::encode(class)])),
            Instruction::New(class) => return Some(("new", vec![mutf8::encode(class)])),
            Instruction::NewArray { class, .. } => return Some(("newArray", vec![mutf8::encode(class)])),
            Instruction::CheckCast(class) => return Some(("cast", vec![mutf8::encode(class)])),
            Instruction::InstanceOf(class) => return Some(("instanceof", vec![mutf8::encode(class)])),
            _ => return None,
        };
        Some((operation, words))
    }

    fn call_site(&mut self, operation: &str, descriptor: &str, words: &[Vec<u8>]) {
        let bootstrap = self.out.method(names::SITES, names::LINK, LINK);
        let site = self.out.call_site(bootstrap, operation, descriptor, words);
        self.out.emit_with(INVOKEDYNAMIC, site);
        self.out.emit(&[0, 0]);
    }

    /// A continuation cannot name the class that a handler catches, so it catches everything and then tests.
    fn catcher(&mut self, handlers: &[usize]) -> Label {
        if let Some(first) = handlers.first().map(|&first| &self.code.handlers[first]).filter(|it| it.class.is_none()) {
            return self.labels[&first.target];
        }
        if let Some((_, known)) = self.catchers.iter().find(|(known, _)| known == handlers) {
            return *known;
        }
        let label = self.out.new_label();
        self.catchers.push((handlers.into(), label));
        label
    }

    /// Each tries its first handler, and throws on to the catcher of the rest. The last mends the stack trace.
    pub(super) fn emit_catchers(&mut self, own_name: &str) {
        let (stack, mut done) = (vec![Some(Kind::Reference)], 0);
        while let Some((handlers, label)) = self.catchers.get(done).cloned() {
            done += 1;
            self.out.place(label, &stack);
            let rest = handlers.get(1..).map(|rest| self.catcher(rest));
            self.out.set_handler(rest);
            self.out.emit(&[DUP]);
            match handlers.first().map(|&first| &self.code.handlers[first]) {
                Some(handler) => {
                    let class = Vec::from_iter(handler.class.as_deref().map(mutf8::encode));
                    self.call_site("instanceof", "(Ljava/lang/Object;)I", &class);
                    self.branch(IFNE, self.labels[&handler.target], &stack);
                }
                None => {
                    let names = [own_name, &self.method.name].map(mutf8::encode);
                    self.call_site("leave", "(Ljava/lang/Object;)V", &names);
                }
            }
            self.throw();
        }
    }

    pub(super) fn label(&mut self, pc: usize) -> Label {
        *self.labels.entry(pc).or_insert_with(|| self.out.new_label())
    }

    fn jump(&mut self, opcode: u8, target: Label) {
        let from = self.out.position();
        self.out.emit(&[opcode]);
        self.out.distance(from, target, opcode == GOTO_W);
    }

    pub(super) fn goto(&mut self, target: Label) {
        self.jump(if self.form == Form::Far { GOTO_W } else { GOTO }, target);
    }

    /// `stack` is without the operands.
    fn branch(&mut self, opcode: u8, target: Label, stack: &Stack) {
        if self.form != Form::Far {
            return self.jump(opcode, target);
        }
        // Opposite tests are numbered in pairs.
        let (first, past) = (if opcode >= IFNULL { IFNULL } else { IFEQ }, self.out.new_label());
        self.jump(first + ((opcode - first) ^ 1), past);
        self.goto(target);
        self.out.place(past, stack);
    }

    fn switch(&mut self, opcode: u8, cases: &[(i32, usize)], default: usize) {
        let from = self.out.position();
        self.out.emit(&[opcode, 0, 0, 0][..4 - from % 4]);
        self.out.distance(from, self.labels[&default], true);
        match (opcode, cases.first().zip(cases.last())) {
            (TABLESWITCH, Some((low, high))) => self.out.emit([low.0, high.0].map(i32::to_be_bytes).as_flattened()),
            _ => self.out.emit(&(cases.len() as i32).to_be_bytes()),
        }
        for (key, target) in cases {
            if opcode == LOOKUPSWITCH {
                self.out.emit(&key.to_be_bytes());
            }
            self.out.distance(from, self.labels[target], true);
        }
    }

    /// `stack` is without the operands.
    fn array_access(&mut self, opcode: u8, kind: Kind, is_store: bool, mut stack: Stack) {
        let operands =
            &[(Variable::Index, Kind::Int), (Variable::Element, on_stack(kind))][..1 + usize::from(is_store)];
        operands.iter().rev().for_each(|&(variable, kind)| self.access(ISTORE, variable, kind));
        let access_as = |this: &mut Self, class| {
            this.cast(class);
            operands.iter().for_each(|&(variable, kind)| this.access(ILOAD, variable, kind));
            this.out.emit(&[opcode]);
        };
        let class = match kind {
            Kind::Char => "[C",
            Kind::Short => "[S",
            Kind::Int => "[I",
            Kind::Long => "[J",
            Kind::Float => "[F",
            Kind::Double => "[D",
            Kind::Reference => "[Ljava/lang/Object;",
            Kind::Boolean | Kind::Byte => {
                let (of_bytes, end, booleans) = (self.out.new_label(), self.out.new_label(), self.out.class("[Z"));
                self.out.emit(&[DUP]);
                self.out.emit_with(INSTANCEOF, booleans);
                self.jump(IFEQ, of_bytes);
                access_as(self, "[Z");
                self.jump(GOTO, end);
                self.out.place(of_bytes, &[&stack[..], &[Some(Kind::Reference)]].concat());
                access_as(self, "[B");
                if !is_store {
                    push(&mut stack, Kind::Int);
                }
                return self.out.place(end, &stack);
            }
        };
        access_as(self, class);
    }

    /// Loads or stores a variable, as `family` says.
    pub(super) fn access(&mut self, family: u8, variable: Variable, kind: Kind) {
        let order = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];
        let opcode = family + order.iter().position(|&each| each == kind).expect("it is a kind of the stack's") as u8;
        let slot = self.variables[&(variable, kind)];
        match u8::try_from(slot) {
            Ok(slot) => self.out.emit(&[opcode, slot]),
            Err(_) => {
                self.out.emit(&[WIDE]);
                self.out.emit_with(opcode, slot);
            }
        }
    }

    pub(super) fn push_number(&mut self, number: Number) {
        let constant = self.out.number(number);
        self.out.emit_with(if number.kind().is_wide() { LDC2_W } else { LDC_W }, constant);
    }

    /// Emits a `checkcast`. A continuation may name only the JDK's public classes and arrays.
    pub(super) fn cast(&mut self, class: &str) {
        let class = self.out.class(class);
        self.out.emit_with(CHECKCAST, class);
    }

    pub(super) fn throw(&mut self) {
        self.cast("java/lang/Throwable");
        self.out.emit(&[ATHROW]);
    }
}
