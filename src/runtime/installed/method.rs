//! A compiled method. Once its arguments are Java values, it is a launch like a lambda's.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use super::{Arguments, Layout, Outcome};
use crate::bytecode::{Kind, Number};
use crate::jvm::{Body, Call, Callee, Env, JavaValue};
use crate::runtime::backend::sharing::{self, SharesMemory, Sharing};
use crate::runtime::marshal::MAX_LOCAL_OBJECTS;
use crate::runtime::{Cache, Failure, Launch, Mode};

pub struct MethodKernel {
    pub(super) callee: Arc<Callee>,
    layout: Layout,
    cache: Cache,
    mode: Mode,
}

impl MethodKernel {
    /// Returns the kernel, loaded if there is a device, and the text for the launches that seem likeliest.
    pub fn compile<'e, G: SharesMemory>(
        env: Env<'e>,
        callee: Arc<Callee>,
        gpu: Option<G>,
        dump_directory: Option<PathBuf>,
    ) -> Result<(MethodKernel, String), Failure<'e>> {
        env.reserve_locals(4 * MAX_LOCAL_OBJECTS as i32)?;
        // Whoever names a device's back end wants that device or an error, never the JVM.
        let (mode, cache) = (Mode { is_strict: true, dump_directory, ..Mode::default() }, Cache::default());
        let body = Body::Call(Rc::new(Call::rehearsal(env, &callee)?));
        let (kernel, _) = cache.kernel_for(env, &body, &mode);
        let code = kernel.code.as_ref().map_err(|cause| Failure::not_compiled(&body, cause))?;
        let generated = sharing::generate::<G>(code).map_err(|cause| Failure::not_compiled(&body, &cause))?;
        if let Some(gpu) = gpu {
            sharing::load(code, generated, gpu).map_err(|cause| Failure::Offload(cause.to_string()))?;
        }
        let layout = Layout::new(callee.kinds(), callee.result);
        Ok((MethodKernel { callee, layout, cache, mode }, generated.kernel.text.clone()))
    }

    /// `values` are the receiver, if there is one, and then the arguments, all of the right kinds.
    pub(super) fn call<'e>(
        &self,
        env: Env<'e>,
        gpu: impl SharesMemory,
        extents: [i32; 3],
        count: i32,
        values: Vec<JavaValue<'e>>,
    ) -> Result<Outcome<'e>, Failure<'e>> {
        if count == 0 {
            return Ok(Outcome::Bits(0));
        }
        let call = Rc::new(Call::new(env, &self.callee, values, extents)?);
        Launch::new(env, &self.cache, 0..count, &Body::Call(call.clone()), &self.mode)?
            .finish_on(&mut Sharing::on(gpu))?;
        Ok(match call.result()? {
            Some(JavaValue::Reference(object)) => Outcome::Reference(object),
            Some(JavaValue::Number(number)) => Outcome::Bits(number.bits()),
            None => Outcome::Bits(0),
        })
    }

    /// Fails with how the buffer differs from the method's.
    pub(super) fn unpack<'e>(&self, arguments: &Arguments<'_, 'e>) -> Result<Vec<JavaValue<'e>>, String> {
        let given = arguments.references.iter().map(|(offset, _)| *offset).collect::<Vec<_>>();
        let given = (arguments.bytes.len(), given, arguments.result);
        let wanted = (self.layout.bytes, self.layout.reference_offsets().collect(), self.layout.result);
        if given != wanted {
            let [wanted, given] = [wanted, given]
                .map(|(bytes, offsets, result)| format!("{bytes} bytes with references at {offsets:?} and {result}"));
            return Err(format!("the method {} takes {wanted}, but was given {given}", self.callee.name));
        }
        let mut references = arguments.references.iter();
        let values = self.layout.slots.iter().map(|slot| match slot.kind {
            Kind::Reference => JavaValue::Reference(references.next().and_then(|(_, object)| object.clone())),
            Kind::Boolean => JavaValue::int((slot.read(arguments.bytes) != 0).into()),
            kind => JavaValue::Number(Number::from_bits(kind, slot.read(arguments.bytes))),
        });
        Ok(values.collect())
    }
}
