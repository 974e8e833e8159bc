//! Moves a step's bytes between its staging buffer and the host's arrays.
//!
//! A step pins each array once, however many pieces of it there are, since under `-Xcheck:jni` a pin copies the whole
//! array. The size of a staging buffer keeps the pin short.

use super::batch::{Batch, Piece};
use super::deferred::Deferred;
use super::layout::{Layout, Sink, Source};
use super::merge::{Destination, Staged};
use super::parts::{Crew, PART_BYTES, cut};
use super::placed::Placed;
use crate::abi::DeoptRecord;
use crate::device::{Arrays, Error};

pub struct Host<'a> {
    arrays: &'a dyn Arrays,
    tables: Vec<u8>,
    pub dirty_map: DirtyMap,
    pub pins: u64,
    /// It takes the merges in place of the arrays, until [`Host::commit`].
    pub deferred: Option<Deferred>,
}

/// The latest of a large array's dirty map to come back.
#[derive(Default)]
pub struct DirtyMap {
    pub bytes: Vec<u8>,
    /// The element of the first.
    pub first: usize,
}

impl Sink {
    fn handle(&self) -> Option<usize> {
        match *self {
            Sink::Exact(handle, _) | Sink::Marked(handle) | Sink::Dirty(handle) | Sink::Stored(handle) => Some(handle),
            Sink::DirtyMap | Sink::Deopts => None,
        }
    }
}

impl<'a> Host<'a> {
    pub fn new(arrays: &'a dyn Arrays, tables: Vec<u8>) -> Host<'a> {
        Host { arrays, tables, dirty_map: DirtyMap::default(), pins: 0, deferred: None }
    }

    pub fn stage(&mut self, layout: &Layout, uploads: &Batch<Source>, staging: &mut [u8]) -> Result<(), Error> {
        for pieces in uploads.pieces.chunk_by(|(one, _), (next, _)| one.what == next.what) {
            let mut fill = |with: &dyn Fn(usize, &mut [u8])| {
                for (Piece { bytes, .. }, staged) in pieces {
                    with(bytes.start, &mut staging[*staged..][..bytes.len()]);
                }
            };
            match pieces[0].0.what {
                Source::Zeros => fill(&|_, staged| staged.fill(0)),
                Source::Tables => fill(&|start, staged| {
                    staged.copy_from_slice(&self.tables[start - layout.tables.start..][..staged.len()])
                }),
                Source::Elements(handle) => {
                    let (array, crew) = (&layout.arrays[handle], Crew::of(self.arrays, pieces));
                    self.pins += 1;
                    self.arrays.with_elements(handle, false, |from| {
                        let (from, mut rest, mut passed) = (from.past_cache(crew.is_long), &mut *staging, 0);
                        let parts = cut(pieces).map(|(piece, staged)| {
                            let (gap, length) = (staged - passed, piece.bytes.len());
                            passed = staged + length;
                            (piece.bytes.start, &mut rest.split_off_mut(..gap + length).expect("it fits")[gap..])
                        });
                        crew.share(parts, |(start, staged)| from.read(array.on_host(start), staged))
                    })?
                }
            }
        }
        Ok(())
    }

    /// Wakes the threads that will merge these, while the card is still at work.
    pub fn expect(&self, downloads: &Batch<Sink>) {
        Crew::of(self.arrays, &downloads.pieces).rouse();
    }

    /// `deoptimized` is in order, and holds every item of these downloads that deoptimised.
    pub fn merge(
        &mut self,
        layout: &Layout,
        downloads: &Batch<Sink>,
        staging: &[u8],
        deoptimized: &[DeoptRecord],
        is_downloading: bool,
    ) -> Result<(), Error> {
        let bytes = |(piece, staged): &(Piece<Sink>, usize)| &staging[*staged..][..piece.bytes.len()];
        for pieces in downloads.pieces.chunk_by(|(one, _), (next, _)| one.what.handle() == next.what.handle()) {
            if let Some(handle) = pieces[0].0.what.handle() {
                self.pins += 1;
                let (array, dirty_map, crew) = (&layout.arrays[handle], &self.dirty_map, Crew::of(self.arrays, pieces));
                let crew = if is_downloading && array.is_contiguous() { crew.beside_a_download() } else { crew };
                match &mut self.deferred {
                    Some(deferred) => deferred.add((handle, array.element_bytes), crew, cut(pieces), |each, to| {
                        dirty_map.merge_piece(array, &each.0, bytes(&each), deoptimized, to)
                    }),
                    None => self.arrays.with_elements(handle, true, |to| {
                        let to = &to.past_cache(crew.is_long);
                        crew.share(cut(pieces), |each| {
                            dirty_map.merge_piece(array, &each.0, bytes(&each), deoptimized, &mut &*to)
                        })
                    }),
                }?;
            } else {
                for each in pieces.iter().filter(|(piece, _)| piece.what == Sink::DirtyMap) {
                    let (from, to) = (bytes(each), &mut self.dirty_map.bytes);
                    to.resize(from.len(), 0);
                    let parts = to.chunks_mut(PART_BYTES).zip(from.chunks(PART_BYTES));
                    Crew::of(self.arrays, pieces).share(parts, |(to, from)| to.copy_from_slice(from));
                }
            }
        }
        Ok(())
    }

    pub fn commit(&mut self) -> Result<(), Error> {
        self.deferred.take().map_or(Ok(()), |deferred| deferred.commit(self.arrays))
    }
}

impl DirtyMap {
    fn merge_piece(
        &self,
        array: &Placed,
        piece: &Piece<Sink>,
        bytes: &[u8],
        deoptimized: &[DeoptRecord],
        to: &mut impl Destination,
    ) {
        let end = piece.bytes.end.min(array.dirty_map().start);
        let (bytes, own_dirty_map) = bytes.split_at(end - piece.bytes.start);
        let elements = array.elements(&(piece.bytes.start..end));
        let staged = Staged { bytes, elements, element_bytes: array.element_bytes };
        match &piece.what {
            Sink::Exact(_, items) => staged.merge_exact(to, &array.transfer.exact_writes, items, deoptimized),
            Sink::Dirty(_) => {
                staged.merge_marked(to, &self.bytes[staged.elements.start - self.first..][..staged.elements.len()])
            }
            _ if array.stores.is_empty() => staged.merge_marked(to, own_dirty_map),
            _ => {
                let mut dirty_map = own_dirty_map.to_vec();
                dirty_map.resize(staged.elements.len(), 0);
                array.stores.mark(staged.elements.start, &mut dirty_map);
                staged.merge_marked(to, &dirty_map)
            }
        }
    }
}
