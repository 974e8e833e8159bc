//! Walks one method's blocks, each after all that jump forward to it, and translates their control flow.

use rustc_hash::{FxHashMap, FxHashSet};

use super::method_analysis::MethodAnalysis;
use super::nesting::is_of_tree;
use super::state::Hidden;
use crate::bytecode::{Instruction, Kind, MethodId, Operands, Relation};
use crate::front::escape::merges::{Arrival, Expectation, Join, Variance, walks_virtual_objects};
use crate::front::escape::regions::Region;
use crate::front::{Activation, Arm, MAX_INSTRUCTIONS, Outcome, Site, Stop, Translator};
use crate::ir::{Block, Cause, Condition, Value};

/// The paths that have left translated blocks and wait for their targets.
#[derive(Default)]
pub struct Paths {
    forward: FxHashMap<usize, Vec<Arrival>>,
    loops: FxHashMap<usize, (Site, Join)>,
    /// In these states the method's slots have given way to its result.
    returns: Vec<Arrival>,
}

impl Paths {
    pub fn leads_to(&self, node: usize) -> bool {
        self.forward.contains_key(&node)
    }

    /// Lets the loops that any of these nodes head be translated again.
    pub fn forget_loops(&mut self, nodes: &[usize]) {
        self.loops.retain(|header, _| !nodes.contains(header));
    }
}

/// A loop that a recursion comes back into. Its header goes to `dispatch` if `target` is not zero.
#[derive(Clone, Copy)]
pub struct Reentry {
    pub header: Block,
    pub target: Value,
    pub dispatch: Block,
}

pub struct OpenLoop {
    /// The graph's node that heads the loop.
    pub node: usize,
    pub site: Site,
    pub reentry: Option<Reentry>,
    /// What the translation had spent before it.
    spent: usize,
    region: Region,
}

impl<'p> Translator<'p> {
    /// Translates a method's code in place. Its arguments are so many slots at the top, and are replaced by its result.
    pub fn inline(&mut self, id: MethodId, arguments: usize, subject: Option<Value>, is_library: bool) -> Outcome {
        let (method, _) = self.program.method(id);
        let code = method.code.as_ref().expect("callers check that there is code");
        let analysis = self.memory.analysis_of(self.program, id).ok_or_else(|| too_large(method.locate(0)))?;
        let base = self.state.slots.len() - arguments;
        self.state.slots.resize(base + code.local_count, None);
        let mut paths = Paths::default();
        self.activations.push(Activation {
            id,
            method: method.clone(),
            analysis: analysis.clone(),
            base,
            pc: 0,
            node: 0,
            loops: Vec::new(),
            subject,
            is_library,
        });
        if !self.recursions.is_empty() {
            self.count_instructions(code.instructions.len());
        }
        self.leave_for(0, &mut paths);
        self.translate_nodes(&analysis.graph.order, &code.instructions, &mut paths)?;
        self.activations.pop();
        self.merge_after(paths.returns)
    }

    /// Merges paths that have all finished the current instruction.
    pub fn merge_after(&mut self, arrivals: Vec<Arrival>) -> Outcome {
        // A deopt within what is to be replayed goes back to its start.
        let step = usize::from(self.replay.is_none());
        self.activations.last_mut().into_iter().for_each(|current| current.pc += step);
        let merged = self.merge(arrivals);
        self.activations.last_mut().into_iter().for_each(|current| current.pc -= step);
        merged
    }

    /// Translates the rest of the current instruction for each outcome of a condition.
    pub fn either(&mut self, condition: Value, arm: Arm<'_, 'p, bool>) -> Outcome {
        self.first_of(&[condition], &mut |this, index| arm(this, index == 0))
    }

    /// The same for the first of some conditions that holds, and then for none of them.
    pub fn first_of(&mut self, conditions: &[Value], arm: Arm<'_, 'p, usize>) -> Outcome {
        let mut arrivals = Vec::new();
        for (index, &condition) in conditions.iter().chain([&self.constants.yes.clone()]).enumerate() {
            let otherwise = match self.builder.function.bits_of(condition) {
                Some(0) => continue,
                Some(_) => None,
                None => Some((self.builder.fork(condition), self.state.clone())),
            };
            match arm(self, index) {
                Ok(()) if arrivals.is_empty() && otherwise.is_none() => return Ok(()),
                Ok(()) => arrivals.push((self.builder.block, self.state.clone())),
                Err(Stop::Deoptimized) => {}
                stop => return stop,
            }
            let Some(otherwise) = otherwise else { break };
            (self.builder.block, self.state) = otherwise;
        }
        self.merge_after(arrivals)
    }

    /// Translates those of the nodes that a path reaches, in order.
    pub fn translate_nodes(&mut self, nodes: &[usize], code: &[Instruction], paths: &mut Paths) -> Outcome {
        for &node in nodes {
            let is_header = self.current().analysis.graph.loops.contains_key(&node);
            if is_header {
                self.unroll(node, code, paths)?;
            }
            self.translate_node(node, is_header, code, paths)?;
        }
        Ok(())
    }

    pub fn translate_node(
        &mut self,
        index: usize,
        opens_loop: bool,
        code: &[Instruction],
        paths: &mut Paths,
    ) -> Outcome {
        match self.translate_until_stop(index, opens_loop, code, paths) {
            Err(Stop::Deoptimized) => Ok(()),
            outcome => outcome,
        }
    }

    fn translate_until_stop(
        &mut self,
        index: usize,
        opens_loop: bool,
        code: &[Instruction],
        paths: &mut Paths,
    ) -> Outcome {
        let analysis = &self.current().analysis.clone();
        let node = &analysis.graph.nodes[index];
        (self.current().node, self.current().pc) = (index, node.instructions.start);
        self.merge(paths.forward.remove(&index).unwrap_or_default())?;
        self.prune(&code[node.instructions.clone()], opens_loop)?;
        if opens_loop {
            self.open_loop(index, code, analysis, paths);
        }
        let is_tree = is_of_tree(&self.current().method);
        let is_of_jdk = self.current().method.class.starts_with("java/");
        for pc in node.instructions.clone() {
            self.current().pc = pc;
            self.spent += if self.current().is_library || is_tree { 1 } else { 8 };
            self.of_jdk += usize::from(is_of_jdk);
            if self.speculations.coverage.begin_pruning(self.spent / 8, self.of_jdk) {
                return Err(Stop::Invalidated);
            }
            if self.spent > 8 * MAX_INSTRUCTIONS {
                let may_shrink = self.roll_up() || self.inlined.share(self.speculations);
                return Err(if may_shrink { Stop::Invalidated } else { too_large(self.place()) });
            }
            match &code[pc] {
                Instruction::If { operands, relation, .. } => {
                    let condition = self.condition(*operands, *relation);
                    self.fork(condition, |this, holds| this.leave_for(node.successors[usize::from(!holds)], paths));
                }
                Instruction::Switch { cases, .. } => {
                    let key = self.state.pop(Kind::Int);
                    let ranges = key_ranges(cases, &node.successors);
                    self.spent += 8 * ranges.len();
                    self.search(key, &ranges, paths);
                }
                Instruction::Return(kind) => self.leave_method(*kind, paths),
                instruction => {
                    self.translate_instruction(instruction)?;
                    if pc + 1 == node.instructions.end {
                        self.leave_for(node.successors[0], paths);
                    }
                }
            }
        }
        Ok(())
    }

    fn open_loop(&mut self, header: usize, code: &[Instruction], analysis: &MethodAnalysis, paths: &mut Paths) {
        let nodes = analysis.graph.loops[&header].iter().chain([&header]);
        let instructions = nodes.flat_map(|&node| &code[analysis.graph.nodes[node].instructions.clone()]);
        let (base, site) = (self.current().base, self.site(header));
        let assigned: FxHashSet<usize> = instructions.filter_map(Instruction::assigned_local).collect();
        let is_assigned = |local: usize| local >= analysis.ahead[0].live.len() || assigned.contains(&local);
        // A landing has values of its own for all that was suspended, and the way to it passes none of those here.
        let is_reentered = !self.recursions.is_empty() && self.speculations.reentered.contains(&site);
        let variance = |slot: usize| match slot.checked_sub(base) {
            Some(local) if is_assigned(local) => Variance::Everything,
            _ if is_reentered => Variance::Computed,
            _ => Variance::Nothing,
        };
        let expectation = Expectation { is_loop: true, slot: &variance };
        let mut differences = self.speculations.loops.remove(&site).unwrap_or_default();
        let (before, entering) = (self.builder.block, self.state.clone());
        let join = self.join(vec![(before, entering.clone())], &expectation, &mut differences);
        self.note_counters(site, &entering);
        // The maths library loops only for huge operands; see `opt::mark_cold_blocks`.
        self.builder.function.blocks[before].is_cold = self.current().is_library;
        self.speculations.loops.insert(site, differences);

        let target = self.state.get(Hidden::Target);
        self.state.set(Hidden::Target, self.builder.int(0));
        let reentry = is_reentered.then(|| {
            let is_landing = self.builder.is_nonzero(target);
            let body = self.builder.fork(is_landing);
            let dispatch = std::mem::replace(&mut self.builder.block, body);
            Reentry { header: join.block, target, dispatch }
        });
        let (spent, region) = (self.spent, self.open_region(true));
        self.current().loops.push(OpenLoop { node: header, site, reentry, spent, region });
        paths.loops.insert(header, (site, join));
    }

    /// Translates any instruction but those that choose where to go next.
    fn translate_instruction(&mut self, instruction: &Instruction) -> Outcome {
        let method = self.current().method.clone();
        if let Some(fetcher) = instruction.probe_fetcher(&method.class) {
            return self.push_probes(fetcher);
        }
        let is_work = matches!(instruction, Instruction::Invoke(..) | Instruction::New(_));
        if is_work && self.is_about_to_throw() {
            return Err(self.leave(Cause::Throws, None));
        }
        if matches!(instruction, Instruction::GetField { .. } | Instruction::PutField { .. } | Instruction::Invoke(..))
        {
            let pc = self.current().pc;
            self.ask(|program, from| program.check_linkage(from, pc))?;
        }
        match instruction {
            Instruction::Nop | Instruction::Goto(_) => {}
            Instruction::Null => self.state.push(Kind::Reference, self.constants.null),
            Instruction::Number(number) => self.push_number(*number),
            Instruction::String(text) => self.push_string(text)?,
            Instruction::Class(name) => {
                let class = self.ask(|program, from| program.resolve_class(from, name))?;
                let literal = self.class_object(class);
                self.state.push(Kind::Reference, literal);
            }
            Instruction::Load(kind, local) => {
                let value = self.local(*local).expect("a local that is read is live");
                self.state.push(*kind, value);
            }
            Instruction::Store(kind, local) => *self.local(*local) = Some(self.state.pop(*kind)),
            Instruction::Increment(local, step) => self.increment(*local, *step),
            Instruction::Shuffle(shuffle) => shuffle.apply(&mut self.state.slots),
            Instruction::Arithmetic(kind, op) => self.arithmetic(*kind, *op)?,
            Instruction::Negate(kind) => self.negate(*kind),
            Instruction::Convert { from, to } => self.convert(*from, *to),
            Instruction::Compare { kind, on_nan } => self.three_way(*kind, *on_nan),
            Instruction::ArrayLoad(kind) => self.array_load(*kind)?,
            Instruction::ArrayStore(kind) => self.array_store(*kind)?,
            Instruction::ArrayLength => self.array_length()?,
            Instruction::GetField { field, is_static: true } => self.get_static(field)?,
            Instruction::GetField { field, .. } => self.get_field(field)?,
            Instruction::PutField { field, is_static: true } => self.put_static(field)?,
            Instruction::PutField { field, .. } => self.put_field(field)?,
            Instruction::Invoke(dispatch, method) => {
                if method.class == "java/lang/System" && method.name == "arraycopy" {
                    self.count_elements(self.state.peek(1));
                }
                self.invoke(*dispatch, method)?
            }
            Instruction::InvokeDynamic(site) => self.invoke_dynamic(site)?,
            Instruction::New(class) => self.new_object(class)?,
            Instruction::NewArray { class, dimensions } => {
                let class = self.ask(|program, from| program.resolve_class(from, class))?;
                self.new_array(class, *dimensions, *dimensions)?
            }
            Instruction::CheckCast(class) => self.check_cast(class)?,
            Instruction::InstanceOf(class) => self.instance_of(class)?,
            Instruction::Throw => return Err(self.leave(Cause::Throws, None)),
            Instruction::Monitor { enters } => self.monitor(*enters)?,
            Instruction::Constant(_) => {
                return Err(self.unsupported("a method handle, a method type or a dynamic constant".into()));
            }
            _ => return Err(self.unsupported("a jsr subroutine".into())),
        }
        Ok(())
    }

    /// Whether what is left of the method only prepares an exception, which is the JVM's work.
    fn is_about_to_throw(&mut self) -> bool {
        let current = self.current();
        let is_in_loop =
            |(header, body): (&usize, &Vec<usize>)| *header == current.node || body.contains(&current.node);
        !current.analysis.ahead[current.pc].may_return && !current.analysis.graph.loops.iter().any(is_in_loop)
    }

    fn condition(&mut self, operands: Operands, relation: Relation) -> Value {
        let right = match operands {
            Operands::IntAndZero => self.builder.int(0),
            Operands::ReferenceAndNull => self.constants.null,
            Operands::Ints | Operands::References => self.state.pop(Kind::Int),
        };
        let left = self.state.pop(Kind::Int);
        let test = match relation {
            _ if operands == Operands::References => self.are_same(left, right),
            _ if operands == Operands::ReferenceAndNull => {
                let is_present = self.is_present(left);
                self.builder.not(is_present)
            }
            Relation::Eq | Relation::Ne => self.builder.compare(Condition::Eq, left, right),
            Relation::Lt | Relation::Ge => self.builder.compare(Condition::Lt, left, right),
            Relation::Gt | Relation::Le => self.builder.compare(Condition::Lt, right, left),
        };
        if matches!(relation, Relation::Eq | Relation::Lt | Relation::Gt) { test } else { self.builder.not(test) }
    }

    /// Calls `arm` in a block of its own, and on a state of its own, for each outcome that the condition can have.
    fn fork(&mut self, condition: Value, mut arm: impl FnMut(&mut Self, bool)) {
        if let Some(holds) = self.builder.function.bits_of(condition) {
            return arm(self, holds != 0);
        }
        let otherwise = (self.builder.fork(condition), self.state.clone());
        arm(self, true);
        (self.builder.block, self.state) = otherwise;
        arm(self, false);
    }

    /// A switch as a binary search.
    fn search(&mut self, key: Value, ranges: &[(i32, usize)], paths: &mut Paths) {
        if let [(_, node)] = ranges {
            return self.leave_for(*node, paths);
        }
        let (low, high) = ranges.split_at(ranges.len() / 2);
        let is_low = self.builder.compare_with(Condition::Lt, key, high[0].0.into());
        self.fork(is_low, |this, holds| this.search(key, if holds { low } else { high }, paths));
    }

    pub fn drop_dead_locals(&mut self, pc: usize) {
        let current = self.activations.last().expect("locals belong to a method");
        current.analysis.ahead[pc].live.zeroes().for_each(|local| self.state.slots[current.base + local] = None);
        self.state.forget_unreachable();
    }

    fn leave_for(&mut self, node: usize, paths: &mut Paths) {
        let pc = self.current().analysis.graph.nodes[node].instructions.start;
        self.current().pc = pc;
        self.drop_dead_locals(pc);
        let Some((site, header)) = paths.loops.get(&node) else {
            return paths.forward.entry(node).or_default().push((self.builder.block, self.state.clone()));
        };
        let open = self.current().loops.iter().find(|open| open.node == node).expect("its header has been translated");
        let (before, region) = (open.spent, open.reentry.is_none().then_some(open.region));
        self.count_instructions(self.spent.saturating_sub(before) / 8);
        self.note_steps(&self.builder.function.blocks[header.block].params.clone());
        let mut differences = self.speculations.loops.remove(site).unwrap_or_default();
        // Fitting may allocate, and so comes first.
        let mut args = self.fit(header, &mut differences);
        if args.is_some() && region.is_some_and(|region| self.close_region(region)) {
            args = self.fit(header, &mut differences);
        }
        match args {
            Some(args) => self.builder.jump(header.block, &args),
            None => self.is_invalidated = true,
        }
        if walks_virtual_objects(&differences) {
            self.unrolling.walks.push(*site);
        }
        self.speculations.loops.insert(*site, differences);
    }

    fn leave_method(&mut self, kind: Option<Kind>, paths: &mut Paths) {
        // The root's result goes where no virtual object can.
        if kind == Some(Kind::Reference) && self.activations.len() == 1 {
            self.real_at(1);
        }
        if self.returns_to_landing() {
            return self.return_to_landing();
        }
        let result = kind.zip(self.current().method.signature.result).map(|(kind, declared)| {
            let result = self.state.pop(kind);
            (kind, self.narrow(declared, result))
        });
        let base = self.current().base;
        self.state.slots.truncate(base);
        result.inspect(|&(kind, result)| self.state.push(kind, result));
        let arrival = (self.builder.block, self.state.clone());
        if self.is_in_procedure() { self.leave_recursion(arrival) } else { paths.returns.push(arrival) }
    }
}

fn too_large(place: String) -> Stop {
    let limit = format!("{MAX_INSTRUCTIONS} bytecode instructions after inlining");
    Stop::Refused(crate::front::Refusal::Limit { limit, place })
}

/// Splits the ints into ranges that go to one node, each given by its lowest key. The default node comes last.
fn key_ranges(cases: &[(i32, usize)], nodes: &[usize]) -> Vec<(i32, usize)> {
    let default = nodes[cases.len()];
    let mut ranges = vec![(i32::MIN, default)];
    for (&(key, _), &node) in cases.iter().zip(nodes) {
        ranges.pop_if(|last| last.0 == key);
        ranges.push((key, node));
        ranges.extend(key.checked_add(1).map(|next| (next, default)));
    }
    ranges.dedup_by_key(|range| range.1);
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn switch_ranges_cover_every_int_once() {
        let cases = [(i32::MIN, 0), (3, 0), (4, 0), (5, 0), (i32::MAX, 0)];
        assert_eq!(
            key_ranges(&cases, &[1, 2, 2, 3, 4, 9]),
            [(i32::MIN, 1), (i32::MIN + 1, 9), (3, 2), (5, 3), (6, 9), (i32::MAX, 4)]
        );
    }
}
