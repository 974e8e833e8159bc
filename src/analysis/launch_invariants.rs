//! The values that a launcher can work out before any item runs.

use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;

use crate::abi::Parameter;
use crate::abi::formulas::{Formulas, Step};
use crate::ir::{Argument, Flow, Function, Op, Scalar, Value};

#[derive(Default)]
pub struct LaunchInvariants {
    /// The invariant values, with definitions before uses. Constants are left out.
    order: Vec<Value>,
    is_fixed: SecondaryMap<Value, bool>,
    given: SecondaryMap<Value, Option<Parameter>>,
}

impl LaunchInvariants {
    /// `parameters` are those of a GPU kernel, and none at the Java level.
    pub fn of(function: &Function, flow: &Flow, parameters: &[Parameter]) -> LaunchInvariants {
        let mut invariants = LaunchInvariants::default();
        for inst in flow.insts(function) {
            let (op, args) = function.parts(inst);
            let to = function.ty(inst).scalar;
            invariants.given[inst] = match op {
                Op::Argument(Argument::Parameter(position)) => Some(parameters[position as usize]),
                _ => Parameter::of(function, inst),
            }
            .filter(|parameter| matches!(parameter, Parameter::Input(_) | Parameter::Length(_)));
            let is_computed = || {
                args.iter().all(|&arg| invariants.contains(function, arg))
                    && args.first().is_some_and(|&a| Formulas::can_apply(op, function.ty(a).scalar, to, args.len()))
            };
            if to != Scalar::Ptr && (invariants.given[inst].is_some() || is_computed()) {
                invariants.is_fixed[inst] = true;
                invariants.order.push(inst);
            }
        }
        invariants
    }

    pub fn contains(&self, function: &Function, value: Value) -> bool {
        self.is_fixed[value] || function.bits_of(value).is_some()
    }

    /// Whether a value is invariant, and neither a constant nor a parameter.
    pub fn is_computed(&self, value: Value) -> bool {
        self.is_fixed[value] && self.given[value].is_none()
    }

    /// The results must be invariant, and not constants. Those that are computed alike get the same step.
    pub fn formulas(&self, function: &Function, results: &[Value]) -> Formulas {
        let mut is_needed: SecondaryMap<Value, bool> = SecondaryMap::new();
        results.iter().for_each(|&result| is_needed[result] = true);
        for &value in self.order.iter().rev() {
            if is_needed[value] && self.is_computed(value) {
                function.values[value].args.iter().for_each(|&arg| is_needed[arg] = true);
            }
        }
        let (mut steps, mut step_of) = (IndexSet::new(), SecondaryMap::<Value, usize>::new());
        for &value in self.order.iter().filter(|&&value| is_needed[value]) {
            let (op, args) = function.parts(value);
            let operand = |&arg: &Value| match function.bits_of(arg) {
                Some(bits) => steps.insert_full((Step::Constant(bits), function.ty(arg).scalar)).0,
                None => step_of[arg],
            };
            let step =
                self.given[value].map_or_else(|| Step::Apply(op, args.iter().map(operand).collect()), Step::Given);
            step_of[value] = steps.insert_full((step, function.ty(value).scalar)).0;
        }
        Formulas { steps: Vec::from_iter(steps), results: results.iter().map(|&result| step_of[result]).collect() }
    }
}
