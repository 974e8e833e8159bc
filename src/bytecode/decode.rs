//! Bytes to instructions. The opcodes are those of the JVM specification, chapter 6.

use super::Kind::{Byte, Char, Double, Float, Int, Long, Reference, Short};
use super::reader::Reader;
use super::{Arithmetic, Dispatch, Instruction, Kind, Malformed, Number, Operands, Pool, Relation, Shuffle};

/// The order in which each typed family of opcodes is numbered.
const KINDS: [Kind; 8] = [Int, Long, Float, Double, Reference, Byte, Char, Short];
const RELATIONS: [Relation; 6] = [Relation::Eq, Relation::Ne, Relation::Lt, Relation::Ge, Relation::Gt, Relation::Le];

/// Returns the instructions and the byte offset of each.
pub fn decode(bytes: &[u8], pool: &Pool) -> Result<(Vec<Instruction>, Vec<usize>), Malformed> {
    let mut reader = Reader::new(bytes);
    let (mut instructions, mut offsets) = (Vec::new(), Vec::new());
    while !reader.is_done() {
        offsets.push(reader.position);
        instructions.push(decode_one(&mut reader, pool)?);
    }
    let to_index = |target: &mut usize| {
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
fn decode_one(reader: &mut Reader, pool: &Pool) -> Result<Instruction, Malformed> {
    use Arithmetic::{Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, Ushr, Xor};
    let start = reader.position;
    let at = |distance: i32| start.wrapping_add_signed(distance as isize);
    let opcode = reader.u8()?;
    let nth = |first: u8| usize::from(opcode - first);
    let branch = |reader: &mut Reader, operands, relation| {
        Ok(Instruction::If { operands, relation: RELATIONS[relation], target: at(reader.i16()?.into()) })
    };
    Ok(match opcode {
        0 => Instruction::Nop,
        1 => Instruction::Null,
        2..=8 => Instruction::Number(Number::Int(i32::from(opcode) - 3)),
        9..=10 => Instruction::Number(Number::Long((opcode - 9).into())),
        11..=13 => Instruction::Number(Number::Float((opcode - 11).into())),
        14..=15 => Instruction::Number(Number::Double((opcode - 14).into())),
        16 => Instruction::Number(Number::Int((reader.u8()? as i8).into())),
        17 => Instruction::Number(Number::Int(reader.i16()?.into())),
        18 => pool.load(reader.u8()?.into())?,
        19..=20 => pool.load(reader.u16()?)?,
        21..=25 => Instruction::Load(KINDS[nth(21)], reader.u8()?.into()),
        26..=45 => Instruction::Load(KINDS[nth(26) / 4], nth(26) % 4),
        46..=53 => Instruction::ArrayLoad(KINDS[nth(46)]),
        54..=58 => Instruction::Store(KINDS[nth(54)], reader.u8()?.into()),
        59..=78 => Instruction::Store(KINDS[nth(59) / 4], nth(59) % 4),
        79..=86 => Instruction::ArrayStore(KINDS[nth(79)]),
        87..=88 => Instruction::Shuffle(Shuffle::Pop(nth(86))),
        89..=94 => Instruction::Shuffle(Shuffle::Duplicate { count: 1 + nth(89) / 3, under: nth(89) % 3 }),
        95 => Instruction::Shuffle(Shuffle::Swap),
        96..=115 => Instruction::Arithmetic(KINDS[nth(96) % 4], [Add, Sub, Mul, Div, Rem][nth(96) / 4]),
        116..=119 => Instruction::Negate(KINDS[nth(116)]),
        120..=131 => Instruction::Arithmetic(KINDS[nth(120) % 2], [Shl, Shr, Ushr, And, Or, Xor][nth(120) / 2]),
        132 => Instruction::Increment(reader.u8()?.into(), (reader.u8()? as i8).into()),
        133..=144 => {
            // Each of the four types converts to the other three, in order.
            let (from, other) = (nth(133) / 3, nth(133) % 3);
            Instruction::Convert { from: KINDS[from], to: KINDS[other + usize::from(other >= from)] }
        }
        145..=147 => Instruction::Convert { from: Int, to: KINDS[5 + nth(145)] },
        148 => Instruction::Compare { kind: Long, on_nan: 1 },
        149..=152 => Instruction::Compare { kind: KINDS[2 + nth(149) / 2], on_nan: [-1, 1][nth(149) % 2] },
        153..=158 => branch(reader, Operands::IntAndZero, nth(153))?,
        159..=164 => branch(reader, Operands::Ints, nth(159))?,
        165..=166 => branch(reader, Operands::References, nth(165))?,
        167 => Instruction::Goto(at(reader.i16()?.into())),
        168 => reader.take(2).map(|_| Instruction::Subroutine)?,
        169 => reader.take(1).map(|_| Instruction::Subroutine)?,
        170..=171 => decode_switch(reader, opcode == 170, at)?,
        172..=176 => Instruction::Return(Some(KINDS[nth(172)])),
        177 => Instruction::Return(None),
        178 | 180 => Instruction::GetField { field: pool.member(reader.u16()?)?, is_static: opcode == 178 },
        179 | 181 => Instruction::PutField { field: pool.member(reader.u16()?)?, is_static: opcode == 179 },
        182 => Instruction::Invoke(Dispatch::Virtual, pool.member(reader.u16()?)?),
        183 => Instruction::Invoke(Dispatch::Special, pool.member(reader.u16()?)?),
        184 => Instruction::Invoke(Dispatch::Static, pool.member(reader.u16()?)?),
        185 => {
            let method = pool.member(reader.u16()?)?;
            reader.take(2).map(|_| Instruction::Invoke(Dispatch::Virtual, method))?
        }
        186 => {
            let site = pool.call_site(reader.u16()?)?;
            reader.take(2).map(|_| Instruction::InvokeDynamic(site))?
        }
        187 => Instruction::New(pool.class(reader.u16()?)?),
        188 => {
            let element = "ZCFDBSIJ".chars().nth(reader.u8()?.wrapping_sub(4).into());
            let element = element.ok_or(Malformed("an array has an unknown element type"))?;
            Instruction::NewArray { class: format!("[{element}"), dimensions: 1 }
        }
        189 => {
            let element = pool.class(reader.u16()?)?;
            let class = if element.starts_with('[') { format!("[{element}") } else { format!("[L{element};") };
            Instruction::NewArray { class, dimensions: 1 }
        }
        190 => Instruction::ArrayLength,
        191 => Instruction::Throw,
        192 => Instruction::CheckCast(pool.class(reader.u16()?)?),
        193 => Instruction::InstanceOf(pool.class(reader.u16()?)?),
        194..=195 => Instruction::Monitor,
        196 => decode_wide(reader)?,
        197 => Instruction::NewArray { class: pool.class(reader.u16()?)?, dimensions: reader.u8()?.into() },
        198..=199 => branch(reader, Operands::ReferenceAndNull, nth(198))?,
        200 => Instruction::Goto(at(reader.i32()?)),
        201 => reader.take(4).map(|_| Instruction::Subroutine)?,
        _ => return Err(Malformed("an opcode is unknown")),
    })
}

fn decode_wide(reader: &mut Reader) -> Result<Instruction, Malformed> {
    let (opcode, local) = (usize::from(reader.u8()?), reader.u16()?.into());
    Ok(match opcode {
        21..=25 => Instruction::Load(KINDS[opcode - 21], local),
        54..=58 => Instruction::Store(KINDS[opcode - 54], local),
        132 => Instruction::Increment(local, reader.i16()?.into()),
        169 => Instruction::Subroutine,
        _ => return Err(Malformed("an opcode has no wide form")),
    })
}

fn decode_switch(reader: &mut Reader, is_table: bool, at: impl Fn(i32) -> usize) -> Result<Instruction, Malformed> {
    reader.position = reader.position.next_multiple_of(4);
    let default = at(reader.i32()?);
    let cases: Result<_, Malformed> = if is_table {
        (reader.i32()?..=reader.i32()?).map(|key| Ok((key, at(reader.i32()?)))).collect()
    } else {
        (0..reader.i32()?).map(|_| Ok((reader.i32()?, at(reader.i32()?)))).collect()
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
