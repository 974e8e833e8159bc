//! Each device's side of a launch.
//!
//! A device implements [`Runner`] in a module of its own, keeps what it compiles in a `Code::slot`, and has one line in
//! [`dispatch`]. A GPU that shares the host's memory need only implement the smaller [`in_place::Gpu`].

pub mod cpu;
mod gpu_variant;
mod hsail;
pub mod in_place;
mod ptx;
pub mod runner;
pub mod slices;
pub mod work;

use runner::Runner;

/// Work that can be done on any device. It is generic, so that a small launch makes no indirect call to its device.
pub trait Task {
    type Output;

    fn on<R: Runner>(self, ordinal: usize) -> Self::Output;
}

/// Does a task on the device that Java knows by this number.
pub fn dispatch<T: Task>(device: i32, task: T) -> T::Output {
    match device {
        -1 => task.on::<cpu::OnCpu>(0),
        -2 => task.on::<hsail::OnOkra>(0),
        card => task.on::<ptx::OnCard>(card as usize),
    }
}
