//! Superword-level parallelism for trees, in a kernel without lanes. Where one operation combines sixteen like terms in
//! pairs, as a nested reduction does, the terms are computed in one vector, and each level of the tree is one
//! operation on that. Every operation keeps its operands, so a sum of floats keeps its bits.
//!
//! It takes a scalar kernel whose guards are branches, and looks at one block at a time. So it finds most in loops that
//! have lost their bounds checks. Afterwards the function has dead code. For a tree of four, in outline:
//!
//! ```text
//! s = add (add a[k], a[k + 1]), (add a[k + 2], a[k + 3])   =>   v = read(strided) a, k
//!                                                               v = add (even lanes of v), (odd lanes of v)
//!                                                               v = add (even lanes of v), (odd lanes of v)
//!                                                               s = lane(0) v
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Binary, Block, Builder, Flow, Function, Layout, Linear, Op, Scalar, Type, Value};

const HEIGHT: u32 = 4;
const LEAVES: usize = 1 << HEIGHT;
/// Bounds the recursion into a term.
const MAX_DEPTH: usize = 64;

/// A value for each lane.
type Bundle = [Value; LEAVES];

pub fn pack_trees(function: &mut Function) {
    for block in Flow::of(function).order {
        // What may be computed again at the current instruction, since no effect lies between.
        let mut movable = FxHashSet::default();
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            if let Some((op, leaves)) = tree_under(function, inst) {
                pack(function, block, &movable, inst, op, leaves);
            }
            function.blocks[block].insts.push(inst);
            if function.values[inst].op.has_effect() {
                movable.clear();
            } else {
                movable.insert(inst);
            }
        }
    }
}

/// The operation and the leaves, from left to right, if this is the root of a full tree.
fn tree_under(function: &Function, root: Value) -> Option<(Binary, Bundle)> {
    let Op::Binary(op) = function.values[root].op else { return None };
    let operands = |&node: &Value| (function.values[node].op == Op::Binary(op)).then(|| function.parts(node).1);
    let mut level = vec![root];
    for _ in 0..HEIGHT {
        level = level.iter().map(operands).collect::<Option<Vec<_>>>()?.concat();
    }
    Some((op, level.try_into().ok()?)).filter(|_| function.ty(root).scalar != Scalar::Bool)
}

/// Redefines the root, unless the leaves are not alike.
fn pack(function: &mut Function, block: Block, movable: &FxHashSet<Value>, root: Value, op: Binary, leaves: Bundle) {
    let count = function.blocks[block].insts.len();
    let mut packer = Packer { builder: Builder::new(function, block), movable, packed: FxHashMap::default() };
    let Some(mut nodes) = packer.vector_of(leaves, 0) else { return function.blocks[block].insts.truncate(count) };
    let builder = &mut packer.builder;
    // Each node stays in the lane of its first leaf, so the lower levels move nothing between parts of a register.
    for unit in (0..HEIGHT).map(|level| 1 << level) {
        let unzip = Op::Unzip { span: 2 * unit, unit, first: 1 };
        let right = builder.push_verbatim(unzip, builder.ty(nodes), &[nodes; 2]);
        nodes = builder.binary(op, nodes, right);
    }
    function.redefine(root, Op::Lane(0), &[nodes]);
    function.lanes = LEAVES as u32;
}

struct Packer<'f> {
    builder: Builder<'f>,
    movable: &'f FxHashSet<Value>,
    packed: FxHashMap<Bundle, Value>,
}

impl Packer<'_> {
    fn vector_of(&mut self, bundle: Bundle, depth: usize) -> Option<Value> {
        if let Some(&known) = self.packed.get(&bundle) {
            return Some(known);
        }
        let (function, first) = (&*self.builder.function, bundle[0]);
        let (op, ty) = (function.values[first].op, Type::vector(function.ty(first).scalar));
        let operands = |position: usize| bundle.map(|each| function.values[each].args[position]);
        let is_like = |&each: &Value| {
            (function.values[each].op, function.ty(each)) == (op, function.ty(first))
                && self.movable.contains(&each)
                && function.ty(function.values[each].args[0]) == function.ty(function.values[first].args[0])
        };
        let vector = match op {
            _ if depth == MAX_DEPTH
                || function.ty(first).is_vector
                || matches!(ty.scalar, Scalar::Ref | Scalar::Ptr) =>
            {
                return None;
            }
            _ if bundle == [first; LEAVES] => self.builder.splat(first),
            _ if counts_up(function, bundle) => {
                let (start, steps) = (self.builder.splat(first), self.builder.push(Op::Iota, ty, &[]));
                self.builder.binary(Binary::Add, start, steps)
            }
            Op::Read(element, region, Layout::Indexed) if bundle.iter().all(is_like) => {
                let (pointers, indices) = (operands(0), operands(1));
                if pointers != [pointers[0]; LEAVES] || !counts_up(function, indices) {
                    return None;
                }
                self.builder.push(Op::Read(element, region, Layout::Strided(1)), ty, &[pointers[0], indices[0]])
            }
            _ if is_lanewise(op) && bundle.iter().all(is_like) => {
                let bundles = Vec::from_iter((0..function.values[first].args.len()).map(operands));
                let args =
                    bundles.into_iter().map(|each| self.vector_of(each, depth + 1)).collect::<Option<Vec<_>>>()?;
                self.builder.push(op, ty, &args)
            }
            _ => return None,
        };
        self.packed.insert(bundle, vector);
        Some(vector)
    }
}

fn is_lanewise(op: Op) -> bool {
    use Op::*;
    matches!(op, Unary(_) | Binary(_) | Compare(_) | Select | Fma | Convert | Bitcast | FromHalf | ToHalf)
}

/// Whether they are ints, each one more than the last.
fn counts_up(function: &Function, bundle: Bundle) -> bool {
    let first = Linear::of(function, bundle[0]);
    let is_at = |(value, distance)| Linear::of(function, value).distance_from(&first) == Some(distance);
    function.ty(bundle[0]) == Scalar::I32.into() && bundle.into_iter().zip(0..).all(is_at)
}
