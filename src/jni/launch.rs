//! The C function behind `PtxBackend.getLaunchKernelAddress`, and the native through which Java calls it.

use jni::objects::JObject;
use jni::sys::{jint, jlong};
use jvmti_bindings::sys::jni::{JNIEnv, jobject};

use super::arguments::SPARE_LOCALS;
use super::ptx::upcall;
use super::{attempt, guard};
use crate::bytecode::{Kind, Signature};
use crate::jvm::{self, Env, JavaValue, Object, Thrown};
use crate::runtime::Failure;
use crate::runtime::installed::{self, Arguments, Layout, Outcome, ResultType, illegal};

/// No driver takes more parameters than this.
const MAX_BUFFER_BYTES: jint = 32 << 10;

/// The caller's description of its buffer, unchecked.
struct RawBuffer {
    address: jlong,
    bytes: jint,
    reference_count: jint,
    reference_offsets: jlong,
    encoded_result: jint,
}

/// `docs/reference/ptx-backend.md` has the contract. Pins are kept track of here, so the caller's scratch goes unused.
///
/// # Safety
/// The addresses must lead to as much as their counts say, and each reference must be valid on this thread.
pub unsafe extern "C" fn launch(
    env: *mut JNIEnv,
    kernel: jlong,
    dim_x: jint,
    dim_y: jint,
    dim_z: jint,
    address: jlong,
    bytes: jint,
    reference_count: jint,
    reference_offsets: jlong,
    _pinned_objects: jlong,
    encoded_result: jint,
) -> jlong {
    let buffer = RawBuffer { address, bytes, reference_count, reference_offsets, encoded_result };
    let extents = [dim_x, dim_y, dim_z];
    if !env.is_null() {
        // SAFETY: the caller vouches for the environment and the buffer.
        return unsafe { guard(Env::from_raw(env), || launch_in(Env::from_raw(env), kernel, extents, buffer)) };
    }
    let launch_and_report = |env: Env| {
        let outcome = attempt(env, || {
            if reference_count != 0 || encoded_result < 0 {
                return Err(illegal(env, "a launch that takes or returns references needs a JNIEnv".into()).into());
            }
            // SAFETY: the caller vouches for the buffer.
            unsafe { launch_in(env, kernel, extents, buffer) }
        });
        outcome.or_else(|thrown| attempt(env, || report(env, thrown).map(|()| 0))).unwrap_or(0)
    };
    jvm::with_thread_env(launch_and_report).unwrap_or_else(|| {
        log::error!("a launch failed: its thread cannot be attached to the JVM");
        0
    })
}

/// Without a JNI caller, an exception that was left pending would surface at some later point.
fn report<'e>(env: Env<'e>, thrown: Thrown<'e>) -> Result<(), Failure<'e>> {
    let text = upcall(env, "keepFailure", "(Ljava/lang/Throwable;)Ljava/lang/String;", &[thrown.0.into()])?;
    let text = text.object().map(Object::text).transpose()?;
    log::error!("a launch failed: {}", text.unwrap_or_default());
    Ok(())
}

/// # Safety
/// As for [`launch`].
unsafe fn launch_in<'e>(
    env: Env<'e>,
    kernel: jlong,
    extents: [jint; 3],
    buffer: RawBuffer,
) -> Result<jlong, Failure<'e>> {
    env.reserve_locals(SPARE_LOCALS)?;
    // SAFETY: the caller vouches for the buffer.
    let arguments = unsafe { buffer.read(env) }.map_err(|mistake| illegal(env, mistake))?;
    Ok(match installed::ptx::launch(env, kernel, extents, &arguments)? {
        Outcome::Bits(bits) => bits as jlong,
        Outcome::Reference(object) => object.map(Object::into_result).unwrap_or_default() as jlong,
    })
}

impl RawBuffer {
    /// # Safety
    /// As for [`launch`], for as long as the result lives.
    unsafe fn read<'a, 'e>(self, env: Env<'e>) -> Result<Arguments<'a, 'e>, String> {
        let RawBuffer { address, bytes: size, reference_count: count, reference_offsets, encoded_result } = self;
        let result = ResultType::decode(encoded_result)
            .ok_or_else(|| format!("encodedReturnSize is {encoded_result}, which is no primitive's size"))?;
        let (word, room) = (size_of::<jobject>() as jint, size.saturating_sub(result.slot_bytes() as jint));
        if room < 0 || size > MAX_BUFFER_BYTES || (result != ResultType::Void && size % word != 0) {
            return Err(format!("bufferSize cannot be {size} for a kernel with {result}"));
        }
        if !(0..=room / word).contains(&count) {
            return Err(format!("objectCount cannot be {count} for a buffer of {size} bytes"));
        }
        if (address == 0 && size > 0) || (reference_offsets == 0 && count > 0) {
            return Err("buffer or objectOffsets is null, though it is not empty".into());
        }
        // SAFETY: the caller vouches for this many bytes and offsets.
        let (bytes, mut offsets): (&[u8], Vec<jint>) = unsafe {
            let offset = |index| (reference_offsets as *const jint).add(index).read_unaligned();
            let bytes = if size == 0 { &[] } else { std::slice::from_raw_parts(address as *const u8, size as usize) };
            (bytes, (0..count as usize).map(offset).collect())
        };
        offsets.sort_unstable();
        let is_slot = |offset: &jint| (0..=room - word).contains(offset) && offset % word == 0;
        if !offsets.iter().all(is_slot) || !offsets.is_sorted_by(|one, next| one < next) {
            return Err(format!("objectOffsets {offsets:?} are not distinct, aligned places among {room} bytes"));
        }
        let reference = |offset: jint| {
            // SAFETY: the slot is inside the buffer, and the caller vouches for what it holds.
            unsafe {
                (offset as usize, env.borrow(bytes.as_ptr().add(offset as usize).cast::<jobject>().read_unaligned()))
            }
        };
        Ok(Arguments { bytes, references: offsets.into_iter().map(reference).collect(), result })
    }
}

natives!(
    mod Java_dev_sunda_ptx_PtxBackend {
        fn getLaunchKernelAddress(env: Env) -> jlong {
            launch as *const () as jlong
        }
    }
);

natives!(
    mod Java_dev_sunda_internal_device_PtxKernels {
        fn launch(
            env: Env,
            kernel: jlong,
            dim_x: jint,
            dim_y: jint,
            dim_z: jint,
            descriptor: JObject,
            words: JObject,
            values: JObject,
            result_cell: JObject,
        ) -> jlong {
            let [descriptor, words, values, result_cell] = [descriptor, words, values, result_cell]
                .map(|argument| env.argument(argument).expect("Java passes no null"));
            let signature = Signature::parse(&descriptor.text()?).expect("Java wrote the descriptor");
            let layout = Layout::new(signature.parameters, signature.result);
            env.reserve_locals(layout.slots.len() as jint + SPARE_LOCALS)?;
            let (mut buffer, mut held) = (vec![0u8; layout.bytes], Vec::new());
            for (index, slot) in (0..).zip(&layout.slots) {
                if slot.kind == Kind::Reference {
                    let object = values.reference_at(index)?;
                    slot.write(&mut buffer, object.as_ref().map_or(0, |object| object.raw() as u64));
                    held.push(object);
                } else {
                    slot.write(&mut buffer, words.longs(index..index + 1)?[0]);
                }
            }
            let offsets: Vec<jint> = layout.reference_offsets().map(|offset| offset as jint).collect();
            let (address, size) = (buffer.as_ptr() as jlong, buffer.len() as jint);
            let (count, offsets, encoded) = (offsets.len() as jint, offsets.as_ptr() as jlong, layout.result.encode());
            // SAFETY: the buffer, the offsets and the references outlast the call.
            let bits = env.checked(unsafe {
                launch(env.raw(), kernel, dim_x, dim_y, dim_z, address, size, count, offsets, 0, encoded)
            })?;
            if layout.result == ResultType::Reference {
                // SAFETY: it is null or a local reference, which lasts until this native returns.
                let object = unsafe { env.borrow(bits as jobject) };
                result_cell.set_element(Kind::Reference, 0, &JavaValue::Reference(object))?;
            }
            bits
        }
    }
);
