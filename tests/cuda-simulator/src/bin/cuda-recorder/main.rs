//! Records what a card computes for each instruction that Sunda emits, and replays that on another driver.

#[allow(unsafe_code)]
mod card;
mod edges;
mod probes;
mod recording;

use std::process::ExitCode;

use card::Card;
use probes::Probe;
use recording::{Recording, Table};

type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "usage: cuda-recorder record LIBCUDA FILE    writes the first card's results
       cuda-recorder replay LIBCUDA FILE    compares that driver's results with a real card's
       cuda-recorder ptx                    prints the probes";
const MAX_DIFFERENCES_SHOWN: usize = 20;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["record", library, file] => record(library, file),
        ["replay", library, file] => replay(library, file),
        ["ptx"] => {
            print!("{}", probes::module(&probes::all()));
            Ok(())
        }
        _ => Err(USAGE.into()),
    };
    outcome.inspect_err(|cause| eprintln!("{cause}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn record(library: &str, file: &str) -> Fallible {
    let probes = probes::all();
    let card = Card::open(library, &probes::module(&probes))?;
    let mut recording = Recording { card: card.name()?, driver: card.driver_version()?, tables: Vec::new() };
    for probe in &probes {
        let mut table = Table { form: probe.form.clone(), operands: probe.edges(), results: Vec::new() };
        table.results = card.run(&probe.entry(), probe.threads(), &table.cases())?;
        recording.tables.push(table);
    }
    std::fs::write(file, recording.to_string()).map_err(|cause| format!("cannot write {file}: {cause}"))?;
    println!("recorded {} on {}", recording.summary(), recording.card);
    Ok(())
}

fn replay(library: &str, file: &str) -> Fallible {
    let text = std::fs::read_to_string(file).map_err(|cause| format!("cannot read {file}: {cause}"))?;
    let recording = Recording::parse(&text).map_err(|cause| format!("{file} is damaged: {cause}"))?;
    if recording.card.contains("Simulator") {
        return Err(format!("{file} is no anchor: it comes from {}, not from a card", recording.card).into());
    }
    let probes = probes::all();
    let card = Card::open(library, &probes::module(&probes))?;
    let mut differences = Vec::new();
    for table in &recording.tables {
        let probe = probes.iter().find(|probe| probe.form == table.form);
        let probe = probe.ok_or_else(|| format!("{file} has {}, for which there is no probe", table.form))?;
        differences.extend(compare(&card, probe, table)?);
    }
    if !differences.is_empty() {
        let shown = differences[..differences.len().min(MAX_DIFFERENCES_SHOWN)].join("\n");
        return Err(format!("{} results differ from those of {}:\n{shown}", differences.len(), recording.card).into());
    }
    println!("{} agrees with {} on {}", card.name()?, recording.card, recording.summary());
    for probe in probes.iter().filter(|probe| recording.tables.iter().all(|table| table.form != probe.form)) {
        println!("not recorded: {}", probe.form);
    }
    Ok(())
}

fn compare(card: &Card, probe: &Probe, table: &Table) -> Fallible<Vec<String>> {
    let cases = table.cases();
    let results = card.run(&probe.entry(), probe.threads(), &cases)?.into_iter().zip(&table.results);
    let differing =
        cases.iter().zip(results).filter(|&(case, (found, &recorded))| !probe.agrees(case, found, recorded));
    let describe = |(case, (found, recorded)): (&[u64; 3], (u64, &u64))| {
        format!(
            "{} of {:x?} gives {found:x}, and the recording has {recorded:x}",
            probe.form,
            &case[..table.operands.len()]
        )
    };
    Ok(differing.map(describe).collect())
}
