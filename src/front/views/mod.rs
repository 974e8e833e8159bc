//! Views of memory: NIO buffers and `MemorySegment`s.

pub mod accesses;
pub mod buffers;
pub mod offsets;
pub mod segments;
pub mod selection;
