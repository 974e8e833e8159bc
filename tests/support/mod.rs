//! Kernels that are built by hand.
#![allow(dead_code, reason = "no test uses all of it")]

use sunda::ir::{
    Builder, Cause, Condition, Deopt, Element, Frame, FrameState, Function, Op, Operand, Resumption, Scalar,
    StateValue, Value,
};
use sunda::pipeline::{self, Analyzed, GpuOptions, Target};

pub const AVX2: Target = Target { register_bits: 256, has_mask_registers: false, converts_halves: true };
pub const PROVED: GpuOptions = GpuOptions { assumes_checks: true, shares_memory: false };

/// Builds what the front end would, for inputs that are float arrays and ints.
pub struct Item<'f>(pub Builder<'f>);

impl Item<'_> {
    pub fn input(&mut self, number: u32, scalar: Scalar) -> Value {
        Builder::new(self.0.function, Function::ENTRY).push(Op::Input(number), scalar, &[])
    }

    fn guard(&mut self, condition: Value, state: &[Value]) {
        let live = (0..state.len()).collect();
        let frames = vec![Frame { method: 0, pc: 0, local_count: 0, stack_depth: state.len(), live }];
        let operands = state.iter().map(|&value| Operand { scalar: self.0.ty(value).scalar, zone: None }).collect();
        let frame_state = FrameState {
            frames,
            slots: (0..state.len()).map(StateValue::Operand).collect(),
            pinned: Vec::new(),
            virtuals: Vec::new(),
            operands,
        };
        let (place, resumption) = ("Example.java".into(), Resumption::Continue);
        let deopt = Deopt { cause: Cause::Throws, place, resumption, frame_state, suspended_after: Vec::new() };
        let deopt = self.0.function.deopts.push(deopt);
        self.0.effect(Op::Guard(deopt), &[&[condition], state].concat());
    }

    pub fn place(&mut self, array: Value, index: Value) -> [Value; 3] {
        let (data, length) =
            (self.0.push(Op::Data, Scalar::Ptr, &[array]), self.0.push(Op::Length, Scalar::I32, &[array]));
        let in_bounds = self.0.compare(Condition::Below, index, length);
        self.guard(in_bounds, &[array, index]);
        [data, length, index]
    }

    pub fn load(&mut self, array: Value, index: Value) -> Value {
        let place = self.place(array, index);
        self.0.push(Op::Load { element: Element::F32, speculative: false, is_constant: false }, Scalar::F32, &place)
    }

    pub fn store(&mut self, array: Value, index: Value, value: Value) {
        let [data, length, index] = self.place(array, index);
        self.0.effect(Op::Store(Element::F32), &[data, length, index, value]);
    }
}

pub fn analyze(body: impl FnOnce(&mut Item, Value)) -> Analyzed {
    let mut function = Function::new(1);
    let mut item = Item(Builder::new(&mut function, Function::ENTRY));
    let first = item.0.new_block();
    item.0.enter(first);
    let index = item.0.push(Op::Item, Scalar::I32, &[]);
    body(&mut item, index);
    sunda::opt::restarts::mark_restarts(&mut function, |function, inst| {
        function.parts(inst).0.clobbers().contains(&true)
    });
    pipeline::optimize(function).unwrap()
}
