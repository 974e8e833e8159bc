//! Takes a reduction's operator out of the item's code and makes it the function's [`Combiner`], which a device can
//! apply at each node of the reduction's tree.
//!
//! The front end has applied the operator once to two unknown operands. By now that must be arithmetic without
//! branches, so this runs after if-conversion.
//!
//! ```text
//! a = operand(0) i                  ; combiner: add left, right
//! b = operand(1) i             =>   total = fold x
//! total = fold x, (add a, b)
//! ```

use indexmap::IndexSet;

use crate::ir::{Combiner, Flow, Function, Inst, Op, Scalar, Step, Value};
use crate::opt::dce::eliminate_dead_code;
use crate::opt::restarts::make_restart;

/// A device repeats the operator for each level of the tree.
const MAX_STEPS: usize = 100;
const NOT_ARITHMETIC: &str = "an operator that is more than a little arithmetic";

/// The JVM applies a folded operator too, where a resident array may be out of date. Call this before the operator's
/// loads could be merged with the map's.
pub fn check_operator(function: &Function) -> Result<(), &'static str> {
    let flow = Flow::of(function);
    let ops = flow.insts(function).map(|inst| function.values[inst].op);
    let mut operator = ops.skip_while(|op| !matches!(op, Op::Operand(_)));
    if operator.any(|op| matches!(op, Op::Load { .. })) { Err(NOT_ARITHMETIC) } else { Ok(()) }
}

/// Fails with what stands in the way, if the function has a fold that devices cannot run.
///
/// A launch that folds is given up at its first deopt, and done again in another way. So the items must have no effect
/// but the store of the totals, and no deopt may follow a random draw, or the draws that were kept would be biased.
pub fn extract_combiner(function: &mut Function) -> Result<(), &'static str> {
    let insts = Vec::from_iter(Flow::of(function).insts(function));
    let count = |is_counted: fn(Op) -> bool| insts.iter().filter(|&&inst| is_counted(function.values[inst].op)).count();
    let Some(&fold) = insts.iter().find(|&&inst| function.values[inst].op == Op::Fold) else {
        return if count(|op| matches!(op, Op::Operand(_))) > 0 { Err(NOT_ARITHMETIC) } else { Ok(()) };
    };
    if count(|op| op.writes() || op == Op::Fold) > 2 {
        return Err("a reduction that writes to memory");
    }
    restart_at_every_deopt(function, fold)?;
    let mut extraction = Extraction { function, seen: IndexSet::new(), steps: Vec::new(), inputs: Vec::new() };
    let is_arithmetic = extraction.step(function.values[fold].args[1], 0).is_some();
    let Extraction { steps, inputs, .. } = extraction;
    function.redefine(fold, Op::Fold, &[&function.values[fold].args[..1], &inputs].concat());
    function.combiner = Some(Combiner { steps });
    eliminate_dead_code(function);

    let (flow, is_operand) = (Flow::of(function), |inst: &Inst| matches!(inst.op, Op::Operand(_)));
    let uses_operand = |&block: &_| function.uses(block).any(|used| is_operand(&function.values[used]));
    if !is_arithmetic || flow.order.iter().any(uses_operand) {
        return Err(NOT_ARITHMETIC);
    }
    for &block in &flow.order {
        function.blocks[block].insts.retain(|&inst| !is_operand(&function.values[inst]));
    }
    Ok(())
}

/// The deopts after the fold check the store of the totals, and never depend on a draw.
fn restart_at_every_deopt(function: &mut Function, fold: Value) -> Result<(), &'static str> {
    let flow = Flow::of(function);
    let homes = flow.homes(function);
    let home = |inst: Value| homes[inst].expect("it is in a block");
    let from_fold = flow.insts(function).skip_while(|&inst| inst != fold);
    let later: Vec<Value> =
        from_fold.filter(|&inst| function.resumes(inst) && flow.dominates(home(fold), home(inst))).collect();
    if flow.insts(function).any(|inst| function.resumes(inst) && !later.contains(&inst)) {
        return Err("a reduction that may leave the device after an effect");
    }
    later.into_iter().for_each(|guard| make_restart(function, guard));
    Ok(())
}

struct Extraction<'a> {
    function: &'a Function,
    /// The value behind each step.
    seen: IndexSet<Value>,
    steps: Vec<Step>,
    inputs: Vec<Value>,
}

impl Extraction<'_> {
    fn step(&mut self, value: Value, depth: usize) -> Option<usize> {
        use Op::*;
        if let Some(step) = self.seen.get_index_of(&value) {
            return Some(step);
        }
        let step = match self.function.parts(value) {
            _ if self.steps.len().max(depth) >= MAX_STEPS => return None,
            (Operand(side), _) => Step::Argument(side),
            (Input(_), _) => {
                self.inputs.push(value);
                Step::Argument(1 + self.inputs.len())
            }
            (op @ (Const(_) | Unary(_) | Binary(_) | Compare(_) | ThreeWay { .. }), args)
            | (op @ (Select | Fma | Convert | Bitcast | FromHalf | ToHalf), args) => {
                let operands = args.iter().map(|&arg| self.step(arg, depth + 1)).collect::<Option<_>>()?;
                Step::Apply(op, self.function.ty(value).scalar, operands)
            }
            _ => return None,
        };
        self.steps.push(step);
        Some(self.seen.insert_full(value).0)
    }
}

/// Answers whether an item has a team, which leaves each nested reduction one of its two forms. Returns whether any
/// asked.
///
/// ```text
/// teamed = has_team                  teamed = false
/// branch teamed, loop, tree     =>   branch teamed, loop, tree
/// ```
pub fn choose_teams(function: &mut Function, has_team: bool) -> bool {
    let is_question = |&inst: &Value| function.values[inst].op == Op::HasTeam;
    let questions = Vec::from_iter(Flow::of(function).insts(function).filter(is_question));
    let answer = function.constant(Scalar::Bool, has_team.into());
    questions.iter().for_each(|&question| function.make_copy(question, answer));
    !questions.is_empty()
}
