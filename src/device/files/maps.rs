//! What the system says lies behind an address.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::os::fd::AsRawFd;

use super::{Refusal, UNMAPPED};

/// The major and minor numbers of a device, and an inode, which is 0 if there is no file.
type FileId = (u64, u64, u64);

/// Some bytes of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extent {
    file: FileId,
    bytes: Range<u64>,
}

impl Extent {
    pub fn overlaps(&self, other: &Extent) -> bool {
        self.file == other.file && self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end
    }
}

struct Mapping {
    addresses: Range<usize>,
    is_readable: bool,
    is_shared: bool,
    offset: u64,
    file: FileId,
}

impl Mapping {
    fn parse(line: &str) -> Option<Mapping> {
        let (mut fields, hex) = (line.split_ascii_whitespace(), |digits| u64::from_str_radix(digits, 16).ok());
        let ((start, end), access) = (fields.next()?.split_once('-')?, fields.next()?);
        let (offset, (major, minor)) = (hex(fields.next()?)?, fields.next()?.split_once(':')?);
        Some(Mapping {
            addresses: hex(start)? as usize..hex(end)? as usize,
            is_readable: access.starts_with('r'),
            is_shared: access.ends_with('s'),
            offset,
            file: (hex(major)?, hex(minor)?, fields.next()?.parse().ok()?),
        })
    }

    /// Linux 6.11 and later tell of one address, in a small part of the time that the whole list takes.
    fn query(maps: &File, address: usize) -> Option<Mapping> {
        const PROCMAP_QUERY: u32 = 0xC068_6611;
        let mut words = [0u64; 13];
        (words[0], words[2]) = (size_of_val(&words) as u64, address as u64);
        // SAFETY: the words have the size and layout of a `procmap_query` that asks for no name and no build id.
        if unsafe { libc::ioctl(maps.as_raw_fd(), PROCMAP_QUERY as _, words.as_mut_ptr()) } != 0 {
            return None;
        }
        let [_, _, _, start, end, flags, _, offset, inode, device, ..] = words;
        Some(Mapping {
            addresses: start as usize..end as usize,
            is_readable: flags & 1 != 0,
            is_shared: flags & 8 != 0,
            offset,
            file: (device & 0xFFFF_FFFF, device >> 32, inode),
        })
    }
}

const UNKNOWN: Refusal = "memory that may be a file's, and /proc/self/maps cannot be read";

/// `None` if none of the memory is a file's.
pub fn extent_of(memory: &Range<usize>) -> Result<Option<Extent>, Refusal> {
    let maps = File::open("/proc/self/maps").map_err(|_| UNKNOWN)?;
    match Mapping::query(&maps, memory.start).filter(|only| only.addresses.end >= memory.end) {
        Some(only) => find([Some(only)].into_iter(), memory),
        None => find(list(BufReader::new(maps)), memory),
    }
}

fn list(maps: impl BufRead) -> impl Iterator<Item = Option<Mapping>> {
    maps.split(b'\n').map(|line| Mapping::parse(&String::from_utf8_lossy(&line.ok()?)))
}

/// The mappings are in order. `None` is one that could not be read.
fn find(mappings: impl Iterator<Item = Option<Mapping>>, memory: &Range<usize>) -> Result<Option<Extent>, Refusal> {
    let (mut next, mut found) = (memory.start, None);
    for mapping in mappings {
        let Mapping { addresses, is_readable, is_shared, offset, file: file @ (_, _, inode) } =
            mapping.ok_or(UNKNOWN)?;
        if addresses.end <= next {
            continue;
        }
        if addresses.start > next || !is_readable {
            break;
        }
        if inode != 0 && !is_shared {
            return Err("a private mapping of a file, in which a fault could not be caught");
        }
        // Where the memory would start in the file, if all of it were in this mapping.
        let start = offset.wrapping_add(memory.start.wrapping_sub(addresses.start) as u64);
        let bytes = start..start.wrapping_add(memory.len() as u64);
        let extent = (inode != 0).then_some(Extent { file, bytes });
        if *found.get_or_insert_with(|| extent.clone()) != extent {
            return Err("a buffer or segment that spans several mappings");
        }
        if addresses.end >= memory.end {
            return Ok(extent);
        }
        next = addresses.end;
    }
    Err(UNMAPPED)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAPS: &str = "1000-3000 rw-p 00000000 00:00 0    [heap]
3000-4000 rw-p 00000000 00:00 0
4000-5000 ---p 00000000 00:00 0
6000-7000 r--s 00002000 fe:01 77   /a name
7000-9000 r--s 00003000 fe:01 77   /a name
9000-a000 r--s 00000000 fe:01 77   /a name
a000-b000 rw-p 00000000 fe:01 78   /b
";

    #[test]
    fn memory_must_be_all_anonymous_or_all_one_stretch_of_a_shared_file() {
        let find = |memory| find(list(MAPS.as_bytes()), &memory);
        assert_eq!(find(0x1008..0x4000), Ok(None));
        assert_eq!(find(0x6010..0x8000), Ok(Some(Extent { file: (0xfe, 1, 77), bytes: 0x2010..0x4000 })));
        assert_eq!([find(0x3000..0x4001), find(0x5fff..0x6001), find(0xb000..0xb001)], [const { Err(UNMAPPED) }; 3]);
        assert!(find(0x8000..0x9001).unwrap_err().contains("several mappings"));
        assert!(find(0xa000..0xa001).unwrap_err().contains("a private mapping"));
    }
}
