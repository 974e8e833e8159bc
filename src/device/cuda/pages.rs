//! Maps pinned arrays for a kernel. The driver registers a page only once, while arrays may share pages, one may be
//! passed twice, and other threads may be launching with the same. So whole pages are claimed first, in merged runs.

use std::ops::Range;

use parking_lot::{Condvar, Mutex};
use rangemap::RangeSet;

use super::{Address, Current, Mapping};
use crate::device::Error;

/// That of x86-64.
const PAGE_BYTES: usize = 4096;

/// The runs of every claim, which do not overlap.
static CLAIMED: Mutex<RangeSet<usize>> = Mutex::new(RangeSet::new());
static RELEASED: Condvar = Condvar::new();

/// Runs of pages, in order, that no other launch is using.
struct Claim(Vec<Range<usize>>);

/// The thread must not call the JVM while this lives, since threads that hold pins may be waiting for it.
pub struct Pages<'c> {
    /// One for each run of the claim. They are dropped before it.
    mappings: Vec<Mapping<'c>>,
    claim: Claim,
}

/// Zeroed words on pages of their own. The driver refuses a copy to or from memory that is only partly registered, and
/// under `-Xcheck:jni` pinned arrays lie among the C heap's other blocks.
pub struct Staging {
    words: Vec<u64>,
    count: usize,
}

impl Staging {
    pub fn new(count: usize) -> Staging {
        Staging { words: vec![0; count + 2 * PAGE_BYTES / size_of::<u64>()], count }
    }

    pub fn words(&mut self) -> &mut [u64] {
        let address = self.words.as_ptr() as usize;
        &mut self.words[(address.next_multiple_of(PAGE_BYTES) - address) / size_of::<u64>()..][..self.count]
    }
}

impl Claim {
    /// Takes all the runs at once, so that no two claims can wait for each other.
    fn wait_for(runs: Vec<Range<usize>>) -> Claim {
        let mut claimed = CLAIMED.lock();
        RELEASED.wait_while(&mut claimed, |claimed| runs.iter().any(|run| claimed.overlaps(run)));
        claimed.extend(runs.iter().cloned());
        Claim(runs)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|run| CLAIMED.lock().remove(run));
        RELEASED.notify_all();
    }
}

impl<'c> Pages<'c> {
    /// # Safety
    /// The ranges, none of them empty, must stay valid and in place until this is dropped, and no kernel may use them
    /// after that.
    pub unsafe fn map(current: &'c Current, ranges: impl Iterator<Item = Range<usize>>) -> Result<Self, Error> {
        let claim = Claim::wait_for(runs_of_pages(ranges));
        // SAFETY: each page of a run holds some of the caller's bytes.
        let mappings = claim.0.iter().map(|run| unsafe { current.map(run.start, run.len()) });
        Ok(Pages { mappings: mappings.collect::<Result<_, _>>()?, claim })
    }

    /// Where the card finds a byte that lies in one of the ranges, or just past one.
    pub fn address_of(&self, host: usize) -> Address {
        let run = self.claim.0.partition_point(|run| run.end < host);
        self.mappings[run].address + (host - self.claim.0[run].start) as Address
    }
}

/// In order, with a gap between any two.
fn runs_of_pages(ranges: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let whole_pages =
        |range: Range<usize>| range.start / PAGE_BYTES * PAGE_BYTES..range.end.next_multiple_of(PAGE_BYTES);
    RangeSet::from_iter(ranges.map(whole_pages)).into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_that_repeat_nest_or_share_a_page_make_one_run() {
        let ranges = [0x9010..0x9020, 0x1010..0x3008, 0x2000..0x2004, 0x3ff0..0x4001, 0x9010..0x9020];
        let runs = runs_of_pages(ranges.into_iter());
        assert_eq!(runs, [0x1000..0x5000, 0x9000..0xa000]);
    }
}
