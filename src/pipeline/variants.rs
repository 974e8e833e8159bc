//! What tells the variants of a kernel apart, and what the pipeline returns for one.

use super::Analyzed;
use crate::abi::cpu::{MAX_LANES, Records};
use crate::abi::gpu;
use crate::abi::heap::{INTERLEAVED, Schema};
use crate::analysis::{Grouping, Width};
use crate::ir::Deopt;
use crate::opt::TripCounts;
use crate::target::cpu::Remark;

/// What the generator must know of a CPU.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Of a vector register, or 0 if there are none.
    pub register_bits: u32,
    pub has_mask_registers: bool,
    /// Whether it has instructions between floats and binary16.
    pub converts_halves: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    /// Lanes, in groups that keep to the rows of `i / w`. It declines launches whose rows are narrow.
    Rows,
    /// Lanes, in groups that ignore rows.
    Flat,
    Scalar,
}

/// Names the CPU variant that a launch needs. A launch changes its key each time a variant declines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VariantKey {
    pub variant: Variant,
    pub trip_counts: TripCounts,
    pub nesting: Nesting,
}

/// Whether a launch may run as a nest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    /// The general variant is one.
    First,
    /// A tuned variant may be one.
    Later,
    Never,
}

/// The vectorisation factor of a tuned variant, relative to the one that `choose_lanes` gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorFactor {
    /// Whatever a nest's plan chooses.
    Nest,
    Usual,
    Half,
    Double,
    Scalar,
    /// The usual, for a fold, with no prefetches. Some processors do better on their own.
    Unfetched,
}

/// A variant for the CPU, as LLVM IR.
pub struct Generated {
    pub text: String,
    pub records: Records,
    pub sites: Vec<Deopt>,
    /// Whether the scalar variant might be faster.
    pub is_irregular: bool,
    pub remarks: Vec<Remark>,
}

/// A variant for a GPU, as PTX or HSAIL.
pub struct GpuKernel {
    pub text: String,
    pub interface: gpu::Interface,
    pub sites: Vec<Deopt>,
}

impl Generated {
    pub(super) fn for_schema(mut self, schema: &Schema) -> Generated {
        self.records.nursery = schema.nursery().cloned();
        self
    }
}

impl Variant {
    pub(super) fn grouping(self, lanes: u32) -> Grouping {
        Grouping { lanes, by_rows: self == Variant::Rows }
    }
}

impl VectorFactor {
    /// The number of lanes, or `None` if this factor does not suit the kernel.
    pub(super) fn lanes(self, analyzed: &Analyzed, width: Width, target: Target) -> Option<u32> {
        // A group's new objects must lie side by side.
        let allocates = analyzed.schema.zones.iter().any(|zone| !zone.allocated.is_empty());
        let most = match analyzed.schema.nursery() {
            _ if analyzed.may_spin || analyzed.may_queue => 1,
            // A pause must be ready to tell the collector of every word that may hold a reference, in every lane.
            Some(nursery) if nursery.has_dense_references => 1,
            nursery if allocates || nursery.is_some() => INTERLEAVED as u32,
            _ => MAX_LANES,
        };
        let usual = width.lanes.min(most);
        match self {
            VectorFactor::Usual | VectorFactor::Unfetched if width.is_tangled => Some(1),
            VectorFactor::Half if width.is_tangled => (usual > 1).then_some(usual),
            _ if width.is_tangled => None,
            VectorFactor::Usual | VectorFactor::Unfetched => Some(usual),
            VectorFactor::Half => (usual > 1 && usual * width.element_bits > target.register_bits).then_some(usual / 2),
            VectorFactor::Double => (usual > 1 && 2 * usual <= most && width.may_double).then_some(2 * usual),
            VectorFactor::Nest => None,
            VectorFactor::Scalar => (usual > 1).then_some(1),
        }
    }
}
