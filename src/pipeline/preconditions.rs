//! The preconditions of a GPU kernel's variant without bounds checks: what the launcher must test, once for all of a
//! launch's items, before it may run that variant. `opt::bounds_checks` then removes the guards.

use std::collections::BTreeSet;

use super::{Analyzed, Error, GpuKernel, GpuOptions, emit_ptx, hoist_preconditions};
use crate::abi::heap::{Schema, Supply};
use crate::abi::{Items, Parameter};
use crate::analysis::{Footprint, Interval, Place, Ranges, Specialization, backward_slice};
use crate::ir::{self, Flow, Function, Level, Op, Scalar, Value};
use crate::opt::guard_hoisting::HoistedGuards;
use crate::target::gpu::shared_memory::SharedTable;

/// What [`Preconditions::prove`] finds: the guards that no item fails, and the induction variables of the loops whose
/// iterations fit a table in shared memory.
pub type Proofs = BTreeSet<Value>;

/// What decides the proofs of a launch.
#[derive(PartialEq, Eq)]
pub struct Sizes {
    key: Specialization,
    /// For each table whose loop ends at the length of an array in a zone: that length.
    limits: Vec<Option<i32>>,
}

pub struct Preconditions {
    /// The kernel's code without the hoisted guards, and with its short loops unrolled.
    function: Function,
    checks: Vec<Place>,
    hoisted_guards: HoistedGuards,
    /// The guards that are not bounds checks of the footprint.
    others: Vec<Value>,
    /// Each table, after the inputs that are the column and the entry of its limit, if that is the length of an array
    /// in a zone.
    tables: Vec<(Option<[u32; 2]>, SharedTable)>,
    /// The inputs and lengths that may decide those guards and tables.
    deciding: Vec<(Parameter, Scalar)>,
}

impl Preconditions {
    pub fn of(analyzed: &Analyzed) -> Result<Preconditions, Error> {
        analyzed.check_for_gpu()?;
        let mut function = analyzed.function.clone();
        let hoisted_guards = hoist_preconditions(&mut function);
        let flow = ir::verify(&function, Level::Java)?.flow;
        let checks = Footprint::of(&function, &flow).checks;
        let is_other = |inst: &Value| function.is_guard(*inst) && !checks.contains_key(inst);
        let others: Vec<Value> = flow.insts(&function).filter(is_other).collect();
        let limit = |table: &SharedTable| length_in_zone(&function, &analyzed.schema, table.test.limit);
        let tables = SharedTable::all(&function, &flow).into_iter().map(|table| (limit(&table), table)).collect();
        let (deciding, checks) = (deciding(&function, &flow, &others), checks.into_values().collect());
        Ok(Preconditions { function, checks, hoisted_guards, others, tables, deciding })
    }

    /// Whether the hoisted guards hold, and every strided index that items use as a rule is in bounds. `length` is by
    /// handle.
    pub fn admits(&self, inputs: &[u64], length: impl Fn(usize) -> i32, items: &Items) -> bool {
        let is_in_bounds = |(input, stride): &Place| {
            let (low, high) = stride.fix(inputs, &length).span(items);
            low >= 0 && high < length(inputs[*input as usize] as usize).into()
        };
        self.checks.iter().all(is_in_bounds) && self.hoisted_guards.hold(|parameter| parameter.fix(inputs, &length))
    }

    /// `entry` is given the handle of a column of ints, and an index.
    pub fn sizes(
        &self,
        inputs: &[u64],
        length: impl Fn(usize) -> i32,
        entry: impl Fn(u64, i32) -> Option<i32>,
        items: &Items,
    ) -> Sizes {
        let mut key = Specialization { last_item: Some(items.end - 1), ..Specialization::default() };
        for &(parameter, scalar) in &self.deciding {
            let bits = parameter.fix(inputs, &length);
            let value = if scalar == Scalar::I32 { (bits as i32).into() } else { bits as i64 };
            match parameter {
                Parameter::Input(input) => _ = key.values.insert(input, value),
                Parameter::Length(input) => _ = key.lengths.insert(input, value as i32),
                _ => {}
            }
        }
        let read = |[column, array]: [u32; 2]| entry(inputs[column as usize], inputs[array as usize] as i32);
        Sizes { key, limits: self.tables.iter().map(|(limit, _)| limit.and_then(read)).collect() }
    }

    pub fn prove(&self, Sizes { key, limits }: &Sizes) -> Proofs {
        if self.others.is_empty() && self.tables.is_empty() {
            return Proofs::new();
        }
        let ranges = Ranges::of(&self.function, &Flow::of(&self.function), key);
        let mut proofs: Proofs = self.others.iter().copied().filter(|&guard| ranges.always_passes(guard)).collect();
        for ((_, table), limit) in self.tables.iter().zip(limits) {
            let bounds = |value: Value| {
                let read = limit.filter(|_| value == table.test.limit).map(i64::from);
                read.or(self.function.integer_of(value)).map(Interval::only).or(ranges.bounds[value])
            };
            proofs.extend(table.has_room(bounds).then_some(table.test.variable.param));
        }
        proofs
    }

    /// The variant of [`GpuOptions::assumes_checks`], for launches of which the proofs hold too.
    pub fn generate_ptx(&self, analyzed: &Analyzed, shares_memory: bool, proofs: &Proofs) -> Result<GpuKernel, Error> {
        emit_ptx(self.function.clone(), analyzed, GpuOptions { assumes_checks: true, shares_memory }, proofs)
    }
}

/// The inputs that are a column of lengths and an array of its zone, if the value is that array's length. Such a column
/// is the launch's own, so the GPU gets what the launcher reads.
fn length_in_zone(function: &Function, schema: &Schema, value: Value) -> Option<[u32; 2]> {
    let (Op::Load { is_constant: true, .. }, &[data, _, number]) = function.parts(value) else { return None };
    let ((Op::Data, &[column]), (Op::Bitcast, &[array])) = (function.parts(data), function.parts(number)) else {
        return None;
    };
    let (column, array) = (function.input_of(column)?, function.input_of(array)?);
    matches!(schema.supplies.get(&column), Some(Supply::Lengths(_))).then_some([column, array])
}

/// The integers and lengths from which these guards' conditions, or those of any branch, are computed. To leave out the
/// rest lets launches that differ only in those share one analysis.
fn deciding(function: &Function, flow: &Flow, guards: &[Value]) -> Vec<(Parameter, Scalar)> {
    let scalar = |value| function.ty(value).scalar;
    let is_opaque = |value| matches!(function.values[value].op, Op::Length | Op::Load { .. } | Op::Atomic { .. });
    let conditions = guards.iter().map(|&guard| function.values[guard].args[0]);
    let decides = backward_slice(function, flow, conditions, |value| scalar(value).is_float() || is_opaque(value));
    let integers = flow.insts(function).filter(|&inst| decides[inst] && scalar(inst).is_integer());
    integers.filter_map(|inst| Some((Parameter::of(function, inst)?, scalar(inst)))).collect()
}
