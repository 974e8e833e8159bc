//! Linker settings for a library that lives inside a JVM.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // LLVM names these, and a machine that runs the jar may not have them.
    for library in ["z", "zstd"] {
        println!("cargo::rustc-link-lib=static:-bundle,+whole-archive={library}");
    }
    // Worker threads outlive any class loader, so the library must never be unmapped.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    // LLVM's static objects must never be destroyed; see `device::cpu::llvm`.
    println!("cargo::rustc-link-arg-cdylib=-Wl,--wrap=__cxa_atexit");
}
