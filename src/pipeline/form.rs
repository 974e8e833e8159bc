//! The forms of IR that passes need and give, and the checks of the two forms that loops can have.

use crate::analysis::Loops;
use crate::ir::{self, Flow, Function, Invalid, Level, Terminator};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// One item's code, with operations on objects.
    Objects,
    /// One item's code, on arrays alone.
    Java,
    /// `Java`, and each loop has one preheader and one latch, both of which end in a jump to its header.
    LoopSimplify,
    /// `LoopSimplify`, and a value leaves the loop that defines it only as the argument of an edge.
    Lcssa,
    /// Operations of any level, as in a kernel that is not lowered yet.
    Mixed,
    /// `Mixed`, with loops as in `Lcssa`.
    MixedLcssa,
    /// What an emitter takes.
    Machine,
}

impl Form {
    pub fn verify(self, function: &Function) -> Result<(), Invalid> {
        let level = match self {
            Form::Objects => Level::Objects,
            Form::Java | Form::LoopSimplify | Form::Lcssa => Level::Java,
            Form::Mixed | Form::MixedLcssa => Level::Mixed,
            Form::Machine => Level::Machine,
        };
        let flow = &ir::verify(function, level)?.flow;
        match self {
            Form::LoopSimplify => verify_loops(function, flow, false),
            Form::Lcssa | Form::MixedLcssa => verify_loops(function, flow, true),
            _ => Ok(()),
        }
    }
}

fn verify_loops(function: &Function, flow: &Flow, is_lcssa: bool) -> Result<(), Invalid> {
    let (loops, homes) = (Loops::of(function, flow), flow.homes(function));
    for &block in &flow.order {
        let fail = |problem: &str| Err(Invalid(format!("in block {}, {problem}", flow.position(block))));
        let jumps = |from| matches!(function.blocks[from].terminator, Terminator::Jump(_));
        // A header has an edge from outside its loop and one from inside, so two edges are one of each.
        let is_simple = matches!(flow.predecessors[block][..], [one, other] if jumps(one) && jumps(other));
        if loops.headed_by(block).is_some() && !is_simple {
            return fail("a loop lacks a single preheader or a single latch");
        }
        let mut defining_loops = function.uses(block).filter_map(|used| loops.innermost(homes[used]?));
        if is_lcssa && !defining_loops.all(|inner| loops.contains(inner, block)) {
            return fail("a value is used outside the loop that defines it");
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Binary, Builder, Op, Scalar, Unary};
    use crate::opt;

    #[test]
    fn each_form_of_a_loop_is_refused_until_its_pass_has_run() {
        let function = &mut Function::new(1);
        let mut builder = Builder::new(function, Function::ENTRY);
        let (item, header, after) =
            (builder.push(Op::Item, Scalar::I32, &[]), builder.new_block(), builder.new_block());
        builder.jump(header, &[item]);
        builder.block = header;
        let param = builder.function.add_param(header, Scalar::I32.into());
        let square = builder.binary(Binary::Mul, param, param);
        let goes_on = builder.is_nonzero(square);
        builder.branch_along(goes_on, [ir::Edge { target: header, args: vec![square] }, after.into()]);
        builder.block = after;
        builder.unary(Unary::Abs, square);

        let problem = |form: Form, function: &Function| form.verify(function).err().map_or(String::new(), |it| it.0);
        assert_eq!(problem(Form::Java, function), "");
        assert!(problem(Form::LoopSimplify, function).ends_with("a single preheader or a single latch"));
        opt::loops::form::simplify_loops(function);
        assert_eq!(problem(Form::LoopSimplify, function), "");
        assert!(problem(Form::Lcssa, function).ends_with("outside the loop that defines it"));
        opt::loops::form::form_lcssa(function);
        assert_eq!(problem(Form::Lcssa, function), "");
    }
}
