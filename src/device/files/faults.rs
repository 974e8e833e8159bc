//! The handler of `SIGBUS`, which is installed when a launch first uses a mapped file.
//!
//! It acts only on addresses in an alias, which nothing but a launch knows. Every other signal goes to the handler that
//! was there before: the JVM's, or that of another copy of this library. Under `libjsig` the JVM's comes first, and
//! passes on what it does not know.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst, compiler_fence};
use std::sync::{LazyLock, OnceLock};

use libc::{SA_SIGINFO, SIG_DFL, SIG_IGN, SIGBUS, sigaction, siginfo_t};

use super::page_bytes;

/// After so many faults in a range, all that follows a fault is replaced with it. A process has only so many mappings.
const MAX_SINGLE_PAGES: usize = 4096;

/// The handler can take no lock, so the watched ranges are in a table that never moves.
static SLOTS: [Slot; 1024] = [const { Slot::free() }; 1024];
/// The earlier action, and the size of a page.
static INSTALLED: OnceLock<(sigaction, usize)> = OnceLock::new();

struct Slot {
    /// 0 if the slot is free.
    end: AtomicUsize,
    /// It is set last and cleared first, and is 0 while nothing is watched.
    start: AtomicUsize,
    faults: AtomicUsize,
}

impl Slot {
    const fn free() -> Slot {
        Slot { end: AtomicUsize::new(0), start: AtomicUsize::new(0), faults: AtomicUsize::new(0) }
    }

    fn pages(&self) -> Option<Range<usize>> {
        let (start, end) = (self.start.load(SeqCst), self.end.load(SeqCst));
        (start != 0 && self.start.load(SeqCst) == start).then_some(start..end)
    }
}

/// While this lives, a page of its range that faults is replaced with one of zeros.
pub struct Watch(&'static Slot);

impl Watch {
    /// `None` if there are too many, or the handler cannot be installed.
    pub fn new(pages: &Range<usize>) -> Option<Watch> {
        static IS_INSTALLED: LazyLock<bool> = LazyLock::new(install);
        let take = |slot: &&Slot| slot.end.compare_exchange(0, pages.end, SeqCst, SeqCst).is_ok();
        let slot = IS_INSTALLED.then(|| SLOTS.iter().find(take))??;
        slot.faults.store(0, SeqCst);
        slot.start.store(pages.start, SeqCst);
        Some(Watch(slot))
    }

    /// It is true before any thread has seen the zeros.
    pub fn has_faulted(&self) -> bool {
        compiler_fence(SeqCst);
        self.0.faults.load(SeqCst) > 0
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.0.start.store(0, SeqCst);
        self.0.end.store(0, SeqCst);
    }
}

fn install() -> bool {
    // SAFETY: zeros are a valid action, both pointers are to locals, and the library is never unloaded.
    unsafe {
        let [mut ours, mut earlier]: [sigaction; 2] = std::mem::zeroed();
        // With the earlier handler's mask and flags, that runs as it would have.
        sigaction(SIGBUS, null(), &mut ours);
        ours.sa_sigaction = handle as *const () as usize;
        ours.sa_flags = ours.sa_flags & !libc::SA_RESETHAND | SA_SIGINFO;
        let page = page_bytes();
        sigaction(SIGBUS, &ours, &mut earlier) == 0 && INSTALLED.set((earlier, page)).is_ok()
    }
}

extern "C" fn handle(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // If it is still being installed, the access will fault again.
    let Some(&(earlier, page)) = INSTALLED.get() else { return };
    // SAFETY: the system passes its record of the signal, which has an address if it is of a fault.
    let address = unsafe { ((*info).si_code > 0).then(|| (*info).si_addr() as usize) };
    if address.is_some_and(|address| replace_page(address, page)) {
        return;
    }
    // SAFETY: the earlier handler has the type that its flags say. `sigaction` and `raise` are safe in a handler.
    unsafe {
        match earlier.sa_sigaction {
            SIG_IGN if address.is_none() => {}
            // The access faults again, and ends the process as it would have.
            SIG_DFL | SIG_IGN => {
                sigaction(signal, &earlier, null_mut());
                address.is_none().then(|| libc::raise(signal));
            }
            handler if earlier.sa_flags & SA_SIGINFO == 0 => {
                std::mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal)
            }
            handler => std::mem::transmute::<usize, extern "C" fn(c_int, *mut siginfo_t, *mut c_void)>(handler)(
                signal, info, context,
            ),
        }
    }
}

/// False if the address is not watched.
fn replace_page(address: usize, page: usize) -> bool {
    let mut watched = SLOTS.iter().filter_map(|slot| Some((slot, slot.pages()?)));
    let Some((slot, pages)) = watched.find(|(_, pages)| pages.contains(&address)) else { return false };
    let is_one_of_few = slot.faults.fetch_add(1, SeqCst) < MAX_SINGLE_PAGES;
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the range is within an alias, which the faulting thread's launch holds. `errno` is the thread's own.
    let replace = |range: Range<usize>| unsafe {
        let (errno, flags) = (*libc::__errno_location(), flags | libc::MAP_FIXED | libc::MAP_NORESERVE);
        let mapped = libc::mmap(range.start as *mut _, range.len(), access, flags, -1, 0);
        *libc::__errno_location() = errno;
        mapped != libc::MAP_FAILED
    };
    let start = address / page * page;
    // A huge page cannot be replaced in part.
    replace(start..if is_one_of_few { start + page } else { pages.end }) || replace(pages)
}
