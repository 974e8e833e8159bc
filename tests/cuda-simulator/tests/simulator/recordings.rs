//! Replays what real cards computed, and tests the recorder that gathers it.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{assemble, nvidia, output_of, succeed};

fn recorder() -> Command {
    Command::new(env!("CARGO_BIN_EXE_cuda-recorder"))
}

/// Cargo builds it beside the tests.
fn simulator() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name(libloading::library_filename("cuda_simulator"))
}

fn replay(recording: &str) -> (bool, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, recording).unwrap();
    output_of(recorder().arg("replay").arg(simulator()).arg(file.path()))
}

fn record() -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    succeed(recorder().arg("record").arg(simulator()).arg(file.path()));
    std::fs::read_to_string(file).unwrap()
}

fn assert_refused(recording: &str, reason: &str) {
    let (has_passed, output) = replay(recording);
    assert!(!has_passed && output.contains(reason), "{output}");
}

fn one_table(table: &str) -> String {
    format!("card Imaginary\ndriver 1\n{table}\nend\n")
}

#[test]
fn the_simulator_agrees_with_every_card() {
    let folder = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("recordings")).unwrap();
    let files: Vec<_> = folder.map(|entry| entry.unwrap().path()).filter(|path| !path.ends_with("README.md")).collect();
    assert!(!files.is_empty(), "the recordings are missing");
    for file in files {
        succeed(recorder().arg("replay").arg(simulator()).arg(file));
    }
}

#[test]
fn ptxas_takes_the_probes() {
    let Some(ptxas) = nvidia("bin/ptxas") else { return };
    let (is_taken, output) = assemble(&ptxas, &succeed(recorder().arg("ptx")));
    assert!(is_taken, "{output}");
}

#[test]
fn a_recording_of_the_simulator_is_no_anchor() {
    assert_refused(&record(), "is no anchor");
}

#[test]
fn a_recording_replays_until_it_is_corrupted() {
    let recording = record().replace("Simulator", "Imaginary");
    let (has_passed, output) = replay(&recording);
    assert!(has_passed && !output.contains("not recorded"), "{output}");

    let sums = recording.find("form add.s32").unwrap();
    let corrupt = |row: &str| recording[..sums].to_owned() + &recording[sums..].replacen("results 0 1 7 ", row, 1);
    assert_refused(&corrupt("results 0 1 8 "), "add.s32 of [0, 7] gives 7, and the recording has 8");
    assert_refused(&corrupt("results 0 1 "), "the results of add.s32 do not fit");
    assert_refused(&corrupt("results 0 1 x "), "is damaged");
    assert_refused(&recording[..sums], "it has no end");
    assert_refused("card Imaginary\ndriver 1\nend\n", "it has no results");
    assert_refused(&one_table("form sing.s32\noperand 1\nresults 1"), "there is no probe");
}

#[test]
fn only_what_the_isa_leaves_open_may_differ() {
    let (has_passed, output) = replay(&one_table("form div.s32\noperand 6\noperand 0 3\nresults 1234 2"));
    assert!(has_passed && output.contains("not recorded: add.s32"), "{output}");
    assert!(replay(&one_table("form sqrt.rn.f32\noperand bf800000\nresults ffc00001")).0);
    assert_refused(&one_table("form sqrt.rn.f32\noperand bf800000\nresults 0"), "1 results differ");
    assert_refused(&one_table("form mov.f32\noperand 7fc00000\nresults 7fc00001"), "1 results differ");
    assert_refused(&one_table("form neg.f32\noperand 0\nresults 0"), "1 results differ");
}

#[test]
fn a_driver_that_fails_leaves_no_recording() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("recording.txt");
    let failure = "cuLaunchKernel:3:719";
    let (has_passed, output) =
        output_of(recorder().arg("record").arg(simulator()).arg(&file).env("SUNDA_SIM_FAIL", failure));
    assert!(!has_passed && output.contains("cuLaunchKernel failed with status 719") && !file.exists(), "{output}");
}

#[test]
fn a_misspelt_control_is_not_ignored() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let (has_passed, output) =
        output_of(recorder().arg("record").arg(simulator()).arg(file.path()).env("SUNDA_SIM_FAIL", "cuMemAlloc:1"));
    assert!(!has_passed && output.contains("SUNDA_SIM_FAIL cannot be 'cuMemAlloc:1'"), "{output}");
}
