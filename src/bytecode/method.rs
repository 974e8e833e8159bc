//! A method's identity and its decoded code.

use std::ops::Range;

use jvmti_bindings::classfile::ExceptionTableEntry;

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
    /// The major version of its class file.
    pub class_version: i32,
    pub source_file: Option<String>,
    pub name: String,
    pub descriptor: String,
    pub signature: Signature,
    pub access: Access,
    /// Native and abstract methods have no code.
    pub code: Option<Code>,
}

#[derive(Debug)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    pub local_count: usize,
    /// The exception table, in the order in which handlers are tried.
    pub handlers: Vec<Handler>,
    /// Set if it may have handlers, and there is no class file to say what they are.
    pub has_unknown_handlers: bool,
    bytes: Vec<u8>,
    /// Where each instruction starts in `bytes`.
    pub(super) offsets: Vec<usize>,
    /// The source line of each instruction, where the class says.
    lines: Vec<Option<i32>>,
}

/// An entry of an exception table, in indices of instructions.
#[derive(Debug)]
pub struct Handler {
    pub covers: Range<usize>,
    pub target: usize,
    /// The class that it catches, or `None` for all.
    pub class: Option<String>,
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
        let (lines, handlers, bytes) = (offsets.iter().map(line_at).collect(), Vec::new(), bytes.to_vec());
        Ok(Code { instructions, local_count, handlers, has_unknown_handlers: true, bytes, offsets, lines })
    }

    pub(super) fn with_handlers(self, table: &[ExceptionTableEntry], pool: &Pool) -> Result<Code, Malformed> {
        let index = |at| self.offsets.binary_search(&at).map_err(|_| Malformed("a handler misses every instruction"));
        let end = |at| if at == self.bytes.len() { Ok(self.offsets.len()) } else { index(at) };
        let handlers = table.iter().map(|entry| -> Result<_, Malformed> {
            let class = (entry.catch_type != 0).then(|| pool.class(entry.catch_type)).transpose()?;
            let covers = index(entry.start_pc.into())?..end(entry.end_pc.into())?;
            Ok(Handler { covers, target: index(entry.handler_pc.into())?, class })
        });
        Ok(Code { handlers: handlers.collect::<Result<_, _>>()?, has_unknown_handlers: false, ..self })
    }

    pub fn handlers_at(&self, pc: usize) -> impl Iterator<Item = &Handler> {
        self.handlers.iter().filter(move |handler| handler.covers.contains(&pc))
    }

    /// Whether it has handlers or bootstrap methods that only its class file can give.
    pub fn needs_class_file(&self) -> bool {
        let mut dynamics = self.instructions.iter().filter_map(Instruction::dynamic);
        self.has_unknown_handlers || dynamics.any(|dynamic| dynamic.bootstrap.is_none())
    }

    pub fn has_bytes_of(&self, other: &Code) -> bool {
        self.bytes == other.bytes
    }

    pub fn byte_count(&self) -> usize {
        self.bytes.len()
    }

    /// An instruction as it was encoded.
    pub(super) fn bytes_at(&self, pc: usize) -> &[u8] {
        &self.bytes[self.offsets[pc]..self.offsets.get(pc + 1).copied().unwrap_or(self.bytes.len())]
    }
}

impl Method {
    /// From this version of class file on, only an initialiser may set a final field.
    pub const FIRST_WITH_FIRM_FINALS: i32 = 53;

    /// Whether it may store to the final fields of its own class, the static ones or the others.
    pub fn may_set_finals(&self, is_static: bool) -> bool {
        self.class_version < Self::FIRST_WITH_FIRM_FINALS || self.name == if is_static { "<clinit>" } else { "<init>" }
    }

    /// The slots that its arguments take, the receiver included.
    pub fn argument_slots(&self) -> usize {
        self.signature.slots() + usize::from(!self.access.any(Access::STATIC))
    }

    pub fn line(&self, pc: usize) -> Option<i32> {
        self.code.as_ref()?.lines[pc]
    }

    /// Its name for messages, such as `java.lang.Math.sin`.
    pub fn full_name(&self) -> String {
        format!("{}.{}", self.class.replace('/', "."), self.name)
    }

    /// Tells an `invokedynamic` from the others of its class.
    pub fn site_name(&self, pc: usize) -> String {
        format!("{}{} {pc}", self.name, self.descriptor)
    }

    /// The place of an instruction, as a stack trace would give it.
    pub fn locate(&self, pc: usize) -> String {
        let file = self.source_file.as_deref().unwrap_or("Unknown Source");
        let line = self.line(pc).map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}({file}{line})", self.full_name())
    }
}
