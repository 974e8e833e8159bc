//! Bytes to instructions. The opcodes are those of the JVM specification, chapter 6.

use bytes::Buf;

use super::Kind::{Byte, Char, Double, Float, Int, Long, Reference, Short};
use super::error::TOO_SHORT;
use super::{Arithmetic, Dispatch, Instruction, Kind, Malformed, Number, Operands, Pool, Relation, Shuffle};

/// The order in which each typed family of opcodes is numbered.
const KINDS: [Kind; 8] = [Int, Long, Float, Double, Reference, Byte, Char, Short];
const RELATIONS: [Relation; 6] = [Relation::Eq, Relation::Ne, Relation::Lt, Relation::Ge, Relation::Gt, Relation::Le];

/// Returns the instructions and the byte offset of each.
pub fn decode(code: &[u8], pool: &Pool) -> Result<(Vec<Instruction>, Vec<usize>), Malformed> {
    let (mut rest, mut instructions, mut offsets) = (code, Vec::new(), Vec::new());
    while !rest.is_empty() {
        let start = code.len() - rest.len();
        offsets.push(start);
        instructions.push(decode_one(&mut rest, start, pool)?);
    }
    let to_index = |target: &mut usize| -> Result<(), Malformed> {
        *target = offsets.binary_search(target).map_err(|_| Malformed("a branch misses every instruction"))?;
        Ok(())
    };
    for instruction in &mut instructions {
        match instruction {
            Instruction::If { target, .. } | Instruction::Goto(target) => to_index(target)?,
            Instruction::Switch { cases, default } => {
                cases.iter_mut().map(|case| &mut case.1).chain([default]).try_for_each(to_index)?;
            }
            _ => {}
        }
    }
    match instructions.last() {
        Some(last) if !last.successors(offsets.len() - 1).contains(&offsets.len()) => Ok((instructions, offsets)),
        _ => Err(Malformed("control runs off its end")),
    }
}

/// Branch targets in the result are still byte offsets.
fn decode_one(bytes: &mut &[u8], start: usize, pool: &Pool) -> Result<Instruction, Malformed> {
    use Arithmetic::{Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, Ushr, Xor};
    let at = |distance: i32| start.wrapping_add_signed(distance as isize);
    let opcode = bytes.try_get_u8()?;
    let nth = |first: u8| usize::from(opcode - first);
    let branch = |bytes: &mut &[u8], operands, relation: usize| -> Result<_, Malformed> {
        Ok(Instruction::If { operands, relation: RELATIONS[relation], target: at(bytes.try_get_i16()?.into()) })
    };
    Ok(match opcode {
        0 => Instruction::Nop,
        1 => Instruction::Null,
        2..=8 => Instruction::Number(Number::Int(i32::from(opcode) - 3)),
        9..=10 => Instruction::Number(Number::Long((opcode - 9).into())),
        11..=13 => Instruction::Number(Number::Float((opcode - 11).into())),
        14..=15 => Instruction::Number(Number::Double((opcode - 14).into())),
        16 => Instruction::Number(Number::Int(bytes.try_get_i8()?.into())),
        17 => Instruction::Number(Number::Int(bytes.try_get_i16()?.into())),
        18 => pool.load(bytes.try_get_u8()?.into())?,
        19..=20 => pool.load(bytes.try_get_u16()?)?,
        21..=25 => Instruction::Load(KINDS[nth(21)], bytes.try_get_u8()?.into()),
        26..=45 => Instruction::Load(KINDS[nth(26) / 4], nth(26) % 4),
        46..=53 => Instruction::ArrayLoad(KINDS[nth(46)]),
        54..=58 => Instruction::Store(KINDS[nth(54)], bytes.try_get_u8()?.into()),
        59..=78 => Instruction::Store(KINDS[nth(59) / 4], nth(59) % 4),
        79..=86 => Instruction::ArrayStore(KINDS[nth(79)]),
        87..=88 => Instruction::Shuffle(Shuffle::Pop(nth(86))),
        89..=94 => Instruction::Shuffle(Shuffle::Duplicate { count: 1 + nth(89) / 3, under: nth(89) % 3 }),
        95 => Instruction::Shuffle(Shuffle::Swap),
        96..=115 => Instruction::Arithmetic(KINDS[nth(96) % 4], [Add, Sub, Mul, Div, Rem][nth(96) / 4]),
        116..=119 => Instruction::Negate(KINDS[nth(116)]),
        120..=131 => Instruction::Arithmetic(KINDS[nth(120) % 2], [Shl, Shr, Ushr, And, Or, Xor][nth(120) / 2]),
        132 => Instruction::Increment(bytes.try_get_u8()?.into(), bytes.try_get_i8()?.into()),
        133..=144 => {
            // Each of the four types converts to the other three, in order.
            let (from, other) = (nth(133) / 3, nth(133) % 3);
            Instruction::Convert { from: KINDS[from], to: KINDS[other + usize::from(other >= from)] }
        }
        145..=147 => Instruction::Convert { from: Int, to: KINDS[5 + nth(145)] },
        148 => Instruction::Compare { kind: Long, on_nan: 1 },
        149..=152 => Instruction::Compare { kind: KINDS[2 + nth(149) / 2], on_nan: [-1, 1][nth(149) % 2] },
        153..=158 => branch(bytes, Operands::IntAndZero, nth(153))?,
        159..=164 => branch(bytes, Operands::Ints, nth(159))?,
        165..=166 => branch(bytes, Operands::References, nth(165))?,
        167 => Instruction::Goto(at(bytes.try_get_i16()?.into())),
        168 => bytes.try_get_u16().map(|_| Instruction::Subroutine)?,
        169 => bytes.try_get_u8().map(|_| Instruction::Subroutine)?,
        170..=171 => {
            // Its operands are aligned to four bytes.
            bytes.split_off(..3 - start % 4).ok_or(TOO_SHORT)?;
            decode_switch(bytes, opcode == 170, at)?
        }
        172..=176 => Instruction::Return(Some(KINDS[nth(172)])),
        177 => Instruction::Return(None),
        178 | 180 => Instruction::GetField { field: pool.member(bytes.try_get_u16()?)?, is_static: opcode == 178 },
        179 | 181 => Instruction::PutField { field: pool.member(bytes.try_get_u16()?)?, is_static: opcode == 179 },
        182 => Instruction::Invoke(Dispatch::Virtual, pool.member(bytes.try_get_u16()?)?),
        183 => Instruction::Invoke(Dispatch::Special, pool.member(bytes.try_get_u16()?)?),
        184 => Instruction::Invoke(Dispatch::Static, pool.member(bytes.try_get_u16()?)?),
        // The last two bytes of these say nothing that the constant does not.
        185 => Instruction::Invoke(Dispatch::Virtual, pool.member((bytes.try_get_u32()? >> 16) as u16)?),
        186 => Instruction::InvokeDynamic(pool.call_site((bytes.try_get_u32()? >> 16) as u16)?),
        187 => Instruction::New(pool.class(bytes.try_get_u16()?)?),
        188 => {
            let element = "ZCFDBSIJ".chars().nth(bytes.try_get_u8()?.wrapping_sub(4).into());
            let element = element.ok_or(Malformed("an array has an unknown element type"))?;
            Instruction::NewArray { class: format!("[{element}"), dimensions: 1 }
        }
        189 => {
            let element = pool.class(bytes.try_get_u16()?)?;
            let class = if element.starts_with('[') { format!("[{element}") } else { format!("[L{element};") };
            Instruction::NewArray { class, dimensions: 1 }
        }
        190 => Instruction::ArrayLength,
        191 => Instruction::Throw,
        192 => Instruction::CheckCast(pool.class(bytes.try_get_u16()?)?),
        193 => Instruction::InstanceOf(pool.class(bytes.try_get_u16()?)?),
        194 => Instruction::Monitor { enters: true },
        195 => Instruction::Monitor { enters: false },
        196 => decode_wide(bytes)?,
        197 => {
            Instruction::NewArray { class: pool.class(bytes.try_get_u16()?)?, dimensions: bytes.try_get_u8()?.into() }
        }
        198..=199 => branch(bytes, Operands::ReferenceAndNull, nth(198))?,
        200 => Instruction::Goto(at(bytes.try_get_i32()?)),
        201 => bytes.try_get_u32().map(|_| Instruction::Subroutine)?,
        _ => return Err(Malformed("an opcode is unknown")),
    })
}

fn decode_wide(bytes: &mut &[u8]) -> Result<Instruction, Malformed> {
    let (opcode, local) = (usize::from(bytes.try_get_u8()?), bytes.try_get_u16()?.into());
    Ok(match opcode {
        21..=25 => Instruction::Load(KINDS[opcode - 21], local),
        54..=58 => Instruction::Store(KINDS[opcode - 54], local),
        132 => Instruction::Increment(local, bytes.try_get_i16()?.into()),
        169 => Instruction::Subroutine,
        _ => return Err(Malformed("an opcode has no wide form")),
    })
}

fn decode_switch(bytes: &mut &[u8], is_table: bool, at: impl Fn(i32) -> usize) -> Result<Instruction, Malformed> {
    let default = at(bytes.try_get_i32()?);
    let cases: Result<_, Malformed> = if is_table {
        (bytes.try_get_i32()?..=bytes.try_get_i32()?).map(|key| Ok((key, at(bytes.try_get_i32()?)))).collect()
    } else {
        (0..bytes.try_get_i32()?).map(|_| Ok((bytes.try_get_i32()?, at(bytes.try_get_i32()?)))).collect()
    };
    Ok(Instruction::Switch { cases: cases?, default })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_switch_is_padded_and_its_targets_become_indices() {
        let bytes = [26, 171, 0, 0, 0, 0, 0, 20, 0, 0, 0, 1, 255, 255, 255, 255, 0, 0, 0, 19, 0, 177];
        let (instructions, offsets) = decode(&bytes, &Pool::parse(&[]).unwrap()).unwrap();
        assert_eq!(instructions[1], Instruction::Switch { cases: vec![(-1, 2)], default: 3 });
        assert_eq!(offsets, [0, 1, 20, 21]);
    }
}
