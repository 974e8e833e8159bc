//! Kernels with frames of chosen sizes, on threads with stacks of chosen sizes.

use std::collections::VecDeque;
use std::thread;
use std::time::Duration;

use super::*;
use crate::abi::ENTRY;
use crate::abi::cpu::worker::{PARK, PARK_CONTEXT};
use crate::device::stack::MAX_FRAME_BYTES;

/// Each call touches its whole frame, parks once, and finishes its chunk.
fn load(cores: usize, frame_bytes: usize) -> Result<Box<Compiled>, Error> {
    let text = format!(
        r#"define i32 @{ENTRY}(ptr %launch, ptr %worker, i32 %begin, i32 %end) nounwind "probe-stack"="inline-asm" {{
          %frame = alloca [{frame_bytes} x i8], align 8
          store volatile i8 1, ptr %frame
          %at = getelementptr i64, ptr %worker, i32 {PARK}
          %park = load ptr, ptr %at
          %next = getelementptr i64, ptr %worker, i32 {PARK_CONTEXT}
          %context = load i64, ptr %next
          %overdue = call i64 %park(i64 %context, ptr %frame, i32 0)
          ret i32 %end
        }}"#
    );
    let records = Records { lanes: 1, ..Records::default() };
    Box::leak(Box::new(Cpu::new(cores)?)).load(&text, records, Options::default())
}

#[test]
fn the_largest_frame_runs_from_a_small_stack_whose_thread_makes_the_pauses() {
    for (cores, is_small) in [(1, false), (1, true), (3, false)] {
        let kernel = load(cores, MAX_FRAME_BYTES - 4096).unwrap();
        let launch = move || {
            let (mut pending, mut pauses, launcher) = (VecDeque::new(), Vec::new(), thread::current().id());
            pending.push_back(0..12);
            while !pending.is_empty() {
                let pause = &mut |_: &[usize]| {
                    pauses.push(thread::current().id());
                    Some(Vec::new())
                };
                let (pending, duration) = (&mut pending, Duration::from_secs(1));
                let slice = Slice { inputs: &[], buffers: &[], pending, duration, max_deopts: 1, pause, eden: None };
                assert!(if is_small { kernel.run_small(slice) } else { kernel.run(slice) }.unwrap().started > 0);
            }
            assert!(!pauses.is_empty() && pauses.iter().all(|&thread| thread == launcher));
        };
        thread::Builder::new().stack_size(128 << 10).spawn(launch).unwrap().join().unwrap();
    }
}

#[test]
fn a_frame_past_the_limit_is_refused() {
    let Error(refusal) = load(1, MAX_FRAME_BYTES + 1).err().unwrap();
    assert!(refusal.ends_with("bytes of stack, past the limit of 4194304"), "{refusal}");
}
