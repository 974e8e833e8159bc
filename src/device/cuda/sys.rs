//! The driver's symbols and constants, as `cuda.h` declares them.
//!
//! Drivers still export the unsuffixed names of many calls, with 32-bit sizes, so each name here is the one that the
//! header's macros lead to.

use std::ffi::{c_char, c_int, c_uint, c_void};

use libloading::Library;

/// A context, a module, a function, a stream or an event. As an integer it may cross threads.
pub type Handle = usize;
/// An address in the card's memory.
pub type Address = u64;
pub type Status = c_int;

pub const CUDA_SUCCESS: Status = 0;
pub const CUDA_ERROR_OUT_OF_MEMORY: Status = 2;
pub const CUDA_ERROR_STUB_LIBRARY: Status = 34;
pub const CUDA_ERROR_NO_DEVICE: Status = 100;

pub const CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X: c_int = 2;
pub const CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: c_int = 3;
pub const CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: c_int = 4;
pub const CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: c_int = 5;
pub const CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y: c_int = 6;
pub const CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: c_int = 7;
pub const CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: c_int = 16;
pub const CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: c_int = 75;
pub const CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: c_int = 76;

pub const CU_JIT_ERROR_LOG_BUFFER: c_uint = 5;
pub const CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES: c_uint = 6;
pub const CU_MEMHOSTREGISTER_DEVICEMAP: c_uint = 2;
pub const CU_STREAM_NON_BLOCKING: c_uint = 1;
pub const CU_EVENT_DEFAULT: c_uint = 0;
pub const CU_EVENT_DISABLE_TIMING: c_uint = 2;

pub const CU_LAUNCH_PARAM_END: usize = 0;
pub const CU_LAUNCH_PARAM_BUFFER_POINTER: usize = 1;
pub const CU_LAUNCH_PARAM_BUFFER_SIZE: usize = 2;

/// A name after `or` is the older one of a call whose parameters have not changed.
macro_rules! symbols {
    ($($name:ident $(or $older:ident)? ($($parameter:ty),*);)*) => {
        #[allow(non_snake_case, clippy::type_complexity)]
        pub struct Symbols {
            $(pub $name: unsafe extern "system" fn($($parameter),*) -> Status,)*
        }

        impl Symbols {
            /// Fails with the name that is missing.
            ///
            /// # Safety
            /// The library must be a CUDA driver, and must stay loaded.
            pub unsafe fn find(library: &Library) -> Result<Symbols, &'static str> {
                // SAFETY: each type is that of the header's declaration.
                unsafe {
                    Ok(Symbols {
                        $($name: *library.get(stringify!($name).as_bytes())
                            $(.or_else(|_| library.get(stringify!($older).as_bytes())))?
                            .map_err(|_| stringify!($name))?,)*
                    })
                }
            }
        }
    };
}

symbols! {
    cuInit(c_uint);
    cuDriverGetVersion(*mut c_int);
    cuGetErrorName(Status, *mut *const c_char);
    cuDeviceGetCount(*mut c_int);
    cuDeviceGet(*mut c_int, c_int);
    cuDeviceGetName(*mut c_char, c_int, c_int);
    cuDeviceGetAttribute(*mut c_int, c_int, c_int);
    cuDeviceTotalMem_v2(*mut usize, c_int);
    cuDevicePrimaryCtxRetain(*mut Handle, c_int);
    cuDevicePrimaryCtxRelease_v2 or cuDevicePrimaryCtxRelease(c_int);
    cuCtxPushCurrent_v2(Handle);
    cuCtxPopCurrent_v2(*mut Handle);
    cuModuleLoadDataEx(*mut Handle, *const c_void, c_uint, *mut c_uint, *mut usize);
    cuModuleUnload(Handle);
    cuModuleGetFunction(*mut Handle, Handle, *const c_char);
    cuOccupancyMaxPotentialBlockSize(*mut c_int, *mut c_int, Handle, *const c_void, usize, c_int);
    cuLaunchKernel(Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut usize, *mut usize);
    cuMemAlloc_v2(*mut Address, usize);
    cuMemFree_v2(Address);
    cuMemHostAlloc(*mut usize, usize, c_uint);
    cuMemFreeHost(usize);
    cuMemHostRegister_v2(usize, usize, c_uint);
    cuMemHostUnregister(usize);
    cuMemHostGetDevicePointer_v2(*mut Address, usize, c_uint);
    cuMemcpyHtoDAsync_v2(Address, *const u8, usize, Handle);
    cuMemcpyDtoHAsync_v2(*mut u8, Address, usize, Handle);
    cuMemsetD8Async(Address, u8, usize, Handle);
    cuStreamCreate(*mut Handle, c_uint);
    cuStreamDestroy_v2(Handle);
    cuStreamSynchronize(Handle);
    cuStreamWaitEvent(Handle, Handle, c_uint);
    cuEventCreate(*mut Handle, c_uint);
    cuEventDestroy_v2(Handle);
    cuEventRecord(Handle, Handle);
    cuEventSynchronize(Handle);
    cuEventElapsedTime_v2 or cuEventElapsedTime(*mut f32, Handle, Handle);
}
