//! A class's constant pool, in the class-file format that JVMTI gives.

use jvmti_bindings::mutf8;

use super::reader::Reader;
use super::{Instruction, Malformed, Number};

/// A field or method as an instruction names it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub class: String,
    pub name: String,
    pub descriptor: String,
}

enum Entry {
    Text(Vec<u8>),
    Number(Number),
    Class(u16),
    String(u16),
    Member { class: u16, name_and_type: u16 },
    NameAndType { name: u16, descriptor: u16 },
    Other,
}

pub struct Pool(Vec<Entry>);

const WRONG_ENTRY: Malformed = Malformed("a constant is not of the kind that its use needs");

impl Pool {
    pub fn parse(bytes: &[u8]) -> Result<Pool, Malformed> {
        let mut reader = Reader::new(bytes);
        let mut entries = vec![Entry::Other];
        while !reader.is_done() {
            let entry = match reader.u8()? {
                1 => {
                    let length = reader.u16()?;
                    Entry::Text(reader.take(length.into())?.to_vec())
                }
                3 => Entry::Number(Number::Int(reader.i32()?)),
                4 => Entry::Number(Number::Float(f32::from_be_bytes(reader.array()?))),
                5 => Entry::Number(Number::Long(i64::from_be_bytes(reader.array()?))),
                6 => Entry::Number(Number::Double(f64::from_be_bytes(reader.array()?))),
                7 => Entry::Class(reader.u16()?),
                8 => Entry::String(reader.u16()?),
                9..=11 => Entry::Member { class: reader.u16()?, name_and_type: reader.u16()? },
                12 => Entry::NameAndType { name: reader.u16()?, descriptor: reader.u16()? },
                15 => reader.take(3).map(|_| Entry::Other)?,
                16 | 19 | 20 => reader.take(2).map(|_| Entry::Other)?,
                17 | 18 => reader.take(4).map(|_| Entry::Other)?,
                _ => return Err(Malformed("a constant has an unknown tag")),
            };
            let takes_two = matches!(entry, Entry::Number(number) if number.kind().is_wide());
            entries.push(entry);
            entries.extend(takes_two.then_some(Entry::Other));
        }
        Ok(Pool(entries))
    }

    fn entry(&self, index: u16) -> Result<&Entry, Malformed> {
        self.0.get(usize::from(index)).ok_or(Malformed("a constant's index is past the pool"))
    }

    fn bytes(&self, index: u16) -> Result<&[u8], Malformed> {
        let Entry::Text(bytes) = self.entry(index)? else { return Err(WRONG_ENTRY) };
        Ok(bytes)
    }

    fn text(&self, index: u16) -> Result<String, Malformed> {
        self.bytes(index).map(mutf8::decode_lossy)
    }

    pub(super) fn class(&self, index: u16) -> Result<String, Malformed> {
        let Entry::Class(name) = self.entry(index)? else { return Err(WRONG_ENTRY) };
        self.text(*name)
    }

    pub(super) fn member(&self, index: u16) -> Result<Box<Member>, Malformed> {
        let Entry::Member { class, name_and_type } = self.entry(index)? else { return Err(WRONG_ENTRY) };
        let Entry::NameAndType { name, descriptor } = self.entry(*name_and_type)? else { return Err(WRONG_ENTRY) };
        Ok(Box::new(Member {
            class: self.class(*class)?,
            name: self.text(*name)?,
            descriptor: self.text(*descriptor)?,
        }))
    }

    /// What `ldc` of this entry does.
    pub(super) fn load(&self, index: u16) -> Result<Instruction, Malformed> {
        Ok(match self.entry(index)? {
            Entry::Number(number) => Instruction::Number(*number),
            Entry::String(text) => Instruction::String(self.bytes(*text)?.to_vec()),
            Entry::Class(_) => Instruction::Class(self.class(index)?),
            _ => Instruction::Dynamic,
        })
    }
}
