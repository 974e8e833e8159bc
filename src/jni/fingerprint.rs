//! The native of `dev.sunda.internal.loader.Fingerprint`: which sources this library was built from.

use jni::JNIEnv;
use jni::objects::JClass;
use jni::sys::jlong;

const DIGITS: &str = env!("SUNDA_FINGERPRINT");

/// An ELF note, which linkers put in a file's first page. So Java can read it from the jar without unpacking the rest.
#[repr(C)]
struct Note {
    name_bytes: u32,
    text_bytes: u32,
    kind: u32,
    name: [u8; 8],
    text: [u8; 16],
}

// SAFETY: the section holds nothing but this note, which is laid out as ELF requires.
#[unsafe(link_section = ".note.sunda")]
#[used]
static NOTE: Note = Note {
    name_bytes: 8,
    text_bytes: 16,
    kind: 1,
    name: *b"Sunda: \0",
    text: *DIGITS.as_bytes().first_chunk().unwrap(),
};

/// Its name and signature must never change, since the jar of any release may call it.
#[unsafe(no_mangle)]
extern "system" fn Java_dev_sunda_internal_loader_Fingerprint_ofLoadedLibrary(_: JNIEnv, _: JClass) -> jlong {
    u64::from_str_radix(DIGITS, 16).unwrap_or_default() as jlong
}
