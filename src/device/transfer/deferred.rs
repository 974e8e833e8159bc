//! Stores that are kept from the host's arrays until a whole run has succeeded, so that one which fails has no effect.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::merge::Destination;
use super::parts::Crew;
use crate::device::{Arrays, Error};

const NO_ROOM: &str = "there is no room to hold its stores back";

pub struct Deferred {
    most_bytes: usize,
    bytes: AtomicUsize,
    /// In the order in which they came from the card.
    merges: Vec<Merge>,
}

/// What would have been written under one pin.
struct Merge {
    handle: usize,
    crew: Crew,
    parts: Vec<Part>,
}

/// What one thread would have written at a time.
pub struct Part {
    element_bytes: usize,
    runs: Vec<Range<u32>>,
    /// Of the runs' elements, one after another.
    bytes: Vec<u8>,
    is_whole: bool,
}

pub fn has_no_room(error: &Error) -> bool {
    error.0 == NO_ROOM
}

impl Destination for Part {
    fn store(&mut self, elements: Range<usize>, _: usize, bytes: &[u8]) {
        self.is_whole &= self.runs.try_reserve(1).is_ok() && self.bytes.try_reserve(bytes.len()).is_ok();
        if self.is_whole && !elements.is_empty() {
            self.runs.push(elements.start as u32..elements.end as u32);
            self.bytes.extend_from_slice(bytes);
        }
    }
}

impl Part {
    fn size(&self) -> usize {
        size_of::<Part>() + self.runs.capacity() * size_of::<Range<u32>>() + self.bytes.capacity()
    }
}

impl Deferred {
    pub fn with_room_for(most_bytes: usize) -> Deferred {
        Deferred { most_bytes, bytes: 0.into(), merges: Vec::new() }
    }

    /// The run should then queue no more chunks, since those that are queued need room too.
    pub fn is_half_full(&self) -> bool {
        self.bytes.load(Relaxed) > self.most_bytes / 2
    }

    /// Has the crew `merge` each piece of an array into a part of its own.
    pub(super) fn add<T>(
        &mut self,
        (handle, element_bytes): (usize, usize),
        crew: Crew,
        pieces: impl Iterator<Item = T> + Send,
        merge: impl Fn(T, &mut Part) + Sync,
    ) -> Result<(), Error> {
        let parts = Mutex::new(Vec::new());
        crew.share(pieces, |piece| {
            let mut part = Part { element_bytes, runs: Vec::new(), bytes: Vec::new(), is_whole: true };
            merge(piece, &mut part);
            self.bytes.fetch_add(part.size(), Relaxed);
            parts.lock().push(part);
        });
        let parts = parts.into_inner();
        if self.bytes.load(Relaxed) > self.most_bytes || parts.iter().any(|part| !part.is_whole) {
            return Err(Error(NO_ROOM.into()));
        }
        self.merges.push(Merge { handle, crew, parts });
        Ok(())
    }

    /// Makes the stores. It calls no driver, and fails only if the JVM cannot pin an array.
    pub(super) fn commit(self, arrays: &dyn Arrays) -> Result<(), Error> {
        self.merges.into_iter().try_for_each(|Merge { handle, crew, parts }| {
            arrays.with_elements(handle, true, |to| {
                let to = &to.past_cache(crew.is_long);
                crew.share(parts.iter(), |Part { element_bytes, runs, bytes, .. }| {
                    let mut rest = &bytes[..];
                    for run in runs {
                        let bytes = rest.split_off(..run.len() * element_bytes).expect("each run has its bytes");
                        to.write(run.start as usize * element_bytes, bytes);
                    }
                })
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;
    use crate::device::{Helpers, Shape};

    struct Shorts(RefCell<[u8; 12]>, [Shape; 1]);

    impl Arrays for Shorts {
        fn shapes(&self) -> &[Shape] {
            &self.1
        }

        fn pin(&self, _: usize, _: bool, work: &mut dyn FnMut(usize)) -> Result<(), Error> {
            work(self.0.borrow_mut().as_mut_ptr() as usize);
            Ok(())
        }

        fn helpers(&self) -> (Option<&'static Helpers>, usize) {
            (None, 1)
        }
    }

    #[test]
    fn stores_are_made_in_their_order_and_only_while_there_is_room() {
        let array = Shorts([9; 12].into(), [Shape { length: 6, element_bytes: 2, ..Shape::default() }]);
        let fill = |deferred: &mut Deferred, runs: &[Range<usize>], byte: u8| {
            deferred.add((0, 2), Crew::of::<()>(&array, &[]), runs.iter(), |run, part| {
                part.store(run.clone(), 2, &vec![byte; 2 * run.len()])
            })
        };
        let mut deferred = Deferred::with_room_for(1000);
        fill(&mut deferred, &[0..2, 4..5], 1).unwrap();
        fill(&mut deferred, &[1..2, 3..3], 2).unwrap();
        assert!(!deferred.is_half_full() && *array.0.borrow() == [9; 12]);
        deferred.commit(&array).unwrap();
        assert_eq!(*array.0.borrow(), [1, 1, 2, 2, 9, 9, 9, 9, 1, 1, 9, 9]);

        let mut deferred = Deferred::with_room_for(1000);
        fill(&mut deferred, &[0..150, 150..300], 1).unwrap();
        assert!(deferred.is_half_full());
        assert!(has_no_room(&fill(&mut deferred, &[0..1, 1..200], 1).unwrap_err()));
    }
}
