//! LLVM's C API: text to an object file, and that to executable memory.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Sender};
use std::thread;

use llvm_sys::LLVMDiagnosticSeverity::LLVMDSError;
use llvm_sys::core::*;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::error_handling::LLVMInstallFatalErrorHandler;
use llvm_sys::ir_reader::LLVMParseIRInContext;
use llvm_sys::orc2::lljit::*;
use llvm_sys::orc2::*;
use llvm_sys::prelude::{LLVMDiagnosticInfoRef, LLVMModuleRef};
use llvm_sys::target::*;
use llvm_sys::target_machine::LLVMCodeGenOptLevel::{LLVMCodeGenLevelDefault, LLVMCodeGenLevelNone};
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;
use parking_lot::Mutex;

use super::Options;
use super::addresses::{Portable, address_symbol, entry_symbol};
use super::disk_cache::{DiskCache, Key};
use crate::device::stack::MAX_FRAME_BYTES;
use crate::device::{Error, in_background};

/// Sunda has inlined, folded and vectorised already, so these only tidy what that leaves.
const PASSES: &CStr =
    c"function(mem2reg,instsimplify,early-cse,simplifycfg,jump-threading,loop-mssa(licm),simplifycfg)";
/// Baseline code keeps its variables in memory. `mem2reg` would give each a phi at every join, some 100,000 in a large
/// kernel, and the baseline register allocator shares no spill slots: the frame would have megabytes.
const BASELINE_PASSES: &CStr = c"function(instsimplify,early-cse,simplifycfg)";
/// For a scalar kernel, whose branches and calls need what a JIT would do for them.
const SCALAR_PASSES: &CStr =
    c"function(instcombine<no-verify-fixpoint>,simplifycfg,jump-threading,correlated-propagation,\
    gvn,instcombine<no-verify-fixpoint>,simplifycfg)";
/// For a scalar kernel, whose inner loops and like statements LLVM may be able to vectorise.
const LOOP_PASSES: &CStr =
    c"function(loop-mssa(loop-rotate,licm),loop(indvars),loop-vectorize,slp-vectorizer,instsimplify,simplifycfg)";
/// Some of LLVM's passes take quadratic time. Past this size of text, a scalar kernel does without its loop passes.
const LARGE_BYTES: usize = 60_000;

/// `fast-gather` keeps LLVM from expanding a gather lane by lane on AMD, which is no faster and takes long to compile.
/// The rest is Intel's APX, which LLVM 19 turns on without asking whether the system saves its registers.
const X86_FEATURES: &str = ",+fast-gather,-egpr,-push2pop2,-ppx,-ndd,-ccmp,-nf,-cf,-zu";

pub type Entry = unsafe extern "C" fn(launch: *const u64, worker: *mut u64, begin: i32, end: i32) -> i32;

pub struct Jit {
    linker: LLVMOrcLLJITRef,
    triple: CString,
    pub processor: CString,
    features: CString,
    kernels: AtomicU64,
    /// Those that the linker has symbols for.
    addresses: Mutex<BTreeSet<u64>>,
    pub disk_cache: OnceLock<DiskCache>,
}

/// A kernel in executable memory, which is freed with this.
pub struct Code {
    pub entry: Entry,
    /// The stack that a call takes, less what the functions outside the kernel do.
    pub frame_bytes: usize,
    /// It is the same for the same code in any process.
    pub key: Key,
    jit: &'static Jit,
    tracker: LLVMOrcResourceTrackerRef,
}

// SAFETY: ORC's session locks itself, and each compilation has its own context and target machine.
unsafe impl Send for Jit {}
// SAFETY: as above.
unsafe impl Sync for Jit {}
// SAFETY: the tracker is used only by `drop`, which ORC allows on any thread.
unsafe impl Send for Code {}
// SAFETY: as above.
unsafe impl Sync for Code {}

thread_local! {
    /// Where the compilation that runs on this thread reports.
    static OUTCOME: Cell<Option<Sender<Result<Code, Error>>>> = const { Cell::new(None) };
}

/// What the code generator has said of a module.
#[derive(Default)]
struct Diagnostics {
    /// Of all its functions, none of which recurses.
    frame_bytes: usize,
    error: Option<String>,
}

/// Runs LLVM's function for disposing of an object when it goes out of scope.
struct Owned<T>(*mut T, unsafe extern "C" fn(*mut T));

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: each `Owned` is made from a new object and the function that disposes of its kind.
        unsafe { self.1(self.0) }
    }
}

impl Jit {
    pub fn new() -> Result<Jit, Error> {
        // SAFETY: plain calls in the documented order; each string is a new message that `take_message` frees.
        unsafe {
            LLVMInstallFatalErrorHandler(Some(abandon_compilation));
            initialize_native_target();
            let mut linker = null_mut();
            check(LLVMOrcCreateLLJIT(&mut linker, null_mut()))?;
            let mut features = take_message(LLVMGetHostCPUFeatures()).into_bytes();
            if cfg!(target_arch = "x86_64") {
                features.extend(X86_FEATURES.bytes());
            }
            Ok(Jit {
                linker,
                triple: CStr::from_ptr(LLVMOrcLLJITGetTripleString(linker)).into(),
                processor: take_message(LLVMGetHostCPUName()),
                features: CString::from_vec_unchecked(features),
                kernels: AtomicU64::new(0),
                addresses: Mutex::default(),
                disk_cache: OnceLock::new(),
            })
        }
    }

    pub fn has_feature(&self, name: &str) -> bool {
        self.features.to_string_lossy().split(',').any(|feature| feature.strip_prefix('+') == Some(name))
    }

    pub fn compile(&'static self, text: &str, is_scalar: bool, options: Options) -> Result<Code, Error> {
        let portable = Portable::of(text);
        let (outcome, receiver) = mpsc::channel();
        let compile = move || {
            OUTCOME.set(Some(outcome));
            report(self.find_or_make(&portable, is_scalar, options));
        };
        in_background("sunda-llvm", compile)?;
        receiver.recv().map_err(|_| Error("LLVM's thread panicked".into()))?
    }

    /// An entry of the cache is the size of the frame, and then the object file.
    fn find_or_make(&'static self, portable: &Portable, is_scalar: bool, options: Options) -> Result<Code, Error> {
        let Options { is_baseline, uses_mask_registers } = options;
        let key = Key::of(&[
            env!("SUNDA_FINGERPRINT").as_bytes(),
            bytemuck::cast_slice(&version()),
            self.triple.as_bytes(),
            self.processor.as_bytes(),
            self.features.as_bytes(),
            &[is_scalar, is_baseline, uses_mask_registers].map(u8::from),
            portable.text.as_bytes(),
        ]);
        let cache = self.disk_cache.get();
        if let Some(entry) = cache.and_then(|cache| cache.get(key))
            && let Some((frame_bytes, object)) = entry.split_first_chunk()
        {
            log::debug!("a kernel's machine code is in the cache");
            return self.link(object.into(), portable, usize::from_le_bytes(*frame_bytes), key);
        }
        let (object, frame_bytes) = self.object_file(&portable.text, is_scalar, options)?;
        cache.inspect(|cache| cache.put(key, &[&frame_bytes.to_le_bytes(), &object[..]].concat()));
        self.link(object, portable, frame_bytes, key)
    }

    /// Returns the size of the frame too.
    fn object_file(&self, text: &str, is_scalar: bool, options: Options) -> Result<(Vec<u8>, usize), Error> {
        let mut said = Diagnostics::default();
        let failure = |message: *mut c_char| {
            // SAFETY: a call that fails leaves a new message.
            Error(format!("LLVM: {}", unsafe { take_message(message) }.to_string_lossy()))
        };
        let withheld = if options.uses_mask_registers || !self.has_feature("avx512bw") { "" } else { ",-avx512f" };
        let features = c_string([self.features.as_bytes(), withheld.as_bytes()].concat())?;
        // SAFETY: every object is made here and outlives its uses; the module is dropped before its context, and the
        // parser takes over the buffer.
        unsafe {
            let (mut target, mut message) = (null_mut(), null_mut());
            if LLVMGetTargetFromTriple(self.triple.as_ptr(), &mut target, &mut message) != 0 {
                return Err(failure(message));
            }
            let machine = LLVMCreateTargetMachine(
                target,
                self.triple.as_ptr(),
                self.processor.as_ptr(),
                features.as_ptr(),
                if options.is_baseline { LLVMCodeGenLevelNone } else { LLVMCodeGenLevelDefault },
                LLVMRelocMode::LLVMRelocPIC,
                LLVMCodeModel::LLVMCodeModelSmall,
            );
            let machine = Owned(machine, LLVMDisposeTargetMachine);
            let context = Owned(LLVMContextCreate(), LLVMContextDispose);
            LLVMContextSetDiagnosticHandler(context.0, Some(note_diagnostic), (&raw mut said).cast());
            let source =
                LLVMCreateMemoryBufferWithMemoryRangeCopy(text.as_ptr().cast(), text.len(), c"kernel".as_ptr());
            let mut module: LLVMModuleRef = null_mut();
            if LLVMParseIRInContext(context.0, source, &mut module, &mut message) != 0 {
                return Err(failure(message));
            }
            let module = Owned(module, LLVMDisposeModule);
            LLVMSetTarget(module.0, self.triple.as_ptr());
            LLVMSetDataLayout(module.0, LLVMOrcLLJITGetDataLayoutStr(self.linker));
            let settings = Owned(LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions);
            let first = if options.is_baseline { BASELINE_PASSES } else { PASSES };
            let scalar = (is_scalar && !options.is_baseline).then_some(SCALAR_PASSES);
            let loops = (is_scalar && text.len() < LARGE_BYTES).then_some(LOOP_PASSES);
            for passes in [first].into_iter().chain(scalar).chain(loops) {
                check(LLVMRunPasses(module.0, passes.as_ptr(), machine.0, settings.0))?;
            }
            ask_for_frame_sizes(module.0);
            let (kind, mut object) = (LLVMCodeGenFileType::LLVMObjectFile, null_mut());
            if LLVMTargetMachineEmitToMemoryBuffer(machine.0, module.0, kind, &mut message, &mut object) != 0 {
                return Err(failure(message));
            }
            let object = Owned(object, LLVMDisposeMemoryBuffer);
            let object = std::slice::from_raw_parts(LLVMGetBufferStart(object.0).cast(), LLVMGetBufferSize(object.0));
            match said {
                Diagnostics { error: Some(error), .. } => Err(Error(format!("LLVM: {error}"))),
                Diagnostics { frame_bytes: bytes @ ..=MAX_FRAME_BYTES, .. } => Ok((object.into(), bytes)),
                Diagnostics { frame_bytes: bytes, .. } => {
                    Err(Error(format!("the kernel needs {bytes} bytes of stack, past the limit of {MAX_FRAME_BYTES}")))
                }
            }
        }
    }

    fn link(
        &'static self,
        mut object: Vec<u8>,
        source: &Portable,
        frame_bytes: usize,
        key: Key,
    ) -> Result<Code, Error> {
        source.addresses.iter().try_for_each(|&address| self.define(address))?;
        let serial = self.kernels.fetch_add(1, Relaxed);
        source.bind(&mut object, serial);
        let name = c_string(entry_symbol(serial))?;
        // SAFETY: the linker takes over a copy of the object, whose one function has this name and the type of `Entry`.
        unsafe {
            let object = LLVMCreateMemoryBufferWithMemoryRangeCopy(object.as_ptr().cast(), object.len(), name.as_ptr());
            let tracker = LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(self.linker));
            let mut address = 0;
            check(LLVMOrcLLJITAddObjectFileWithRT(self.linker, tracker, object))
                .and_then(|()| check(LLVMOrcLLJITLookup(self.linker, &mut address, name.as_ptr())))
                .inspect_err(|_| self.unload(tracker))?;
            let entry = std::mem::transmute::<usize, Entry>(address as usize);
            Ok(Code { entry, frame_bytes, key, jit: self, tracker })
        }
    }

    /// Gives the linker an address's symbol, for good. A process has few: that of null, and the JVM's maths routines.
    fn define(&self, address: u64) -> Result<(), Error> {
        let (mut known, name) = (self.addresses.lock(), c_string(address_symbol(address))?);
        if known.contains(&address) {
            return Ok(());
        }
        let exported = LLVMJITSymbolGenericFlags::LLVMJITSymbolGenericFlagsExported as u8;
        let flags = LLVMJITSymbolFlags { GenericFlags: exported, TargetFlags: 0 };
        // SAFETY: the unit takes over the name, and the linker takes over the unit unless it fails.
        unsafe {
            let name = LLVMOrcLLJITMangleAndIntern(self.linker, name.as_ptr());
            let mut symbol =
                LLVMOrcCSymbolMapPair { Name: name, Sym: LLVMJITEvaluatedSymbol { Address: address, Flags: flags } };
            let unit = LLVMOrcAbsoluteSymbols(&mut symbol, 1);
            check(LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(self.linker), unit))
                .inspect_err(|_| LLVMOrcDisposeMaterializationUnit(unit))?;
        }
        known.insert(address);
        Ok(())
    }

    /// # Safety
    /// The tracker must be live, and its code not running.
    unsafe fn unload(&self, tracker: LLVMOrcResourceTrackerRef) {
        // SAFETY: by the caller's promise. If the removal fails, the code merely stays mapped.
        unsafe {
            _ = check(LLVMOrcResourceTrackerRemove(tracker));
            LLVMOrcReleaseResourceTracker(tracker);
            let session = LLVMOrcLLJITGetExecutionSession(self.linker);
            LLVMOrcSymbolStringPoolClearDeadEntries(LLVMOrcExecutionSessionGetSymbolStringPool(session));
        }
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        // SAFETY: a slice borrows its code, and ends only when no thread is running it.
        unsafe { self.jit.unload(self.tracker) }
    }
}

fn c_string(text: impl Into<Vec<u8>>) -> Result<CString, Error> {
    CString::new(text).map_err(|cause| Error(cause.to_string()))
}

fn version() -> [u32; 3] {
    let [mut major, mut minor, mut patch] = [0; 3];
    // SAFETY: it only writes the three numbers.
    unsafe { LLVMGetVersion(&mut major, &mut minor, &mut patch) };
    [major, minor, patch]
}

/// Naming the one target keeps the others out of the library.
unsafe fn initialize_native_target() {
    // SAFETY: these only register the target, and may be called more than once.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        let steps = [
            LLVMInitializeX86TargetInfo,
            LLVMInitializeX86Target,
            LLVMInitializeX86TargetMC,
            LLVMInitializeX86AsmPrinter,
        ];
        #[cfg(target_arch = "aarch64")]
        let steps = [
            LLVMInitializeAArch64TargetInfo,
            LLVMInitializeAArch64Target,
            LLVMInitializeAArch64TargetMC,
            LLVMInitializeAArch64AsmPrinter,
        ];
        steps.into_iter().for_each(|step| step());
    }
}

/// The C API tells a frame's size in one way only: as a warning that it is past a limit, which is here 0.
///
/// # Safety
/// The module must be live.
unsafe fn ask_for_frame_sizes(module: LLVMModuleRef) {
    // SAFETY: by the caller's promise. LLVM copies the strings.
    unsafe {
        let mut function = LLVMGetFirstFunction(module);
        while !function.is_null() {
            if LLVMIsDeclaration(function) == 0 {
                LLVMAddTargetDependentFunctionAttr(function, c"warn-stack-size".as_ptr(), c"0".as_ptr());
            }
            function = LLVMGetNextFunction(function);
        }
    }
}

extern "C" fn note_diagnostic(info: LLVMDiagnosticInfoRef, diagnostics: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic, and the pointer that `object_file` gave it for the length of its call.
    let (said, severity, text) = unsafe {
        let text = take_message(LLVMGetDiagInfoDescription(info));
        (&mut *diagnostics.cast::<Diagnostics>(), LLVMGetDiagInfoSeverity(info), text)
    };
    let text = text.to_string_lossy();
    let size =
        text.split_once("stack frame size (").and_then(|(_, rest)| rest.split_once(')')?.0.parse::<usize>().ok());
    match size {
        Some(bytes) => said.frame_bytes += bytes,
        None if severity == LLVMDSError => said.error = Some(text.into()),
        None => {}
    }
}

fn report(outcome: Result<Code, Error>) {
    OUTCOME.take().inspect(|sender| _ = sender.send(outcome));
}

/// LLVM ends the process when this returns, so it never does: the compilation fails, and its thread is given up.
extern "C" fn abandon_compilation(reason: *const c_char) {
    // SAFETY: LLVM passes a string that lasts for the call.
    report(Err(Error(format!("LLVM: {}", unsafe { CStr::from_ptr(reason) }.to_string_lossy()))));
    loop {
        thread::park();
    }
}

/// The linker sends this library's registrations of static destructors here; see `build.rs`. They are dropped, because
/// daemon threads may still be compiling while the process exits.
#[unsafe(no_mangle)]
extern "C" fn __wrap___cxa_atexit(_destructor: usize, _object: usize, _library: usize) -> i32 {
    0
}

/// And LLVM's one call for a random number, with which it would name temporary files.
#[unsafe(no_mangle)]
extern "C" fn __wrap_arc4random() -> u32 {
    fastrand::u32(..)
}

/// # Safety
/// The message must be one that LLVM allocated and nobody else frees.
unsafe fn take_message(message: *mut c_char) -> CString {
    let owned = Owned(message, LLVMDisposeMessage);
    // SAFETY: by the caller's promise.
    unsafe { CStr::from_ptr(owned.0).into() }
}

/// # Safety
/// The error must be null or fresh from LLVM.
unsafe fn check(error: LLVMErrorRef) -> Result<(), Error> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: by the caller's promise. Taking the message consumes the error.
    unsafe {
        let message = Owned(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage);
        Err(Error(format!("LLVM: {}", CStr::from_ptr(message.0).to_string_lossy())))
    }
}
