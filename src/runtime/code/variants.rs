//! The variants of one kernel for one device, and the dumps, counters and events that report their compilation.

use std::sync::Once;
use std::time::{Duration, Instant};

use super::{Code, OnceMap};
use crate::device;
use crate::pipeline::Error;
use crate::runtime::report::journal;
use crate::runtime::report::statistics::Counter;

pub struct VariantCache<K, V> {
    /// The device's name in events.
    target: &'static str,
    /// Of the dump's file.
    extension: &'static str,
    /// What starts a comment in the device's language.
    comment: &'static str,
    is_dumped: Once,
    is_counted: Once,
    variants: OnceMap<K, Result<V, Error>>,
}

impl<K: Copy + PartialEq, V> VariantCache<K, V> {
    pub fn new(target: &'static str, extension: &'static str, comment: &'static str) -> Self {
        let (is_dumped, is_counted, variants) = (Once::new(), Once::new(), OnceMap::default());
        VariantCache { target, extension, comment, is_dumped, is_counted, variants }
    }

    /// `None` until a compilation has ended.
    pub fn get(&self, key: K) -> Option<&Result<V, Error>> {
        self.variants.cell(key).get()
    }

    /// One thread compiles, while others that want the same variant wait. A failure is kept too.
    pub fn get_or_compile(&self, key: K, compile: impl FnOnce() -> Result<V, Error>) -> Result<&V, Error> {
        self.variants.cell(key).get_or_init(compile).as_ref().map_err(Clone::clone)
    }

    /// A file can hold only one module, so later variants are appended as comments.
    pub fn dump(&self, code: &Code, variant: &str, text: &str) {
        let Some(dump) = &code.dump else { return };
        let VariantCache { extension, comment, .. } = self;
        code.is_ir_dumped.call_once(|| dump.append("ir", &code.analyzed.function.to_string()));
        let mut is_first = false;
        self.is_dumped.call_once(|| {
            dump.append(extension, text);
            is_first = true;
        });
        if !is_first {
            let lines: String = text.lines().map(|line| format!("{comment} {line}\n")).collect();
            dump.append(extension, &format!("\n{comment} The {variant} variant:\n{lines}"));
        }
    }

    /// Times and counts a device's compilation of a variant's text.
    pub fn load<T>(
        &self,
        code: &Code,
        variant: &str,
        load: impl FnOnce() -> Result<T, device::Error>,
    ) -> Result<T, Error> {
        let start = Instant::now();
        let loaded = load();
        self.note_load(code, variant, start.elapsed(), loaded.as_ref().err());
        loaded.map_err(|cause| Error::Device(cause.0))
    }

    pub fn note_load(&self, code: &Code, variant: &str, time: Duration, failure: Option<&device::Error>) {
        Counter::CompileNanos.add(time.as_nanos() as u64);
        let target = format!("{} {variant}", self.target);
        journal::note_compile(|| code.name.clone(), &target, failure.map(|cause| cause as _));
        if failure.is_none() {
            log::info!("compiled {} ({variant}) in {time:.1?}", code.name);
            self.is_counted.call_once(|| Counter::KernelsCompiled.add(1));
        }
    }
}
