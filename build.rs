//! Linker settings for a library that lives inside a JVM.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Worker threads outlive any class loader, so the library must never be unmapped.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    // LLVM's static objects must never be destroyed; see `device::cpu::llvm`.
    println!("cargo::rustc-link-arg-cdylib=-Wl,--wrap=__cxa_atexit");
}
