//! Changes the class file of `java.lang.StackWalker`, so that all that it finds passes through Java's `WalkerHooks`.
//!
//! No instruction moves, so every table of the class stays right.

use jvmti_bindings::classfile::{AttributeInfo, ClassFile};

use super::opcodes::*;
use super::writer::Writer;
use crate::bytecode::class_file::POOL_OFFSET;
use crate::bytecode::{Malformed, Pool};

const UNKNOWN: Malformed = Malformed("this JDK's StackWalker is not as Sunda expects");
/// In a `Code` attribute, these are so many bytes before the code.
const LENGTHS: [usize; 2] = [4, 12];

/// `hooks` is the name of the class that has a static method for each of the walker's three.
pub fn hook_stack_walker(file: &[u8], hooks: &str) -> Result<Vec<u8>, Malformed> {
    let methods = ClassFile::parse(file).map_err(|_| UNKNOWN)?.methods;
    let count = u16::from_be_bytes([file[POOL_OFFSET - 2], file[POOL_OFFSET - 1]]).into();
    let pool = Pool::read(&file[POOL_OFFSET..], count)?;
    let (head, mut rest) = (&file[..POOL_OFFSET + pool.byte_count], file[POOL_OFFSET + pool.byte_count..].to_vec());
    let mut constants = Writer::after_constants(count - 1);
    for (name, passed) in [
        ("walk", "java/util/function/Function"),
        ("forEach", "java/util/function/Consumer"),
        ("getCallerClass", "java/lang/Class"),
    ] {
        let named = methods.iter().filter(|method| pool.text(method.name_index).is_ok_and(|text| text == name));
        let code = named.flat_map(|method| &method.attributes).find_map(|each| match each {
            AttributeInfo::Code(attribute) => Some(&attribute.code),
            _ => None,
        });
        let code = code.ok_or(UNKNOWN)?;
        let start = rest.windows(code.len()).position(|bytes| bytes == code).ok_or(UNKNOWN)?;
        let [high, low] = (constants.method(hooks, name, &format!("(L{passed};)L{passed};")) as u16).to_be_bytes();
        match code[..] {
            // The hook takes the place of the check for null.
            [ALOAD_1, INVOKESTATIC, _, _, POP, ..] => {
                rest[start + 2..start + 5].copy_from_slice(&[high, low, ASTORE_1])
            }
            [.., ARETURN] if name == "getCallerClass" => {
                let (end, tail) = (start + code.len(), [NOP, INVOKESTATIC, high, low, ARETURN]);
                rest.splice(end - 1..end, tail);
                for before in LENGTHS {
                    let field = rest[start - before..].first_chunk_mut().expect("the code follows it");
                    *field = (u32::from_be_bytes(*field) + tail.len() as u32 - 1).to_be_bytes();
                }
            }
            _ => return Err(UNKNOWN),
        }
    }
    let (slots, added) = constants.constants();
    let count = (slots as u16 + 1).to_be_bytes();
    Ok([&head[..POOL_OFFSET - 2], &count, &head[POOL_OFFSET..], added, &rest].concat())
}
