//! Reads the parameters that an HSAIL kernel declares. Okra pushes whatever it is given, and checks nothing.

use super::Argument;
use crate::abi::gpu::HSAIL_ENTRY;
use crate::device::comments::without_comments;

#[derive(Debug, PartialEq, Eq)]
pub struct Declared {
    /// As in `%count`.
    pub name: String,
    /// As in `u32`.
    pub ty: String,
}

/// `None` if the text is not understood, or a parameter is an array, which may take several pushes.
pub fn declared_parameters(text: &str) -> Option<Vec<Declared>> {
    let code = without_comments(text);
    let list = code.match_indices(HSAIL_ENTRY).find_map(|(at, name)| {
        let is_kernel = code[..at].trim_end().ends_with("kernel");
        code[at + name.len()..].trim_start().strip_prefix('(').filter(|_| is_kernel)
    })?;
    // A declaration may hold parentheses of its own, as in `align(8)`.
    let list = list.split(['{', ';']).next()?.rsplit_once(')')?.0;
    let read = |declaration: &str| {
        let (ty, name) = declaration.split_once("kernarg_")?.1.split_once('%')?;
        (!name.contains('[')).then(|| Declared { name: format!("%{}", name.trim()), ty: ty.trim().into() })
    };
    list.split(',').filter(|declaration| !declaration.trim().is_empty()).map(read).collect()
}

impl Declared {
    /// The argument as this parameter takes it, if it can.
    pub fn fit(&self, argument: Argument) -> Option<Argument> {
        match (argument, self.ty.as_str()) {
            (Argument::Boolean(_) | Argument::Byte(_), "u8" | "s8" | "b8")
            | (Argument::Int(_), "u32" | "s32" | "b32")
            | (Argument::Pointer(_) | Argument::Long(_), "u64" | "s64" | "b64")
            | (Argument::Float(_), "f32" | "b32")
            | (Argument::Double(_), "f64" | "b64") => Some(argument),
            (Argument::Boolean(truth), _) => self.fit(Argument::Int(truth.into())),
            (Argument::Byte(byte), _) => self.fit(Argument::Int(byte.into())),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn declared(text: &str) -> Option<Vec<String>> {
        Some(declared_parameters(text)?.iter().map(|Declared { name, ty }| format!("{ty} {name}")).collect())
    }

    #[test]
    fn only_the_entrys_own_parameters_are_read() {
        let text = "// kernel &run(kernarg_u8 %a)\nkernel &run2(kernarg_u8 %b) { ret; };\n\
                    prog kernel &run (align(8) kernarg_u64 %out, /* ), */\n\tkernarg_f32 %x ) { ret; };";
        assert_eq!(declared(text).unwrap(), ["u64 %out", "f32 %x"]);
        assert_eq!(declared("kernel &run() { ret; };"), Some(Vec::new()));
        for unclear in ["kernel &run(kernarg_u32 %a[4]) {", "function &run()(arg_u32 %a) {", "kernel &run(", ""] {
            assert_eq!(declared(unclear), None);
        }
    }
}
