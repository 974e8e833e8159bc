//! The C symbols. Each has the name that the macros of `cuda.h` lead to, and that header's contract for its pointers.

mod arguments;
mod java;
mod signatures;

use std::ffi::{c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;

use arguments::{error_name, load_module, parameters, put, put_optional, put_text, text};
use signatures::Described;
pub use signatures::{Parameter, Signature};

use crate::constants::{CUDA_ERROR_UNKNOWN, CUDA_SUCCESS, Status};
use crate::driver::memory::End::{Device, Host};
use crate::driver::{CONTROLS, cards, contexts, memory, modules, report, streams};
use crate::failure::{Outcome, require, violation};
use crate::machine::Shape;
use crate::region::Origin;

/// A context, a module, a function, a stream or an event.
pub type Handle = *mut c_void;

/// Whether a call that is made to fail still does its work.
#[derive(PartialEq)]
enum WhenFailing {
    DoesNothing,
    /// Its caller could do nothing more to release the thing, or to stop the work for which it waits.
    Completes,
}

fn enter(symbol: &'static str, when_failing: WhenFailing, call: impl FnOnce() -> Outcome) -> Status {
    static AT_EXIT: Once = Once::new();
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        let planned = report::count_call(symbol);
        // SAFETY: the function takes nothing, and the C library runs it before it unloads this one.
        AT_EXIT.call_once(|| _ = unsafe { libc::atexit(report::write) });
        if planned.is_none() || when_failing == WhenFailing::Completes {
            call()?;
        }
        planned.map_or(Ok(()), |status| Err(status.into()))
    }));
    let outcome = outcome.unwrap_or_else(|_| Err(violation(CUDA_ERROR_UNKNOWN, "the simulator panicked")));
    outcome.map_or_else(|failure| report::note(failure.within(symbol)), |()| CUDA_SUCCESS)
}

macro_rules! exports {
    ($($when_failing:ident { $($name:ident($($parameter:ident: $ty:ty),*) => $body:expr;)* })*) => {
        $($(
            #[unsafe(no_mangle)]
            #[allow(non_snake_case, unused_unsafe, clippy::missing_safety_doc, clippy::too_many_arguments)]
            pub unsafe extern "C" fn $name($($parameter: $ty),*) -> Status {
                // SAFETY: the caller keeps the header's contract for each pointer.
                enter(stringify!($name), WhenFailing::$when_failing, || unsafe { $body })
            }
        )*)*

        pub const SIGNATURES: &[Signature] =
            &[$($(Signature { name: stringify!($name), parameters: &[$(<$ty>::PARAMETER),*] },)*)*];
    };
}

exports! {
    DoesNothing {
        cuInit(flags: u32) => cards::initialise(flags);
        cuDriverGetVersion(version: *mut i32) => put(version, || Ok(CONTROLS.driver_version as i32));
        cuGetErrorName(status: Status, name: *mut *const c_char) => error_name(status, name);
        cuGetErrorString(status: Status, name: *mut *const c_char) => error_name(status, name);

        cuDeviceGetCount(count: *mut i32) => put(count, cards::count);
        cuDeviceGet(card: *mut i32, ordinal: i32) => put(card, || cards::check(ordinal));
        cuDeviceGetName(name: *mut c_char, room: i32, card: i32) => {
            require(!name.is_null() && room > 0, "no room for the name")?;
            cards::name(card).map(|text| _ = put_text(name, room as usize, &text))
        };
        cuDeviceGetAttribute(value: *mut i32, which: i32, card: i32) => put(value, || cards::attribute(which, card));
        cuDeviceTotalMem_v2(bytes: *mut usize, card: i32) => put(bytes, || cards::check(card).map(|_| CONTROLS.memory));

        cuDevicePrimaryCtxRetain(context: *mut Handle, card: i32) => put(context.cast(), || contexts::retain(card));
        cuCtxPushCurrent_v2(context: Handle) => contexts::push(context as usize);
        cuCtxSetCurrent(context: Handle) => contexts::set_current(context as usize);
        cuCtxGetCurrent(context: *mut Handle) => put(context.cast(), contexts::current_handle);
        cuCtxGetDevice(card: *mut i32) => put(card, || Ok(contexts::current()?.card));

        cuModuleLoadData(module: *mut Handle, image: *const c_void) => {
            put(module.cast(), || modules::load(text(image.cast())?, &mut String::new()))
        };
        cuModuleLoadDataEx(
            module: *mut Handle, image: *const c_void, count: u32, options: *mut u32, values: *mut *mut c_void
        ) => put(module.cast(), || load_module(text(image.cast())?, count as usize, options, values.cast()));
        cuModuleGetFunction(kernel: *mut Handle, module: Handle, name: *const c_char) => {
            put(kernel.cast(), || modules::find_kernel(module as usize, text(name)?))
        };
        cuModuleGetGlobal_v2(address: *mut u64, bytes: *mut usize, module: Handle, name: *const c_char) => {
            let found = modules::find_variable(module as usize, text(name)?)?;
            put_optional(address, found.0).and(put_optional(bytes, found.1))
        };
        cuFuncGetAttribute(value: *mut i32, which: i32, kernel: Handle) => {
            put(value, || modules::kernel(kernel as usize)?.attribute(which))
        };
        cuOccupancyMaxPotentialBlockSize(
            blocks: *mut i32, threads: *mut i32, kernel: Handle, _sizer: *const c_void, _shared: usize, limit: i32
        ) => {
            let kernel = modules::kernel(kernel as usize)?;
            let best = kernel.best_block(limit)?;
            put(blocks, || Ok(kernel.blocks_per_multiprocessor(best)? * cards::MULTIPROCESSORS as i32))?;
            put(threads, || Ok(best))
        };
        cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: *mut i32, kernel: Handle, threads: i32, _shared: usize) => {
            put(blocks, || modules::kernel(kernel as usize)?.blocks_per_multiprocessor(threads))
        };
        cuLaunchKernel(
            kernel: Handle, x: u32, y: u32, z: u32, width: u32, height: u32, depth: u32, dynamic_shared_bytes: u32,
            stream: Handle, each: *mut *mut c_void, extra: *mut *mut c_void
        ) => {
            let shape = Shape { grid: [x, y, z], block: [width, height, depth], dynamic_shared_bytes };
            let parameters = parameters(modules::kernel(kernel as usize)?.entry(), each.cast(), extra.cast())?;
            modules::launch(kernel as usize, shape, stream as usize, parameters)
        };

        cuMemGetInfo_v2(free: *mut usize, total: *mut usize) => {
            put_optional(free, memory::available()?).and(put_optional(total, CONTROLS.memory))
        };
        cuMemAlloc_v2(address: *mut u64, bytes: usize) => put(address, || memory::allocate(bytes));
        cuMemAllocHost_v2(host: *mut *mut c_void, bytes: usize) => put(host.cast(), || memory::allocate_host(bytes, 0));
        cuMemHostAlloc(host: *mut *mut c_void, bytes: usize, flags: u32) => {
            put(host.cast(), || memory::allocate_host(bytes, flags))
        };
        cuMemHostRegister_v2(host: *mut c_void, bytes: usize, flags: u32) => {
            memory::register(host as usize, bytes, flags)
        };
        cuMemHostGetDevicePointer_v2(address: *mut u64, host: *mut c_void, flags: u32) => {
            put(address, || memory::mapped_address(host as usize, flags))
        };

        cuMemcpyHtoD_v2(to: u64, from: *const c_void, bytes: usize) => {
            memory::copy_now(Device(to), Host(from as usize), bytes)
        };
        cuMemcpyDtoH_v2(to: *mut c_void, from: u64, bytes: usize) => {
            memory::copy_now(Host(to as usize), Device(from), bytes)
        };
        cuMemcpyDtoD_v2(to: u64, from: u64, bytes: usize) => memory::copy(Device(to), Device(from), bytes, 0).map(drop);
        cuMemcpyHtoDAsync_v2(to: u64, from: *const c_void, bytes: usize, stream: Handle) => {
            memory::copy(Device(to), Host(from as usize), bytes, stream as usize).map(drop)
        };
        cuMemcpyDtoHAsync_v2(to: *mut c_void, from: u64, bytes: usize, stream: Handle) => {
            memory::copy(Host(to as usize), Device(from), bytes, stream as usize).map(drop)
        };
        cuMemcpyDtoDAsync_v2(to: u64, from: u64, bytes: usize, stream: Handle) => {
            memory::copy(Device(to), Device(from), bytes, stream as usize).map(drop)
        };
        cuMemsetD8_v2(to: u64, value: u8, count: usize) => memory::fill(to, [value], count, 0);
        cuMemsetD16_v2(to: u64, value: u16, count: usize) => memory::fill(to, value.to_le_bytes(), count, 0);
        cuMemsetD32_v2(to: u64, value: u32, count: usize) => memory::fill(to, value.to_le_bytes(), count, 0);
        cuMemsetD8Async(to: u64, value: u8, count: usize, stream: Handle) => {
            memory::fill(to, [value], count, stream as usize)
        };
        cuMemsetD16Async(to: u64, value: u16, count: usize, stream: Handle) => {
            memory::fill(to, value.to_le_bytes(), count, stream as usize)
        };
        cuMemsetD32Async(to: u64, value: u32, count: usize, stream: Handle) => {
            memory::fill(to, value.to_le_bytes(), count, stream as usize)
        };

        cuStreamCreate(stream: *mut Handle, flags: u32) => put(stream.cast(), || streams::create(flags));
        cuStreamQuery(stream: Handle) => streams::query(stream as usize);
        cuStreamWaitEvent(stream: Handle, event: Handle, flags: u32) => {
            streams::await_event(stream as usize, event as usize, flags)
        };
        cuEventCreate(event: *mut Handle, flags: u32) => put(event.cast(), || streams::create_event(flags));
        cuEventRecord(event: Handle, stream: Handle) => streams::record(event as usize, stream as usize);
        cuEventQuery(event: Handle) => streams::query_event(event as usize);
        cuEventElapsedTime(millis: *mut f32, start: Handle, end: Handle) => {
            put(millis, || streams::elapsed_millis(start as usize, end as usize))
        };
        cuEventElapsedTime_v2(millis: *mut f32, start: Handle, end: Handle) => {
            put(millis, || streams::elapsed_millis(start as usize, end as usize))
        };
    }
    Completes {
        cuCtxSynchronize() => streams::synchronize_all();
        cuStreamSynchronize(stream: Handle) => streams::synchronize(stream as usize);
        cuEventSynchronize(event: Handle) => streams::synchronize_event(event as usize);

        cuDevicePrimaryCtxRelease_v2(card: i32) => contexts::release(card);
        cuCtxPopCurrent_v2(context: *mut Handle) => put_optional(context.cast(), contexts::pop()?);
        cuModuleUnload(module: Handle) => modules::unload(module as usize);
        cuMemFree_v2(address: u64) => memory::free(address);
        cuMemFreeHost(host: *mut c_void) => memory::unlock(host as usize, Origin::HostAllocation);
        cuMemHostUnregister(host: *mut c_void) => memory::unlock(host as usize, Origin::Registration);
        cuStreamDestroy_v2(stream: Handle) => streams::destroy(stream as usize);
        cuEventDestroy_v2(event: Handle) => streams::destroy_event(event as usize);
    }
}
