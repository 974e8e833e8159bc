//! The instructions that need the JVM: arrays, fields, calls, allocation and type tests.

use super::{Item, linkage_error};
use crate::bytecode::{Dispatch, Instruction, Kind, Member, Program};
use crate::jvm::{JavaValue, Object, Thrown};

impl<'e> Item<'_, 'e> {
    pub(super) fn step_on_heap(&mut self, instruction: &Instruction) -> Result<(), Thrown<'e>> {
        let (env, from) = (self.env, self.frame.id);
        let result = match instruction {
            Instruction::String(text) => (&env.interned(text)?).into(),
            Instruction::Class(name) => (&self.class(name)?).into(),
            Instruction::ArrayLength => JavaValue::int(self.pop_object()?.array_length()),
            Instruction::ArrayLoad(kind) => {
                let (array, index) = self.pop_place()?;
                array.element(*kind, index)?
            }
            Instruction::ArrayStore(kind) => {
                let value = self.pop(*kind);
                let (array, index) = self.pop_place()?;
                if *kind == Kind::Reference {
                    env.check_store(&array, &value)?;
                }
                return array.set_element(*kind, index, &value);
            }
            Instruction::GetField { field, is_static } | Instruction::PutField { field, is_static } => {
                let field =
                    self.program.resolve_field(from, field, *is_static).map_err(|cause| linkage_error(env, cause))?;
                let value = matches!(instruction, Instruction::PutField { .. }).then(|| self.pop(field.kind));
                let holder = (!is_static).then(|| self.pop_object()).transpose()?;
                match value {
                    Some(value) => return self.program.set(holder.as_ref(), field.id, &value),
                    None => self.program.get(holder.as_ref(), field.id)?,
                }
            }
            Instruction::Invoke(dispatch, method) => return self.invoke(*dispatch, method),
            Instruction::New(name) => (&env.allocate(&self.class(name)?)?).into(),
            Instruction::NewArray { class, dimensions } => {
                let mut lengths: Vec<i32> = (0..*dimensions).map(|_| self.pop_int()).collect();
                lengths.reverse();
                if let Some(negative) = lengths.iter().find(|&&length| length < 0) {
                    return Err(env.exception(c"java/lang/NegativeArraySizeException", &negative.to_string()));
                }
                (&env.new_array(&self.class(class)?, &lengths)?).into()
            }
            Instruction::CheckCast(name) => {
                let value = self.pop(Kind::Reference);
                value.object().map(|object| env.check_cast(object, &self.class(name)?)).transpose()?;
                value
            }
            Instruction::InstanceOf(name) => match self.pop(Kind::Reference).object() {
                Some(object) => JavaValue::int(object.is_instance_of(&self.class(name)?).into()),
                None => JavaValue::int(0),
            },
            // Only of null: any other object is thrown by the caller.
            Instruction::Throw => return self.pop_object().map(drop),
            other => unreachable!("the front end lets no item resume before {other:?}"),
        };
        self.push(result);
        Ok(())
    }

    fn class(&mut self, name: &str) -> Result<Object<'e>, Thrown<'e>> {
        let class = self.program.resolve_class(self.frame.id, name).map_err(|cause| linkage_error(self.env, cause))?;
        Ok(self.program.class_object(class).clone())
    }

    /// Pops an array and an index, and checks them.
    fn pop_place(&mut self) -> Result<(Object<'e>, i32), Thrown<'e>> {
        let (index, array) = (self.pop_int(), self.pop_object()?);
        let length = array.array_length();
        if !(0..length).contains(&index) {
            let message = format!("Index {index} out of bounds for length {length}");
            return Err(self.env.exception(c"java/lang/ArrayIndexOutOfBoundsException", &message));
        }
        Ok((array, index))
    }

    fn invoke(&mut self, dispatch: Dispatch, name: &Member) -> Result<(), Thrown<'e>> {
        let resolved = self.program.resolve_method(self.frame.id, dispatch, name);
        let (callee, is_bound) = resolved.map_err(|cause| linkage_error(self.env, cause))?;
        let (method, _) = self.program.method(callee);
        let mut args: Vec<JavaValue> = method.signature.parameters.iter().rev().map(|&kind| self.pop(kind)).collect();
        args.reverse();
        let receiver = (dispatch != Dispatch::Static).then(|| self.pop_object()).transpose()?;
        let result = self.program.invoke(receiver.as_ref(), is_bound, callee, &args)?;
        let made =
            if method.name == "<init>" { receiver.as_ref() } else { result.as_ref().and_then(JavaValue::object) };
        if let Some(exception) = made.filter(|object| object.is_throwable()) {
            self.add_frames(exception)?;
        }
        result.into_iter().for_each(|result| self.push(result));
        Ok(())
    }
}
