//! A block's shared memory, which knows who has used each byte since the last barrier.

use std::ops::Range;

use crate::constants::CUDA_ERROR_LAUNCH_FAILED;
use crate::failure::{Outcome, violation};
use crate::region::RUBBISH;

#[derive(Default)]
pub struct Shared {
    bytes: Vec<u8>,
    uses: Vec<Uses>,
    /// Counts blocks and barriers. Uses from an earlier phase are ordered before all that happens now.
    phase: u64,
    /// The rank of the thread that is running.
    pub thread: u16,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Act {
    Read,
    Write(u64),
    Update,
}

#[derive(Clone, Copy, Default)]
struct Uses {
    phase: u64,
    readers: Threads,
    writers: Threads,
    updaters: Threads,
}

/// Enough of a set of threads to name a member other than any given thread.
#[derive(Clone, Copy, Default)]
struct Threads([Option<u16>; 2]);

impl Threads {
    fn insert(&mut self, thread: u16) {
        if self.0[0] != Some(thread) {
            self.0 = [Some(thread), self.0[0]];
        }
    }

    fn other_than(self, thread: u16) -> Option<u16> {
        self.0.into_iter().flatten().find(|&member| member != thread)
    }
}

impl Shared {
    pub fn start_block(&mut self, bytes: usize) {
        self.bytes.clear();
        self.bytes.resize(bytes, RUBBISH);
        self.uses.resize(bytes, Uses::default());
        self.pass_barrier();
    }

    pub fn pass_barrier(&mut self) {
        self.phase += 1;
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Threads may read together, update atomically together, or write the same value. Any other meeting is a race.
    #[inline(never)]
    pub fn reach(&mut self, range: Range<usize>, act: Act) -> Outcome<&mut [u8]> {
        let (thread, phase) = (self.thread, self.phase);
        for address in range.clone() {
            let uses = &mut self.uses[address];
            if uses.phase != phase {
                *uses = Uses { phase, ..Uses::default() };
            }
            let rival = |threads: Threads, verb| threads.other_than(thread).map(|rival| (rival, verb));
            let (read, wrote) = (rival(uses.readers, "read"), rival(uses.writers, "wrote"));
            let updated = rival(uses.updaters, "updated");
            let (race, verb, threads) = match act {
                Act::Read => (wrote.or(updated), "reads", &mut uses.readers),
                Act::Update => (wrote.or(read), "updates", &mut uses.updaters),
                Act::Write(value) => {
                    let differs = value.to_le_bytes()[address - range.start] != self.bytes[address];
                    (read.or(updated).or(wrote.filter(|_| differs)), "writes", &mut uses.writers)
                }
            };
            threads.insert(thread);
            if let Some((rival, past)) = race {
                let what =
                    format!("a race: it {verb} shared byte {address}, which thread {rival} {past} with no barrier");
                return Err(violation(CUDA_ERROR_LAUNCH_FAILED, what));
            }
        }
        Ok(&mut self.bytes[range])
    }
}
