//! The name of every operation, attribute and field in the text form. The printer and the parser both come from here.

use super::syntax::{Named, ROUND, Record, Syntax, join, record, variants, with_parts};
use super::tokens::{Parsed, Tokens};
use crate::ir::{
    Action, Argument, Binary, Cause, Cell, Combiner, Condition, Deopt, Element, Frame, FrameState, Function, Layout,
    Native, ObjectOp, Op, Operand, Region, Resource, Resumption, Saved, Scalar, Slot, StateValue, Step, Unary, Update,
    VirtualState,
};

variants! { Op, "an operation":
    "const" Const(bits), "param" Param, "select" Select, "fma" Fma, "convert" Convert, "bitcast" Bitcast,
    "offset" Offset(element),

    "item" Item, "input" Input(number), "three_way" ThreeWay { on_nan }, "length" Length, "data" Data,
    "load" Load { element, speculative, is_constant }, "store" Store(element),
    "atomic" Atomic { element, update, orders }, "guard" Guard(deopt), "poll" Poll, "operand" Operand(side),
    "fold" Fold, "has_total" HasTotal, "apply" Apply(routine),

    "argument" Argument(argument), "get" Get(variable), "set" Set(variable), "splat" Splat, "iota" Iota, "any" Any,
    "reduce" Reduce(op), "mask_to_bits" MaskToBits, "bits_to_mask" BitsToMask, "read" Read(element, region, layout),
    "write" Write(element, region, layout), "modify" Modify { element, update, orders }, "call" Call,
    "call_routine" CallRoutine(routine), "transpose" Transpose(element), "read_pieces" ReadPieces(element),
    "write_pieces" WritePieces(element), "weave" Weave(element), "unzip" Unzip { span, unit, first },
    "first_lane" FirstLane, "prefetch" Prefetch, "shuffle" Shuffle(distance), "from_warps" FromWarps,
    "native" Native(op);

    or Unary, Binary, Compare, Object
}
variants! { Unary, "an operation":
    "not" Not, "neg" Neg, "abs" Abs, "sqrt" Sqrt, "floor" Floor, "ceil" Ceil, "rint" Rint, "bit_count" BitCount,
    "leading_zeros" LeadingZeros, "trailing_zeros" TrailingZeros
}
variants! { Binary, "a binary operation":
    "add" Add, "sub" Sub, "mul" Mul, "div" Div, "and" And, "or" Or, "xor" Xor, "shl" Shl, "shr" Shr, "ushr" Ushr,
    "min" Min, "max" Max, "unsigned_min" UnsignedMin
}
variants! { Condition, "a comparison": "eq" Eq, "lt" Lt, "le" Le, "below" Below, "unordered" Unordered }
variants! { ObjectOp, "an operation":
    "access" Access(slot, action), "class_of" ClassOf(site), "hash_of" HashOf, "new" New(class),
    "new_array" NewArray(class, element), "budget" Budget(resource), "pack" Pack(saved), "unpack" Unpack(saved),
    "draw" Draw
}
variants! { Native, "a native operation":
    "neg" Neg, "abs" Abs, "min" Min, "max" Max, "truncate" Truncate, "mul_high" MulHigh, "reciprocal" Reciprocal,
    "rotate" Rotate, "pooled" Pooled, "read_unsigned_byte" ReadUnsignedByte(region), "thread_in_block" ThreadInBlock,
    "block_size" BlockSize, "write_cell" WriteCell(cell), "barrier" Barrier, "read_cell" ReadCell(cell)
}

variants! { Scalar, "a scalar type": "bool" Bool, "i32" I32, "i64" I64, "f32" F32, "f64" F64, "ref" Ref, "ptr" Ptr }
variants! { Element, "an element type":
    "i8" I8, "i16" I16, "u16" U16, "i32" I32, "i64" I64, "f32" F32, "f64" F64, "ref" Ref, "ptr" Ptr
}
variants! { Update, "an atomic update":
    "add" Add, "min" Min, "max" Max, "exchange" Exchange, "compare_exchange" CompareExchange
}
variants! { Argument, "an argument":
    "launch" Launch, "worker" Worker, "begin" Begin, "end" End, "parameter" Parameter(position), "thread" Thread
}
variants! { Region, "a region": "heap" Heap, "constant" Constant, "worker" Worker, "clock" Clock }
variants! { Layout, "a layout": "indexed" Indexed, "strided" Strided(stride) }
variants! { Slot, "a field or an element": "field" Field(field), "element" Element(element) }
variants! { Action, "an action": "get" Get { is_volatile }, "set" Set { is_volatile }, "update" Update(update) }
variants! { Resource, "a resource": "objects" Objects, "elements" Elements, "stack" Stack, "patience" Patience }
variants! { Step, "a step": "argument" Argument(position), "apply" Apply(op, scalar, operands) }
record! { Cell = Cell { offset: 0, stride: 0 }; "offset" offset, "stride" stride }
record! { Saved = Saved { suspension: 0, operand: 0 }; "suspension" suspension, "operand" operand }
record! { Combiner = Combiner { steps: Vec::new() }; "steps" steps }
record! { Function = Function::new(1);
    "lanes" lanes, "draws" draws, "variables" variables, "combiner" combiner, "suspensions" suspensions
}

variants! { Cause, "a cause":
    "throws" Throws, "throws_later" ThrowsLater, "may_catch" MayCatch, "uninitialized" Uninitialized,
    "full" Full(resource), "no_class" NoClass, "unsupported" Unsupported(construct)
}
variants! { Resumption, "a resumption": "restart" Restart, "continue" Continue, "blocked" Blocked(obstacle) }
variants! { StateValue, "an operand or an object": "operand" Operand(position), "virtual" Virtual(position) }
record! {
    Deopt = Deopt {
        cause: Cause::Throws,
        place: String::new(),
        resumption: Resumption::Restart,
        frame_state: FrameState::default(),
        suspended_after: None,
    };
    "resumption" resumption, "at" place, "frames" frame_state.frames, "slots" frame_state.slots,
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
