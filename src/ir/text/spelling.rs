//! The name of every operation, attribute and field in the text form. The printer and the parser both come from here.

use std::fmt;

use heck::{ToSnakeCase, ToUpperCamelCase};

use super::syntax::{Named, ROUND, Record, Syntax, join, record, variants, with_parts};
use super::tokens::{Parsed, Tokens};
use crate::ir::{
    Action, Argument, Binary, Cause, Cell, Combiner, Condition, Deopt, Element, Frame, FrameState, Function,
    HeapLayout, HeapOp, Layout, Native, ObjectOp, Op, Operand, Region, Resource, Resumption, Saved, Scalar, Slot,
    StateValue, Step, Unary, Update, VirtualState,
};

variants! { Op, "an operation":
    Const(bits), Param, Select, Fma, Convert, Bitcast, FromHalf, ToHalf, Offset(element),

    Item, FirstItem, Undefined, Input(number), ThreeWay { on_nan }, Length, Data, Load { element, speculative, is_constant }, Store(element),
    Atomic { element, update, orders }, Guard(deopt), Poll, Operand(side), Fold, HasTotal, Apply(routine),
    Fence { is_full }, HasTeam, Leaf(side),

    Argument(argument), Get(variable), Set(variable), Splat, Iota, Any, Reduce(op), MaskToBits, BitsToMask,
    Read(element, region, layout), Write(element, region, layout), Modify { element, update, orders }, Call,
    CallRoutine(routine), Transpose(element), ReadPieces(element), WritePieces(element), Weave(element),
    Dot { left, right, masks_left, masks_right },
    Unzip { span, unit, first }, Lane(number), Prefetch(level), Shuffle(distance), FromWarps, Native(op);

    or Unary, Binary, Compare, Object, Heap
}
variants! { HeapOp, "an operation": Address, Elements(bytes), Narrow(promise), Decode, Share, Shadow }
variants! { Unary, "an operation": Not, Neg, Abs, Sqrt, Floor, Ceil, Rint, BitCount, LeadingZeros, TrailingZeros }
variants! { Binary, "a binary operation": Add, Sub, Mul, Div, And, Or, Xor, Shl, Shr, Ushr, Min, Max, UnsignedMin }
variants! { Condition, "a comparison": Eq, Lt, Le, Below, Unordered }
variants! { ObjectOp, "an operation":
    Access(slot, action), ClassOf(site), HashOf, New(class), NewArray(class, element), Budget(resource), Pack(saved),
    Unpack(saved), Draw, MayPublish, Watermark { is_loop }, Release
}
variants! { Native, "a native operation":
    Neg, Abs, Min, Max, Truncate, MulHigh, Reciprocal, Rotate, Pooled, ReadUnsignedByte(region), ThreadInBlock,
    BlockInGrid, BlockSize, Dot4 { masks_left, masks_right }, WriteCell(cell), Barrier, ReadCell(cell)
}

/// An operation's name, without its operands. The emitters use it where their language has the same.
impl fmt::Display for Op {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.print(""))
    }
}

variants! { Scalar, "a scalar type": Bool, I32, I64, F32, F64, Ref, Ptr }
variants! { Element, "an element type": I8, I16, U16, I32, I64, F32, F64, Ref, Oop, CompressedOop, Ptr }
variants! { Update, "an atomic update": Add, Min, Max, Exchange, CompareExchange }
variants! { Argument, "an argument": Launch, Worker, Begin, End, Parameter(position), Thread }
variants! { Region, "a region": Heap, Constant, Worker, Clock }
variants! { Layout, "a layout": Indexed, Strided(stride) }
variants! { Slot, "a field or an element": Field(field), Element(element) }
variants! { Action, "an action": Get { is_volatile }, Set { is_volatile }, Update(update) }
variants! { Resource, "a resource": Objects, Elements, Stack, Patience }
variants! { Step, "a step": Argument(position), Apply(op, scalar, operands) }
record! { Cell = Cell { offset: 0, stride: 0 }; "offset" offset, "stride" stride }
record! { Saved = Saved { suspension: 0, operand: 0 }; "suspension" suspension, "operand" operand }
record! { Combiner = Combiner { steps: Vec::new() }; "steps" steps }
record! { HeapLayout = HeapLayout::default();
    "null" null, "compressed" is_compressed, "base" base, "shift" shift, "compact_headers" has_compact_headers,
    "hash_shift" hash_shift
}
record! { Function = Function::new(1);
    "lanes" lanes, "draws" draws, "variables" variables, "combiner" combiner, "suspensions" suspensions,
    "empty_arrays" empty_arrays, "scratch" scratch, "heap" heap
}

variants! { Cause, "a cause":
    Throws, ThrowsLater, MayCatch, Uninitialized(class), Full(resource), NoClass, NewClass, NoHash, Publishes,
    Unreached { method, pc }, Unsupported(construct)
}
variants! { Resumption, "a resumption": Restart, Continue, Blocked(obstacle) }
variants! { StateValue, "an operand or an object": Operand(position), Virtual(position), Pinned(position) }
record! {
    Deopt = Deopt {
        cause: Cause::Throws,
        place: String::new(),
        resumption: Resumption::Restart,
        frame_state: FrameState::default(),
        suspended_after: Vec::new(),
    };
    "resumption" resumption, "at" place, "frames" frame_state.frames, "slots" frame_state.slots,
    "pinned" frame_state.pinned,
    "virtuals" frame_state.virtuals, "operands" frame_state.operands, "suspended_after" suspended_after
}
record! { FrameState = FrameState::default();
    "frames" frames, "slots" slots, "virtuals" virtuals, "operands" operands
}
record! { Frame = Frame { method: 0, pc: 0, local_count: 0, stack_depth: 0, live: Vec::new() };
    "method" method, "pc" pc, "locals" local_count, "stack" stack_depth, "live" live
}
record! {
    VirtualState = VirtualState { class: 0, is_virtual: 0, real: 0, identity: None, fields: None, values: Vec::new() };
    "class" class, "is_virtual" is_virtual, "real" real, "identity" identity, "fields" fields, "values" values
}
record! { Operand = Operand { scalar: Scalar::Bool, zone: None }; "type" scalar, "zone" zone }
