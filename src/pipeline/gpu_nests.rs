//! The variants for a GPU that treat a launch as one nest of loops; see `target::gpu::nest`.

use super::passes::{self, timed};
use super::{Analyzed, Error, GpuKernel, GpuOptions, finish_ptx, nests, optimize, with_parameters};
use crate::abi::gpu::Interface;
use crate::analysis::{Footprint, Uses};
use crate::ir::{Flow, Function};
use crate::target::gpu::nest::{Arguments, Choice, Emitted, Plan, Schedule, choose, emit};
use crate::target::gpu::transfers::{mark_constant_loads, mark_nest_stores};

/// Its variants are right only if no array that is written is also an input that is only read.
pub struct GpuNests {
    plans: Vec<Plan>,
    /// What all the variants share.
    interface: Interface,
}

impl GpuNests {
    /// Returns `None` if no launch of the kernel can run as a nest.
    pub fn of(analyzed: &Analyzed) -> Result<Option<GpuNests>, Error> {
        analyzed.check_for_gpu()?;
        let (schema, mut function) = match analyzed.for_teams.clone().map(optimize) {
            None => (&analyzed.schema, analyzed.function.clone()),
            Some(Ok(teamed)) if is_marshalled(&teamed.uses, &analyzed.uses) => (&analyzed.schema, teamed.function),
            Some(Ok(_) | Err(Error::Refused(_))) => return Ok(None),
            Some(Err(fault)) => return Err(fault),
        };
        if !nests::suits(&function, schema) || nests::prepare(&mut function, schema).is_none() {
            return Ok(None);
        }
        mark_constant_loads(&mut function, Some(&analyzed.uses));
        let plans = timed("plan_nest", || {
            Vec::from_iter(nests::extract(&function, schema).filter_map(|it| Plan::of(it, schema)))
        });
        let footprint = Footprint::of(&function, &Flow::of(&function));
        let options = GpuOptions { assumes_checks: true, shares_memory: false };
        let mut interface = passes::plan_transfers(&mut function, &footprint, &analyzed.uses, options);
        interface.transfers.retain(|&input, _| !schema.is_scratch(input));
        Ok((!plans.is_empty()).then_some(GpuNests { plans, interface }))
    }

    pub fn choose(&self, arguments: &Arguments) -> Option<Choice> {
        choose(&self.plans, arguments)
    }

    /// `inputs` is how many a launch has before the extents of its [`Choice`].
    pub fn generate_ptx(&self, schedule: Schedule, inputs: usize) -> Result<GpuKernel, Error> {
        let Emitted { mut function, geometry, shared_bytes } =
            timed("emit_nest", || emit(&self.plans[schedule.plan], schedule.way, inputs as u32));
        passes::trivial_parameters(&mut function);
        passes::dce(&mut function);
        mark_nest_stores(&mut function, &self.interface.transfers);
        let interface = Interface { geometry: Some(geometry), ..self.interface.clone() };
        let kernel = with_parameters(&mut function, interface, Function::ENTRY)?;
        let kernel = finish_ptx(&mut function, kernel, shared_bytes, false)?;
        Ok(GpuKernel { text: format!("// A nest, in {}.\n{}", schedule.way, kernel.text), ..kernel })
    }
}

/// Whether a launch that provides for one use of the inputs provides for another.
fn is_marshalled(wanted: &Uses, given: &Uses) -> bool {
    wanted.inputs.iter().all(|(input, usage)| given.inputs.get(input) == Some(usage))
}
