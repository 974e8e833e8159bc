//! Which variant of a kernel has won, kept in the disk cache for the next process. It decides only what is tried first.

use super::profiles::FACTORS;
use crate::device::cpu::Key;
use crate::pipeline::VectorFactor;
use crate::runtime::host::disk_cache;

/// Leaders that keep changing are worth no more files than this.
const MAX_WRITES: u32 = 8;

/// `None` stands for the general variant.
pub type Winner = Option<VectorFactor>;

pub struct Record {
    key: Key,
    /// As the cache has it.
    pub winner: Option<Winner>,
    writes: u32,
}

impl Record {
    /// That of the kernel whose first variant has this key.
    pub fn read(general: Key) -> Record {
        let key = general.and(b"tuning");
        let decode = |name: Vec<u8>| FACTORS.into_iter().map(Some).chain([None]).find(|&it| spell(it) == name);
        Record { key, winner: disk_cache().and_then(|cache| cache.get(key)).and_then(decode), writes: 0 }
    }

    /// If that is news, returns what writes it, to be called with no lock held.
    pub fn update(&mut self, winner: Winner) -> Option<impl FnOnce() + use<>> {
        let cache = disk_cache().filter(|_| self.winner != Some(winner) && self.writes < MAX_WRITES)?;
        (self.winner, self.writes) = (Some(winner), self.writes + 1);
        let key = self.key;
        Some(move || cache.put(key, &spell(winner)))
    }
}

fn spell(winner: Winner) -> Vec<u8> {
    format!("{winner:?}").into()
}
