//! Data flows one way through the rooms of `src/`, and `unsafe` stays at the edges.

use std::fs;
use std::path::{Path, PathBuf};

const IMPORTS: [(&str, &[&str]); 13] = [
    ("jni", &["runtime", "jvm", "pipeline", "device", "bytecode", "abi"]),
    ("runtime", &["pipeline", "device", "jvm", "abi", "front", "opt", "target", "analysis", "ir", "bytecode"]),
    ("jvm", &["bytecode"]),
    ("pipeline", &["front", "opt", "lower", "target", "analysis", "ir", "abi", "bytecode"]),
    ("bytecode", &[]),
    ("front", &["bytecode", "ir"]),
    ("ir", &[]),
    ("analysis", &["ir", "abi"]),
    ("opt", &["ir", "analysis", "abi"]),
    ("lower", &["opt", "ir", "analysis", "abi"]),
    ("target", &["lower", "opt", "ir", "analysis", "abi"]),
    ("abi", &["ir"]),
    ("device", &["abi"]),
];

const MAY_BE_UNSAFE: [&str; 3] = ["jni", "jvm", "device"];

fn files_under(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files_under(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

/// Each source file's room, path and text.
fn sources() -> Vec<(String, PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let describe = |path: PathBuf| {
        let top = Path::new(path.strip_prefix(&root).unwrap().iter().next().unwrap());
        (top.file_stem().unwrap().to_str().unwrap().to_owned(), path.clone(), fs::read_to_string(path).unwrap())
    };
    files_under(root.clone()).into_iter().map(describe).filter(|(room, ..)| room != "lib").collect()
}

#[test]
fn a_room_imports_only_what_is_listed_for_it() {
    for (room, path, text) in sources() {
        let (_, allowed) = IMPORTS.iter().find(|(name, _)| *name == room).unwrap_or_else(|| panic!("new room {room}"));
        for rest in text.split("crate::").skip(1) {
            let imported = rest.split(|letter: char| !letter.is_alphanumeric()).next().unwrap();
            assert!(imported == room || allowed.contains(&imported), "{} imports `{imported}`", path.display());
        }
    }
}

#[test]
fn unsafe_code_is_allowed_only_at_the_edges() {
    for (room, path, text) in sources() {
        assert!(MAY_BE_UNSAFE.contains(&room.as_str()) || !text.contains("unsafe_code"), "{}", path.display());
    }
}
