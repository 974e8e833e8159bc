//! Every name of Sunda's Java code that the Rust code spells exists in the Java source.

use std::fs;
use std::path::{Path, PathBuf};

use sunda::bytecode::names;

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn files_under(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files_under(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

/// The text of the file that declares a class, if there is one.
fn source_of(class: &str) -> Option<String> {
    let mut nesting = class.split('$');
    let source = fs::read_to_string(in_project(&format!("java/src/main/java/{}.java", nesting.next()?))).ok()?;
    let declares = |inner| ["class", "record", "enum"].iter().any(|kind| source.contains(&format!("{kind} {inner}")));
    nesting.all(declares).then_some(source)
}

#[test]
fn every_class_exists_and_is_named_in_the_one_list_or_in_a_descriptor() {
    let mut count = 0;
    for path in files_under(in_project("src")) {
        let text = fs::read_to_string(&path).unwrap();
        for (start, _) in text.match_indices("dev/sunda/") {
            let name = text[start..].split(|it: char| !it.is_alphanumeric() && !"/$".contains(it)).next().unwrap();
            let is_listed = path.ends_with("bytecode/names.rs") || text[..start].ends_with('L');
            assert!(is_listed, "{} must take {name} from `bytecode::names`", path.display());
            let has_no_source = [names::INTERNAL, names::RESUMED].contains(&name);
            assert!(has_no_source || source_of(name).is_some(), "{} names {name}, which Java lacks", path.display());
            count += 1;
        }
    }
    assert!(count > names::METHODS.len());
}

#[test]
fn every_method_that_the_compiler_names_is_static_in_its_class() {
    for (class, method) in names::METHODS {
        let declares = |line: &str| line.contains("static ") && line.contains(&format!(" {method}("));
        assert!(source_of(class).is_some_and(|source| source.lines().any(declares)), "{class} lacks {method}");
    }
}

#[test]
fn the_internal_package_holds_the_classes_that_the_compiler_hides() {
    assert_eq!(names::INTERNAL_DOTTED, names::INTERNAL.replace('/', "."));
    assert!([names::TREE, names::SITES, names::RESUMED].iter().all(|class| class.starts_with(names::INTERNAL)));
}
