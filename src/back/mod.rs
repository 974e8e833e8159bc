//! Verified machine-level IR to text. Emitters spell; they do not decide.

pub mod hsail;
pub mod llvm;
pub mod ptx;
mod types;
