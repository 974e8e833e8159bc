//! What the driver's calls refuse, what the report counts, and the controls.

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

use cuda_simulator::constants::*;
use cuda_simulator::exports::*;

use crate::support::*;

#[test]
fn calls_need_initialisation_and_a_live_context_on_their_own_thread() {
    let reported = ["cuInit has not succeeded", "no current context", "is destroyed", "not retained", "violations 8"];
    isolated(&[], &reported, || {
        call!(cuDeviceGetCount(&mut 0) => CUDA_ERROR_NOT_INITIALIZED);
        call!(cuInit(0));
        call!(cuMemAlloc_v2(&mut 0, 8) => CUDA_ERROR_INVALID_CONTEXT);
        call!(cuCtxPopCurrent_v2(null_mut()) => CUDA_ERROR_INVALID_CONTEXT);
        let (context, mut popped) = (open(), null_mut());
        std::thread::spawn(|| call!(cuMemAlloc_v2(&mut 0, 8) => CUDA_ERROR_INVALID_CONTEXT)).join().unwrap();
        call!(cuCtxPopCurrent_v2(&mut popped));
        assert_eq!(popped, context);
        call!(cuCtxSynchronize() => CUDA_ERROR_INVALID_CONTEXT);
        assert_eq!(open(), context);
        call!(cuDevicePrimaryCtxRelease_v2(0));
        call!(cuCtxSynchronize());
        call!(cuDevicePrimaryCtxRelease_v2(0));
        call!(cuCtxSynchronize() => CUDA_ERROR_CONTEXT_IS_DESTROYED);
        call!(cuCtxPushCurrent_v2(context) => CUDA_ERROR_INVALID_CONTEXT);
        call!(cuDevicePrimaryCtxRelease_v2(0) => CUDA_ERROR_INVALID_CONTEXT);
    });
}

#[test]
fn stale_and_mistaken_handles_are_refused() {
    let reported =
        ["not a live Module", "not a live Kernel", "not a live Stream", "not a live Event", "is not allocated"];
    isolated(&[], &reported, || {
        open();
        let (module, stream, event, data) = (load(&text_of("")).unwrap(), stream(0), event(0), allocate(8));
        let kernel = find(module, "k");
        call!(cuModuleGetFunction(&mut null_mut(), module, c"other".as_ptr()) => CUDA_ERROR_NOT_FOUND);
        call!(cuStreamDestroy_v2(event) => CUDA_ERROR_INVALID_HANDLE);
        call!(cuMemFree_v2(data + 4) => CUDA_ERROR_INVALID_VALUE);
        for (of_handle, of_address) in
            [(CUDA_SUCCESS, CUDA_SUCCESS), (CUDA_ERROR_INVALID_HANDLE, CUDA_ERROR_INVALID_VALUE)]
        {
            call!(cuModuleUnload(module) => of_handle);
            call!(cuStreamDestroy_v2(stream) => of_handle);
            call!(cuEventDestroy_v2(event) => of_handle);
            call!(cuMemFree_v2(data) => of_address);
        }
        assert_eq!(launch_on(null_mut(), kernel, [1; 3], [1; 3], &[0]), CUDA_ERROR_INVALID_HANDLE);
    });
}

#[test]
fn cards_share_nothing() {
    isolated(&[("SUNDA_SIM_CARDS", "2")], &["not a live Stream", "never was in this context"], || {
        open();
        let (stream, data, mut second, mut card) = (stream(0), allocate(8), null_mut(), 0);
        call!(cuDeviceGet(&mut card, 2) => CUDA_ERROR_INVALID_DEVICE);
        call!(cuDevicePrimaryCtxRetain(&mut second, 1));
        call!(cuCtxPushCurrent_v2(second));
        call!(cuCtxGetDevice(&mut card));
        assert_eq!(card, 1);
        call!(cuStreamSynchronize(stream) => CUDA_ERROR_INVALID_HANDLE);
        call!(cuMemsetD8_v2(data, 0, 8) => CUDA_ERROR_INVALID_VALUE);
    });
}

#[test]
fn no_card_fails_initialisation() {
    isolated(&[("SUNDA_SIM_CARDS", "0")], &[], || {
        let mut name = null();
        call!(cuInit(0) => CUDA_ERROR_NO_DEVICE);
        call!(cuGetErrorName(CUDA_ERROR_NO_DEVICE, &mut name));
        assert_eq!(unsafe { CStr::from_ptr(name) }, c"CUDA_ERROR_NO_DEVICE");
        call!(cuGetErrorName(12_345, &mut name) => CUDA_ERROR_INVALID_VALUE);
        assert!(name.is_null());
    });
}

#[test]
fn memory_is_finite_and_starts_as_rubbish() {
    isolated(&[("SUNDA_SIM_MEMORY", "1000")], &["leaked_allocations 1"], || {
        open();
        let (data, mut free) = (allocate(600), 0);
        assert!(!download::<u8>(data, 600).contains(&0));
        call!(cuMemAlloc_v2(&mut 0, 401) => CUDA_ERROR_OUT_OF_MEMORY);
        call!(cuMemGetInfo_v2(&mut free, null_mut()));
        assert_eq!(free, 400);
        call!(cuMemFree_v2(data));
        allocate(1000);
    });
}

#[test]
fn copies_and_fills_stay_inside_their_allocations() {
    isolated(&[], &["5 bytes at offset 4", "12 bytes at offset 0", "misaligned", "in place of host memory"], || {
        open();
        let data = allocate(8);
        call!(cuMemcpyHtoD_v2(data + 4, [0u8; 5].as_ptr().cast(), 5) => CUDA_ERROR_INVALID_VALUE);
        call!(cuMemsetD32_v2(data, 0, 3) => CUDA_ERROR_INVALID_VALUE);
        call!(cuMemsetD32_v2(data + 2, 0, 1) => CUDA_ERROR_INVALID_VALUE);
        call!(cuMemcpyDtoH_v2(data as *mut c_void, data, 4) => CUDA_ERROR_INVALID_VALUE);
    });
}

#[test]
fn an_allocation_may_exceed_2_gib() {
    isolated(&[], &[], || {
        open();
        let data = allocate((1 << 31) + 8);
        assert_eq!(run(kernel_of("add.s64 %rd0, %data, 0x80000004; st.global.u32 [%rd0], 7;"), 1, data), CUDA_SUCCESS);
        assert_eq!(download::<u32>(data + (1 << 31) + 4, 1), [7]);
    });
}

#[test]
fn registered_memory_is_mapped_once_and_until_it_is_unregistered() {
    isolated(&[], &["is not mapped", "does not start a Registration", "was freed", "leaked_registrations 1"], || {
        open();
        let (mut words, mut address) = ([0u32; 4], 0);
        let [first, second, third] = [0, 1, 2].map(|position| (&raw mut words[position]).cast::<c_void>());
        let kernel = kernel_of("st.global.u32 [%data], 7;");
        call!(cuMemHostRegister_v2(first, 8, CU_MEMHOSTREGISTER_DEVICEMAP));
        call!(cuMemHostRegister_v2(second, 8, 0) => CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
        call!(cuMemHostRegister_v2(third, 8, 0));
        call!(cuMemHostGetDevicePointer_v2(&mut address, third, 0) => CUDA_ERROR_INVALID_VALUE);
        call!(cuMemHostGetDevicePointer_v2(&mut address, second, 0));
        assert_eq!((run(kernel, 1, address), words), (CUDA_SUCCESS, [0, 7, 0, 0]));
        call!(cuMemHostUnregister(second) => CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
        call!(cuMemHostUnregister(first));
        assert_eq!(run(kernel, 1, address), CUDA_ERROR_ILLEGAL_ADDRESS);
    });
}

#[test]
fn launches_have_a_cards_limits() {
    isolated(&[], &["threads are not allowed", "violations 6", "launches 2"], || {
        open();
        let launch = |kernel, grid, block| launch_on(null_mut(), kernel, grid, block, &[0]);
        let (kernel, bounded) =
            (kernel_of(""), find(load(&text_of("").replace(") {", ") .maxntid 64 {")).unwrap(), "k"));
        assert_eq!(launch(kernel, [i32::MAX as u32, 65_535, 65_535], [16, 1, 64]), CUDA_SUCCESS);
        for grid in [[0, 1, 1], [1 << 31, 1, 1], [1, 65_536, 1]] {
            assert_eq!(launch(kernel, grid, [1; 3]), CUDA_ERROR_INVALID_VALUE);
        }
        for (kernel, block) in [(kernel, [1, 1, 65]), (kernel, [33, 32, 1]), (bounded, [65, 1, 1])] {
            assert_eq!(launch(kernel, [1; 3], block), CUDA_ERROR_INVALID_VALUE);
        }
        let mut best = 0;
        call!(cuOccupancyMaxPotentialBlockSize(&mut 0, &mut best, bounded, null(), 0, 0));
        assert_eq!((best, launch(bounded, [1; 3], [64, 1, 1])), (64, CUDA_SUCCESS));
    });
}

#[test]
fn the_extra_buffer_must_have_the_parameters_size() {
    isolated(&[], &["4 bytes of parameters", "16 bytes of parameters", "a parameter is missing", "launches 1"], || {
        open();
        let (kernel, buffer) = (kernel_of("st.global.u32 [%data], 7;"), [allocate(4), 0]);
        let launch = |extra| unsafe { cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, null_mut(), null_mut(), extra) };
        for (size, status) in [(4usize, CUDA_ERROR_INVALID_VALUE), (16, CUDA_ERROR_INVALID_VALUE), (8, CUDA_SUCCESS)] {
            let (buffer, size) = (buffer.as_ptr() as usize, &raw const size as usize);
            let mut extra =
                [CU_LAUNCH_PARAM_BUFFER_POINTER, buffer, CU_LAUNCH_PARAM_BUFFER_SIZE, size, CU_LAUNCH_PARAM_END];
            assert_eq!(launch(extra.as_mut_ptr().cast()), status);
        }
        assert_eq!(launch(null_mut()), CUDA_ERROR_INVALID_VALUE);
        assert_eq!(download::<u32>(buffer[0], 1), [7]);
    });
}

const KINDS: [&str; 6] = ["allocations", "host_allocations", "registrations", "modules", "streams", "events"];

/// Makes two of each kind of resource, and releases so many of them.
fn leaks_after_releasing(released: usize) {
    let lines = KINDS.map(|kind| format!("leaked_{kind} {}", 2 - released));
    let reported: Vec<_> = lines.iter().map(String::as_str).chain(["context_references 1"]).collect();
    isolated(&[], &reported, || {
        open();
        for (round, word) in [0u64; 2].iter_mut().enumerate() {
            let (module, stream, event, data) = (load(&text_of("")).unwrap(), stream(0), event(0), allocate(8));
            let (mut host, word) = (null_mut(), (&raw mut *word).cast());
            call!(cuMemAllocHost_v2(&mut host, 8));
            call!(cuMemHostRegister_v2(word, 8, 0));
            if round < released {
                call!(cuModuleUnload(module) | cuStreamDestroy_v2(stream) | cuEventDestroy_v2(event));
                call!(cuMemFree_v2(data) | cuMemFreeHost(host) | cuMemHostUnregister(word));
            }
        }
        call!(cuDevicePrimaryCtxRelease_v2(0));
        open();
    });
}

#[test]
fn what_only_the_contexts_end_frees_is_leaked() {
    leaks_after_releasing(1);
}

#[test]
fn what_is_released_is_not_leaked() {
    leaks_after_releasing(2);
}

#[test]
fn one_call_of_a_symbol_can_be_made_to_fail() {
    isolated(&[("SUNDA_SIM_FAIL", "cuMemAlloc_v2:2:2")], &["calls.cuMemAlloc_v2 3", "leaked_allocations 2"], || {
        open();
        for status in [CUDA_SUCCESS, CUDA_ERROR_OUT_OF_MEMORY, CUDA_SUCCESS] {
            call!(cuMemAlloc_v2(&mut 0, 8) => status);
        }
    });
}

#[test]
fn a_release_that_is_made_to_fail_still_releases() {
    isolated(&[("SUNDA_SIM_FAIL", "*:5")], &["leaked_allocations 0"], || {
        open();
        call!(cuMemFree_v2(allocate(8)) => CUDA_ERROR_UNKNOWN);
    });
}

#[test]
fn each_module_that_loads_is_kept_once() {
    let folder = tempfile::tempdir().unwrap();
    isolated(&[("SUNDA_SIM_MODULES", folder.path().to_str().unwrap())], &[], || {
        open();
        assert!(load(&text_of("")).is_ok() && load(&text_of("")).is_ok() && load("nonsense").is_err());
        let kept = std::fs::read_dir(std::env::var("SUNDA_SIM_MODULES").unwrap()).unwrap();
        let texts: Vec<_> = kept.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
        assert_eq!(texts, [text_of("")]);
    });
}
