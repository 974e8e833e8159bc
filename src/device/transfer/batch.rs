//! Packs pieces of the workspace into a staging buffer, so that neighbours travel in one copy.

use std::collections::VecDeque;
use std::ops::Range;

/// The size of a staging buffer, which is also the most that is copied under one pin.
pub const STAGING_BYTES: usize = 4 << 20;
/// To copy this many needless bytes costs less than another call of the driver.
pub const GAP_BYTES: usize = 16 << 10;
/// A piece up to this size is never split.
pub const WHOLE_BYTES: usize = 256 << 10;
/// A piece is split, and a copy is staged, at a multiple of this, which no element straddles.
const WORD: usize = 8;

/// Bytes of the workspace, and what they are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece<T> {
    pub bytes: Range<usize>,
    pub what: T,
}

/// Each entry has its position in the staging buffer.
#[derive(Debug)]
pub struct Batch<T> {
    pub copies: Vec<(Range<usize>, usize)>,
    pub pieces: Vec<(Piece<T>, usize)>,
    /// Gaps that start below this offset are not copied.
    first_gap: usize,
    /// The staging buffer is the workspace, so there are no copies.
    is_in_place: bool,
}

impl<T: Clone> Batch<T> {
    pub fn new(first_gap: usize, is_in_place: bool) -> Batch<T> {
        Batch { copies: Vec::new(), pieces: Vec::new(), first_gap, is_in_place }
    }

    /// Takes pieces, or the first part of one, from the queue. It leaves room for [`Batch::add_word`].
    pub fn fill(mut self, queue: &mut VecDeque<Piece<T>>) -> Batch<T> {
        if self.is_in_place {
            self.pieces.extend(queue.drain(..).map(|piece| (piece.clone(), piece.bytes.start)));
        }
        while let Some(piece) = queue.pop_front() {
            if let Some(rest) = self.add(piece, STAGING_BYTES - GAP_BYTES - 2 * WORD) {
                queue.push_front(rest);
                break;
            }
        }
        self
    }

    pub fn add_word(&mut self, offset: usize, what: T) {
        let rest = self.add(Piece { bytes: offset..offset + WORD, what }, STAGING_BYTES);
        assert!(rest.is_none(), "a batch has room for one more word");
    }

    /// How much of the staging buffer its copies take.
    pub fn staged_bytes(&self) -> usize {
        self.copies.last().map_or(0, |(bytes, staged)| staged + bytes.len())
    }

    /// How many cross the bus.
    pub fn bytes(&self) -> u64 {
        let in_place = self.pieces.iter().filter(|_| self.is_in_place).map(|(piece, _)| &piece.bytes);
        self.copies.iter().map(|(bytes, _)| bytes).chain(in_place).map(|bytes| bytes.len() as u64).sum()
    }

    /// Returns what does not fit.
    fn add(&mut self, piece: Piece<T>, capacity: usize) -> Option<Piece<T>> {
        let Range { start, end } = piece.bytes;
        let (last, at) = self.copies.last().cloned().unwrap_or_default();
        let reach = last.end + if last.end >= self.first_gap { GAP_BYTES } else { 0 };
        let is_joined = !last.is_empty() && (last.start..=reach).contains(&start);
        let staged = if is_joined { at + start - last.start } else { (at + last.len()).next_multiple_of(WORD) };
        let room = capacity.saturating_sub(staged);
        if end - start > room && room < WHOLE_BYTES {
            return Some(piece);
        }
        let split = if end - start > room { (start + room) / WORD * WORD } else { end };
        match self.copies.last_mut().filter(|_| is_joined) {
            Some((last, _)) => last.end = last.end.max(split),
            None => self.copies.push((start..split, staged)),
        }
        self.pieces.push((Piece { bytes: start..split, what: piece.what.clone() }, staged));
        (split < end).then_some(Piece { bytes: split..end, what: piece.what })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn queue(ranges: &[Range<usize>]) -> VecDeque<Piece<()>> {
        ranges.iter().map(|bytes| Piece { bytes: bytes.clone(), what: () }).collect()
    }

    #[test]
    fn neighbours_share_a_copy_unless_their_gap_must_be_left_alone() {
        let far = 400 + GAP_BYTES + 1;
        let batch = Batch::new(200, false).fill(&mut queue(&[0..50, 50..90, 104..200, 304..400, far..far + 1]));
        assert_eq!(batch.copies, [(0..90, 0), (104..400, 96), (far..far + 1, 392)]);
        assert_eq!(batch.pieces.iter().map(|(_, staged)| *staged).collect::<Vec<_>>(), [0, 50, 96, 296, 392]);
    }

    #[test]
    fn a_large_piece_is_split_between_elements_and_a_small_one_waits() {
        let end = 2 * STAGING_BYTES - WHOLE_BYTES;
        let mut queue = queue(&[4..end, end..end + WHOLE_BYTES]);
        let mut batches = [(); 3].map(|()| Batch::new(0, false).fill(&mut queue));
        let split = batches[0].copies[0].0.end;
        assert_eq!(split % WORD, 0);
        assert_eq!(batches[1].copies, [(split..end, 0)]);
        assert_eq!(batches[2].copies, [(end..end + WHOLE_BYTES, 0)]);
        batches[0].add_word(split + GAP_BYTES, ());
        assert!(queue.is_empty() && batches[0].bytes() <= STAGING_BYTES as u64);
    }
}
