//! A method's identity and its decoded code.

use super::decode::decode;
use super::{Instruction, Malformed, Pool, Signature};

/// A member's access flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Access(pub i32);

impl Access {
    pub const PUBLIC: i32 = 0x1;
    pub const PRIVATE: i32 = 0x2;
    pub const PROTECTED: i32 = 0x4;
    pub const STATIC: i32 = 0x8;
    pub const FINAL: i32 = 0x10;
    pub const SYNCHRONIZED: i32 = 0x20;
    pub const VOLATILE: i32 = 0x40;
    pub const NATIVE: i32 = 0x100;
    pub const INTERFACE: i32 = 0x200;
    pub const ABSTRACT: i32 = 0x400;

    pub fn any(self, flags: i32) -> bool {
        self.0 & flags != 0
    }
}

#[derive(Debug)]
pub struct Method {
    /// The declaring class, as in `java/lang/Math`.
    pub class: String,
    pub source_file: Option<String>,
    pub name: String,
    pub descriptor: String,
    pub signature: Signature,
    pub access: Access,
    /// Absent from native and abstract methods.
    pub code: Option<Code>,
}

#[derive(Debug)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    pub local_count: usize,
    /// The source line of each instruction, where the class says.
    lines: Vec<Option<i32>>,
}

impl Code {
    /// `line_table` pairs byte offsets with the lines that start there, in any order.
    pub fn decode(
        bytes: &[u8],
        pool: &Pool,
        local_count: usize,
        mut line_table: Vec<(usize, i32)>,
    ) -> Result<Code, Malformed> {
        let (instructions, offsets) = decode(bytes, pool)?;
        line_table.sort_by_key(|entry| entry.0);
        // Of entries with one offset, HotSpot takes the first at that offset and the last beyond it.
        let line_at = |&offset: &usize| {
            let before = line_table.partition_point(|entry| entry.0 < offset);
            let exact = line_table.get(before).filter(|entry| entry.0 == offset);
            exact.or(line_table[..before].last()).map(|entry| entry.1)
        };
        Ok(Code { instructions, local_count, lines: offsets.iter().map(line_at).collect() })
    }
}

impl Method {
    pub fn line(&self, pc: usize) -> Option<i32> {
        self.code.as_ref()?.lines[pc]
    }

    /// As in `java.lang.Math.sin`.
    pub fn full_name(&self) -> String {
        format!("{}.{}", self.class.replace('/', "."), self.name)
    }

    /// The place of an instruction, as a stack trace would give it.
    pub fn locate(&self, pc: usize) -> String {
        let file = self.source_file.as_deref().unwrap_or("Unknown Source");
        let line = self.line(pc).map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}({file}{line})", self.full_name())
    }
}
