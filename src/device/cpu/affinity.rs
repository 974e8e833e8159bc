//! Gives each thread the same items in launch after launch, so that their data is still in its own caches.
//!
//! A thread works through its share from the front. It then helps another from the back, where that one would get last.

use std::collections::VecDeque;

use crate::abi::Items;
use crate::device::put_back;

/// One of `threads` nearly equal parts of the items, cut at multiples of `granule` from their start.
pub fn share(items: &Items, thread: u64, threads: u64, granule: u64) -> Items {
    let (count, granules) = (items.len() as u64, (items.len() as u64).div_ceil(granule));
    let edge = |thread: u64| items.start + count.min((granules * thread).div_ceil(threads) * granule) as i32;
    edge(thread)..edge(thread + 1)
}

/// Takes at most `size` items, which is a multiple of `granule`.
pub fn take(pending: &mut VecDeque<Items>, share: &Items, size: u64, granule: u64) -> Option<Items> {
    let own = pending.iter().position(|items| items.start.max(share.start) < items.end.min(share.end));
    let at = own.or_else(|| (0..pending.len()).max_by_key(|&at| pending[at].len()))?;
    let items = pending.remove(at)?;
    let chunk = if own.is_some() {
        let rest = items.start.max(share.start)..items.end.min(share.end);
        rest.start..rest.start + size.min(rest.len() as u64) as i32
    } else {
        items.start + (items.len() as u64).saturating_sub(size).next_multiple_of(granule) as i32..items.end
    };
    put_back(pending, items.start..chunk.start);
    put_back(pending, chunk.end..items.end);
    Some(chunk)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_takes_its_own_items_and_then_the_last_of_anothers() {
        let (mut pending, share) = (VecDeque::from_iter(Some(10..45)), share(&(10..45), 1, 2, 8));
        let chunks = Vec::from_iter(std::iter::from_fn(|| take(&mut pending, &share, 8, 8)));
        assert_eq!(chunks, [34..42, 42..45, 26..34, 18..26, 10..18]);
    }

    #[test]
    fn each_item_is_taken_once_in_a_chunk_that_starts_a_granule() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (start, granule, threads) = (random.i32(0..50), random.u64(1..20), random.u64(1..6));
            let items = start..start + random.i32(1..300);
            let (mut pending, mut taken) = (VecDeque::from([items.clone()]), Vec::new());
            while !pending.is_empty() {
                let own = share(&items, random.u64(0..threads), threads, granule);
                let chunk = take(&mut pending, &own, granule * random.u64(1..4), granule).unwrap();
                assert!(!chunk.is_empty() && ((chunk.start - start) as u64).is_multiple_of(granule));
                taken.extend(chunk);
            }
            taken.sort();
            assert_eq!(taken, Vec::from_iter(items));
        }
    }
}
