//! Queued work runs only when something waits for it, and in the order that was asked.

use std::ptr::null_mut;

use cuda_simulator::constants::*;
use cuda_simulator::exports::*;

use crate::support::*;

/// The word at `data`, as one stream sees it when it has been waited for.
fn read_on(stream: Handle, data: u64) -> u32 {
    let mut word = 0;
    call!(cuMemcpyDtoHAsync_v2((&raw mut word).cast(), data, 4, stream));
    call!(cuStreamSynchronize(stream));
    word
}

#[test]
fn a_copy_happens_only_at_the_wait() {
    isolated(&[], &["bytes_to_device 4", "bytes_to_host 4"], || {
        open();
        let (stream, data, mut words) = (stream(CU_STREAM_NON_BLOCKING), allocate(4), [1u32, 0]);
        let [source, target] = [0, 1].map(|position| &raw mut words[position]);
        call!(cuMemcpyHtoDAsync_v2(data, source.cast(), 4, stream));
        call!(cuMemcpyDtoHAsync_v2(target.cast(), data, 4, stream));
        assert_eq!(unsafe { target.read() }, 0);
        unsafe { source.write(2) };
        call!(cuStreamQuery(stream) => CUDA_ERROR_NOT_READY);
        call!(cuStreamQuery(stream));
        assert_eq!(unsafe { target.read() }, 2);
    });
}

#[test]
fn streams_are_ordered_only_by_events() {
    isolated(&[], &[], || {
        open();
        let ([writer, reader], done, data) = ([CU_STREAM_NON_BLOCKING; 2].map(stream), event(0), upload(&[0u32]));
        call!(cuMemsetD32Async(data, 1, 1, writer));
        call!(cuEventRecord(done, writer));
        call!(cuMemsetD32Async(data, 2, 1, writer));
        assert_eq!([read_on(reader, data), read_on(null_mut(), data)], [0, 0]);
        call!(cuStreamWaitEvent(reader, done, 0));
        call!(cuEventRecord(done, writer));
        assert_eq!(read_on(reader, data), 1);
        call!(cuEventSynchronize(done));
        assert_eq!(read_on(reader, data), 2);
    });
}

#[test]
fn blocking_streams_and_the_default_one_wait_for_each_other() {
    isolated(&[], &[], || {
        open();
        let (blocking, data) = (stream(0), allocate(4));
        call!(cuMemsetD16_v2(data, 0x0102, 2));
        assert_eq!(read_on(blocking, data), 0x0102_0102);
        call!(cuMemsetD8Async(data, 3, 4, blocking));
        assert_eq!(read_on(null_mut(), data), 0x0303_0303);
    });
}

#[test]
fn elapsed_time_needs_timed_events_that_were_reached() {
    isolated(&[], &["the event has no recorded time", "violations 2"], || {
        open();
        let ([start, end, untimed], mut millis) = ([0, 0, CU_EVENT_DISABLE_TIMING].map(event), -1.0);
        call!(cuEventElapsedTime(&mut millis, start, end) => CUDA_ERROR_INVALID_HANDLE);
        [start, end, untimed].into_iter().for_each(|event| call!(cuEventRecord(event, null_mut())));
        call!(cuEventElapsedTime(&mut millis, start, end) => CUDA_ERROR_NOT_READY);
        call!(cuEventQuery(untimed) => CUDA_ERROR_NOT_READY);
        call!(cuEventElapsedTime(&mut millis, start, untimed) => CUDA_ERROR_INVALID_HANDLE);
        call!(cuEventElapsedTime_v2(&mut millis, start, end));
        assert!(millis >= 0.0);
    });
}

#[test]
fn threads_launch_at_once_on_streams_that_wait_for_each_other() {
    isolated(&[], &["launches 1600"], || {
        let (context, kernel) = (open() as usize, kernel_of("red.global.add.u32 [%data], 1;") as usize);
        let (data, shared_event) = (upload(&[0u32]), event(0) as usize);
        let work = move || {
            call!(cuCtxPushCurrent_v2(context as Handle));
            let stream = stream(CU_STREAM_NON_BLOCKING);
            for round in 0..200 {
                call!(cuStreamWaitEvent(stream, shared_event as Handle, 0));
                assert_eq!(launch_on(stream, kernel as Handle, [4, 1, 1], [64, 1, 1], &[data]), CUDA_SUCCESS);
                call!(cuEventRecord(shared_event as Handle, stream));
                if round % 3 == 0 {
                    call!(cuStreamSynchronize(stream));
                }
            }
        };
        std::thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(work)));
        call!(cuCtxSynchronize());
        assert_eq!(download::<u32>(data, 1), [8 * 200 * 256]);
    });
}
