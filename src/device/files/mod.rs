//! Memory outside the Java heap that may be a file's. A page of it raises `SIGBUS` once the file is cut short of it, or
//! if the disk has no room for it.
//!
//! So no device is given the program's own mapping. It gets an [`Alias`], whose pages can be replaced when they fault.

mod alias;
mod faults;
mod maps;

use std::ops::Range;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

pub use alias::Alias;
use maps::Extent;

/// To look up a view takes calls to the system, and a new alias must fault its pages in. So both are kept for this
/// long after a launch has asked for them. An alias keeps its file open.
const LINGER: Duration = Duration::from_millis(200);
/// A language model has a view for each of some hundreds of matrices. Their aliases must leave `faults` some slots.
const MAX_RECENT: usize = 768;

static RECENT: Mutex<Recent> = Mutex::new(Recent { entries: Vec::new(), is_swept: false });

struct Recent {
    entries: Vec<Entry>,
    /// Whether a thread is dropping the aliases whose time is up.
    is_swept: bool,
}

struct Entry {
    view: i32,
    memory: Range<usize>,
    alias: Option<Arc<Alias>>,
    expiry: Instant,
}

/// What a lambda uses that no device can be given, worded to follow "it uses".
pub type Refusal = &'static str;

const UNMAPPED: Refusal = "a buffer or segment that is larger than its memory, or whose memory was freed";

/// Lanes read ahead of their items, and a card may copy a whole view. So all of it must be there.
pub fn check_mapped(memory: &Range<usize>) -> Result<(), Refusal> {
    let pages = pages_of(memory).ok_or(UNMAPPED)?;
    // SAFETY: with this flag the call changes nothing, and only looks for holes.
    let has_holes = unsafe { libc::msync(pages.start as *mut _, pages.len(), libc::MS_ASYNC) } != 0
        && std::io::Error::last_os_error().raw_os_error() == Some(libc::ENOMEM);
    if has_holes { Err(UNMAPPED) } else { Ok(()) }
}

/// `None` if the memory is no file's. It must stay mapped during the call.
///
/// `view` tells its owner from a later one of the same addresses. Without `may_catch`, no signal handler is installed.
pub fn alias(view: i32, memory: &Range<usize>, may_catch: bool) -> Result<Option<Arc<Alias>>, Refusal> {
    let now = Instant::now();
    let is_wanted = |entry: &&mut Entry| entry.view == view && entry.memory == *memory && entry.expiry > now;
    if let Some(entry) = RECENT.lock().entries.iter_mut().find(is_wanted) {
        // One that has faulted runs out, since its file may be whole again.
        if !entry.alias.as_deref().is_some_and(Alias::has_faulted) {
            entry.expiry = now + LINGER;
        }
        return Ok(entry.alias.clone());
    }
    let alias = match maps::extent_of(memory)? {
        Some(_) if !may_catch => return Err("a mapped file, whose faults cannot be caught under -Xcheck:jni"),
        Some(extent) => Some(Arc::new(Alias::new(memory, extent)?)),
        None => None,
    };
    remember(Entry { view, memory: memory.clone(), alias: alias.clone(), expiry: now + LINGER });
    Ok(alias)
}

fn remember(entry: Entry) {
    let mut recent = RECENT.lock();
    if entry.alias.is_some() && !recent.is_swept {
        recent.is_swept = thread::Builder::new().name("sunda-files".into()).spawn(sweep).is_ok();
        if !recent.is_swept {
            return;
        }
    }
    let entries = &mut recent.entries;
    let oldest = (0..entries.len()).min_by_key(|&index| entries[index].expiry);
    let _dropped = oldest.filter(|_| entries.len() == MAX_RECENT).map(|index| entries.swap_remove(index));
    entries.push(entry);
    drop(recent);
}

fn sweep() {
    loop {
        thread::sleep(LINGER / 2);
        let (mut recent, now) = (RECENT.lock(), Instant::now());
        let _dropped: Vec<_> = recent.entries.extract_if(.., |entry| entry.expiry <= now).collect();
        let is_needed = recent.entries.iter().any(|entry| entry.alias.is_some());
        recent.is_swept = is_needed;
        // To unmap a large file takes long.
        drop(recent);
        if !is_needed {
            return;
        }
    }
}

fn page_bytes() -> usize {
    // SAFETY: the call only reads a constant.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

fn pages_of(memory: &Range<usize>) -> Option<Range<usize>> {
    let page = page_bytes();
    Some(memory.start / page * page..memory.end.checked_next_multiple_of(page)?)
}
