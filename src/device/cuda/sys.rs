//! The driver's symbols and constants, as `cuda.h` declares them.
//!
//! Drivers still export the unsuffixed names of many calls, with 32-bit sizes, so each name here is the one that the
//! header's macros lead to.

use std::ffi::{c_char, c_int, c_uint, c_void};

/// A context, a module, a function, a stream or an event. As an integer it may cross threads.
pub type Handle = usize;
/// An address in the card's memory.
pub type Address = u64;
pub type Status = c_int;

pub const CUDA_SUCCESS: Status = 0;
pub const CUDA_ERROR_OUT_OF_MEMORY: Status = 2;
pub const CUDA_ERROR_STUB_LIBRARY: Status = 34;
pub const CUDA_ERROR_NO_DEVICE: Status = 100;

/// Those of Y and Z follow this and the next.
pub const CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X: c_int = 2;
pub const CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: c_int = 5;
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

symbols!(Driver {
    cuInit(c_uint) -> Status;
    cuDriverGetVersion(*mut c_int) -> Status;
    cuGetErrorName(Status, *mut *const c_char) -> Status;
    cuDeviceGetCount(*mut c_int) -> Status;
    cuDeviceGet(*mut c_int, c_int) -> Status;
    cuDeviceGetName(*mut c_char, c_int, c_int) -> Status;
    cuDeviceGetAttribute(*mut c_int, c_int, c_int) -> Status;
    cuDeviceTotalMem_v2(*mut usize, c_int) -> Status;
    cuDevicePrimaryCtxRetain(*mut Handle, c_int) -> Status;
    cuDevicePrimaryCtxRelease_v2 or cuDevicePrimaryCtxRelease(c_int) -> Status;
    cuCtxPushCurrent_v2(Handle) -> Status;
    cuCtxPopCurrent_v2(*mut Handle) -> Status;
    cuModuleLoadDataEx(*mut Handle, *const c_void, c_uint, *mut c_uint, *mut usize) -> Status;
    cuModuleUnload(Handle) -> Status;
    cuModuleGetFunction(*mut Handle, Handle, *const c_char) -> Status;
    cuOccupancyMaxPotentialBlockSize(*mut c_int, *mut c_int, Handle, *const c_void, usize, c_int) -> Status;
    cuLaunchKernel(Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut usize, *mut usize)
        -> Status;
    cuMemAlloc_v2(*mut Address, usize) -> Status;
    cuMemFree_v2(Address) -> Status;
    cuMemHostAlloc(*mut usize, usize, c_uint) -> Status;
    cuMemFreeHost(usize) -> Status;
    cuMemHostRegister_v2(usize, usize, c_uint) -> Status;
    cuMemHostUnregister(usize) -> Status;
    cuMemHostGetDevicePointer_v2(*mut Address, usize, c_uint) -> Status;
    cuMemcpyHtoDAsync_v2(Address, *const u8, usize, Handle) -> Status;
    cuMemcpyDtoHAsync_v2(*mut u8, Address, usize, Handle) -> Status;
    cuMemcpyDtoDAsync_v2(Address, Address, usize, Handle) -> Status;
    cuMemsetD8Async(Address, u8, usize, Handle) -> Status;
    cuStreamCreate(*mut Handle, c_uint) -> Status;
    cuStreamDestroy_v2(Handle) -> Status;
    cuStreamSynchronize(Handle) -> Status;
    cuStreamWaitEvent(Handle, Handle, c_uint) -> Status;
    cuEventCreate(*mut Handle, c_uint) -> Status;
    cuEventDestroy_v2(Handle) -> Status;
    cuEventRecord(Handle, Handle) -> Status;
    cuEventElapsedTime_v2 or cuEventElapsedTime(*mut f32, Handle, Handle) -> Status;
});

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
        for (name, older, sizes) in super::Driver::SIGNATURES {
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
