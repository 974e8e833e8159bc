//! Data flows one way through the rooms of `src/` and through each folder, and `unsafe` stays at the edges.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

const IMPORTS: [(&str, &[&str]); 13] = [
    ("jni", &["runtime", "jvm", "pipeline", "device", "bytecode", "abi"]),
    ("runtime", &["pipeline", "device", "jvm", "abi", "front", "opt", "target", "analysis", "ir", "bytecode"]),
    ("jvm", &["bytecode", "device", "abi", "ir"]),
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

const MAX_FILES: usize = 25;

/// Modules of one folder that import each other. This list may only shrink.
const KNOWN_CYCLES: &[&str] = &[
    // These are the parts of one interpreter, whose methods call each other as an instruction needs them.
    "front: deopt escape parse speculation views",
    // The IR's types are mutually recursive: a function holds operations and deopts, which name its variables.
    "ir: builder combiner deopt function native object op",
];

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

/// A module or an item, by its names from the crate's root.
type Names = Vec<String>;

fn module_of(path: &Path) -> Names {
    let relative = path.strip_prefix(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap().with_extension("");
    relative.iter().map(|name| name.to_str().unwrap().to_owned()).filter(|name| name != "mod").collect()
}

/// The paths that a module's code names, with groups in braces spelt out. Comments and unit tests do not count.
fn paths_in(text: &str) -> Vec<Names> {
    let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code: String = product.lines().flat_map(|line| [line.split("//").next().unwrap(), " "]).collect();
    let (mut paths, mut groups, mut path) = (Vec::new(), Vec::<String>::new(), String::new());
    for letter in code.chars() {
        match letter {
            _ if letter.is_alphanumeric() || letter == '_' || letter == ':' => path.push(letter),
            '{' if path.ends_with("::") => groups.push(std::mem::take(&mut path)),
            _ => {
                let whole = groups.concat() + &path;
                if !std::mem::take(&mut path).is_empty() && whole.contains("::") {
                    paths.push(whole.split("::").map(String::from).collect());
                }
                if letter == '}' {
                    groups.pop();
                }
            }
        }
    }
    paths
}

/// For each module, the others of its folder that it or its descendants import, directly or through a re-export. A
/// module and its own children are one unit, and may use each other.
fn imports_between_siblings(modules: &BTreeMap<Names, &str>) -> BTreeMap<Names, BTreeSet<Names>> {
    let absolute = |module: &Names, path: Names| match path.iter().take_while(|name| *name == "super").count() {
        0 if path[0] == "crate" => path[1..].to_vec(),
        0 => [module, &path[usize::from(path[0] == "self")..]].concat(),
        ups => [&module[..module.len().saturating_sub(ups)], &path[ups..]].concat(),
    };
    let mut origins = BTreeMap::new();
    for (module, text) in modules {
        let uses = text.split("use ").skip(1).flat_map(|rest| paths_in(rest.split_inclusive(';').next().unwrap_or("")));
        for path in uses.map(|path| absolute(module, path)).filter(|path| path.starts_with(module)) {
            if path.len() > module.len() + 1 && modules.contains_key(&path[..=module.len()]) {
                origins.insert([module, &path[path.len() - 1..]].concat(), path);
            }
        }
    }
    let mut imports: BTreeMap<Names, BTreeSet<Names>> = BTreeMap::new();
    for (module, text) in modules {
        for path in paths_in(text).into_iter().map(|path| absolute(module, path)) {
            let path = (1..=path.len()).find_map(|length| origins.get(&path[..length])).unwrap_or(&path);
            let depth = module.iter().zip(path).take_while(|(own, other)| own == other).count();
            if depth < module.len().min(path.len()) && modules.contains_key(&path[..=depth]) {
                imports.entry(module[..=depth].to_vec()).or_default().insert(path[..=depth].to_vec());
            }
        }
    }
    imports
}

/// Each largest set of siblings that all reach each other, as `folder: one other`.
fn cycles(modules: &BTreeMap<Names, &str>) -> Vec<String> {
    let imports = imports_between_siblings(modules);
    let reach = |from: &Names| {
        let (mut seen, mut work) = (BTreeSet::new(), vec![from]);
        while let Some(module) = work.pop() {
            work.extend(imports.get(module).into_iter().flatten().filter(|&next| seen.insert(next.clone())));
        }
        seen
    };
    let describe = |module: &Names| {
        let members = reach(module).into_iter().filter(|other| reach(other).contains(module));
        let names = Vec::from_iter(members.map(|mut member| member.pop().unwrap()));
        (!names.is_empty()).then(|| format!("{}: {}", module[..module.len() - 1].join("/"), names.join(" ")))
    };
    BTreeSet::from_iter(imports.keys().filter_map(describe)).into_iter().collect()
}

#[test]
fn the_modules_of_a_folder_form_no_cycle() {
    let sources = sources();
    let modules = sources.iter().map(|(_, path, text)| (module_of(path), text.as_str())).collect();
    assert_eq!(cycles(&modules), KNOWN_CYCLES);
}

#[test]
fn a_cycle_is_found_through_groups_subfolders_and_re_exports() {
    let with = |last: &'static str| {
        let files = [
            ("top", "pub use one::Thing;"),
            ("top/one", "use super::{Other, two::inner::Part};"),
            ("top/two", ""),
            ("top/two/inner", last),
        ];
        cycles(&files.map(|(path, text)| (path.split('/').map(String::from).collect(), text)).into())
    };
    assert_eq!(with("fn f(_: crate::top::Thing) {}"), ["top: one two"]);
    assert!(with("use crate::top::Other; // and not crate::top::Thing").is_empty());
}

#[test]
fn no_folder_has_too_many_files() {
    let mut counts = BTreeMap::new();
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let java = files_under(root.join("java")).into_iter().filter(|path| {
        let is_built = path.strip_prefix(root).unwrap().iter().any(|folder| folder == "target");
        !is_built && path.extension().is_some_and(|it| it == "java")
    });
    for path in files_under(root.join("src")).into_iter().chain(java) {
        *counts.entry(path.parent().unwrap().to_owned()).or_insert(0) += 1;
    }
    counts.retain(|_, count| *count > MAX_FILES);
    assert!(counts.is_empty(), "{counts:?}");
}
