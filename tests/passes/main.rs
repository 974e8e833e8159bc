//! File tests of the passes, one folder for each. A case is a function in the IR's text form:
//!
//! ```text
//! ; What the case shows.
//! ; test: NAME ARGUMENTS
//! INPUT
//! ; expected:
//! OUTPUT
//! ```
//!
//! `pipeline::passes` has the names, and `arguments.rs` the arguments. The input must be in the form that the pass
//! needs, and the output in the one that it gives. A pass must change its input, unless the case says
//! `; expected: unchanged`, which demands the opposite. `INSTA_UPDATE=always` rewrites the outputs, as it does the
//! snapshots, and `CASE=text` runs only the cases whose paths contain the text.

mod adapters;
mod arguments;
mod text_form;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs, panic};

use arguments::Arguments;
use sunda::ir::Function;
use sunda::pipeline::passes;

const HEADER: &str = "; test: ";
const EXPECTED: &str = "; expected:";

/// What a folder under `tests` holds, in order.
fn entries(folder: impl AsRef<Path>) -> BTreeSet<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder);
    fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

/// Gives the case as it would be if it expected what its pass does.
fn run(folder: &str, case: &str) -> Result<String, String> {
    let (input, expected) = case.split_once(EXPECTED).ok_or(format!("it has no line `{EXPECTED}`"))?;
    let header = input.lines().find_map(|line| line.strip_prefix(HEADER)).ok_or(format!("it has no `{HEADER}`"))?;
    let (name, arguments) = header.split_once(' ').unwrap_or((header, ""));
    let pass = passes::ALL.iter().find(|pass| pass.name == name).ok_or(format!("no pass is called `{name}`"))?;
    if name != folder {
        return Err(format!("it belongs in the folder `{name}`"));
    }
    let arguments = Arguments::parse(arguments)?;
    let mut function = input.parse::<Function>().map_err(|error| error.to_string())?;
    pass.needs.verify(&function).map_err(|invalid| format!("the input is invalid: {invalid}"))?;

    let before = function.to_string();
    let findings = adapters::run(name, &mut function, &arguments);
    let after = function.to_string();
    pass.gives.verify(&function).map_err(|invalid| format!("the output is invalid: {invalid}\n{after}"))?;
    text_form::assert_round_trip(&function);

    let findings: String = findings.iter().map(|finding| format!("; {finding}\n")).collect();
    match (expected.starts_with(" unchanged"), before == after) {
        (true, true) => Ok(format!("{input}{EXPECTED} unchanged\n{findings}")),
        (false, false) => Ok(format!("{input}{EXPECTED}\n{findings}{after}")),
        (true, false) => Err(format!("the pass must change nothing, but gave\n{after}")),
        (false, true) => Err(format!("the pass changed nothing\n{findings}")),
    }
}

#[test]
fn every_case_gives_its_expected_output() {
    let (updates, filter) = (env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always"), env::var("CASE"));
    let mut paths: Vec<PathBuf> = entries("passes").into_iter().flat_map(entries).collect();
    paths.retain(|path| path.to_string_lossy().contains(filter.as_deref().unwrap_or("")));
    assert!(!paths.is_empty(), "no case matches {filter:?}");
    let mut failures = Vec::new();
    for path in paths {
        let (folder, case) = (path.iter().nth_back(1).unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
        let problem = match panic::catch_unwind(|| run(folder, &case)).unwrap_or(Err("it panicked".into())) {
            Ok(actual) if actual == case => continue,
            Ok(actual) if updates => {
                fs::write(&path, actual).unwrap();
                continue;
            }
            Ok(actual) => {
                let line = 1 + case.lines().zip(actual.lines()).take_while(|(old, new)| old == new).count();
                format!("it differs from line {line} on. The pass gave{}", actual.split_once(EXPECTED).unwrap().1)
            }
            Err(problem) => problem,
        };
        failures.push(format!("{}: {problem}", path.display()));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_pass_has_a_case_that_it_changes() {
    for pass in passes::ALL {
        let mut cases = entries(format!("passes/{}", pass.name)).into_iter().map(|it| fs::read_to_string(it).unwrap());
        assert!(cases.any(|case| case.contains(&format!("{EXPECTED}\n"))), "`{}` has no such case", pass.name);
    }
}

#[test]
fn the_runner_refuses_a_case_that_shows_nothing() {
    let problem = |body: &str, expected: &str| {
        run("dce", &format!("; test: dce\nentry:\n{body}\nreturn\n{EXPECTED}{expected}\n")).unwrap_err()
    };
    assert!(problem("", "").starts_with("the pass changed nothing"));
    assert!(problem("i: i32 = item", " unchanged").starts_with("the pass must change nothing"));
    assert!(problem("i: i64 = item", "").starts_with("the input is invalid"));
    assert!(problem("i: i32 = itme", "").starts_with("line 3: "));
}
