//! The checks with which the JVM links an instruction: those of its specification's sections 5.3.4, 5.4.3 and 5.4.4,
//! and each instruction's own. An instruction that fails one is left to the JVM, which throws the error.

use super::LiveProgram;
use crate::bytecode::{Access, ClassId, Dispatch, Instruction, Member, MethodId, Program, Unresolved, named_classes};
use crate::jvm::lookup::Found;

impl LiveProgram<'_> {
    /// Any instruction passes that names no field and no method.
    pub(super) fn check_instruction(&mut self, from: MethodId, pc: usize) -> Result<(), Unresolved> {
        let (method, caller) = self.method(from);
        // The JDK's classes are built together.
        if method.class.starts_with("java/") || self.linked.contains(&(from, pc)) {
            return Ok(());
        }
        match &method.code.as_ref().expect("the instruction is its own").instructions[pc] {
            Instruction::GetField { field, is_static } => _ = self.check_field(from, field, *is_static)?,
            Instruction::PutField { field, is_static } => {
                let (owner, declared) = self.check_field(from, field, *is_static)?;
                if declared.access.any(Access::FINAL) && !(owner == caller && method.may_set_finals(*is_static)) {
                    return Err(Unresolved::Field(self.qualify(owner, &field.name)));
                }
            }
            // Its signature-polymorphic methods have no descriptor to be found by.
            Instruction::Invoke(_, callee) if callee.class.starts_with("java/lang/invoke/") => {}
            Instruction::Invoke(dispatch, callee) => self.check_method(from, *dispatch, callee)?,
            _ => {}
        }
        self.linked.insert((from, pc));
        Ok(())
    }

    fn check_field(&mut self, from: MethodId, name: &Member, is_static: bool) -> Result<Found, Unresolved> {
        let named = self.resolve_class(from, &name.class)?;
        match self.hierarchy.field(named, &name.name, &name.descriptor)? {
            Some(found) if self.may_use(from, named, &found, is_static)? => Ok(found),
            _ => Err(Unresolved::Field(self.qualify(named, &name.name))),
        }
    }

    fn check_method(&mut self, from: MethodId, dispatch: Dispatch, name: &Member) -> Result<(), Unresolved> {
        let named = self.resolve_class(from, &name.class)?;
        let is_interface = self.hierarchy.class(named).access()?.any(Access::INTERFACE);
        let is_linked = match self.named_method(from, named, name)? {
            _ if is_interface != name.is_of_interface => false,
            // An array's is public, though it is found in `Object`.
            Some(_) if name.class.starts_with('[') && name.name == "clone" => dispatch == Dispatch::Virtual,
            Some(found) => self.may_use(from, named, &found, dispatch == Dispatch::Static)?,
            None => false,
        };
        if is_linked { Ok(()) } else { Err(Unresolved::Method(self.qualify(named, &name.name))) }
    }

    /// Whether a method may use a member that it names through the class `named`, as a static one or not.
    fn may_use(&mut self, from: MethodId, named: ClassId, found: &Found, is_static: bool) -> Result<bool, Unresolved> {
        let (caller, (owner, member)) = (self.method(from).1, found);
        let [this, that] = [caller, *owner].map(|class| self.hierarchy.class(class));
        let is_related = || is_static || self.is_subtype(named, caller) || self.is_subtype(caller, named);
        let is_accessible = if member.access.any(Access::PUBLIC) || caller == *owner {
            true
        } else if member.access.any(Access::PRIVATE) {
            this.is_nestmate_of(that)?
        } else {
            (member.access.any(Access::PROTECTED) && this.is_subtype_of(that) && is_related())
                || this.shares_package_with(that)?
        };
        Ok(is_accessible
            && member.access.any(Access::STATIC) == is_static
            && self.agree_on_classes(caller, *owner, &member.descriptor)?)
    }

    /// Whether the loaders of two classes mean the same by each name in a descriptor that both can load.
    fn agree_on_classes(&mut self, one: ClassId, other: ClassId, descriptor: &str) -> Result<bool, Unresolved> {
        for name in named_classes(descriptor).filter(|name| !name.starts_with("java/")) {
            if self.hierarchy.class(one).shares_loader_with(self.hierarchy.class(other))? {
                break;
            }
            match (self.load_class(one, name), self.load_class(other, name)) {
                (Err(Unresolved::Exhausted), _) | (_, Err(Unresolved::Exhausted)) => return Err(Unresolved::Exhausted),
                (Ok(mine), Ok(theirs)) if mine != theirs => return Ok(false),
                _ => {}
            }
        }
        Ok(true)
    }

    /// An array is as accessible as its elements' class.
    pub(super) fn check_class(&mut self, caller: ClassId, name: &str, class: ClassId) -> Result<(), Unresolved> {
        let element = match named_classes(name).next() {
            _ if !name.starts_with('[') => class,
            Some(element) => self.load_class(caller, element)?,
            None => return Ok(()),
        };
        let [this, that] = [caller, element].map(|class| self.hierarchy.class(class));
        if !self.accessible.contains(&(caller, element)) && !that.is_accessible_to(this)? {
            return Err(Unresolved::Inaccessible(name.replace('/', ".")));
        }
        self.accessible.insert((caller, element));
        Ok(())
    }
}
