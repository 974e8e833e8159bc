//! The inspector's tests of a plan's provisos: that arrays, or ranges of elements, do not overlap.

use super::Emitter;
use super::values::Point;
use crate::abi::cpu::worker;
use crate::analysis::nest::{Axes, Axis, Place, Proviso};
use crate::ir::{Binary, Condition, Op, Scalar, Unary, Value};
use crate::target::cpu::kernel;

impl Emitter<'_> {
    /// The loops for each of whose iterations a proviso is tested.
    pub(super) fn visited_for(&mut self, proviso: &Proviso) -> Axes {
        let nest = self.nest;
        match *proviso {
            Proviso::OtherArrays { arrays, scope, .. } => {
                let axes: Axes =
                    arrays.iter().flat_map(|&(data, length)| [nest.axes(data), nest.axes(length)]).collect();
                if axes.meets(scope) { Axes::NONE } else { axes }
            }
            Proviso::WithinRow { .. } => Axes::NONE,
            Proviso::OtherElements { accesses, scope, .. } => {
                let axes: Axes = accesses.iter().map(|&access| nest.address_axes(access)).collect();
                let visited = (axes | self.behind(axes)) - scope;
                self.require_few_visits(visited | nest.axes(nest.place(accesses[1]).data));
                visited
            }
        }
    }

    /// A condition that, when true, means that a proviso holds.
    pub(super) fn proof_of(&mut self, proviso: &Proviso) -> Value {
        match *proviso {
            Proviso::OtherArrays { arrays, bytes, scope } => self.are_other_arrays(arrays, bytes, scope),
            Proviso::WithinRow { axis, stride, ref factors, coefficient } => {
                let mut row = self.code.long(coefficient);
                for &factor in factors {
                    let factor = self.long(factor, Point::default());
                    row = self.code.binary(Binary::Mul, row, factor);
                }
                let (row, size) = (self.code.pure(Op::Unary(Unary::Abs), Scalar::I64, &[row]), self.size(axis));
                let steps = self.code.binary_with(Binary::Sub, size, 1);
                let distance = self.code.binary_with(Binary::Mul, steps, stride.abs());
                self.code.less(distance, row)
            }
            Proviso::OtherElements { accesses, scope, in_step } => self.are_other_elements(accesses, scope, in_step),
        }
    }

    fn are_other_arrays(&mut self, arrays: [(Value, Value); 2], bytes: u32, scope: Axes) -> Value {
        let nest = self.nest;
        if arrays.iter().any(|&(data, _)| nest.axes(data).meets(scope)) {
            return self.are_other_rows(arrays.map(|(data, _)| data));
        } else if arrays.iter().all(|&(data, _)| nest.is_whole(data)) {
            let [a, b] = arrays.map(|(data, _)| self.scalar(data));
            let is_same = self.code.compare(Condition::Eq, a, b);
            return self.code.not(is_same);
        }
        let ranges = arrays.map(|(data, length)| {
            let (first, length) = (self.code.long(0), self.long(length, Point::default()));
            let last = self.code.binary_with(Binary::Sub, length, 1);
            self.addresses(data, [first, last], bytes)
        });
        self.are_apart(ranges)
    }

    /// Whether no array is in both tables. The launcher finds that out with a hash table.
    fn are_other_rows(&mut self, pointers: [Value; 2]) -> Value {
        let mut args = vec![self.code.here(|builder| kernel::worker_value(builder, worker::ARE_DISJOINT, Scalar::Ptr))];
        for data in pointers {
            let table = self.workspace.tables.get(&data).copied().unwrap_or_else(|| {
                let (only, zero) = (self.scalar(data), self.code.long(0));
                let slot = self.code.here(|builder| kernel::worker_word(builder, kernel::scratch(0)));
                self.code.here(|builder| kernel::write_worker(builder, slot, zero, only));
                slot
            });
            args.extend([table, self.volume(self.nest.axes(data))]);
        }
        self.code.here(|builder| {
            let answer = builder.push(Op::Call, Scalar::I64, &args);
            builder.is_nonzero(answer)
        })
    }

    fn are_other_elements(&mut self, [fixed, moving]: [Value; 2], scope: Axes, in_step: Option<Axis>) -> Value {
        let Some((reach, is_sound)) = self.reach(fixed) else { return self.code.truth(false) };
        self.visit(self.nest.axes(self.nest.place(moving).data) & scope, false, &mut |this| {
            let Some((other, is_sound)) = this.reach(moving) else { return this.is_hopeless = true };
            let mut reasons = vec![this.are_apart([reach, other])];
            if let Some((now, _)) = in_step.and_then(|_| this.reach(fixed)) {
                reasons.push(this.code.compare(Condition::Eq, now[0], other[0]));
            }
            let is_safe = this.code.any(reasons);
            let is_safe = this.code.all([is_safe, is_sound]);
            this.require(is_safe);
        });
        is_sound
    }

    /// The addresses of the first and the last byte that an access may touch, and the condition that they are right.
    fn reach(&mut self, access: Value) -> Option<([Value; 2], Value)> {
        let Place { element, data, index, .. } = self.nest.place(access);
        let (indices, is_sound) = self.bound(&[], |it| it.int(index));
        Some((self.addresses(data, [indices.low, indices.high], element.bytes()), is_sound))
    }

    /// The first and the last byte of a range of elements.
    fn addresses(&mut self, data: Value, indices: [Value; 2], bytes: u32) -> [Value; 2] {
        let data = self.scalar(data);
        let start = self.code.pure(Op::Bitcast, Scalar::I64, &[data]);
        let [first, last] = indices.map(|index| {
            let offset = self.code.binary_with(Binary::Mul, index, bytes.into());
            self.code.binary(Binary::Add, start, offset)
        });
        [first, self.code.binary_with(Binary::Add, last, (bytes - 1).into())]
    }

    fn are_apart(&mut self, [a, b]: [[Value; 2]; 2]) -> Value {
        let orders = [self.code.less(a[1], b[0]), self.code.less(b[1], a[0])];
        self.code.any(orders)
    }
}
