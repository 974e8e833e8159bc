//! Loads a GPU's driver, and finds its functions.

use libloading::Library;

use super::Error;

/// The library is never unloaded, since a driver may start threads of its own. `what` names it in an error.
pub fn load(path: &str, what: &str) -> Result<&'static Library, Error> {
    // SAFETY: the user vouches for a library that they name, and the system for the default.
    let library = unsafe { Library::new(path) }.map_err(|cause| Error(format!("{what} cannot be loaded: {cause}")))?;
    Ok(Box::leak(Box::new(library)))
}

/// Declares a table of a library's functions. A name after `or` is the older one of a function whose parameters have
/// not changed.
macro_rules! symbols {
    ($table:ident { $($name:ident $(or $older:ident)? ($($parameter:ty),*) -> $result:ty;)* }) => {
        #[allow(non_snake_case, clippy::type_complexity)]
        pub struct $table {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> $result,)*
        }

        impl $table {
            /// Each name, its older one or "", and the sizes of its parameters.
            #[cfg(test)]
            #[allow(dead_code)]
            const SIGNATURES: &[(&str, &str, &[usize])] =
                &[$((stringify!($name), stringify!($($older)?), &[$(size_of::<$parameter>()),*]),)*];

            /// Fails with the first name that is missing.
            ///
            /// # Safety
            /// The library's functions must have these types.
            pub unsafe fn find(library: &'static libloading::Library) -> Result<$table, &'static str> {
                // SAFETY: the caller vouches for the types.
                unsafe {
                    Ok($table {
                        $($name: *library.get(stringify!($name).as_bytes())
                            $(.or_else(|_| library.get(stringify!($older).as_bytes())))?
                            .map_err(|_| stringify!($name))?,)*
                    })
                }
            }
        }
    };
}
