//! PTX text to the form that the machine runs. Whatever is not understood is refused.

mod body;
mod decode;
mod operands;
mod parse;
pub mod program;
mod tokens;
mod types;

pub use parse::parse;

/// The error is a sentence for the compile log, which lacks only the line.
type Parsed<T = ()> = Result<T, String>;
