//! What compilations and tuning have found, in files that outlast the process.
//!
//! A file is named after a digest of all that its content depends on, and starts with a checksum of both. So a stale
//! entry is never asked for, and a damaged or misplaced one is a miss. It appears whole, by a rename, so processes need
//! no lock. Every failure is a miss too.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

use sha2::{Digest, Sha256};

/// What a file takes of the disk, at least. It also bounds their number.
const BLOCK_BYTES: u64 = 16 << 10;
/// The folder is pruned each time a process has added this share of its bound, and no entry is larger.
const PRUNED_EVERY: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key([u8; 32]);

pub struct DiskCache {
    /// No other user can write to it.
    folder: PathBuf,
    most_bytes: u64,
    /// What may be added before the next pruning.
    slack: AtomicU64,
}

impl Key {
    pub fn of(parts: &[&[u8]]) -> Key {
        let add = |digest: Sha256, part: &&[u8]| digest.chain_update(part.len().to_le_bytes()).chain_update(part);
        Key(parts.iter().fold(Sha256::new(), add).finalize().into())
    }

    /// The key of something that belongs to this one's entry.
    pub fn and(self, part: &[u8]) -> Key {
        Key::of(&[&self.0, part])
    }
}

impl DiskCache {
    pub fn new(folder: PathBuf, most_bytes: u64) -> DiskCache {
        DiskCache { folder, most_bytes, slack: AtomicU64::new(0) }
    }

    pub fn get(&self, key: Key) -> Option<Vec<u8>> {
        let path = self.path(key);
        // Opening a pipe would wait for a writer.
        fs::symlink_metadata(&path).ok().filter(|it| it.is_file())?;
        let (file, mut bytes) = (File::open(path).ok()?, Vec::new());
        (&file).take(self.most_bytes).read_to_end(&mut bytes).ok()?;
        let (checksum, content) = bytes.split_first_chunk()?;
        if key.and(content) != Key(*checksum) {
            return None;
        }
        _ = file.set_modified(SystemTime::now());
        Some(content.into())
    }

    pub fn put(&self, key: Key, content: &[u8]) {
        let bytes = [&key.and(content).0, content].concat();
        let size = BLOCK_BYTES.max(bytes.len() as u64);
        if size > self.most_bytes / PRUNED_EVERY {
            return;
        }
        if self.slack.fetch_update(Relaxed, Relaxed, |slack| slack.checked_sub(size)).is_err() {
            self.slack.store(self.most_bytes / PRUNED_EVERY - size, Relaxed);
            _ = self.prune();
        }
        let part = self.folder.join(format!("part{:016x}", fastrand::u64(..)));
        if let Err(cause) = fs::write(&part, bytes).and_then(|()| fs::rename(&part, self.path(key))) {
            log::info!("{} cannot be written: {cause}", self.folder.display());
            _ = fs::remove_file(part);
        }
    }

    fn path(&self, key: Key) -> PathBuf {
        self.folder.join(String::from_iter(key.0[..16].iter().map(|byte| format!("{byte:02x}"))))
    }

    /// Keeps the files that were used last, and leaves room for what is added until the next time.
    fn prune(&self) -> io::Result<()> {
        let describe = |entry: io::Result<fs::DirEntry>| {
            let (entry, facts) = entry.and_then(|entry| entry.metadata().map(|facts| (entry, facts))).ok()?;
            Some((facts.modified().ok()?, BLOCK_BYTES.max(facts.len()), entry.path()))
        };
        let mut files = Vec::from_iter(fs::read_dir(&self.folder)?.filter_map(describe));
        files.sort_unstable();
        let mut total = self.most_bytes / PRUNED_EVERY;
        for (_, size, path) in files.into_iter().rev() {
            total = total.saturating_add(size);
            if total > self.most_bytes {
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    fn key(number: u32) -> Key {
        Key::of(&[&number.to_le_bytes()])
    }

    fn cache(files: u64) -> (tempfile::TempDir, DiskCache) {
        let folder = tempfile::tempdir().unwrap();
        let cache = DiskCache::new(folder.path().into(), files * BLOCK_BYTES);
        (folder, cache)
    }

    #[test]
    fn parts_do_not_run_together() {
        assert_ne!(Key::of(&[b"ab", b"c"]), Key::of(&[b"a", b"bc"]));
    }

    #[test]
    fn a_damaged_or_misplaced_entry_is_a_miss_and_is_replaced() {
        let (_folder, cache) = cache(16);
        cache.put(key(1), b"one");
        cache.put(key(2), b"two");
        let (path, whole) = (cache.path(key(1)), fs::read(cache.path(key(1))).unwrap());
        let flipped = (0..whole.len()).map(|at| [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat());
        let cut = (0..whole.len()).map(|length| whole[..length].to_vec());
        for bytes in flipped.chain(cut).chain([fs::read(cache.path(key(2))).unwrap()]) {
            fs::write(&path, bytes).unwrap();
            assert_eq!(cache.get(key(1)), None);
        }
        cache.put(key(1), b"again");
        assert_eq!(cache.get(key(1)).unwrap(), b"again");
    }

    #[test]
    fn the_folder_keeps_to_its_bound_and_keeps_what_is_used() {
        let (folder, cache) = cache(16);
        for number in 0..60 {
            cache.put(key(number), b"code");
            // Files get their times from a coarse clock.
            thread::sleep(std::time::Duration::from_millis(2));
            assert!(cache.get(key(0)).is_some());
            assert!(fs::read_dir(&folder).unwrap().count() <= 16);
        }
        assert!(cache.get(key(1)).is_none() && cache.get(key(59)).is_some());
    }

    #[test]
    fn a_reader_among_writers_gets_one_whole_entry() {
        let (folder, cache) = cache(1000);
        cache.put(key(0), &[0; 50_000]);
        thread::scope(|scope| {
            for byte in 1..4 {
                let other = DiskCache::new(folder.path().into(), cache.most_bytes);
                scope.spawn(move || (0..50).for_each(|_| other.put(key(0), &[byte; 50_000])));
            }
            (0..200).for_each(|_| assert_eq!(cache.get(key(0)).unwrap().len(), 50_000));
        });
    }

    #[test]
    fn a_folder_that_is_gone_holds_nothing() {
        let (folder, cache) = cache(16);
        drop(folder);
        cache.put(key(0), b"code");
        assert_eq!(cache.get(key(0)), None);
    }
}
