//! Walks one method's blocks, each after all that jump forward to it, and translates their control flow.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::outline::Outline;
use super::state::{Join, State};
use super::{Activation, MAX_INSTRUCTIONS, Stop, Translator};
use crate::bytecode::{Instruction, Kind, MethodId, Operands, Relation};
use crate::ir::{Block, Condition, Scalar, Value};

/// The paths that have left translated blocks and wait for their targets.
#[derive(Default)]
struct Paths {
    forward: FxHashMap<usize, Vec<(Block, State)>>,
    loops: FxHashMap<usize, Join>,
    /// The slots of these states hold the result alone.
    returns: Vec<(Block, State)>,
}

impl Translator<'_> {
    /// Translates a method's code in place, from a state that holds its arguments.
    ///
    /// Returns a state whose slots hold the result, if there is one.
    pub(super) fn inline(
        &mut self,
        id: MethodId,
        mut state: State,
        subject: Option<Value>,
        is_library: bool,
    ) -> Result<State, Stop> {
        let (method, _) = self.program.method(id);
        let code = method.code.as_ref().expect("callers check that there is code");
        let outline = match self.outlines.get(&id) {
            Some(known) => known.clone(),
            None => Rc::new(Outline::of(&method).ok_or_else(|| too_large(method.locate(0)))?),
        };
        self.outlines.insert(id, outline.clone());
        state.slots.resize(code.local_count, None);
        let mut paths = Paths::default();
        self.activations.push(Activation {
            id,
            method: method.clone(),
            outline: outline.clone(),
            pc: 0,
            state,
            subject,
            is_library,
        });
        self.leave_for(0, &mut paths);
        for &node in &outline.graph.order {
            if let Err(refused @ Stop::Refused(_)) = self.translate_node(node, &code.instructions, &outline, &mut paths)
            {
                return Err(refused);
            }
        }
        self.activations.pop();
        if paths.returns.is_empty() { Err(Stop::Exited) } else { Ok(State::merge(&mut self.builder, paths.returns)) }
    }

    fn translate_node(
        &mut self,
        index: usize,
        code: &[Instruction],
        outline: &Outline,
        paths: &mut Paths,
    ) -> Result<(), Stop> {
        let arrivals = paths.forward.remove(&index).ok_or(Stop::Exited)?;
        let nodes = &outline.graph.nodes;
        let mut state = State::merge(&mut self.builder, arrivals);
        if let Some(body) = outline.graph.loops.get(&index) {
            let instructions = body.iter().chain([&index]).flat_map(|&node| &code[nodes[node].instructions.clone()]);
            let assigned: FxHashSet<usize> = instructions.filter_map(Instruction::assigned_local).collect();
            let local_count = outline.ahead[0].live.len();
            let (header, inside) =
                Join::new(&mut self.builder, &state, |slot| slot >= local_count || assigned.contains(&slot));
            header.enter(&mut self.builder, &state);
            (self.builder.block, state) = (header.block, inside);
            paths.loops.insert(index, header);
        }
        *self.state() = state;

        let successors = &nodes[index].successors;
        for pc in nodes[index].instructions.clone() {
            self.current().pc = pc;
            self.spent += if self.current().is_library { 1 } else { 8 };
            if self.spent > 8 * MAX_INSTRUCTIONS {
                return Err(too_large(self.place()));
            }
            match &code[pc] {
                Instruction::If { operands, relation, .. } => {
                    let condition = self.condition(*operands, *relation);
                    self.fork(condition, |this, holds| this.leave_for(successors[usize::from(!holds)], paths));
                }
                Instruction::Switch { cases, .. } => {
                    let key = self.state().pop(Kind::Int);
                    let ranges = key_ranges(cases, successors);
                    self.spent += 8 * ranges.len();
                    self.search(key, &ranges, paths);
                }
                Instruction::Return(kind) => self.leave_method(*kind, paths),
                instruction => {
                    self.translate_instruction(instruction)?;
                    if pc + 1 == nodes[index].instructions.end {
                        self.leave_for(successors[0], paths);
                    }
                }
            }
        }
        Ok(())
    }

    /// Everything but the instructions that choose where to go next.
    fn translate_instruction(&mut self, instruction: &Instruction) -> Result<(), Stop> {
        match instruction {
            Instruction::Nop | Instruction::Goto(_) => {}
            Instruction::Null => {
                let null = self.builder.number(Scalar::Ref, 0);
                self.state().push(Kind::Reference, null);
            }
            Instruction::Number(number) => self.push_number(*number),
            Instruction::String(text) => self.push_string(text)?,
            Instruction::Load(kind, local) => {
                let value = self.state().slots[*local].expect("a local that is read is live");
                self.state().push(*kind, value);
            }
            Instruction::Store(kind, local) => self.state().slots[*local] = Some(self.state().pop(*kind)),
            Instruction::Increment(local, step) => self.increment(*local, *step),
            Instruction::Shuffle(shuffle) => shuffle.apply(&mut self.state().slots),
            Instruction::Arithmetic(kind, op) => self.arithmetic(*kind, *op)?,
            Instruction::Negate(kind) => self.negate(*kind),
            Instruction::Convert { from, to } => self.convert(*from, *to),
            Instruction::Compare { kind, on_nan } => self.three_way(*kind, *on_nan),
            Instruction::ArrayLoad(kind) => self.array_load(*kind)?,
            Instruction::ArrayStore(kind) => self.array_store(*kind)?,
            Instruction::ArrayLength => self.array_length()?,
            Instruction::GetField { field, is_static } => self.get_field(field, *is_static)?,
            Instruction::Invoke(dispatch, method) => self.invoke(*dispatch, method)?,
            Instruction::CheckCast(class) => self.check_cast(class)?,
            Instruction::InstanceOf(class) => self.instance_of(class)?,
            other => return Err(self.unsupported(describe(other))),
        }
        Ok(())
    }

    fn condition(&mut self, operands: Operands, relation: Relation) -> Value {
        let right = match operands {
            Operands::IntAndZero => self.builder.int(0),
            Operands::ReferenceAndNull => self.builder.number(Scalar::Ref, 0),
            Operands::Ints | Operands::References => self.state().pop(Kind::Int),
        };
        let left = self.state().pop(Kind::Int);
        let test = match relation {
            Relation::Eq | Relation::Ne => self.builder.compare(Condition::Eq, left, right),
            Relation::Lt | Relation::Ge => self.builder.compare(Condition::Lt, left, right),
            Relation::Gt | Relation::Le => self.builder.compare(Condition::Lt, right, left),
        };
        if matches!(relation, Relation::Eq | Relation::Lt | Relation::Gt) { test } else { self.builder.not(test) }
    }

    /// Calls `arm` in a block of its own for each outcome that the condition can have.
    fn fork(&mut self, condition: Value, mut arm: impl FnMut(&mut Self, bool)) {
        if let Some(holds) = self.builder.function.bits_of(condition) {
            return arm(self, holds != 0);
        }
        let (if_true, if_false) = (self.builder.new_block(), self.builder.new_block());
        self.builder.branch(condition, if_true, if_false);
        for (block, holds) in [(if_true, true), (if_false, false)] {
            self.builder.block = block;
            arm(self, holds);
        }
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

    fn leave_for(&mut self, node: usize, paths: &mut Paths) {
        let Activation { outline, state, .. } = self.current();
        let mut state = state.clone();
        state.drop_dead_locals(&outline.ahead[outline.graph.nodes[node].instructions.start].live);
        match paths.loops.get(&node) {
            Some(header) => header.enter(&mut self.builder, &state),
            None => paths.forward.entry(node).or_default().push((self.builder.block, state)),
        }
    }

    fn leave_method(&mut self, kind: Option<Kind>, paths: &mut Paths) {
        let mut returned = State { slots: Vec::new(), random: self.state().random };
        if let (Some(kind), Some(declared)) = (kind, self.current().method.signature.result) {
            let result = self.state().pop(kind);
            returned.push(kind, self.narrow(declared, result));
        }
        paths.returns.push((self.builder.block, returned));
    }
}

fn too_large(place: String) -> Stop {
    let limit = format!("{MAX_INSTRUCTIONS} bytecode instructions after inlining");
    Stop::Refused(super::Refusal::Limit { limit, place })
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

fn describe(unsupported: &Instruction) -> String {
    match unsupported {
        Instruction::New(class) => format!("an allocation of {}", class.replace('/', ".")),
        Instruction::NewArray { .. } => "an allocation of an array".into(),
        Instruction::PutField { field, .. } => format!("a write to the field {}", field.name),
        Instruction::Throw => "a throw".into(),
        Instruction::Monitor => "a synchronized block".into(),
        Instruction::Class(_) => "a class literal".into(),
        Instruction::InvokeDynamic(site) => format!("invokedynamic ({})", site.name),
        Instruction::Constant(_) => "a method handle, a method type or a dynamic constant".into(),
        _ => "a jsr subroutine".into(),
    }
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
