//! A kernel's optimised code, and what each device has made of it. A variant is compiled when a launch first needs it.

use std::sync::{Arc, Once, OnceLock};
use std::time::{Duration, Instant};

use super::kernel::guarded;
use super::report::dump::Dump;
use super::report::journal;
use super::report::statistics::Counter;
use crate::device::on_large_stack;
use crate::jvm::Walker;
use crate::pipeline::{Analyzed, Error};

pub struct Code {
    pub name: String,
    pub analyzed: Arc<Analyzed>,
    /// The schema as the Java side has it, from the first launch on.
    pub walker: OnceLock<Walker>,
    dump: Option<Dump>,
    is_ir_dumped: Once,
    pub cpu: super::backend::cpu::Variants,
    pub ptx: super::backend::ptx::Variants,
    pub mapped: super::backend::in_place::Variant,
    pub hsail: super::backend::in_place::Variant,
}

/// A device's text, with one of these for each kernel.
pub struct Language {
    extension: &'static str,
    comment: &'static str,
    is_dumped: Once,
    is_counted: Once,
}

impl Language {
    pub fn new(extension: &'static str, comment: &'static str) -> Language {
        Language { extension, comment, is_dumped: Once::new(), is_counted: Once::new() }
    }
}

impl Code {
    pub fn new(name: String, analyzed: Analyzed, dump: Option<Dump>) -> Code {
        let ((cpu, ptx), analyzed) = (Default::default(), Arc::new(analyzed));
        let [mapped, hsail] = ["ptx", "hsail"].map(super::backend::in_place::Variant::new);
        Code { name, analyzed, walker: OnceLock::new(), dump, is_ir_dumped: Once::new(), cpu, ptx, mapped, hsail }
    }

    /// Runs a generator on a large stack, and turns its panic into an error.
    pub fn generate<T: Send>(&self, generator: impl FnOnce(&Analyzed) -> Result<T, Error> + Send) -> Result<T, Error> {
        let (start, analyzed) = (Instant::now(), &self.analyzed);
        let generated = on_large_stack(|| guarded(|| generator(analyzed)));
        Counter::CompileNanos.add(start.elapsed().as_nanos() as u64);
        let generated = generated.unwrap_or_else(|cause| Err(Error::Device(cause.0)));
        generated.inspect_err(|cause| journal::note_compile(|| self.name.clone(), "any", Some(cause)))
    }

    /// A file can hold only one module, so later variants are appended as comments.
    pub fn dump(&self, language: &Language, variant: &str, text: &str) {
        let Some(dump) = &self.dump else { return };
        let Language { extension, comment, .. } = language;
        self.is_ir_dumped.call_once(|| dump.append("ir", &self.analyzed.function.to_string()));
        let mut is_first = false;
        language.is_dumped.call_once(|| {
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
        language: &Language,
        variant: &str,
        load: impl FnOnce() -> Result<T, crate::device::Error>,
    ) -> Result<T, Error> {
        let start = Instant::now();
        let loaded = load();
        Counter::CompileNanos.add(start.elapsed().as_nanos() as u64);
        self.note_load(language, variant, start.elapsed(), loaded.as_ref().err());
        loaded.map_err(|cause| Error::Device(cause.0))
    }

    pub fn note_load(
        &self,
        language: &Language,
        variant: &str,
        time: Duration,
        failure: Option<&crate::device::Error>,
    ) {
        let target = format!("{} {variant}", if language.extension == "ll" { "cpu" } else { language.extension });
        journal::note_compile(|| self.name.clone(), &target, failure.map(|cause| cause as _));
        if failure.is_none() {
            log::info!("compiled {} ({variant}) in {time:.1?}", self.name);
            language.is_counted.call_once(|| Counter::KernelsCompiled.add(1));
        }
    }
}
