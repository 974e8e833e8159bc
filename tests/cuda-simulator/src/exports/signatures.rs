//! The shape of each exported function, by which a test compares it with `cuda.h`.

use std::ffi::c_void;

pub struct Signature {
    pub name: &'static str,
    pub parameters: &'static [Parameter],
}

pub enum Parameter {
    /// With its size.
    Integer(usize),
    /// With the size of what it points to, or 0 if that is opaque.
    Pointer(usize),
}

pub trait Described {
    const PARAMETER: Parameter;
}

macro_rules! described {
    ($($parameter:expr => $($ty:ty),*;)*) => {
        $($(impl Described for $ty {
            const PARAMETER: Parameter = $parameter;
        })*)*
    };
}

described! {
    Parameter::Integer(size_of::<Self>()) => u8, u16, u32, i32, u64, usize;
    Parameter::Pointer(0) => *mut c_void, *const c_void;
    Parameter::Pointer(1) => *mut std::ffi::c_char, *const std::ffi::c_char;
    Parameter::Pointer(4) => *mut i32, *mut u32, *mut f32;
    Parameter::Pointer(8) => *mut u64, *mut usize, *mut *mut c_void, *mut *const std::ffi::c_char;
}
