//! What the environment asks of the simulator. It is read once, and a value that makes no sense ends the process.

use std::path::PathBuf;
use std::sync::LazyLock;

use crate::constants::{CUDA_ERROR_UNKNOWN, Status};
use crate::exports::SIGNATURES;

pub static CONTROLS: LazyLock<Controls> = LazyLock::new(|| Controls {
    failure: read("SUNDA_SIM_FAIL", PlannedFailure::parse),
    report: read("SUNDA_SIM_REPORT", |path| Some(path.into())),
    modules: read("SUNDA_SIM_MODULES", |path| Some(path.into())),
    cards: read("SUNDA_SIM_CARDS", |count| count.parse::<u8>().ok()).unwrap_or(1).into(),
    memory: read("SUNDA_SIM_MEMORY", |bytes| bytes.parse().ok()).unwrap_or(16 << 30),
    capability: read("SUNDA_SIM_CAPABILITY", |text| {
        text.split_once('.').and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()))
    })
    .unwrap_or((9, 0)),
    driver_version: read("SUNDA_SIM_DRIVER_VERSION", |version| version.parse().ok()).unwrap_or(12_090),
    watchdog: read("SUNDA_SIM_WATCHDOG", |jumps| jumps.parse().ok()),
});

pub struct Controls {
    pub failure: Option<PlannedFailure>,
    pub report: Option<PathBuf>,
    pub modules: Option<PathBuf>,
    pub cards: i32,
    /// Of each card, in bytes.
    pub memory: usize,
    pub capability: (u8, u8),
    pub driver_version: u32,
    /// The jumps backwards that all of a kernel's threads may make together. They stand for its time.
    pub watchdog: Option<u64>,
}

pub struct PlannedFailure {
    /// Calls of every symbol count if there is none.
    pub symbol: Option<&'static str>,
    /// From 1.
    pub ordinal: u64,
    pub status: Status,
}

fn read<T>(name: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
    let text = std::env::var(name).ok().filter(|text| !text.is_empty())?;
    Some(parse(&text).unwrap_or_else(|| {
        eprintln!("CUDA simulator: {name} cannot be '{text}'");
        std::process::exit(2)
    }))
}

impl PlannedFailure {
    fn parse(text: &str) -> Option<PlannedFailure> {
        let mut parts = text.splitn(3, ':');
        let symbol = match parts.next()? {
            "*" => None,
            name => Some(SIGNATURES.iter().find(|signature| signature.name == name)?.name),
        };
        let ordinal = parts.next()?.parse().ok()?;
        let status = parts.next().map_or(Some(CUDA_ERROR_UNKNOWN), |code| code.parse().ok())?;
        Some(PlannedFailure { symbol, ordinal, status })
    }
}

impl Controls {
    /// The newest version of the PTX ISA that such a driver reads.
    pub fn newest_ptx(&self) -> (u32, u32) {
        match (self.driver_version / 1000, self.driver_version % 1000 / 10) {
            (..=9, minor) => (6, minor),
            (10, minor) => (6, minor + 3),
            (12, minor @ 6..) => (8, minor - 1),
            (major, minor) => (major - 4, minor),
        }
    }
}
