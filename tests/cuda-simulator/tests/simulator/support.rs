//! Processes, tools and driver calls that the tests share.

use std::ffi::{CString, c_void};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::ptr::null_mut;

use cuda_simulator::constants::*;
use cuda_simulator::exports::*;

pub const HEADER: &str = ".version 6.3\n.target sm_70\n.address_size 64\n";
const IS_CHILD: &str = "SIMULATOR_TEST_CHILD";

/// Calls the driver, and asserts its status.
macro_rules! call {
    ($call:expr) => {
        call!($call => cuda_simulator::constants::CUDA_SUCCESS)
    };
    ($call:expr => $status:expr) => {{
        let status = unsafe { $call };
        assert_eq!(status, $status, "{}", stringify!($call));
    }};
}

pub(crate) use call;

/// Goes around the test harness, which hides what a passing test prints.
#[allow(clippy::explicit_write)]
fn skip(reason: &str) {
    writeln!(std::io::stderr(), "SKIPPED {}: {reason}", std::thread::current().name().unwrap()).unwrap();
}

/// A file of `make nvidia-tools`. Its absence is a skip, and in CI a failure.
pub fn nvidia(file: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/nvidia").join(file);
    if !path.exists() {
        assert!(std::env::var_os("CI").is_none(), "{} is missing", path.display());
        skip("run make nvidia-tools");
    }
    path.exists().then_some(path)
}

/// Whether it succeeded, and all that it printed.
pub fn output_of(command: &mut Command) -> (bool, String) {
    let output = command.output().unwrap();
    (output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}

pub fn succeed(command: &mut Command) -> String {
    let (has_succeeded, output) = output_of(command);
    assert!(has_succeeded, "{output}");
    output
}

pub fn assemble(ptxas: &Path, text: &str) -> (bool, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.ptx"), text).unwrap();
    output_of(Command::new(ptxas).current_dir(&folder).args(["-arch", "sm_90", "-O0", "in.ptx"]))
}

/// Runs `body` in a process of its own, since the simulator's state is the process's. Then each of `reported` must be
/// a line of the report, or part of a violation's line, and there must be no violation that it does not name.
pub fn isolated(environment: &[(&str, &str)], reported: &[&str], body: impl FnOnce()) {
    if std::env::var_os(IS_CHILD).is_some() {
        return body();
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]);
    succeed(command.env(IS_CHILD, "1").env("SUNDA_SIM_REPORT", file.path()).envs(environment.iter().copied()));
    let report = std::fs::read_to_string(file).unwrap();
    let names = |line: &str, wanted: &str| line == wanted || line.starts_with("violation ") && line.contains(wanted);
    assert!(report.contains("\nviolations "), "there is no report");
    for wanted in reported {
        assert!(report.lines().any(|line| names(line, wanted)), "no '{wanted}' in\n{report}");
    }
    for line in report.lines().filter(|line| line.starts_with("violation ")) {
        assert!(reported.iter().any(|wanted| names(line, wanted)), "unexpected {line}");
    }
}

/// Makes the first card's context current.
pub fn open() -> Handle {
    let mut context = null_mut();
    call!(cuInit(0));
    call!(cuDevicePrimaryCtxRetain(&mut context, 0));
    call!(cuCtxSetCurrent(context));
    context
}

/// The error has the status and the log.
pub fn load(text: &str) -> Result<Handle, (Status, String)> {
    let (text, mut module, mut log) = (CString::new(text).unwrap(), null_mut(), [0u8; 512]);
    let mut options = [CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_ERROR_LOG_BUFFER];
    let mut values = [log.len() as *mut c_void, log.as_mut_ptr().cast()];
    match unsafe { cuModuleLoadDataEx(&mut module, text.as_ptr().cast(), 2, options.as_mut_ptr(), values.as_mut_ptr()) }
    {
        CUDA_SUCCESS => Ok(module),
        status => Err((status, String::from_utf8_lossy(&log[..values[0] as usize]).into())),
    }
}

pub fn find(module: Handle, name: &str) -> Handle {
    let (name, mut kernel) = (CString::new(name).unwrap(), null_mut());
    call!(cuModuleGetFunction(&mut kernel, module, name.as_ptr()));
    kernel
}

/// A module whose entry `k` has its one parameter in `%data`, and some registers of each type.
pub fn text_of(statements: &str) -> String {
    format!(
        "{HEADER}.visible .entry k(.param .u64 data) {{
        .reg .pred %p<4>; .reg .b16 %h<4>; .reg .b32 %r<4>; .reg .u32 %u; .reg .b64 %data, %rd<4>;
        .reg .f32 %f<4>; .reg .f64 %fd<4>; ld.param.u64 %data, [data];
        {statements}
        ret; }}"
    )
}

pub fn kernel_of(statements: &str) -> Handle {
    find(load(&text_of(statements)).unwrap(), "k")
}

pub fn allocate(bytes: usize) -> u64 {
    let mut address = 0;
    call!(cuMemAlloc_v2(&mut address, bytes));
    address
}

pub fn upload<T>(values: &[T]) -> u64 {
    let address = allocate(size_of_val(values));
    call!(cuMemcpyHtoD_v2(address, values.as_ptr().cast(), size_of_val(values)));
    address
}

pub fn download<T: Clone + Default>(address: u64, count: usize) -> Vec<T> {
    let mut values = vec![T::default(); count];
    call!(cuMemcpyDtoH_v2(values.as_mut_ptr().cast(), address, size_of_val(&values[..])));
    values
}

pub fn stream(flags: u32) -> Handle {
    let mut stream = null_mut();
    call!(cuStreamCreate(&mut stream, flags));
    stream
}

pub fn event(flags: u32) -> Handle {
    let mut event = null_mut();
    call!(cuEventCreate(&mut event, flags));
    event
}

pub fn launch_on(stream: Handle, kernel: Handle, grid: [u32; 3], block: [u32; 3], parameters: &[u64]) -> Status {
    let mut each: Vec<*mut c_void> = parameters.iter().map(|it| (&raw const *it).cast_mut().cast()).collect();
    let ([x, y, z], [width, height, depth]) = (grid, block);
    unsafe { cuLaunchKernel(kernel, x, y, z, width, height, depth, 0, stream, each.as_mut_ptr(), null_mut()) }
}

/// Runs one block, and returns the status of the wait for it.
pub fn run(kernel: Handle, threads: u32, data: u64) -> Status {
    assert_eq!(launch_on(null_mut(), kernel, [1; 3], [threads, 1, 1], &[data]), CUDA_SUCCESS);
    unsafe { cuCtxSynchronize() }
}
