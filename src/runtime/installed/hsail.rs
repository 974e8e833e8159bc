//! The kernels of `HsailBackend`, which are void and one-dimensional, and are launched with boxed arguments.

use super::arrays::Arrays;
use super::handles::Handles;
use super::{MethodKernel, illegal};
use crate::bytecode::{Kind, Number};
use crate::device::okra::{self, Argument, Declared, Okra, declared_parameters};
use crate::jvm::{Env, JavaValue, Object, Pins, Thrown};
use crate::runtime::Failure;
use crate::runtime::report::statistics::Counter;
use crate::runtime::resident::Yield;

pub static KERNELS: Handles<Installed> = Handles::new(2, &okra::GATES.driver);

/// Stands for a null pointer among the numbers of pins.
const NO_PIN: usize = usize::MAX;

pub enum Installed {
    Method(MethodKernel, &'static Okra),
    Foreign(Foreign),
}

/// HSAIL that the user wrote. It runs as one grid, with its arrays pinned throughout.
pub struct Foreign {
    name: String,
    kernel: okra::Kernel,
    /// `None` if the text is not understood.
    parameters: Option<Vec<Declared>>,
}

/// Runs nothing if `count` is not positive, but still checks the arguments.
pub fn launch<'e>(env: Env<'e>, handle: i64, count: i32, given: &[Option<Object<'e>>]) -> Result<(), Failure<'e>> {
    let (kernel, _yield) = (KERNELS.find(env, handle)?, Yield::to_host(env)?);
    match &*kernel {
        Installed::Foreign(foreign) => foreign.launch(env, count, given),
        Installed::Method(method, okra) => {
            let values = bind(env, method, given)?;
            method.call(env, *okra, [count, 1, 1], count.max(0), values).map(drop)
        }
    }
}

/// The receiver, if there is one, and a value for each parameter. The caller gives none for the index.
fn bind<'e>(
    env: Env<'e>,
    method: &MethodKernel,
    given: &[Option<Object<'e>>],
) -> Result<Vec<JavaValue<'e>>, Thrown<'e>> {
    let callee = &method.callee;
    let index = callee
        .parameters
        .last()
        .filter(|last| last.kind == Kind::Int)
        .and_then(|last| last.axis)
        .map(|_| JavaValue::int(0));
    let name = format!("the method {}", callee.name);
    check_count(env, &name, Some(callee.kinds().count() - index.iter().len()), given)?;
    let value = |(position, (kind, object)): (usize, (Kind, &Option<Object<'e>>))| {
        let is_receiver = position == 0 && !callee.is_static;
        if kind == Kind::Reference && !is_receiver {
            return Ok(JavaValue::Reference(object.clone()));
        }
        let object = object.as_ref().ok_or_else(|| null(env, &name, position))?;
        if is_receiver {
            return Ok(object.into());
        }
        match object.unbox()? {
            Some((found, number)) if found == kind => Ok(JavaValue::Number(number)),
            _ => Err(mismatch(env, &name, position, &format!("{kind:?}").to_lowercase(), object)),
        }
    };
    callee.kinds().zip(given).enumerate().map(value).chain(index.map(Ok)).collect()
}

impl Foreign {
    pub fn load<'e>(okra: &'static Okra, text: &[u8], name: &str) -> Result<Foreign, Failure<'e>> {
        let name = format!("the kernel {name}");
        let kernel =
            okra.load(text).map_err(|cause| Failure::Offload(format!("the HSAIL of {name} is refused: {cause}")))?;
        Ok(Foreign { name, kernel, parameters: declared_parameters(&String::from_utf8_lossy(text)) })
    }

    fn launch<'e>(&self, env: Env<'e>, count: i32, given: &[Option<Object<'e>>]) -> Result<(), Failure<'e>> {
        // Until the arrays are pinned, a pointer holds the number of its pin.
        let (mut arrays, mut arguments) = (Arrays::default(), Vec::new());
        check_count(env, &self.name, self.parameters.as_ref().map(Vec::len), given)?;
        for (position, object) in given.iter().enumerate() {
            let declared = self.parameters.as_ref().map(|parameters| &parameters[position]);
            let Some(object) = object else {
                let is_pointer = declared.is_none_or(|to| to.fit(Argument::Pointer(NO_PIN)).is_some());
                arguments.push(
                    is_pointer.then_some(Argument::Pointer(NO_PIN)).ok_or_else(|| null(env, &self.name, position))?,
                );
                continue;
            };
            let argument = match arrays.add(object)? {
                Some(pin) => Some(Argument::Pointer(pin)),
                None => object.unbox()?.map(|(kind, number)| scalar(kind, number)),
            };
            let fitted = argument.and_then(|argument| declared.map_or(Some(argument), |to| to.fit(argument)));
            arguments.push(fitted.ok_or_else(|| {
                let wanted = declared.map(|Declared { name, ty }| format!("kernarg_{ty} {name}"));
                let wanted = wanted.as_deref().unwrap_or("a primitive or an array of primitives");
                mismatch(env, &self.name, position, wanted, object)
            })?);
        }
        if count <= 0 {
            return Ok(());
        }
        Pins::hold(env, &arrays.pins, |addresses| {
            for argument in &mut arguments {
                if let Argument::Pointer(pin) = argument {
                    *pin = addresses.get(*pin).copied().unwrap_or(0);
                }
            }
            let memory: Vec<_> = (0..addresses.len()).map(|pin| arrays.elements(pin, addresses)).collect();
            self.kernel.run(count, &arguments, &memory)
        })??;
        Counter::HsailLaunches.add(1);
        Counter::HsailItems.add(count as u64);
        Ok(())
    }
}

fn scalar(kind: Kind, number: Number) -> Argument {
    match (kind, number) {
        (Kind::Boolean, Number::Int(truth)) => Argument::Boolean(truth != 0),
        (Kind::Byte, Number::Int(byte)) => Argument::Byte(byte as i8),
        (_, Number::Int(int)) => Argument::Int(int),
        (_, Number::Long(long)) => Argument::Long(long),
        (_, Number::Float(float)) => Argument::Float(float),
        (_, Number::Double(double)) => Argument::Double(double),
    }
}

fn check_count<'e>(
    env: Env<'e>,
    kernel: &str,
    wanted: Option<usize>,
    given: &[Option<Object<'e>>],
) -> Result<(), Thrown<'e>> {
    wanted.filter(|&wanted| wanted != given.len()).map_or(Ok(()), |wanted| {
        Err(illegal(
            env,
            format!("wrong number of arguments for {kernel}: it takes {wanted} and was given {}", given.len()),
        ))
    })
}

fn null<'e>(env: Env<'e>, kernel: &str, position: usize) -> Thrown<'e> {
    env.exception(c"java/lang/NullPointerException", &format!("argument {position} of {kernel} is null"))
}

fn mismatch<'e>(env: Env<'e>, kernel: &str, position: usize, wanted: &str, given: &Object<'e>) -> Thrown<'e> {
    illegal(env, format!("argument {position} of {kernel} is for {wanted}, and is of class {}", given.class_name()))
}
