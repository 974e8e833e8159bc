//! What a kernel may not do.

use std::ptr::null_mut;

use cuda_simulator::constants::*;
use cuda_simulator::exports::*;

use crate::support::*;

/// Each runs in a fresh context, on 64 bytes, with two threads.
const FAULTS: &[(&str, Status, &str)] = &[
    (
        "ld.global.u32 %r0, [%data+64];",
        CUDA_ERROR_ILLEGAL_ADDRESS,
        "k, line 7, block [0, 0, 0], thread [1, 0, 0]: 4 bytes at offset 64",
    ),
    (
        "st.u8 [%data+-1], 0;",
        CUDA_ERROR_ILLEGAL_ADDRESS,
        "1 bytes at offset -1 are out of range in an allocation of 64",
    ),
    ("ld.global.u32 %r0, [%data+2];", CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned for 4 bytes"),
    ("ld.global.v4.u32 {%r0, %r1, %r2, %r3}, [%data+8];", CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned for 16 bytes"),
    ("mov.b64 %rd0, 0; ld.u32 %r0, [%rd0];", CUDA_ERROR_ILLEGAL_ADDRESS, "0x0 is not a device address"),
    ("ld.global.u32 %r0, [%rd3];", CUDA_ERROR_MISALIGNED_ADDRESS, "0xd7d7d7d7d7d7d7d7"),
    (
        "ld.global.nc.u32 %r0, [%data]; st.global.u8 [%data+3], 0;",
        CUDA_ERROR_ILLEGAL_ADDRESS,
        "03 and reads it with ld.global.nc",
    ),
    (
        "st.global.u8 [%data+9], 0; ld.global.nc.u32 %r0, [%data+8];",
        CUDA_ERROR_ILLEGAL_ADDRESS,
        "08 and reads it with ld.global.nc",
    ),
    (".shared .b32 s[2]; st.shared.u32 [s+8], 0;", CUDA_ERROR_ILLEGAL_ADDRESS, "in 8 bytes of Shared memory"),
    (".local .b32 l[2]; st.local.u32 [l+8], 0;", CUDA_ERROR_ILLEGAL_ADDRESS, "in 8 bytes of Local memory"),
    (
        ".shared .b32 s; cvta.shared.u64 %rd0, s; ld.global.u32 %r0, [%rd0];",
        CUDA_ERROR_ILLEGAL_ADDRESS,
        "0x10000000000000 is not",
    ),
    ("mov.u32 %r0, %tid.x; bar.sync %r0;", CUDA_ERROR_LAUNCH_FAILED, "different barriers"),
    (
        "mov.u32 %r0, %tid.x; setp.eq.u32 %p0, %r0, 0; @%p0 bar.sync 0; @!%p0 bar.sync 0;",
        CUDA_ERROR_LAUNCH_FAILED,
        "different aligned instructions",
    ),
    (
        "mov.u32 %r0, %tid.x; setp.eq.u32 %p0, %r0, 0; @%p0 shfl.sync.down.b32 %r0, %r0, 1, 31, -1; bar.sync 0;",
        CUDA_ERROR_LAUNCH_FAILED,
        "thread [0, 0, 0]: a deadlock: a member of this shuffle waits elsewhere",
    ),
    (
        "mov.u32 %r0, %tid.x; mad.lo.u32 %r1, %r0, 4, 3; shfl.sync.down.b32 %r0, %r0, 1, 31, %r1;",
        CUDA_ERROR_LAUNCH_FAILED,
        "a member of this shuffle waits elsewhere",
    ),
    ("shfl.sync.idx.b32 %r0, %r0, 0, 31, 1;", CUDA_ERROR_LAUNCH_FAILED, "[1, 0, 0]: the thread is no member"),
    (
        ".shared .b32 s; mov.u32 %r0, %tid.x; setp.eq.u32 %p0, %r0, 1; @%p0 st.shared.u8 [s+2], 0; \
         shfl.sync.up.b32 %r0, %r0, 1, 0, -1; ld.shared.u32 %r0, [s];",
        CUDA_ERROR_LAUNCH_FAILED,
        "reads shared byte 2, which thread 1 wrote",
    ),
    (
        ".shared .b32 s; mov.u32 %r0, %tid.x; setp.eq.u32 %p0, %r0, 0; ld.shared.u32 %r0, [s]; \
         @%p0 st.shared.u32 [s], 0;",
        CUDA_ERROR_LAUNCH_FAILED,
        "writes shared byte 0, which thread 1 read",
    ),
    (
        ".shared .b32 s; mov.u32 %r0, %tid.x; st.shared.u32 [s], %r0;",
        CUDA_ERROR_LAUNCH_FAILED,
        "writes shared byte 0, which thread 1 wrote",
    ),
    (
        ".shared .b32 s; red.shared.add.u32 [s], 1; ld.shared.u32 %r0, [s];",
        CUDA_ERROR_LAUNCH_FAILED,
        "updates shared byte 0, which thread 1 read",
    ),
    ("cvta.const.u64 %rd0, table; st.u32 [%rd0], 0;", CUDA_ERROR_ILLEGAL_ADDRESS, "which is read-only"),
    ("call forever;", CUDA_ERROR_HARDWARE_STACK_ERROR, "the call stack overflows"),
];

#[test]
fn a_fault_is_described_and_lasts_until_the_context_ends() {
    let mut reported: Vec<_> = FAULTS.iter().map(|&(_, _, description)| description).collect();
    reported.push("leaked_allocations 0");
    isolated(&[], &reported, || {
        for &(statements, status, _) in FAULTS {
            open();
            let text =
                text_of(statements).replace(".visible", ".const .b32 table; .func forever { call forever; } .visible");
            let data = allocate(64);
            assert_eq!(run(find(load(&text).unwrap(), "k"), 2, data), status, "{statements}");
            call!(cuMemAlloc_v2(&mut 0, 8) => status);
            call!(cuMemFree_v2(data) => status);
            call!(cuDevicePrimaryCtxRelease_v2(0));
        }
    });
}

#[test]
fn a_trap_fails_the_launch_and_drops_later_work() {
    isolated(&[], &[], || {
        open();
        let (data, mut copy) = (upload(&[1u8]), 0u8);
        assert_eq!(launch_on(null_mut(), kernel_of("trap;"), [1; 3], [1; 3], &[data]), CUDA_SUCCESS);
        call!(cuMemcpyDtoH_v2((&raw mut copy).cast(), data, 1) => CUDA_ERROR_LAUNCH_FAILED);
        assert_eq!(copy, 0);
    });
}

#[test]
fn cached_loads_allow_stores_beside_them_and_in_other_launches() {
    open();
    let data = upload(&[5u32, 0]);
    assert_eq!(run(kernel_of("ld.global.nc.u32 %r0, [%data]; st.global.u32 [%data+4], %r0;"), 1, data), CUDA_SUCCESS);
    assert_eq!(run(kernel_of("ld.global.nc.u8 %r0, [%data+4]; st.global.u8 [%data+1], %r0;"), 1, data), CUDA_SUCCESS);
    assert_eq!(download::<u32>(data, 2), [0x505, 5]);
}

#[test]
fn threads_that_have_ended_hold_nobody_up_and_leave_rubbish() {
    open();
    // Threads 0 to 39 of 96 stay. Each keeps the rank of the second thread on, and then its warp's cell.
    let kernel = kernel_of(
        ".shared .align 8 .b8 cells[64]; mov.u32 %r0, %tid.x; setp.ge.u32 %p0, %r0, 40; @%p0 ret;
        mov.b32 %f0, %r0; shfl.sync.down.b32 %f1|%p1, %f0, 2, 31, 0xffffffff; selp.b32 %r1, 1, 0, %p1;
        mov.b32 %r2, %f1; mov.b64 %rd1, {%r2, %r1}; mad.wide.u32 %data, %r0, 16, %data; st.global.b64 [%data], %rd1;
        setp.eq.u32 %p0, %r0, 1; @%p0 st.shared.b64 [cells+8], %rd1; bar.sync 0;
        mov.u64 %rd0, cells; shr.u32 %r0, %r0, 5; mad.wide.u32 %rd0, %r0, 8, %rd0; ld.shared.b64 %rd1, [%rd0+8];
        st.global.b64 [%data+8], %rd1;",
    );
    let data = allocate(40 * 16);
    assert_eq!(run(kernel, 96, data), CUDA_SUCCESS);
    let rubbish = 0xD7D7_D7D7;
    let expected = (0..40).map(|rank| match rank {
        0..30 => [rank + 2, 1, 3, 1],
        30..32 => [rank, 0, 3, 1],
        32..38 => [rank + 2, 1, rubbish, rubbish],
        _ => [rubbish, 1, rubbish, rubbish],
    });
    assert_eq!(download::<[u32; 4]>(data, 40), Vec::from_iter(expected));
}

#[test]
fn a_host_pointer_is_no_device_address() {
    isolated(&[], &["is not a device address"], || {
        open();
        let mut host = 0u32;
        assert_eq!(run(kernel_of("st.u32 [%data], 1;"), 1, &raw mut host as u64), CUDA_ERROR_ILLEGAL_ADDRESS);
    });
}

#[test]
fn memory_must_outlive_queued_work() {
    isolated(&[], &["k, line 7", "a queued copy", "a queued fill", "a queued launch"], || {
        let ends_with = |status| {
            call!(cuCtxSynchronize() => status);
            call!(cuDevicePrimaryCtxRelease_v2(0));
            open();
        };
        open();
        let data = allocate(4);
        assert_eq!(launch_on(null_mut(), kernel_of("st.u32 [%data], 1;"), [1; 3], [1; 3], &[data]), CUDA_SUCCESS);
        call!(cuMemFree_v2(data));
        allocate(4);
        ends_with(CUDA_ERROR_ILLEGAL_ADDRESS);

        let (data, mut host) = (allocate(4), null_mut());
        call!(cuMemHostAlloc(&mut host, 4, 0));
        call!(cuMemcpyDtoHAsync_v2(host, data, 4, null_mut()));
        call!(cuMemFreeHost(host));
        ends_with(CUDA_ERROR_ILLEGAL_ADDRESS);

        let data = allocate(4);
        call!(cuMemsetD8_v2(data, 0, 4));
        call!(cuMemFree_v2(data));
        ends_with(CUDA_ERROR_ILLEGAL_ADDRESS);

        let module = load(&text_of("")).unwrap();
        assert_eq!(launch_on(null_mut(), find(module, "k"), [1; 3], [1; 3], &[0]), CUDA_SUCCESS);
        call!(cuModuleUnload(module));
        ends_with(CUDA_ERROR_INVALID_HANDLE);
    });
}
