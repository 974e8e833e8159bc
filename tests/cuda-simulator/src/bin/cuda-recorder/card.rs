//! The first card of whatever driver is named, with one module loaded. The process's end releases both.

use std::ffi::{CStr, CString};

use libloading::Library;

use crate::Fallible;

const CU_JIT_ERROR_LOG_BUFFER: u32 = 5;
const CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES: u32 = 6;

pub struct Card {
    library: &'static Library,
    device: i32,
    module: usize,
}

/// Calls the driver and checks the status. The arguments' types must be those of `cuda.h`.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr => $ty:ty),*)) => {
        // SAFETY: the user vouches for the library, and each pointer is to a local that outlives the call.
        unsafe {
            let function = $library.get::<unsafe extern "system" fn($($ty),*) -> i32>(stringify!($name).as_bytes())?;
            match function($($argument),*) {
                0 => Ok(()),
                status => Err(format!("{} failed with status {status}", stringify!($name))),
            }
        }
    };
}

impl Card {
    pub fn open(path: &str, ptx: &str) -> Fallible<Card> {
        // SAFETY: the user vouches for the library. It is never unloaded, since a driver starts threads.
        let library = unsafe { Library::new(path) }.map_err(|cause| format!("cannot load {path}: {cause}"))?;
        let library = Box::leak(Box::new(library));
        let (mut device, mut context, mut module) = (0, 0, 0);
        call!(library, cuInit(0 => u32))?;
        call!(library, cuDeviceGet(&mut device => &mut i32, 0 => i32))?;
        call!(library, cuDevicePrimaryCtxRetain(&mut context => &mut usize, device => i32))?;
        call!(library, cuCtxSetCurrent(context => usize))?;

        let (ptx, mut log) = (CString::new(ptx)?, [0u8; 4096]);
        let options = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr() as usize, log.len() - 1];
        call!(library, cuModuleLoadDataEx(
            &mut module => &mut usize, ptx.as_ptr().cast() => *const u8,
            2 => u32, &options => &[u32; 2], &mut values => &mut [usize; 2]
        ))
        .map_err(|cause| format!("{cause}: {}", until_nul(&log)))?;
        Ok(Card { library, device, module })
    }

    pub fn name(&self) -> Fallible<String> {
        let mut name = [0u8; 256];
        call!(self.library, cuDeviceGetName(name.as_mut_ptr() => *mut u8, 255 => i32, self.device => i32))?;
        Ok(until_nul(&name))
    }

    pub fn driver_version(&self) -> Fallible<i32> {
        let mut version = 0;
        call!(self.library, cuDriverGetVersion(&mut version => &mut i32))?;
        Ok(version)
    }

    /// Runs a block for each case.
    pub fn run(&self, entry: &str, threads: u32, cases: &[[u64; 3]]) -> Fallible<Vec<u64>> {
        let (library, entry, mut results) = (self.library, CString::new(entry)?, vec![0u64; cases.len()]);
        let (input_bytes, output_bytes) = (size_of_val(cases), size_of_val(&results[..]));
        let (mut kernel, mut input, mut output) = (0, 0, 0);
        call!(library, cuModuleGetFunction(
            &mut kernel => &mut usize, self.module => usize, entry.as_ptr().cast() => *const u8
        ))?;
        call!(library, cuMemAlloc_v2(&mut input => &mut u64, input_bytes => usize))?;
        call!(library, cuMemAlloc_v2(&mut output => &mut u64, output_bytes => usize))?;
        call!(library, cuMemcpyHtoD_v2(input => u64, cases.as_ptr() => *const [u64; 3], input_bytes => usize))?;
        call!(library, cuLaunchKernel(
            kernel => usize, cases.len() as u32 => u32, 1 => u32, 1 => u32, threads => u32, 1 => u32, 1 => u32,
            0 => u32, 0 => usize, &[&input, &output] => &[&u64; 2], 0 => usize
        ))?;
        call!(library, cuMemcpyDtoH_v2(results.as_mut_ptr() => *mut u64, output => u64, output_bytes => usize))?;
        call!(library, cuMemFree_v2(input => u64))?;
        call!(library, cuMemFree_v2(output => u64))?;
        Ok(results)
    }
}

fn until_nul(bytes: &[u8]) -> String {
    CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy().into()
}
