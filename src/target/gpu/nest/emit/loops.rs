//! The loops that a thread runs by itself, for all its copies together.

use super::{Copy, Emitter};
use crate::analysis::nest::{Axis, Statement};
use crate::ir::{Binary, Value};

impl Emitter<'_> {
    pub(super) fn run(&mut self, statements: &[Statement], copies: &mut [Copy]) {
        let nest = self.nest;
        for &statement in statements {
            match statement {
                Statement::Access(access) => self.access(access, copies),
                Statement::Loop(axis) if self.pinned.contains(axis) => self.run(&nest.loops[axis].body, copies),
                Statement::Loop(axis) if nest.loops[axis].range.is_none() => self.run_uncounted(axis, &mut copies[0]),
                Statement::Loop(axis) => self.run_counted(axis, copies),
            }
        }
    }

    /// `body` is given the counter and the carried values, and returns the next ones.
    pub(super) fn count(
        &mut self,
        [start, limit]: [Value; 2],
        step: u32,
        carried: &[Value],
        body: impl FnOnce(&mut Self, Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let params = self.code.begin_loop(&[&[start], carried].concat());
        let goes_on = self.code.less(params[0], limit);
        self.code.leave_unless(goes_on, &params);
        let mut nexts = body(self, params[0], &params[1..]);
        nexts.insert(0, self.code.with(Binary::Add, params[0], step));
        self.code.end(&nexts).split_off(1)
    }

    pub(super) fn bounds(&mut self, axis: Axis, copy: &mut Copy) -> [Value; 2] {
        let range = self.nest.range(axis);
        [range.start, range.limit].map(|bound| self.value(copy, bound))
    }

    /// The bounds, or an empty range where the loop is not reached.
    pub(super) fn bounds_if_reached(&mut self, axis: Axis, copy: &mut Copy) -> [Value; 2] {
        let ([start, limit], holds) =
            (self.bounds(axis, copy), self.value(copy, self.nest.loops[axis].predicate.value));
        let is_reached = self.code.binary(Binary::And, holds, copy.is_active);
        [start, self.code.select(is_reached, limit, start)]
    }

    fn run_counted(&mut self, axis: Axis, copies: &mut [Copy]) {
        let [mut start, limit] = match copies {
            [only] => self.bounds_if_reached(axis, only),
            _ => self.bounds(axis, &mut copies[0]),
        };
        let (stores, has_trips) = (self.promotable_stores(axis), self.code.less(start, limit));
        let mut state = Vec::new();
        for copy in copies.iter_mut() {
            state.extend(self.starts(axis, copy));
            let entered = &mut self.narrow(copy, has_trips);
            state.extend(stores.iter().map(|&store| self.load_if_active(store, entered)));
        }
        if self.tiles.as_ref().is_some_and(|tiles| tiles.tiling.axis == axis) {
            (start, state) = self.run_staged([start, limit], copies, &state);
        }
        let body = |this: &mut Self, counter, state: &[Value]| this.iterate(axis, counter, copies.to_vec(), state);
        let state = self.count([start, limit], 1, &state, body);
        for (copy, own) in
            copies.iter_mut().zip(state.chunks((self.nest.loops[axis].carried.len() + stores.len()).max(1)))
        {
            self.bind_results(axis, copy, own);
            let entered = &mut self.narrow(copy, has_trips);
            stores.iter().zip(&own[own.len() - stores.len()..]).for_each(|(&it, &last)| self.store(it, entered, last));
        }
    }

    /// One iteration. The state holds, for each copy in turn, its carried values and then its promoted elements.
    pub(super) fn iterate(&mut self, axis: Axis, counter: Value, mut copies: Vec<Copy>, state: &[Value]) -> Vec<Value> {
        let (data, mut state) = (&self.nest.loops[axis], state.iter().copied());
        let pointers = Vec::from_iter(self.promotable_stores(axis).into_iter().map(|it| self.nest.place(it).data));
        for copy in &mut copies {
            copy.values.insert(self.nest.range(axis).counter, counter);
            copy.values.extend(data.carried.iter().map(|carried| carried.param).zip(&mut state));
            copy.promoted.extend(pointers.iter().copied().zip(&mut state));
        }
        self.run(&data.body, &mut copies);
        let mut nexts = Vec::new();
        for copy in &mut copies {
            nexts.extend(self.nexts(axis, copy));
            nexts.extend(pointers.iter().map(|pointer| copy.promoted[pointer]));
        }
        nexts
    }

    /// No other copy runs beside one that has such a loop.
    fn run_uncounted(&mut self, axis: Axis, copy: &mut Copy) {
        let (data, mut starts) = (&self.nest.loops[axis], self.starts(axis, copy));
        starts[0] = self.code.binary(Binary::And, starts[0], copy.is_active);
        let mut inner = [copy.clone()];
        inner[0].values.extend(data.carried.iter().map(|carried| carried.param).zip(self.code.begin_loop(&starts)));
        self.run(&data.body, &mut inner);
        let nexts = self.nexts(axis, &mut inner[0]);
        self.code.leave_unless(nexts[0], &nexts);
        let results = self.code.end(&nexts);
        self.bind_results(axis, copy, &results);
    }

    pub(super) fn starts(&mut self, axis: Axis, copy: &mut Copy) -> Vec<Value> {
        self.nest.loops[axis].carried.iter().map(|carried| self.value(copy, carried.start)).collect()
    }

    pub(super) fn nexts(&mut self, axis: Axis, copy: &mut Copy) -> Vec<Value> {
        self.nest.loops[axis].carried.iter().map(|carried| self.value(copy, carried.next)).collect()
    }

    pub(super) fn bind_results(&self, axis: Axis, copy: &mut Copy, results: &[Value]) {
        copy.values.extend(self.nest.loops[axis].carried.iter().map(|it| it.result).zip(results.iter().copied()));
    }

    /// The same copy, which has work only where the condition holds too.
    pub(super) fn narrow(&mut self, copy: &Copy, condition: Value) -> Copy {
        Copy { is_active: self.code.binary(Binary::And, copy.is_active, condition), ..copy.clone() }
    }

    /// A store for each element that every iteration writes, if the loop touches nothing else through its pointer.
    fn promotable_stores(&self, axis: Axis) -> Vec<Value> {
        let (nest, within) = (self.nest, self.nest.within(axis));
        let serial = within - self.pinned;
        let is_fixed = |value: Value| nest.is_known(value) && !nest.axes(value).meets(serial);
        let mut stores = Vec::<Value>::new();
        for store in nest.accesses_in(within).filter(|&access| nest.is_store(access)) {
            let (place, predicate) = (nest.place(store), nest.sites[&store].predicate.value);
            let is_alike = |other: Value| {
                let site = &nest.sites[&other];
                let is_direct = nest.around(site.axis).find(|&each| !self.pinned.contains(each)) == Some(axis);
                is_direct && (nest.place(other).index, site.predicate.value) == (place.index, predicate)
            };
            if [place.data, place.index, predicate].into_iter().all(is_fixed)
                && !place.element.is_narrow()
                && nest.accesses_in(within).filter(|&other| nest.place(other).data == place.data).all(is_alike)
                && stores.iter().all(|&earlier| nest.place(earlier).data != place.data)
            {
                stores.push(store);
            }
        }
        stores
    }
}
