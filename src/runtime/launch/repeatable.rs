//! Whether items may run again after a GPU has failed, when nobody knows which of their stores it has made.

use crate::runtime::code::Code;
use crate::runtime::kernel::Kernel;
use crate::runtime::marshal::Marshalled;

/// They may if they write only arrays that none of them reads, so that a second run makes the very same stores.
///
/// Each array must have one handle.
pub fn is_repeatable(kernel: &Kernel, code: &Code, marshalled: &Marshalled) -> bool {
    let (uses, schema) = (&code.analyzed.uses, &code.analyzed.schema);
    let are_inputs_fit = uses.inputs.iter().all(|(&input, usage)| {
        usage.is_none_or(|usage| {
            let reads_stores = usage.reads && marshalled.is_written(marshalled.inputs[input as usize] as usize);
            let writes_objects = usage.writes && schema.supplies.contains_key(&input);
            !reads_stores && !writes_objects
        })
    });
    let mut shapes = marshalled.shapes().enumerate();
    let are_rows_fit = shapes
        .all(|(handle, shape)| !(shape.is_written_as_row || shape.is_read_as_row && marshalled.is_written(handle)));
    kernel.is_deterministic() && are_inputs_fit && are_rows_fit
}
