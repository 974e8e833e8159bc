//! Writes a kernel's texts where `sunda.dump` says. A kernel has one file of each kind, which holds all its variants.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Well inside every file system's limit.
const MAX_NAME_LENGTH: usize = 80;

pub struct Dump {
    directory: PathBuf,
    stem: String,
}

impl Dump {
    /// The name is the user's, so only its letters and digits are kept.
    pub fn new(directory: &Path, name: &str) -> Dump {
        static DUMPS: AtomicU64 = AtomicU64::new(0);
        let harmless = name.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' });
        let name: String = harmless.take(MAX_NAME_LENGTH).collect();
        Dump {
            directory: directory.into(),
            stem: format!("{name}-{}-{}", std::process::id(), DUMPS.fetch_add(1, Relaxed)),
        }
    }

    /// A dump that fails is logged, and does not fail the launch.
    pub fn append(&self, extension: &str, text: &str) {
        let path = self.directory.join(format!("{}.{extension}", self.stem));
        let open = |()| OpenOptions::new().create(true).append(true).open(&path);
        if let Err(cause) =
            fs::create_dir_all(&self.directory).and_then(open).and_then(|mut file| file.write_all(text.as_bytes()))
        {
            log::warn!("sunda.dump: cannot write {}: {cause}", path.display());
        }
    }
}
