//! The kernels of `PtxBackend`, which are launched with a buffer of arguments.

use super::handles::Handles;
use super::{Arguments, MethodKernel, Outcome, ResultType, foreign, illegal};
use crate::device::cuda::{self, Foreign};
use crate::jvm::Env;
use crate::runtime::Failure;
use crate::runtime::resident::Yield;

pub static KERNELS: Handles<Installed> = Handles::new(1, &cuda::GATES.driver);

pub enum Installed {
    Method(MethodKernel, &'static cuda::Card),
    Foreign(Foreign),
}

/// Runs a thread for each point of a grid.
pub fn launch<'e>(
    env: Env<'e>,
    handle: i64,
    extents: [i32; 3],
    arguments: &Arguments<'_, 'e>,
) -> Result<Outcome<'e>, Failure<'e>> {
    let kernel = KERNELS.find(env, handle)?;
    let count = extents.iter().map(|&extent| i128::from(extent.max(0))).product::<i128>();
    let Ok(count) = i32::try_from(count) else {
        let [x, y, z] = extents;
        return Err(illegal(env, format!("a grid of {x} by {y} by {z} has more than {} threads", i32::MAX)).into());
    };
    let _yield = Yield::to_host(env)?;
    let outcome = match &*kernel {
        Installed::Method(method, card) => {
            let values = method.unpack(arguments).map_err(|mismatch| illegal(env, mismatch))?;
            method.call(env, *card, extents, count, values)
        }
        Installed::Foreign(foreign) => foreign::launch(env, foreign, extents, count, arguments),
    };
    Ok(match (outcome?, arguments.result) {
        (Outcome::Bits(bits), ResultType::Primitive { bytes }) => Outcome::Bits(bits & u64::MAX >> (64 - 8 * bytes)),
        (outcome, _) => outcome,
    })
}
