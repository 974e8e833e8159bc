//! The classes and methods of Sunda's own Java code that Rust names. `tests/java_names.rs` ties them to the Java
//! source, so a rename on either side fails that test, and does not quietly change what is compiled.

use std::ffi::CStr;

/// Code under this package is Sunda's own, so stack traces and messages leave it out.
pub const INTERNAL: &str = "dev/sunda/internal/";
pub const INTERNAL_DOTTED: &str = "dev.sunda.internal.";
/// The agent defines it, and the JDK's parallel streams then end there.
pub const AGENT_BRIDGE: &str = "java/util/stream/SundaBridge";
/// Only its loops and reductions are inlined.
pub const SUNDA: &str = "dev/sunda/Sunda";

/// The methods that start those, and the classes of their stand-ins, which have the same names.
pub const LAUNCHER: &str = "dev/sunda/internal/launch/Launcher";
pub const NESTED_LOOPS: &str = "dev/sunda/internal/launch/NestedLoops";
pub const FOR_EACH: &str = "forEach";
pub const REDUCTION: &str = "dev/sunda/internal/reduce/Reduction";
pub const NESTED_REDUCTION: &str = "dev/sunda/internal/reduce/NestedReduction";
pub const REDUCE: &str = "reduce";
/// What that stand-in asks the compiler, about these two methods of the terms.
pub const SIZE_OF_MAP: &str = "sizeOfMap";
pub const SIZE_OF_OPERATOR: &str = "sizeOfOperator";
pub const IS_ORDERLESS: &str = "isOrderless";
/// What it writes for a team of threads.
pub const HAS_TEAM: &str = "hasTeam";
pub const LEAF: &str = "leaf";
pub const TERMS: &str = "dev/sunda/internal/reduce/Terms";
pub const VALUE: &str = "value";
pub const COMBINE: &str = "combine";

/// Its methods are intrinsics. All but these two stand for an operand of a reduction's operator.
pub const TREE: &str = "dev/sunda/internal/reduce/Tree";
pub const FOLD: &str = "fold";
pub const HAS_TOTAL: &str = "hasTotal";

/// Methods of [`DEVICE_MATH`]. The rest of that class is found by the names of `Math`'s methods.
pub const STRICT_MATH: &str = "java/lang/StrictMath";
pub const THREAD_LOCAL_RANDOM: &str = "java/util/concurrent/ThreadLocalRandom";
pub const RANDOM: &str = "random";
pub const REMAINDER: &str = "remainder";
pub const EXP: &str = "exp";

/// The intrinsics of [`DEVICE_ATOMICS`].
pub const ATOMICS: &str = text(DEVICE_ATOMICS);
pub const BASE: &str = "base";
pub const REPLACE_BASE: &str = "replaceBase";

pub const SORTS: &str = text(DEVICE_SORTS);
pub const SORT: &str = "sort";

pub const ESTIMATES: &str = text(JVM_ESTIMATES);
pub const FOR_FLOAT: &str = "forFloat";

/// The bootstrap method of every call site in a continuation.
pub const SITES: &str = "dev/sunda/internal/resume/Sites";
pub const LINK: &str = "link";
/// The class of a continuation whose frames are hidden. It is generated, and has no source.
pub const RESUMED: &str = "dev/sunda/internal/resume/Resumed";

/// Each method that the compiler names, with its class.
pub const METHODS: [(&str, &str); 20] = [
    (ATOMICS, BASE),
    (ATOMICS, REPLACE_BASE),
    (LAUNCHER, FOR_EACH),
    (NESTED_LOOPS, FOR_EACH),
    (REDUCTION, REDUCE),
    (NESTED_REDUCTION, REDUCE),
    (NESTED_REDUCTION, SIZE_OF_MAP),
    (NESTED_REDUCTION, SIZE_OF_OPERATOR),
    (NESTED_REDUCTION, IS_ORDERLESS),
    (NESTED_REDUCTION, HAS_TEAM),
    (NESTED_REDUCTION, LEAF),
    (TREE, FOLD),
    (TREE, HAS_TOTAL),
    (text(DEVICE_MATH), RANDOM),
    (text(DEVICE_MATH), REMAINDER),
    (text(DEVICE_MATH), EXP),
    (text(DEVICE_ARRAYS), "mismatch"),
    (SORTS, SORT),
    (ESTIMATES, FOR_FLOAT),
    (SITES, LINK),
];

// The classes that are found through JNI. A method that is missing from one of them throws when it is looked up.
pub const CLASS_FILES: &CStr = c"dev/sunda/internal/ClassFiles";
pub const CONFINED_VIEWS: &CStr = c"dev/sunda/internal/memory/ConfinedViews";
pub const CONSTANTS: &CStr = c"dev/sunda/internal/resume/Constants";
pub const CONTINUATIONS: &CStr = c"dev/sunda/internal/resume/Continuations";
pub const CRITICAL_CALL: &CStr = c"dev/sunda/internal/memory/CriticalCall";
pub const DEVICE_GENERATORS: &CStr = c"dev/sunda/internal/DeviceGenerators";
pub const DEVICE_ARRAYS: &CStr = c"dev/sunda/internal/DeviceArrays";
pub const DEVICE_SORTS: &CStr = c"dev/sunda/internal/DeviceSorts";
pub const DEVICE_ATOMICS: &CStr = c"dev/sunda/internal/DeviceAtomics";
pub const DEVICE_MATH: &CStr = c"dev/sunda/internal/math/DeviceMath";
pub const EVENTS: &CStr = c"dev/sunda/internal/report/Events";
pub const FIELDS: &CStr = c"dev/sunda/internal/resume/Fields";
pub const HSAIL_KERNELS: &CStr = c"dev/sunda/internal/device/HsailKernels";
pub const JVM_ESTIMATES: &CStr = c"dev/sunda/internal/math/Estimates";
pub const KERNEL_CACHE: &CStr = c"dev/sunda/internal/launch/KernelCache";
pub const REPORT: &CStr = c"dev/sunda/internal/report/Report";
pub const LEASES: &CStr = c"dev/sunda/internal/memory/Leases";
pub const LEASES_HELD: &CStr = c"dev/sunda/internal/memory/Leases$Held";
pub const NATIVE_ESTIMATES: &CStr = c"dev/sunda/internal/math/NativeEstimates";
pub const OFFLOAD_EXCEPTION: &CStr = c"dev/sunda/OffloadException";
pub const ORDERED_EXECUTOR: &CStr = c"dev/sunda/internal/threads/OrderedExecutor";
pub const PTX_KERNELS: &CStr = c"dev/sunda/internal/device/PtxKernels";
pub const RESCUE: &CStr = c"dev/sunda/internal/threads/Rescue";
pub const RESERVE: &CStr = c"dev/sunda/internal/Reserve";
pub const SURVIVORS: &CStr = c"dev/sunda/internal/heap/Survivors";
pub const TRACES: &CStr = c"dev/sunda/internal/resume/Traces";
pub const TRUSTED: &CStr = c"dev/sunda/internal/Trusted";
pub const UPCALLS: &CStr = c"dev/sunda/internal/Upcalls";
pub const WALKER: &CStr = c"dev/sunda/internal/heap/Walker";

const fn text(name: &CStr) -> &str {
    match name.to_str() {
        Ok(text) => text,
        Err(_) => panic!("a class's name is UTF-8"),
    }
}
