//! A C++ compiler holds the simulator's symbols, signatures and constants against `cuda.h`.

use std::process::Command;

use cuda_simulator::constants::{ATTRIBUTES, FLAGS, MARKERS, STATUSES};
use cuda_simulator::exports::{Parameter, SIGNATURES, Signature};

use crate::support::{nvidia, output_of};

/// Prints each check that fails. A shape is an integer's size, or `*` and the size of what is pointed to.
const PRELUDE: &str = r#"
#include <cstdio>
#include <string>
#include <type_traits>
#include <cuda.h>
template <class T> std::string shape() {
    using Target = std::remove_pointer_t<T>;
    if constexpr (std::is_floating_point_v<T> || std::is_class_v<T>) return "other";
    else if constexpr (!std::is_pointer_v<T>) return std::to_string(sizeof(T));
    else if constexpr (std::is_scalar_v<Target>) return "*" + std::to_string(sizeof(Target));
    else return "*0";
}
template <class... T> std::string shapes(CUresult (*)(T...)) { return (std::string() + ... + (shape<T>() + " ")); }
#define EXPANDED(name) #name
#define SYMBOL(name, expected) \
    if (std::string(#name) != EXPANDED(name) || shapes((decltype(&name)) nullptr) != expected) puts(#name);
#define CONSTANT(name, expected) if ((size_t) name != expected) puts(#name);
"#;

fn symbol_check(signature: &Signature) -> String {
    let shapes = signature.parameters.iter().map(|parameter| match parameter {
        Parameter::Integer(bytes) => format!("{bytes} "),
        Parameter::Pointer(bytes) => format!("*{bytes} "),
    });
    format!("SYMBOL({}, \"{}\")\n", signature.name, shapes.collect::<String>())
}

fn constant_checks<T: std::fmt::Display>(table: &[(&str, T)]) -> String {
    table.iter().map(|(name, value)| format!("CONSTANT({}, {value})\n", name.trim_end_matches('\0'))).collect()
}

#[test]
fn only_planted_mistakes_disagree_with_the_header() {
    let Some(include) = nvidia("include") else { return };
    let checks = [
        SIGNATURES.iter().map(symbol_check).collect(),
        constant_checks(STATUSES),
        constant_checks(ATTRIBUTES),
        constant_checks(FLAGS),
        constant_checks(MARKERS),
        symbol_check(&Signature { name: "cuMemFree", parameters: &[Parameter::Integer(8)] }),
        symbol_check(&Signature { name: "cuCtxSetFlags", parameters: &[Parameter::Integer(8)] }),
        constant_checks(&[("CUDA_ERROR_ASSERT", 1)]),
    ];
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("check.cpp"), format!("{PRELUDE}int main() {{\n{}}}\n", checks.concat()))
        .unwrap();
    let compiled =
        output_of(Command::new("c++").current_dir(&folder).args(["-std=c++17", "check.cpp", "-I"]).arg(include));
    assert!(compiled.0, "{}", compiled.1);
    let (_, disagreeing) = output_of(&mut Command::new(folder.path().join("a.out")));
    assert_eq!(disagreeing, "cuMemFree\ncuCtxSetFlags\nCUDA_ERROR_ASSERT\n");
}
