//! A thread's floating-point mode. Native code may leave it flushing subnormals or rounding another way, as a library
//! built with `-ffast-math` does when it is loaded, and new threads inherit that.

use std::arch::asm;
use std::marker::PhantomData;

/// While this lives, the thread computes as Java does. Then it gets its own mode back.
pub struct FloatMode {
    /// `None` if that is the same.
    own: Option<u64>,
    _stays_on_its_thread: PhantomData<*const ()>,
}

impl FloatMode {
    /// Rounding is to the nearest, subnormals are kept, and nothing traps.
    #[inline]
    pub fn of_java() -> FloatMode {
        FloatMode::enter(JAVA)
    }

    /// Rounding is upwards, and subnormals are flushed.
    #[cfg(test)]
    pub fn foreign() -> FloatMode {
        FloatMode::enter(if cfg!(target_arch = "x86_64") { JAVA | 0xC040 } else { 1 << 24 | 1 << 22 })
    }

    #[inline]
    fn enter(mode: u64) -> FloatMode {
        let own = Some(read()).filter(|&own| own != mode).inspect(|_| write(mode));
        FloatMode { own, _stays_on_its_thread: PhantomData }
    }
}

impl Drop for FloatMode {
    #[inline]
    fn drop(&mut self) {
        if let Some(own) = self.own {
            write(own);
        }
    }
}

/// In MXCSR every exception is masked. FPCR has no bit set.
const JAVA: u64 = if cfg!(target_arch = "x86_64") { 0x1F80 } else { 0 };

#[cfg(target_arch = "x86_64")]
fn read() -> u64 {
    const STATUS_FLAGS: u32 = 0x3F;
    let mut word = 0u32;
    // SAFETY: it stores four bytes, into `word`.
    unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut word, options(nostack, preserves_flags)) };
    (word & !STATUS_FLAGS).into()
}

#[cfg(target_arch = "x86_64")]
fn write(mode: u64) {
    // SAFETY: the mode is the one that Rust assumes, or else the one in which the thread came here.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &(mode as u32), options(nostack)) };
}

#[cfg(target_arch = "aarch64")]
fn read() -> u64 {
    let mode;
    // SAFETY: it only reads the register.
    unsafe { asm!("mrs {}, fpcr", out(reg) mode, options(nostack, preserves_flags)) };
    mode
}

#[cfg(target_arch = "aarch64")]
fn write(mode: u64) {
    // SAFETY: the mode is the one that Rust assumes, or else the one in which the thread came here.
    unsafe { asm!("msr fpcr, {}", in(reg) mode, options(nostack)) };
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;
    use std::sync::mpsc;

    use super::*;
    use crate::device::{Helpers, in_background, on_large_stack};

    /// A subnormal result, a subnormal operand, and a sum that must round down.
    fn sums() -> [u32; 3] {
        let (least, tiny) = black_box((f32::MIN_POSITIVE, f32::from_bits(1)));
        black_box([least * 0.5, tiny * 16_777_216.0, black_box(1.0) + least].map(f32::to_bits))
    }

    const JAVA_S: [u32; 3] = [0x0040_0000, 0x0100_0000, 0x3F80_0000];
    const FOREIGN: [u32; 3] = [0, 0, 0x3F80_0001];

    #[test]
    fn a_thread_computes_as_java_does_and_then_as_it_did() {
        let _foreign = FloatMode::foreign();
        let java = FloatMode::of_java();
        assert_eq!(sums(), JAVA_S);
        drop(java);
        assert_eq!(sums(), FOREIGN);
    }

    #[test]
    fn workers_and_compilers_do_not_keep_the_mode_of_the_thread_that_started_them() {
        let _foreign = FloatMode::foreign();
        let (worker, results) = mpsc::channel();
        let compiler = worker.clone();
        Box::leak(Box::new(Helpers::start(1).unwrap())).post(move || worker.send(sums()).unwrap());
        in_background("compiler", move || compiler.send(sums()).unwrap()).unwrap();
        assert_eq!([results.recv().unwrap(), results.recv().unwrap(), on_large_stack(sums).unwrap()], [JAVA_S; 3]);
    }
}
