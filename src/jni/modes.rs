//! The bits in which Java passes a launch's mode and gets its status. Their values are as Java has them.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use jni::sys::{jint, jlong};

use crate::pipeline::{Maths, Rules};
use crate::runtime::{Action, Mode, Needs, Status};

const STRICT: jint = 1;
const TENTATIVE: jint = 2;
const OPTIONAL: jint = 4;
const PREPARE: jint = 8;
const VIRTUAL: jint = 16;
const HEAPLESS: jint = 32;
const AUTO: jint = 64;
const STREAM: jint = 128;
const PORTABLE_MATH: jint = 256;
const HURRIED: jint = 512;
const CPU_LEADS: jint = 1024;
const ONLY_LANES: jint = 2048;
const COPY_OBJECTS: jint = 4096;
const ONLY_FOLDS: jint = 8192;
const UNCOUNTED: jint = 16384;
const LEAVES_ITEMS: jint = 32768;

const TAKEN: jint = 1;
const GPU_FAILED: jint = 2;
const MAY_BLOCK: jint = 4;
const UNREADY: jint = 8;
const CONFINED: jint = 16;
const SHARE_SHIFT: u32 = 8;
const WHOLE_SHARE: u64 = 1 << 20;

/// The greatest `nanos_left` means that there is no deadline.
pub fn mode_of(bits: jint, nanos_left: jlong, dump_directory: Option<PathBuf>) -> Mode {
    let has = |bit: jint| bits & bit != 0;
    Mode {
        action: match (has(PREPARE), has(OPTIONAL)) {
            (true, is_quiet) => Action::Prepare {
                is_quiet,
                needs: Needs { no_heap: has(HEAPLESS), lanes: has(ONLY_LANES), fold: has(ONLY_FOLDS) },
            },
            (false, true) => Action::RunOrTakeOver { cpu_leads: has(CPU_LEADS) },
            (false, false) => Action::Run,
        },
        is_strict: has(STRICT),
        is_tentative: has(TENTATIVE),
        is_hurried: has(HURRIED),
        is_uncounted: has(UNCOUNTED),
        leaves_items: has(LEAVES_ITEMS),
        holds_carrier: has(VIRTUAL),
        deadline: (nanos_left < jlong::MAX).then(|| Instant::now() + Duration::from_nanos(nanos_left.max(0) as u64)),
        copies_objects: has(COPY_OBJECTS),
        rules: Rules {
            is_auto: has(AUTO),
            is_stream: has(STREAM),
            maths: if has(PORTABLE_MATH) { Maths::Portable } else { Maths::Jvm },
            shares_heap: false,
        },
        dump_directory,
        ..Mode::default()
    }
}

/// For a launch of so many items.
pub fn bits_of(status: Status, items: usize) -> jint {
    let bits = [
        (status.is_taken, TAKEN),
        (status.has_device_failed, GPU_FAILED),
        (status.needs_platform_thread, MAY_BLOCK),
        (status.is_unready, UNREADY),
        (status.is_confined, CONFINED),
    ];
    let share = WHOLE_SHARE.min(status.finished * WHOLE_SHARE / items.max(1) as u64) as jint;
    bits.iter().filter(|(is_set, _)| *is_set).map(|(_, bit)| bit).sum::<jint>() | share << SHARE_SHIFT
}
