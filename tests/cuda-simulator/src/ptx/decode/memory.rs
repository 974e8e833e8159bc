//! Moves, addresses, loads, stores and atomics.

use super::*;
use crate::ptx::parse::Symbol;
use crate::ptx::program::{Access, Atomic, Op, Space, slots};
use Type::{B8, B16, B32, B64, Pred, U32, U64};

const SCOPES: [&str; 3] = ["cta", "gpu", "sys"];

impl Instruction<'_, '_, '_> {
    pub(super) fn mov(&mut self) -> Parsed {
        let ty = Some(self.ty()?).filter(|ty| ty.bytes() != 1).ok_or("unexpected type")?;
        let source = match self.exactly()? {
            [Operand::Vector(parts), whole] => return self.unpack(ty, parts, whole),
            [_, Operand::Vector(parts)] => self.pack(ty, parts)?,
            [_, source] => match (self.body.special(source, ty), self.body.address_of(source)) {
                (Some(special), _) => special,
                (_, Some((address, space))) if ty.takes(U64) || ty.takes(U32) && space.window() != 0 => address,
                _ => self.body.source(source, ty)?,
            },
        };
        self.finish(COPY, ty, &[source])
    }

    fn pack(&mut self, ty: Type, parts: &[Operand]) -> Parsed<Slot> {
        let part_type = part_of(ty, parts.len())?;
        let (mut whole, width) = (self.body.constant(0), self.body.constant(8 * part_type.bytes() as u64));
        for part in parts.iter().rev() {
            let part = self.body.source(part, part_type)?;
            whole =
                self.body.step(|high, low, width| high << width | low & !(u64::MAX << width), &[whole, part, width]);
        }
        Ok(whole)
    }

    fn unpack(&mut self, ty: Type, parts: &[Operand], whole: &Operand) -> Parsed {
        let (part_type, whole) = (part_of(ty, parts.len())?, self.body.source(whole, ty)?);
        for (position, part) in parts.iter().enumerate() {
            let to = self.body.destination_or_sink(part, part_type)?;
            let shift = self.body.constant((8 * part_type.bytes() * position) as u64);
            self.body.compute(|whole, shift, _| whole >> shift, to, &[whole, shift]);
        }
        Ok(())
    }

    fn space(&mut self) -> Space {
        match self.one_of(&["global", "const", "shared", "local", "param"]) {
            None => Space::Generic,
            Some("global") => Space::Global,
            Some("const") => Space::Const,
            Some("shared") => Space::Shared,
            Some("local") => Space::Local,
            Some(_) => Space::Param,
        }
    }

    fn addressable_space(&mut self) -> Parsed<Space> {
        let space = Some(self.space()).filter(|space| !matches!(space, Space::Generic | Space::Param));
        space.ok_or("a state space is required".into())
    }

    pub(super) fn convert_address(&mut self) -> Parsed {
        let (leaves_generic, space, [_, source]) = (self.flag("to"), self.addressable_space()?, self.exactly()?);
        self.required(&["u64"])?;
        let address = match self.body.address_of(source) {
            Some((address, declared)) if declared == space && !leaves_generic => address,
            _ => self.body.source(source, U64)?,
        };
        let shift = self.body.constant(if leaves_generic { space.window().wrapping_neg() } else { space.window() });
        self.finish(|address, shift, _| address.wrapping_add(shift), U64, &[address, shift])
    }

    pub(super) fn test_space(&mut self) -> Parsed {
        let compute: Compute = match self.addressable_space()? {
            Space::Global => |address, _, _| (Space::of(address).0 == Space::Global).into(),
            Space::Shared => |address, _, _| (Space::of(address).0 == Space::Shared).into(),
            Space::Local => |address, _, _| (Space::of(address).0 == Space::Local).into(),
            _ => return Err("the simulator does not tell constant addresses from global ones".into()),
        };
        self.simple(compute, Pred, &[U64])
    }

    /// The first of `count` elements at an address.
    fn access(&mut self, operand: &Operand, space: Space, ty: Type, count: usize) -> Parsed<Access> {
        let &Operand::Address(name, offset) = operand else {
            return Err("arguments mismatch: expected an address".into());
        };
        let total = Some(ty.bytes() * count).filter(|total| (1..=16).contains(total)).ok_or("unexpected type")?;
        let symbol = name.map(|name| self.body.parser.find(name)).transpose()?;
        if let Some(
            Symbol::Static { space: Space::Param, bytes, .. } | Symbol::Framed { space: Space::Param, bytes, .. },
        ) = symbol
            && !(0..=bytes as i64 - total as i64).contains(&offset)
        {
            return Err(format!("{total} bytes at offset {offset} are outside a parameter of {bytes}"));
        }
        let in_function = if space == Space::Param && !self.body.function.is_entry { Space::Local } else { space };
        let (base, start, space) = match symbol {
            None => (self.body.constant(0), 0, space),
            Some(Symbol::Register(ty, slot)) if U64.takes(ty) => (slot, 0, in_function),
            Some(Symbol::Register(ty, slot)) if U32.takes(ty) && !matches!(space, Space::Generic | Space::Global) => {
                (self.body.step(|address, _, _| (address as u32).into(), &[slot]), 0, in_function)
            }
            Some(Symbol::Static { space: declared, address, .. })
                if declared == space || space == Space::Generic && declared != Space::Param =>
            {
                (self.body.constant(address), 0, declared)
            }
            Some(Symbol::Framed { space: declared, offset, .. }) if declared == space || space == Space::Generic => {
                (slots::FRAME as Slot, offset as i64, Space::Local)
            }
            _ => return Err(format!("'{}' is no address in {space:?} memory", name.unwrap_or_default())),
        };
        let offset = i32::try_from(offset.saturating_add(start)).map_err(|_| "the offset is out of range")?;
        Ok(Access { base, offset, space, bytes: ty.bytes() as u8, alignment: total as u8, is_cached: false })
    }

    pub(super) fn load_or_store(&mut self) -> Parsed {
        let (ty, space, is_store, [first, second]) = (self.ty()?, self.space(), self.name == "st", self.exactly()?);
        let (address, value) = if is_store { (first, second) } else { (second, first) };
        let values = match (self.one_of(&["v2", "v4"]), value) {
            (None, _) => std::slice::from_ref(value),
            (Some("v2"), Operand::Vector(values)) if values.len() == 2 => values,
            (Some("v4"), Operand::Vector(values)) if values.len() == 4 => values,
            _ => return Err("arguments mismatch: expected a vector of that length".into()),
        };
        let mut access = self.access(address, space, ty, values.len())?;
        if is_store && matches!(access.space, Space::Const | Space::Param) {
            return Err("a store to read-only memory".into());
        }
        access.is_cached = self.name == "ldu" || !is_store && space == Space::Global && self.flag("nc");
        self.body.parser.module.has_cached_loads |= access.is_cached;
        self.one_of(if is_store { &["wb", "cg", "cs", "wt"] } else { &["ca", "cg", "cs", "lu", "cv"] });
        if self.one_of(&["relaxed", if is_store { "release" } else { "acquire" }]).is_some() {
            self.required(&SCOPES)?;
        } else if !access.is_cached {
            self.one_of(&["weak", "volatile"]);
        }
        if values.len() > 1 {
            // One of the loads may overwrite the address.
            access.base = self.body.step(COPY, &[access.base]);
        }
        for value in values {
            let op = match value {
                _ if is_store => Op::Store { access, from: self.body.wide_source(value, ty)? },
                Operand::Name("_", 0) => Op::Load { access, to: self.body.temporary(), is_signed: false },
                _ => Op::Load { access, to: self.body.wide_destination(value, ty)?, is_signed: ty.is_signed() },
            };
            self.body.emit(op);
            access =
                Access { offset: access.offset.wrapping_add(access.bytes.into()), alignment: access.bytes, ..access };
        }
        Ok(())
    }

    pub(super) fn atomic(&mut self) -> Parsed {
        let (ty, space) = (self.ty()?, self.space());
        if !matches!(space, Space::Generic | Space::Global | Space::Shared) {
            return Err(format!("there are no atomics in {space:?} memory"));
        }
        self.one_of(&["relaxed", "acquire", "release", "acq_rel"]);
        self.one_of(&SCOPES);
        let operation = self.required(&["add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"])?;
        let (to, rest) = match self.operands {
            [to, rest @ ..] if self.name == "atom" => (self.body.destination_or_sink(to, ty)?, rest),
            rest => (self.body.temporary(), rest),
        };
        let (address, from) = match rest {
            [address, b, c] if operation == "cas" => (address, [self.body.source(b, ty)?, self.body.source(c, ty)?]),
            [address, b] if operation != "cas" => (address, [self.body.source(b, ty)?, 0]),
            _ => return Err("arguments mismatch".into()),
        };
        let (access, compute) = (self.access(address, space, ty, 1)?, update(operation, ty, space)?);
        self.body.emit(Op::Atomic(Box::new(Atomic { access, compute, to, from })));
        Ok(())
    }
}

/// The type of each part when a value is packed from so many.
fn part_of(whole: Type, count: usize) -> Parsed<Type> {
    match (whole, count) {
        (B16, 2) | (B32, 4) => Ok(B8),
        (B32, 2) | (B64, 4) => Ok(B16),
        (B64, 2) => Ok(B32),
        _ => Err("arguments mismatch: the vector does not fit the type".into()),
    }
}

fn update(operation: &str, ty: Type, space: Space) -> Parsed<Compute> {
    match operation {
        "add" if ty == Type::F32 && space != Space::Shared => {
            typed!(ty, [F32 f32], |old, b| flushed(flushed(old) + flushed(b)))
        }
        "add" if ty.is_float() => typed!(ty, Floats, |old, b| old + b),
        "add" => typed!(ty, [U32 u32, S32 i32, U64 u64], |old, b| old.wrapping_add(b)),
        "min" => typed!(ty, Words, |old, b| old.min(b)),
        "max" => typed!(ty, Words, |old, b| old.max(b)),
        "inc" => typed!(ty, [U32 u32], |old, limit| if old >= limit { 0 } else { old + 1 }),
        "dec" => typed!(ty, [U32 u32], |old, limit| if old == 0 || old > limit { limit } else { old - 1 }),
        "and" => typed!(ty, BitWords, |old, b| old & b),
        "or" => typed!(ty, BitWords, |old, b| old | b),
        "xor" => typed!(ty, BitWords, |old, b| old ^ b),
        "exch" => typed!(ty, BitWords, |_old, b| b),
        _ => typed!(ty, [B16 u16, B32 u32, B64 u64], |old, expected, new| if old == expected { new } else { old }),
    }
}

/// Single-precision atomics on global memory always do this.
fn flushed(value: f32) -> f32 {
    if value.is_subnormal() { 0f32.copysign(value) } else { value }
}
