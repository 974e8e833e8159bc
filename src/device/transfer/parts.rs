//! Shares a long copy among threads, since one core moves a fraction of what the bus can carry.

use super::batch::{Piece, WHOLE_BYTES};
use crate::device::{Arrays, Helpers};

pub const PART_BYTES: usize = 64 << 10;
/// So many threads keep up with PCIe 5.
const MAX_THREADS: usize = 8;
/// More slow the two together down, by a fifth on an H100's host.
const THREADS_BESIDE_A_DOWNLOAD: usize = 4;

/// Pieces, each with its position in a staging buffer.
pub type Pieces<'p, T> = &'p [(Piece<T>, usize)];

/// The threads that copy some pieces.
pub struct Crew {
    helpers: Option<&'static Helpers>,
    /// Of those.
    count: usize,
    pub is_long: bool,
}

impl Crew {
    pub fn of<T>(arrays: &dyn Arrays, pieces: Pieces<T>) -> Crew {
        let bytes: usize = pieces.iter().map(|(piece, _)| piece.bytes.len()).sum();
        let (is_long, (helpers, cores)) = (bytes > WHOLE_BYTES, arrays.helpers());
        let count = (bytes / PART_BYTES).min(MAX_THREADS).min(cores).saturating_sub(1);
        Crew { helpers: helpers.filter(|_| is_long), count, is_long }
    }

    /// For a plain copy out of one staging buffer while the card fills another.
    pub fn beside_a_download(self) -> Crew {
        Crew { count: self.count.min(THREADS_BESIDE_A_DOWNLOAD - 1), ..self }
    }

    pub fn rouse(&self) {
        self.helpers.inspect(|helpers| helpers.rouse(self.count));
    }

    pub fn share<T>(&self, parts: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync) {
        match self.helpers {
            Some(helpers) => helpers.share(self.count, parts, work),
            None => parts.for_each(work),
        }
    }
}

/// Cuts between elements. A piece that ends in its own dirty map is too short to be cut.
pub fn cut<T: Clone + Sync>(pieces: Pieces<T>) -> impl Iterator<Item = (Piece<T>, usize)> + Send {
    pieces.iter().flat_map(|(Piece { bytes, what }, staged)| {
        let size = if bytes.len() <= WHOLE_BYTES { WHOLE_BYTES } else { PART_BYTES };
        bytes.clone().step_by(size).map(move |start| {
            (Piece { bytes: start..bytes.end.min(start + size), what: what.clone() }, staged + start - bytes.start)
        })
    })
}
