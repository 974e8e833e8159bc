//! Each device's side of a launch.
//!
//! A device implements [`runner::Runner`] in a module of its own, keeps what it compiles in a `Code::slot`, and has one
//! line in [`dispatch`]. A GPU gets its runner from `sharing` if it shares the host's memory, and else from `copying`.

pub mod copying;
pub mod cpu;
pub mod gpu;
pub mod hsail;
pub mod ptx;
pub mod runner;
pub mod sharing;
pub mod slices;
pub mod work;

/// Calls a method that is generic over a runner, for the device that Java knows by this number, with its ordinal as the
/// first argument. So a small launch makes no indirect call to its device.
macro_rules! dispatch {
    ($device:expr, $receiver:ident.$method:ident($argument:expr)) => {{
        use $crate::runtime::backend::*;
        match $device {
            -1 => $receiver.$method::<cpu::OnCpu>(0, $argument),
            -2 => $receiver.$method::<hsail::OnOkra>(0, $argument),
            card => $receiver.$method::<ptx::OnCard>(card as usize, $argument),
        }
    }};
}
pub(super) use dispatch;
