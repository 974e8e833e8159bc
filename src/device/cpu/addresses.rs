//! Takes what differs from one process to the next out of a kernel's text, and puts it back into the object file.
//!
//! The text's addresses become symbols, so that another process can use the same machine code. Before an object is
//! linked, each symbol is renamed after the number that it stands for, since the linker has one table for all kernels.

use std::fmt::Write;

use indexmap::IndexSet;

use crate::abi::ENTRY;

const CONSTANT: &str = "inttoptr (i64 ";
const CONSTANT_END: &str = " to ptr)";

/// A kernel's text, the same in every process.
pub struct Portable {
    pub text: String,
    pub addresses: IndexSet<u64>,
}

/// All of these are equally long, so that one can be written over another.
pub fn address_symbol(number: u64) -> String {
    format!("sunda_address_{number:016x}")
}

pub fn entry_symbol(number: u64) -> String {
    format!("sunda_{ENTRY}_{number:016x}")
}

impl Portable {
    pub fn of(original: &str) -> Portable {
        let original = original.replacen(&format!("@{ENTRY}"), &format!("@{}", entry_symbol(0)), 1);
        let mut pieces = original.split(CONSTANT);
        let (mut text, mut addresses) = (pieces.next().unwrap_or_default().to_owned(), IndexSet::new());
        for piece in pieces {
            let (address, rest) = piece.split_once(CONSTANT_END).expect("the emitter closes a constant");
            let (position, _) = addresses.insert_full(address.parse().expect("the emitter writes a number"));
            _ = write!(text, "@{}{rest}", address_symbol(position as u64));
        }
        for position in 0..addresses.len() {
            _ = write!(text, "\n@{} = external global [0 x i8]", address_symbol(position as u64));
        }
        Portable { text, addresses }
    }

    /// Renames the symbols of this text's object file after its addresses, and its entry after a serial number.
    pub fn bind(&self, object: &mut [u8], serial: u64) {
        let addresses = (0..).zip(&self.addresses).map(|(position, &it)| [position, it].map(address_symbol));
        // The table of names comes after the code and its constants. An address that was optimised away has no name.
        let find = |[old, new]: [String; 2]| {
            Some((object.windows(old.len()).rposition(|bytes| bytes == old.as_bytes())?, new))
        };
        let places = Vec::from_iter(addresses.chain([[0, serial].map(entry_symbol)]).filter_map(find));
        for (start, name) in places {
            object[start..start + name.len()].copy_from_slice(name.as_bytes());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kernel(one: u64, other: u64) -> Portable {
        let [one, other] = [one, other].map(|address| format!("{CONSTANT}{address}{CONSTANT_END}"));
        Portable::of(&format!("define @{ENTRY} {one} {other} {one}"))
    }

    #[test]
    fn texts_that_differ_in_their_addresses_become_one() {
        assert_eq!(kernel(7, 9).text, kernel(1 << 40, 7).text);
        assert_ne!(kernel(7, 9).text, kernel(7, 7).text);
    }

    #[test]
    fn an_address_may_equal_the_position_of_another() {
        let names = |[a, b, entry]: [u64; 3]| [address_symbol(a), address_symbol(b), entry_symbol(entry)].join("\0");
        let mut object = names([0, 1, 0]).into_bytes();
        kernel(1, 0xabc).bind(&mut object, 5);
        assert_eq!(object, names([1, 0xabc, 5]).into_bytes());
    }
}
