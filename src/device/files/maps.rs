//! What the system says lies behind an address.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::ops::Range;

use super::{Refusal, UNMAPPED};

/// Some bytes of a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extent {
    /// The device and the inode.
    file: (String, u64),
    bytes: Range<u64>,
}

impl Extent {
    pub fn overlaps(&self, other: &Extent) -> bool {
        self.file == other.file && self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end
    }
}

struct Mapping<'a> {
    addresses: Range<usize>,
    /// As in `rw-s`.
    access: &'a str,
    offset: u64,
    device: &'a str,
    /// 0 if there is no file.
    inode: u64,
}

impl Mapping<'_> {
    fn parse(line: &str) -> Option<Mapping<'_>> {
        let (mut fields, hex) = (line.split_ascii_whitespace(), |digits| usize::from_str_radix(digits, 16).ok());
        let (start, end) = fields.next()?.split_once('-')?;
        Some(Mapping {
            addresses: hex(start)?..hex(end)?,
            access: fields.next()?,
            offset: hex(fields.next()?)? as u64,
            device: fields.next()?,
            inode: fields.next()?.parse().ok()?,
        })
    }
}

const UNKNOWN: Refusal = "memory that may be a file's, and /proc/self/maps cannot be read";

/// `None` if none of the memory is a file's.
pub fn extent_of(memory: &Range<usize>) -> Result<Option<Extent>, Refusal> {
    find(BufReader::new(File::open("/proc/self/maps").map_err(|_| UNKNOWN)?), memory)
}

fn find(maps: impl BufRead, memory: &Range<usize>) -> Result<Option<Extent>, Refusal> {
    let (mut next, mut found) = (memory.start, None);
    for line in maps.split(b'\n') {
        let line = line.map_err(|_| UNKNOWN)?;
        let line = String::from_utf8_lossy(&line);
        let Mapping { addresses, access, offset, device, inode } = Mapping::parse(&line).ok_or(UNKNOWN)?;
        if addresses.end <= next {
            continue;
        }
        if addresses.start > next || !access.starts_with('r') {
            break;
        }
        if inode != 0 && !access.ends_with('s') {
            return Err("a private mapping of a file, which a device would not survive being cut short");
        }
        // Where the memory would start in the file, if all of it were in this mapping.
        let start = offset.wrapping_add(memory.start.wrapping_sub(addresses.start) as u64);
        let bytes = start..start.wrapping_add(memory.len() as u64);
        let extent = (inode != 0).then(|| Extent { file: (device.into(), inode), bytes });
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
        let find = |memory| find(MAPS.as_bytes(), &memory);
        assert_eq!(find(0x1008..0x4000), Ok(None));
        assert_eq!(find(0x6010..0x8000), Ok(Some(Extent { file: ("fe:01".into(), 77), bytes: 0x2010..0x4000 })));
        assert_eq!([find(0x3000..0x4001), find(0x5fff..0x6001), find(0xb000..0xb001)], [const { Err(UNMAPPED) }; 3]);
        assert!(find(0x8000..0x9001).unwrap_err().contains("several mappings"));
        assert!(find(0xa000..0xa001).unwrap_err().contains("a private mapping"));
    }
}
