//! The simulator runs the PTX that NVRTC makes of `c/kernels.cu`, and must match that C compiled for the host.

use std::ffi::{CString, c_char, c_void};
use std::path::Path;
use std::process::Command;
use std::ptr::{null, null_mut};

use cuda_simulator::constants::CUDA_SUCCESS;
use cuda_simulator::exports::Handle;
use libloading::Library;

use crate::support::*;

const THREADS: u32 = 64;
const BLOCKS: u32 = 48;
const RESULTS: usize = 64;
const SOURCE: &str = include_str!("c/kernels.cu");
/// How many units in the last place NVIDIA's maths library may be from the host's.
const MATHS_TOLERANCE: u64 = 4;

/// Halves that are edges as floats, and whole words that are edges as doubles or as integers.
const EDGES: [u64; 22] = [
    0,
    1,
    31,
    0x7FFF_FFFF,
    0x8000_0000,
    0xFFFF_FFFF,
    u64::MAX,
    1 << 63,
    (1 << 63) - 1,
    0x0000_0001_0000_0080,
    0x807F_FFFF_0000_8000,
    0x3F00_0000_0000_0020,
    0x3F80_0000_0000_0040,
    0x4020_0000_0000_0000,
    0x7F7F_FFFF_FFFF_FFFF,
    0xFF80_0000_0000_0000,
    0x3FDF_FFFF_FFFF_FFFF,
    0x3FF0_0000_0000_0000,
    0xC004_0000_0000_0000,
    0x7FEF_FFFF_FFFF_FFFF,
    0x7FF0_0000_0000_0000,
    0xFFF0_0000_0000_0000,
];

fn definitions() -> [String; 2] {
    [format!("-DTHREADS={THREADS}"), format!("-DRESULTS={RESULTS}")]
}

fn nvrtc(path: &Path, options: &[&str]) -> String {
    let options = options.iter().map(|it| it.to_string()).chain(definitions()).map(|it| CString::new(it).unwrap());
    let (options, source): (Vec<_>, _) = (options.collect(), CString::new(SOURCE).unwrap());
    let pointers: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
    type Create = unsafe extern "C" fn(&mut usize, *const c_char, *const c_char, i32, usize, usize) -> i32;
    type Compile = unsafe extern "C" fn(usize, i32, *const *const c_char) -> i32;
    unsafe {
        let (library, mut program) = (Box::leak(Box::new(Library::new(path).unwrap())), 0);
        assert_eq!(
            library.get::<Create>(b"nvrtcCreateProgram").unwrap()(&mut program, source.as_ptr(), null(), 0, 0, 0),
            0
        );
        let status =
            library.get::<Compile>(b"nvrtcCompileProgram").unwrap()(program, pointers.len() as i32, pointers.as_ptr());
        let fetch = |what: &str| {
            let function =
                |name: String| library.get::<unsafe extern "C" fn(usize, *mut c_void) -> i32>(name.as_bytes()).unwrap();
            let mut size = 0usize;
            assert_eq!(function(format!("nvrtcGet{what}Size"))(program, (&raw mut size).cast()), 0);
            let mut text = vec![0u8; size];
            assert_eq!(function(format!("nvrtcGet{what}"))(program, text.as_mut_ptr().cast()), 0);
            String::from_utf8_lossy(&text[..size - 1]).into_owned()
        };
        assert_eq!(status, 0, "{}", fetch("ProgramLog"));
        fetch("PTX")
    }
}

fn compile_for_host() -> Library {
    let folder = tempfile::tempdir().unwrap();
    let (library, sources) =
        (folder.path().join("kernels.so"), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/simulator/c"));
    let flags =
        "-std=c++20 -w -shared -fPIC -pthread -ffp-contract=off -frounding-math -include host.h -x c++ kernels.cu -o";
    succeed(Command::new("c++").current_dir(sources).args(definitions()).args(flags.split(' ')).arg(&library));
    unsafe { Library::new(library) }.unwrap()
}

/// Every pair of edges, and then words that are random as integers, or moderate as doubles or as floats.
fn inputs() -> Vec<[u64; 3]> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut inputs: Vec<_> =
        EDGES.iter().flat_map(|&a| EDGES.map(|b| [a, b, EDGES[random.usize(..EDGES.len())]])).collect();
    inputs.resize_with((BLOCKS * THREADS) as usize, || {
        let kind = random.u8(..3);
        [(); 3].map(|()| match (kind, (random.f64() - 0.5) * 2f64.powi(random.i32(-4..12))) {
            (0, _) => random.u64(..),
            (1, moderate) => moderate.to_bits(),
            (_, moderate) => u64::from((moderate as f32).to_bits()) << 32 | u64::from(random.u32(..)),
        })
    });
    inputs
}

fn compare(module: Handle, host: &Library, name: &str) {
    let inputs = inputs();
    let mut expected = vec![0u64; inputs.len() * RESULTS];
    let buffers = [upload(&inputs), upload(&expected)];
    assert_eq!(launch_on(null_mut(), find(module, name), [BLOCKS, 1, 1], [THREADS, 1, 1], &buffers), CUDA_SUCCESS);
    let found = download::<u64>(buffers[1], expected.len());
    unsafe {
        let run_grid =
            host.get::<unsafe extern "C" fn(Handle, u32, u32, *const [u64; 3], *mut u64)>(b"run_grid").unwrap();
        run_grid(*host.get(name.as_bytes()).unwrap(), BLOCKS, THREADS, inputs.as_ptr(), expected.as_mut_ptr());
    }
    assert!(expected.iter().any(|&word| word != 0));
    let tolerance = if name == "close_maths" { MATHS_TOLERANCE } else { 0 };
    for (position, (found, expected)) in found.into_iter().zip(expected).enumerate() {
        let (result, input) = (position % RESULTS, inputs[position / RESULTS]);
        assert!(
            found.abs_diff(expected) <= tolerance,
            "{name} of {input:x?}, result {result}: {found:x}, not {expected:x}"
        );
    }
}

#[test]
fn ptx_from_nvrtc_matches_the_host() {
    let Some(path) = nvidia("lib/libnvrtc.so.12") else { return };
    let host = compile_for_host();
    let optimised = nvrtc(&path, &["-arch=compute_70", "--fmad=false"]);
    let reached = "ld.global.nc ld.const ld.local st.shared.v4 ld.shared.v2 cvta.local cvta.shared call.uni \
                   .callprototype bar.sync atom.shared.cas mul.hi rem.s32 bfe bfi shf.l prmt lop3 rcp.rn \
                   copysign fma.rm ex2.approx shfl.sync.up shfl.sync.down shfl.sync.bfly shfl.sync.idx";
    for feature in reached.split_whitespace() {
        assert!(optimised.contains(feature), "the kernels no longer reach {feature}");
    }
    // Unoptimised code keeps its calls, its generic addresses and its variables in local memory.
    let unoptimised = nvrtc(&path, &["-arch=compute_90", "--fmad=false", "-G"]);
    open();
    for text in [optimised, unoptimised] {
        let module = load(&text).unwrap();
        let names = SOURCE.lines().filter_map(|line| line.strip_prefix("KERNEL(")?.strip_suffix(") {"));
        assert_eq!(names.map(|name| compare(module, &host, name)).count(), text.matches(".entry").count());
    }
}
