//! The CPU device: LLVM compiles a kernel for this very processor, and every core runs chunks of its items.

mod addresses;
mod affinity;
mod block;
mod clock;
mod disk_cache;
mod job;
mod llvm;
mod nursery;
mod proxy;
mod safepoint;
mod small_launch;
#[cfg(test)]
mod tests;
mod worker;
mod workspace;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub use disk_cache::{DiskCache, Key};
pub use nursery::null_reference;
use parking_lot::Mutex;

use super::{Error, Executable, Helpers, Progress, Slice};
use crate::abi::cpu::{MAX_LOOPS, Records, Room};

pub struct Cpu {
    /// The launching thread works too, so this has one thread fewer than there are cores.
    helpers: Option<Helpers>,
    clock: clock::Clock,
    jit: llvm::Jit,
}

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Baseline code takes a fifth of the time to compile, and several times as long to run.
    pub is_baseline: bool,
    /// If not, the code keeps to the instructions of a processor that has none.
    pub uses_mask_registers: bool,
}

impl Cpu {
    pub fn new(cores: usize) -> Result<Cpu, Error> {
        let helpers = (cores > 1).then(|| Helpers::start(cores - 1)).transpose()?;
        Ok(Cpu { helpers, clock: clock::Clock::start()?, jit: llvm::Jit::new()? })
    }

    pub fn helpers(&self) -> Option<&Helpers> {
        self.helpers.as_ref()
    }

    /// One for each helper, and one for the launching thread.
    pub fn cores(&self) -> usize {
        1 + self.helpers().map_or(0, Helpers::count)
    }

    /// Only the first call counts.
    pub fn keep_code_in(&self, cache: DiskCache) {
        _ = self.jit.disk_cache.set(cache);
    }

    pub fn disk_cache(&self) -> Option<&DiskCache> {
        self.jit.disk_cache.get()
    }

    /// As LLVM names it, such as `znver3`.
    pub fn processor(&self) -> String {
        self.jit.processor.to_string_lossy().into()
    }

    pub fn register_bits(&self) -> u32 {
        if self.has_mask_registers() {
            512
        } else if self.jit.has_feature("avx2") {
            256
        } else {
            128
        }
    }

    pub fn has_mask_registers(&self) -> bool {
        self.jit.has_feature("avx512bw")
    }

    pub fn converts_halves(&self) -> bool {
        cfg!(target_arch = "aarch64") || self.jit.has_feature("f16c")
    }

    /// Compiles text that the LLVM emitter wrote.
    pub fn load(&'static self, text: &str, records: Records, options: Options) -> Result<Box<Compiled>, Error> {
        let code = self.jit.compile(text, records.lanes == 1, options)?;
        log::debug!("a kernel has a frame of {} bytes", code.frame_bytes);
        let (picos_per_item, is_due_for_timing, news) = Default::default();
        Ok(Box::new(Compiled { cpu: self, code, records: Arc::new(records), picos_per_item, is_due_for_timing, news }))
    }
}

/// A kernel in executable memory.
pub struct Compiled {
    cpu: &'static Cpu,
    code: llvm::Code,
    records: Arc<Records>,
    /// What an item cost one core in the last slice, or 0 before the first. It sizes the first chunks of the next.
    picos_per_item: AtomicU64,
    /// Whether the next small slice is to renew that.
    is_due_for_timing: AtomicBool,
    news: Mutex<workspace::News>,
}

impl Executable for Compiled {
    fn run(&self, slice: Slice) -> Result<Progress, Error> {
        self.run_on(usize::MAX, self.room(), slice)
    }
}

impl Compiled {
    /// As `run`, on at most so many of the host's cores.
    pub fn run_on(&self, cores: usize, room: Room, slice: Slice) -> Result<Progress, Error> {
        proxy::with_room(self.code.frame_bytes, slice, |slice| {
            let (progress, picos) = job::run(self, cores, room, slice, self.picos_per_item.load(Relaxed));
            self.picos_per_item.store(picos, Relaxed);
            progress
        })
    }

    /// It is the same for the same code in any process.
    pub fn key(&self) -> Key {
        self.code.key
    }

    /// What a nest last asked for.
    pub fn room(&self) -> Room {
        if self.is_nest() { self.news.lock().wanted } else { Room::default() }
    }

    pub fn is_nest(&self) -> bool {
        self.records.granule.is_some()
    }

    /// For a nest that has run: the extents of its loops in a recent block.
    pub fn extents(&self) -> Option<[u32; MAX_LOOPS]> {
        self.news.lock().extents
    }

    /// The most pointers into the Java heap that a slice with these inputs can hold at once, beside its buffers.
    pub fn most_references(&self, cores: usize, room: Room, inputs: &[u64]) -> usize {
        let threads = cores.clamp(1, self.cpu.cores());
        nursery::Geometry::of(&self.records, inputs).most_references(&self.records, threads) + threads * room.pointers
    }

    /// As `run`, for pending items that are [small](Self::is_small).
    pub fn run_small(&self, slice: Slice) -> Result<Progress, Error> {
        proxy::with_room(self.code.frame_bytes, slice, |slice| small_launch::run(self, slice))
    }
}
