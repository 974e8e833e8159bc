//! A class's constant pool, in the class-file format that JVMTI gives.

use bytes::Buf;
use jvmti_bindings::mutf8;

use super::error::TOO_SHORT;
use super::{Bootstrap, Constant, Dynamic, Handle, Instruction, Malformed, Member, Number};

enum Entry {
    Text(Vec<u8>),
    Number(Number),
    Class(u16),
    String(u16),
    Member { class: u16, name_and_type: u16, is_of_interface: bool },
    NameAndType { name: u16, descriptor: u16 },
    MethodHandle { kind: u8, member: u16 },
    MethodType(u16),
    Dynamic { bootstrap: u16, name_and_type: u16 },
    Other,
}

pub struct Pool {
    entries: Vec<Entry>,
    pub(super) byte_count: usize,
    /// Each bootstrap method and its arguments, if the pool came from a class file.
    pub(super) bootstraps: Option<Vec<(u16, Vec<u16>)>>,
}

/// Dynamic constants may be arguments of each other, even in a cycle. These bound what one instruction unfolds to.
const MAX_NESTING: usize = 16;
const MAX_CONSTANTS: usize = 20_000;

const WRONG_ENTRY: Malformed = Malformed("a constant is not of the kind that its use needs");

impl Pool {
    pub fn parse(bytes: &[u8]) -> Result<Pool, Malformed> {
        Pool::read(bytes, usize::MAX)
    }

    /// Stops at the end of the bytes, or when the indices below `count` are filled.
    pub(super) fn read(mut bytes: &[u8], count: usize) -> Result<Pool, Malformed> {
        let (mut entries, available) = (vec![Entry::Other], bytes.len());
        while !bytes.is_empty() && entries.len() < count {
            let entry = match bytes.try_get_u8()? {
                1 => {
                    let length = bytes.try_get_u16()?.into();
                    Entry::Text(bytes.split_off(..length).ok_or(TOO_SHORT)?.to_vec())
                }
                3 => Entry::Number(Number::Int(bytes.try_get_i32()?)),
                4 => Entry::Number(Number::Float(bytes.try_get_f32()?)),
                5 => Entry::Number(Number::Long(bytes.try_get_i64()?)),
                6 => Entry::Number(Number::Double(bytes.try_get_f64()?)),
                7 => Entry::Class(bytes.try_get_u16()?),
                8 => Entry::String(bytes.try_get_u16()?),
                tag @ 9..=11 => {
                    let (class, name_and_type) = (bytes.try_get_u16()?, bytes.try_get_u16()?);
                    Entry::Member { class, name_and_type, is_of_interface: tag == 11 }
                }
                12 => Entry::NameAndType { name: bytes.try_get_u16()?, descriptor: bytes.try_get_u16()? },
                15 => Entry::MethodHandle { kind: bytes.try_get_u8()?, member: bytes.try_get_u16()? },
                16 => Entry::MethodType(bytes.try_get_u16()?),
                17 | 18 => Entry::Dynamic { bootstrap: bytes.try_get_u16()?, name_and_type: bytes.try_get_u16()? },
                19 | 20 => bytes.try_get_u16().map(|_| Entry::Other)?,
                _ => return Err(Malformed("a constant has an unknown tag")),
            };
            let takes_two = matches!(entry, Entry::Number(number) if number.kind().is_wide());
            entries.push(entry);
            entries.extend(takes_two.then_some(Entry::Other));
        }
        Ok(Pool { entries, byte_count: available - bytes.len(), bootstraps: None })
    }

    /// Whether the other pool has the same texts and numbers in the same places. The JVM may append to a pool, and
    /// point other entries at any copy of a text.
    pub(super) fn is_start_of(&self, other: &Pool) -> bool {
        self.entries.len() <= other.entries.len()
            && self.entries.iter().zip(&other.entries).all(|pair| match pair {
                (Entry::Text(mine), Entry::Text(theirs)) => mine == theirs,
                (Entry::Number(mine), Entry::Number(theirs)) => mine.bits() == theirs.bits(),
                (mine, theirs) => std::mem::discriminant(mine) == std::mem::discriminant(theirs),
            })
    }

    pub fn mentions(&self, text: &str) -> bool {
        self.entries.iter().any(|entry| matches!(entry, Entry::Text(bytes) if bytes == text.as_bytes()))
    }

    fn entry(&self, index: u16) -> Result<&Entry, Malformed> {
        self.entries.get(usize::from(index)).ok_or(Malformed("a constant's index is past the pool"))
    }

    fn bytes(&self, index: u16) -> Result<&[u8], Malformed> {
        let Entry::Text(bytes) = self.entry(index)? else { return Err(WRONG_ENTRY) };
        Ok(bytes)
    }

    pub(super) fn text(&self, index: u16) -> Result<String, Malformed> {
        self.bytes(index).map(mutf8::decode_lossy)
    }

    pub(super) fn class(&self, index: u16) -> Result<String, Malformed> {
        let Entry::Class(name) = self.entry(index)? else { return Err(WRONG_ENTRY) };
        self.text(*name)
    }

    fn name_and_type(&self, index: u16) -> Result<(String, String), Malformed> {
        let Entry::NameAndType { name, descriptor } = self.entry(index)? else { return Err(WRONG_ENTRY) };
        Ok((self.text(*name)?, self.text(*descriptor)?))
    }

    pub(super) fn member(&self, index: u16) -> Result<Box<Member>, Malformed> {
        let Entry::Member { class, name_and_type, is_of_interface } = self.entry(index)? else {
            return Err(WRONG_ENTRY);
        };
        let (name, descriptor) = self.name_and_type(*name_and_type)?;
        Ok(Box::new(Member { class: self.class(*class)?, name, descriptor, is_of_interface: *is_of_interface }))
    }

    /// What `ldc` of this entry does.
    pub(super) fn load(&self, index: u16) -> Result<Instruction, Malformed> {
        Ok(match self.constant(index, 0, &mut 0)? {
            Constant::Number(number) => Instruction::Number(number),
            Constant::String(text) => Instruction::String(text),
            Constant::Class(name) => Instruction::Class(name),
            other => Instruction::Constant(Box::new(other)),
        })
    }

    pub(super) fn call_site(&self, index: u16) -> Result<Box<Dynamic>, Malformed> {
        self.dynamic(index, 0, &mut 0)
    }

    fn constant(&self, index: u16, nesting: usize, count: &mut usize) -> Result<Constant, Malformed> {
        *count += 1;
        if nesting > MAX_NESTING || *count > MAX_CONSTANTS {
            return Err(Malformed("a bootstrap method's arguments are too many or too deep"));
        }
        Ok(match self.entry(index)? {
            Entry::Number(number) => Constant::Number(*number),
            Entry::String(text) => Constant::String(self.bytes(*text)?.to_vec()),
            Entry::Class(name) => Constant::Class(self.text(*name)?),
            Entry::MethodType(descriptor) => Constant::MethodType(self.text(*descriptor)?),
            Entry::MethodHandle { .. } => Constant::MethodHandle(self.handle(index)?),
            _ => Constant::Dynamic(self.dynamic(index, nesting, count)?),
        })
    }

    fn handle(&self, index: u16) -> Result<Handle, Malformed> {
        let Entry::MethodHandle { kind, member } = self.entry(index)? else { return Err(WRONG_ENTRY) };
        Ok(Handle { kind: *kind, member: *self.member(*member)? })
    }

    fn dynamic(&self, index: u16, nesting: usize, count: &mut usize) -> Result<Box<Dynamic>, Malformed> {
        let Entry::Dynamic { bootstrap, name_and_type } = self.entry(index)? else { return Err(WRONG_ENTRY) };
        let (name, descriptor) = self.name_and_type(*name_and_type)?;
        let bootstrap = self.bootstraps.as_ref().map(|table| -> Result<_, Malformed> {
            let (method, arguments) = table.get(usize::from(*bootstrap)).ok_or(WRONG_ENTRY)?;
            let arguments = arguments.iter().map(|&argument| self.constant(argument, nesting + 1, count));
            Ok(Bootstrap { method: self.handle(*method)?, arguments: arguments.collect::<Result<_, _>>()? })
        });
        Ok(Box::new(Dynamic { name, descriptor, index, bootstrap: bootstrap.transpose()? }))
    }
}
