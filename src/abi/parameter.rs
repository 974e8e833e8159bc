//! The values that a launcher gives to a GPU kernel, and from which it works out offsets and formulas.

use crate::ir::{Function, Op, Value};

/// Each parameter takes 8 bytes, with a narrower value in the low ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Parameter {
    Begin,
    End,
    /// The address of the deopt area; see [`super::gpu::deopts`]. A kernel that cannot deoptimise has none.
    Deopts,
    /// The address of a table with each handle's array length, as an `i32`.
    LengthTable,
    /// The address of a table with each handle's data address. The elements of an array of references are handles.
    DataTable,
    Input(u32),
    /// An input's entry in the length table.
    Length(u32),
    /// An input's entry in the data table.
    Data(u32),
}

impl Parameter {
    /// The input, or the length of one, that a Java-level value is.
    pub fn of(function: &Function, value: Value) -> Option<Parameter> {
        match function.parts(value) {
            (Op::Length, &[array]) => function.input_of(array).map(Parameter::Length),
            _ => function.input_of(value).map(Parameter::Input),
        }
    }

    /// The bits of an input or a length, in a launch with these inputs. `length` is by handle.
    pub fn fix(self, inputs: &[u64], length: impl Fn(usize) -> i32) -> u64 {
        match self {
            Parameter::Input(input) => inputs[input as usize],
            Parameter::Length(input) => length(inputs[input as usize] as usize) as u64,
            other => unreachable!("{other:?} is not fixed for a launch"),
        }
    }

    pub fn is_address(self) -> bool {
        matches!(self, Parameter::Deopts | Parameter::LengthTable | Parameter::DataTable | Parameter::Data(_))
    }
}
