//! What the items of a launch run: a lambda, or a method with its arguments.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use super::callee::class_name;
use super::{Callee, Env, JavaValue, Object, Receiver, Thrown};
use crate::bytecode::{Axis, Kind, Number, names};

/// No handle has these bits.
const NO_HANDLE: u64 = u64::MAX;

#[derive(Clone)]
pub enum Body<'e> {
    /// An `IntConsumer`.
    Lambda(Object<'e>),
    Call(Rc<Call<'e>>),
}

/// A method that runs once for each point of a grid, without virtual dispatch. Its result is that of item 0.
pub struct Call<'e> {
    pub(super) callee: Arc<Callee>,
    pub(super) owner: Object<'e>,
    pub(super) receiver: Option<Object<'e>>,
    pub(super) arguments: Vec<JavaValue<'e>>,
    pub(super) extents: [i32; 3],
    /// The `long[1]` in which a kernel stores the result.
    result_bits: Option<Object<'e>>,
    /// An `Object[1]`, if the result is a reference.
    result_object: Option<Object<'e>>,
}

impl<'e> Call<'e> {
    /// A call with no arguments, which can be compiled but not run.
    pub fn rehearsal(env: Env<'e>, callee: &Arc<Callee>) -> Result<Self, Thrown<'e>> {
        let unloaded = || env.exception(c"java/lang/IllegalStateException", "the kernel's class has been unloaded");
        Ok(Call {
            callee: callee.clone(),
            owner: callee.owner.get(env).ok_or_else(unloaded)?,
            receiver: None,
            arguments: vec![JavaValue::Reference(None); callee.parameters.len()],
            extents: [1; 3],
            result_bits: None,
            result_object: None,
        })
    }

    /// Checks the classes of the references, and initialises the method's class as a call would.
    ///
    /// `values` are the receiver, if there is one, and then the arguments, all of the right kinds. The extents are
    /// positive.
    pub fn new(
        env: Env<'e>,
        callee: &Arc<Callee>,
        mut values: Vec<JavaValue<'e>>,
        extents: [i32; 3],
    ) -> Result<Self, Thrown<'e>> {
        let receiver = if callee.is_static { None } else { values.remove(0).object().cloned() };
        let mut call = Call { receiver, arguments: values, extents, ..Call::rehearsal(env, callee)? };
        call.check_references(env)?;
        call.check_elements(env)?;
        env.initialize_member(&call.owner, &callee.name, &callee.descriptor, callee.is_static)?;
        call.result_bits = callee.result.map(|_| env.long_array(&[NO_HANDLE])).transpose()?;
        call.result_object = (callee.result == Some(Kind::Reference)).then(|| env.null_array(1)).transpose()?;
        Ok(call)
    }

    /// Compiled code trusts the declared types, as the JVM's own does.
    fn check_references(&self, env: Env<'e>) -> Result<(), Thrown<'e>> {
        let mismatch = |role: &str, object: &Object<'e>, class: Object<'e>| {
            let (method, actual, wanted) = (self.name(), object.class_name(), class_name(class));
            let message = format!("{role} of {method} must be of class {wanted}, and is of class {actual}");
            Err(env.exception(c"java/lang/IllegalArgumentException", &message))
        };
        match &self.receiver {
            None if !self.callee.is_static => {
                let message = format!("the receiver of {} is null", self.name());
                return Err(env.exception(c"java/lang/NullPointerException", &message));
            }
            Some(object) if !object.is_instance_of(&self.owner) => {
                return mismatch("the receiver", object, self.owner.clone());
            }
            _ => {}
        }
        for (position, (parameter, value)) in self.callee.parameters.iter().zip(&self.arguments).enumerate() {
            if let (Some(object), Some(class)) = (value.object(), parameter.class(env))
                && parameter.axis.is_none()
                && !object.is_instance_of(&class)
            {
                return mismatch(&format!("parameter {position}"), object, class);
            }
        }
        Ok(())
    }

    /// Gives each parameter that takes an element an array that holds one of its class for every item.
    fn check_elements(&mut self, env: Env<'e>) -> Result<(), Thrown<'e>> {
        let callee = self.callee.clone();
        for (position, parameter) in callee.parameters.iter().enumerate() {
            if let Some(class) = parameter.axis.and_then(|_| parameter.class(env)) {
                let (count, name) = (JavaValue::int(self.extents[0]), env.string(&self.name())?);
                let args = [self.arguments[position].clone(), class.into(), count, name.into()];
                let descriptor = "(Ljava/lang/Object;Ljava/lang/Class;ILjava/lang/String;)[Ljava/lang/Object;";
                self.arguments[position] = env.call_static(names::UPCALLS, "elementsFor", descriptor, &args)?;
            }
        }
        Ok(())
    }

    /// The result, once item 0 has ended normally. A void method has none.
    pub fn result(&self) -> Result<Option<JavaValue<'e>>, Thrown<'e>> {
        let (Some(kind), Some(bits)) = (self.callee.result, &self.result_bits) else { return Ok(None) };
        Ok(Some(match &self.result_object {
            Some(cell) => JavaValue::Reference(cell.reference_at(0)?),
            None => JavaValue::Number(Number::from_bits(kind, bits.longs(0..1)?[0])),
        }))
    }

    fn name(&self) -> String {
        format!("{}.{}", class_name(self.owner.clone()), self.callee.name)
    }

    fn run_item(&self, item: i32) -> Result<JavaValue<'e>, Thrown<'e>> {
        let (env, callee, [width, height, _]) = (self.owner.env(), &self.callee, self.extents);
        let indices = [item % width, item / width % height, item / width / height];
        let arguments: Vec<JavaValue> = (callee.parameters.iter().zip(&self.arguments))
            .map(|(parameter, given)| match (parameter.axis, given.object()) {
                (Some(_), Some(array)) => array.reference_at(item).map(JavaValue::Reference),
                (Some(axis), None) => Ok(JavaValue::int(indices[axis as usize])),
                (None, _) => Ok(given.clone()),
            })
            .collect::<Result<_, _>>()?;
        let method = env.initialize_member(&self.owner, &callee.name, &callee.descriptor, callee.is_static)?;
        let receiver = match &self.receiver {
            Some(object) => Receiver::Exactly(object, &self.owner),
            None => Receiver::Class(&self.owner),
        };
        env.call(receiver, method, callee.result, &arguments)
    }
}

/// `None` if Java cannot be called, as when the stack has run out.
fn name_of(lambda: &Object) -> Option<String> {
    let descriptor = "(Ljava/lang/Object;)Ljava/lang/String;";
    let name = lambda.env().call_static(names::UPCALLS, "nameOf", descriptor, &[lambda.into()]);
    name.ok()?.object()?.text().ok()
}

impl<'e> Body<'e> {
    /// The method, or the class that the user's lambda was written in.
    pub fn name(&self) -> String {
        match self {
            Body::Lambda(lambda) => name_of(lambda).unwrap_or_else(|| lambda.class_name()),
            Body::Call(call) => call.name(),
        }
    }

    pub fn receiver(&self) -> JavaValue<'e> {
        match self {
            Body::Lambda(lambda) => lambda.into(),
            Body::Call(call) => JavaValue::Reference(call.receiver.clone()),
        }
    }

    pub fn argument(&self, position: usize) -> JavaValue<'e> {
        self.call().arguments[position].clone()
    }

    pub fn extent(&self, axis: Axis) -> JavaValue<'e> {
        JavaValue::int(self.call().extents[axis as usize])
    }

    pub fn result_cell(&self) -> JavaValue<'e> {
        JavaValue::Reference(self.call().result_bits.clone())
    }

    fn call(&self) -> &Call<'e> {
        let Body::Call(call) = self else { unreachable!("a lambda's only input from its root is its receiver") };
        call
    }

    /// Runs one item on this thread.
    pub fn run_item(&self, item: i32) -> Result<(), Thrown<'e>> {
        match self {
            Body::Lambda(lambda) => lambda.env().accept(lambda, item),
            Body::Call(call) => self.keep_result(item, Some(call.run_item(item)?)),
        }
    }

    /// Has the caller of a launch that leaves items deal with all those below `end`.
    pub fn catch_up(&self, end: i32) -> Result<(), Thrown<'e>> {
        let Body::Lambda(lambda) = self else { return Ok(()) };
        let arguments = [lambda.into(), JavaValue::int(end)];
        lambda.env().call_static(names::UPCALLS, "catchUp", "(Ljava/lang/Object;I)V", &arguments).map(drop)
    }

    /// Runs items on the JVM, and stops at the lowest that throws.
    pub fn run_in_order(&self, ranges: impl Iterator<Item = Range<i32>>) -> Result<(), Thrown<'e>> {
        match self {
            Body::Lambda(lambda) => {
                let ranges = ranges.filter(|items| !items.is_empty());
                lambda.env().run_in_order(lambda, &Vec::from_iter(ranges.flat_map(|items| [items.start, items.end])))
            }
            Body::Call(_) => ranges.flatten().try_for_each(|item| self.run_item(item)),
        }
    }

    /// Takes what the root returned for an item that ended on the JVM.
    pub fn keep_result(&self, item: i32, result: Option<JavaValue<'e>>) -> Result<(), Thrown<'e>> {
        let (Body::Call(call), 0, Some(result)) = (self, item, result) else { return Ok(()) };
        match (&call.result_object, &call.result_bits) {
            (Some(cell), _) => cell.set_element(Kind::Reference, 0, &result),
            (_, Some(cell)) => cell.set_longs(&[result.number().bits()]),
            _ => Ok(()),
        }
    }

    /// If a kernel has just returned a reference, looks up its handle while that still has a meaning.
    pub fn resolve_result(
        &self,
        object_of: impl FnOnce(u64) -> Result<Option<Object<'e>>, Thrown<'e>>,
    ) -> Result<(), Thrown<'e>> {
        let Body::Call(call) = self else { return Ok(()) };
        let (Some(bits), Some(_)) = (&call.result_bits, &call.result_object) else { return Ok(()) };
        let handle = bits.longs(0..1)?[0];
        if handle == NO_HANDLE {
            return Ok(());
        }
        bits.set_longs(&[NO_HANDLE])?;
        self.keep_result(0, Some(JavaValue::Reference(object_of(handle)?)))
    }
}
