//! HSAIL text to a shared library, by Debian's `hsail-tools` and `gccbrig-11`.
//!
//! A test suite builds a thousand of these, so the compiler proper is run without its driver, and the result is linked
//! against nothing: it finds the libraries that are loaded here once.
#![allow(unsafe_code)]

use std::ffi::OsStr;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};

use crate::Outcome;

const RUNTIME_LIBRARIES: [&str; 3] = ["libhsail-rt.so.0", "libm.so.6", "libgcc_s.so.1"];
/// HSAIL's integers wrap, its memory has no types, and its float operations are not fused.
const SEMANTICS: [&str; 3] = ["-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off"];

pub struct Tools {
    compiler: PathBuf,
    optimization: String,
    /// A folder of libraries that have been built, which processes may share.
    cache: Option<PathBuf>,
}

impl Tools {
    pub fn find() -> Outcome<Tools> {
        let here = Path::new(".");
        run(here, "HSAILasm", &["-version"])?;
        let compiler = run(here, "gccbrig-11", &["-print-prog-name=brig1"])?.trim().into();
        for name in RUNTIME_LIBRARIES {
            // SAFETY: these are the system's own, and stay loaded.
            std::mem::forget(unsafe { Library::open(Some(name), RTLD_NOW | RTLD_GLOBAL) }?);
        }
        let level = std::env::var("SUNDA_SIM_OPTIMIZATION").unwrap_or("0".into());
        let cache = std::env::var_os("SUNDA_SIM_CACHE").map(Into::into);
        Ok(Tools { compiler, optimization: format!("-O{level}"), cache })
    }

    /// Returns the library's path, which is in `directory`.
    pub fn build(&self, directory: &Path, text: &[u8]) -> Outcome<PathBuf> {
        let library = directory.join("kernel.so");
        let Some(cache) = &self.cache else { return self.compile(directory, text).map(|()| library) };
        let key = BuildHasherDefault::<DefaultHasher>::new().hash_one((text, &self.optimization));
        let cached = cache.join(format!("{key:016x}.so"));
        // Each kernel loads a copy of its own, so that no two share their global variables.
        if fs::copy(&cached, &library).is_err() {
            self.compile(directory, text)?;
            let partial = tempfile::NamedTempFile::new_in(cache)?;
            fs::copy(&library, &partial)?;
            partial.persist(cached)?;
        }
        Ok(library)
    }

    fn compile(&self, directory: &Path, text: &[u8]) -> Outcome<()> {
        fs::write(directory.join("kernel.hsail"), text)?;
        run(directory, "HSAILasm", &["kernel.hsail", "-o", "kernel.brig"])?;
        let options = ["kernel.brig", "-o", "kernel.s", "-quiet", "-fPIC", &self.optimization];
        run(directory, &self.compiler, &[&options[..], &SEMANTICS].concat())?;
        run(directory, "as", &["kernel.s", "-o", "kernel.o"])?;
        run(directory, "ld", &["-shared", "-Bsymbolic", "kernel.o", "-o", "kernel.so"]).map(drop)
    }
}

/// Returns what the program printed.
fn run(directory: &Path, program: impl AsRef<OsStr>, arguments: &[&str]) -> Outcome<String> {
    let name = program.as_ref().display();
    let output = Command::new(&program).args(arguments).current_dir(directory).stdin(Stdio::null()).output();
    let output = output.map_err(|cause| format!("{name} cannot be run: {cause}"))?;
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() {
        Ok(printed)
    } else {
        Err(format!("{name} failed ({}):\n{printed}", output.status).into())
    }
}
