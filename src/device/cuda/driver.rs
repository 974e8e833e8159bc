//! Loads the driver, and turns its status codes into errors that name the call.

use std::ffi::CStr;
use std::ptr::null;

use super::sys::{self, Driver, Status};
use crate::device::{Error, library};

const DEFAULT_LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
/// CUDA 10.0, the first to read PTX 6.3.
const OLDEST_VERSION: i32 = 10_000;

/// Calls the driver, logs that at trace level, and checks the status. It needs an `unsafe` block.
macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr),*)) => {{
        let driver: &$crate::device::cuda::sys::Driver = $driver;
        let status = (driver.$name)($($argument),*);
        log::trace!("{}({}) = {status}", stringify!($name), [$(format!("{:?}", $argument)),*].join(", "));
        driver.check(stringify!($name), status)
    }};
}

#[derive(Debug, thiserror::Error)]
#[error("{call} failed with {name} ({status})")]
pub struct Failed {
    call: &'static str,
    pub status: Status,
    name: String,
}

impl From<Failed> for Error {
    fn from(failed: Failed) -> Error {
        Error(failed.to_string())
    }
}

impl Driver {
    pub fn load(path: Option<&str>) -> Result<Driver, Error> {
        let path = path.unwrap_or(DEFAULT_LIBRARY);
        // SAFETY: a library that has all these names is a driver.
        let found = unsafe { Driver::find(library::load(path, "the NVIDIA driver")?) };
        let missing = |name| Error(format!("{path} has no {name}, so it is not a driver for CUDA 10.0 or later"));
        let driver = found.map_err(missing)?;

        // SAFETY: it takes no pointers.
        unsafe { call!(&driver, cuInit(0)) }.map_err(|failed| match failed.status {
            sys::CUDA_ERROR_STUB_LIBRARY => Error(format!("{path} is the toolkit's stub, not a driver: {failed}")),
            sys::CUDA_ERROR_NO_DEVICE => Error(format!("the driver finds no NVIDIA card: {failed}")),
            _ => failed.into(),
        })?;
        let mut version = 0;
        // SAFETY: the pointer is to a local.
        unsafe { call!(&driver, cuDriverGetVersion(&raw mut version)) }?;
        if version < OLDEST_VERSION {
            let (major, minor) = (version / 1000, version % 1000 / 10);
            return Err(Error(format!("the driver is too old: it has CUDA {major}.{minor}, and PTX 6.3 needs 10.0")));
        }
        Ok(driver)
    }

    pub fn check(&self, call: &'static str, status: Status) -> Result<(), Failed> {
        if status == sys::CUDA_SUCCESS { Ok(()) } else { Err(Failed { call, status, name: self.name_of(status) }) }
    }

    fn name_of(&self, status: Status) -> String {
        let mut name = null();
        // SAFETY: the driver gives a static C string. The stub, and an unknown status, leave the pointer null.
        unsafe {
            (self.cuGetErrorName)(status, &raw mut name);
            if name.is_null() { "an unnamed error".into() } else { CStr::from_ptr(name).to_string_lossy().into() }
        }
    }
}
