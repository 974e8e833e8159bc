//! Linker settings for a library that lives inside a JVM, and the fingerprint by which a jar knows its own library.

use std::hash::Hasher;
use std::path::Path;
use std::{fs, io};

use rustc_hash::FxHasher;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    // LLVM names these, and a machine that runs the jar may not have them.
    for library in ["z", "zstd"] {
        println!("cargo::rustc-link-lib=static:-bundle,+whole-archive={library}");
    }
    // Worker threads outlive any class loader, so the library must never be unmapped.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    // LLVM's static objects must never be destroyed; see `device::cpu::llvm`.
    println!("cargo::rustc-link-arg-cdylib=-Wl,--wrap=__cxa_atexit");
    // This one call of LLVM's would need glibc 2.36.
    println!("cargo::rustc-link-arg-cdylib=-Wl,--wrap=arc4random");

    println!("cargo::rerun-if-changed=src");
    let mut hasher = FxHasher::default();
    hash_sources(Path::new("src"), &mut hasher)?;
    println!("cargo::rustc-env=SUNDA_FINGERPRINT={:016x}", hasher.finish());
    Ok(())
}

fn hash_sources(folder: &Path, hasher: &mut FxHasher) -> io::Result<()> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        if path.is_dir() {
            hash_sources(&path, hasher)?;
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            hasher.write(&fs::read(path)?);
        }
    }
    Ok(())
}
