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
pub const CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT: c_int = 17;
pub const CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: c_int = 75;
pub const CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: c_int = 76;

pub const CU_JIT_ERROR_LOG_BUFFER: c_uint = 5;
pub const CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES: c_uint = 6;
pub const CU_MEMHOSTALLOC_DEVICEMAP: c_uint = 2;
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

        /// Each name, its older one or "", and the sizes of its parameters.
        #[cfg(test)]
        const SIGNATURES: &[(&str, &str, &[usize])] =
            &[$((stringify!($name), stringify!($($older)?), &[$(size_of::<$parameter>()),*]),)*];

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
    cuEventElapsedTime_v2 or cuEventElapsedTime(*mut f32, Handle, Handle);
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::{Command, Stdio};

    const PRELUDE: &str = "
        #include <cuda.h>
        #include <string_view>
        #include <type_traits>
        #define TEXT(name) #name
        #define EXPANDED(name) std::string_view(TEXT(name))
        template <size_t...> struct Sizes;
        template <class... Parameters> Sizes<sizeof(Parameters)...>* sizes(CUresult (*)(Parameters...));
    ";

    /// The C++ compiler is the judge, since the header hides its names behind macros.
    #[test]
    fn symbols_and_constants_are_those_of_the_header() {
        let include = concat!(env!("CARGO_MANIFEST_DIR"), "/target/nvidia/include");
        if !std::path::Path::new(include).join("cuda.h").exists() {
            assert!(std::env::var_os("CI").is_none(), "cuda.h is missing: run make nvidia-tools");
            // This gets past the test harness, which would hide `eprintln`.
            return std::io::stderr().write_all(b"skipped: cuda.h is missing; run make nvidia-tools\n").unwrap();
        }
        let mut source = PRELUDE.to_string();
        for constant in include_str!("sys.rs").lines().filter_map(|line| line.strip_prefix("pub const ")) {
            let ((name, _), (_, value)) = (constant.split_once(':').unwrap(), constant.split_once('=').unwrap());
            let suffix = if name.starts_with("CU_LAUNCH_PARAM") { "_AS_INT" } else { "" };
            source += &format!("static_assert({name}{suffix} == {});\n", value.trim_end_matches(';'));
        }
        for (name, older, sizes) in super::SIGNATURES {
            let plain = name.trim_end_matches("_v2");
            let sizes = sizes.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
            source += &format!("static_assert(EXPANDED({plain}) == \"{name}\" || EXPANDED({plain}) == \"{older}\");\n");
            source += &format!("static_assert(std::is_same_v<decltype(sizes({name})), Sizes<{sizes}>*>);\n");
        }
        let mut compiler = Command::new("c++");
        compiler.args(["-std=c++17", "-fsyntax-only", "-I", include, "-x", "c++", "-"]).stdin(Stdio::piped());
        let mut compiler = compiler.spawn().unwrap();
        compiler.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
        assert!(compiler.wait().unwrap().success());
    }
}
