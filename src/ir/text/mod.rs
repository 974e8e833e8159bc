//! The text form of a function, for dumps and tests. `to_string` writes it and `str::parse` reads it back.
//!
//! ```text
//! function lanes: 8                    ; Left out if every property has its default.
//! entry:
//!     x: ref = input(0)                ; A name, a type, and an operation with its attributes in brackets.
//!     n: i32 = length x                ; The operands follow.
//!     jump loop(0)
//! loop(k: i32):                        ; A block and its parameters. A rarely run one has `cold` after the colon.
//!     ok: bool = below k, n
//!     guard ok, x, k else throws, resumption: continue, at: "Sum.java:7"
//!     next: i32 = add k, 1
//!     more: bool = lt next, 10
//!     branch more, loop(next), done
//! done:
//!     return
//! ```
//!
//! The first block is the entry, and a value is defined above its uses. The printer numbers values and blocks in
//! reverse postorder, and leaves out what is unreachable. Constants are written as in Java (`1`, `1L`, `1.0f`, `1.0`,
//! `NaN`, `true`, `null`) or by their bits (`ptr#0x0`). Angle brackets make a vector of a type or a constant: `<f32>`,
//! `<1.0f>`. Commas only help the reader.
//!
//! A guard's operands after the first are its state, and after `else` comes its deopt: the cause, and those fields that
//! differ from a restart with no place. Guards that shared a deopt get one each when they are read back.

mod parse;
mod print;
mod spelling;
mod syntax;
mod tokens;

pub use parse::ParseError;
