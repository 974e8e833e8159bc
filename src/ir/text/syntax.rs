//! The shapes that the text form gives to data, each with its printer beside its parser.

use std::fmt;

use cranelift_entity::{EntityRef, PrimaryMap};

use super::tokens::{Parsed, Tokens};
use crate::ir::{DeoptId, Routine, Scalar, Type, Variable};

pub const ROUND: [&str; 2] = ["(", ")"];

/// `field` is the name of the Rust field that holds the data. Only flags use it.
pub trait Syntax: Sized {
    fn print(&self, field: &str) -> String;
    fn parse(tokens: &mut Tokens, field: &str) -> Parsed<Self>;
}

/// An enum whose variants are written `name` or `name(field, field)`.
pub trait Named: Sized {
    /// Reads the fields of the variant of this name, if there is one.
    fn named(name: &str, fields: &mut Tokens) -> Parsed<Option<Self>>;
}

/// Implements [`Syntax`] for an enum from its variants, each of which goes by its name in snake case. Those after `or`
/// wrap another such enum, and go by its names.
macro_rules! variants {
    ($ty:ident, $what:literal:
        $($variant:ident $(($($part:ident),*))? $({$($field:ident),*})?),* $(; or $($wrapper:ident),*)?
    ) => {
        impl Named for $ty {
            #[allow(unused_variables, reason = "some enums have no fields")]
            fn named(name: &str, fields: &mut Tokens) -> Parsed<Option<Self>> {
                $($(if let Some(inner) = Named::named(name, fields)? {
                    return Ok(Some($ty::$wrapper(inner)));
                })*)?
                Ok(Some(match name.to_upper_camel_case().as_str() {
                    $(stringify!($variant) => $ty::$variant
                        $(($(Syntax::parse(fields, stringify!($part))?),*))?
                        $({$($field: Syntax::parse(fields, stringify!($field))?),*})?,)*
                    _ => return Ok(None),
                }))
            }
        }

        impl Syntax for $ty {
            fn print(&self, _: &str) -> String {
                match self {
                    $($ty::$variant $(($($part),*))? $({$($field),*})? => with_parts(
                        &stringify!($variant).to_snake_case(),
                        [$($($part.print(stringify!($part))),*)? $($($field.print(stringify!($field))),*)?],
                    ),)*
                    $($($ty::$wrapper(inner) => inner.print(""),)*)?
                }
            }

            fn parse(tokens: &mut Tokens, _: &str) -> Parsed<Self> {
                let name = tokens.take($what, Some)?;
                tokens.within(ROUND, |fields| {
                    Self::named(name, fields)?.ok_or_else(|| format!("expected {}, but found `{name}`", $what))
                })
            }
        }
    };
}

/// A struct that is written `label: field, label: field`, in any order, without the fields that are as in `blank`.
pub trait Record: Sized {
    fn blank() -> Self;
    fn print_fields(&self) -> String;
    /// Reads all that is left.
    fn parse_fields(&mut self, tokens: &mut Tokens) -> Parsed<()>;
}

/// Implements [`Record`] from a label for each field, and [`Syntax`] as the same in braces.
macro_rules! record {
    ($ty:ident = $blank:expr; $($label:literal $($field:ident).+),*) => {
        impl Record for $ty {
            fn blank() -> Self {
                $blank
            }

            fn print_fields(&self) -> String {
                let blank = Self::blank();
                let fields = [$(($label, self.$($field).+.print("true"), blank.$($field).+.print("true"))),*];
                let changed = fields.iter().filter(|(_, own, blank)| own != blank);
                join(changed.map(|(label, own, _)| format!("{label}: {own}")))
            }

            fn parse_fields(&mut self, tokens: &mut Tokens) -> Parsed<()> {
                while let [label, ..] = tokens.0 {
                    tokens.eat(label);
                    match *label {
                        $($label => {
                            tokens.expect(":")?;
                            self.$($field).+ = Syntax::parse(tokens, "true")?;
                        })*
                        _ => return Err(format!("expected one of {}, but found `{label}`", [$($label),*].join(", "))),
                    }
                }
                Ok(())
            }
        }

        impl Syntax for $ty {
            fn print(&self, _: &str) -> String {
                format!("{{{}}}", self.print_fields())
            }

            fn parse(tokens: &mut Tokens, _: &str) -> Parsed<Self> {
                let mut record = Self::blank();
                { *tokens }.expect("{")?;
                tokens.within(["{", "}"], |fields| record.parse_fields(fields)).map(|()| record)
            }
        }
    };
}

pub(super) use {record, variants};

/// Leaves out the parts that are empty.
pub fn join(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
}

/// `name(part, part)`, or the name alone.
pub fn with_parts(name: &str, parts: impl IntoIterator<Item = String>) -> String {
    let parts = join(parts);
    if parts.is_empty() { name.into() } else { format!("{name}({parts})") }
}

/// Implements [`Syntax`] for types that take one token.
macro_rules! words {
    ($($($ty:ty),+: $what:literal, $print:expr, $parse:expr;)*) => {$($(
        impl Syntax for $ty {
            fn print(&self, _: &str) -> String {
                ($print as fn(&Self) -> String)(self)
            }

            fn parse(tokens: &mut Tokens, _: &str) -> Parsed<Self> {
                tokens.take($what, $parse)
            }
        }
    )+)*};
}

words! {
    i32, u32, u64, usize: "a number", |number| number.to_string(), |word| word.parse().ok();
    Variable, DeoptId: "a number", |id| id.index().to_string(),
        |word| word.parse().ok().filter(|&it| it < u32::MAX).map(Self::from_u32);
    Type: "a type", Type::to_string, parse_type;
    String: "a string", |text| format!("{text:?}"), unquote;
    // Only tests parse, so the leak is bounded by their files.
    &'static str: "a string", |text| format!("{text:?}"), |word| unquote(word).map(|text| &*text.leak());
}

/// The reverse of `Debug` for strings.
fn unquote(quoted: &str) -> Option<String> {
    litrs::StringLit::parse(quoted).ok().map(|literal| literal.value().into())
}

/// A flag is its field's name, without any `is_`, or nothing.
impl Syntax for bool {
    fn print(&self, field: &str) -> String {
        if *self { field.trim_start_matches("is_").into() } else { String::new() }
    }

    fn parse(tokens: &mut Tokens, field: &str) -> Parsed<Self> {
        Ok(tokens.eat(field.trim_start_matches("is_")))
    }
}

/// Among the fields of a variant, it must be the last.
impl<T: Syntax> Syntax for Option<T> {
    fn print(&self, field: &str) -> String {
        self.as_ref().map_or_else(String::new, |some| some.print(field))
    }

    fn parse(tokens: &mut Tokens, field: &str) -> Parsed<Self> {
        (!tokens.0.is_empty()).then(|| T::parse(tokens, field)).transpose()
    }
}

impl<T: Syntax> Syntax for Vec<T> {
    fn print(&self, field: &str) -> String {
        format!("[{}]", join(self.iter().map(|each| each.print(field))))
    }

    fn parse(tokens: &mut Tokens, field: &str) -> Parsed<Self> {
        { *tokens }.expect("[")?;
        tokens.within(["[", "]"], |list| list.all(|list| T::parse(list, field)))
    }
}

impl Syntax for PrimaryMap<Variable, Type> {
    fn print(&self, field: &str) -> String {
        self.values().copied().collect::<Vec<_>>().print(field)
    }

    fn parse(tokens: &mut Tokens, field: &str) -> Parsed<Self> {
        Vec::parse(tokens, field).map(PrimaryMap::from_iter)
    }
}

impl Syntax for Routine {
    fn print(&self, _: &str) -> String {
        join([format!("{:#x}", self.address), self.is_jni.print("jni")])
    }

    fn parse(tokens: &mut Tokens, _: &str) -> Parsed<Self> {
        Ok(Routine { address: tokens.take("an address", parse_hex)? as usize, is_jni: tokens.eat("jni") })
    }
}

fn parse_hex(word: &str) -> Option<u64> {
    u64::from_str_radix(word.strip_prefix("0x")?, 16).ok()
}

fn in_lanes(word: String, is_vector: bool) -> String {
    if is_vector { format!("<{word}>") } else { word }
}

/// The reverse of `in_lanes`.
fn without_lanes(word: &str) -> (&str, bool) {
    word.strip_prefix('<').and_then(|it| it.strip_suffix('>')).map_or((word, false), |inner| (inner, true))
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&in_lanes(self.scalar.print(""), self.is_vector))
    }
}

fn parse_type(word: &str) -> Option<Type> {
    let (name, is_vector) = without_lanes(word);
    Some(Type { scalar: Scalar::named(name, &mut Tokens(&[])).ok()??, is_vector })
}

pub fn print_constant(ty: Type, bits: u64) -> String {
    let literal = match ty.scalar {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::I32 => (bits as i32).to_string(),
        Scalar::I64 => format!("{}L", bits as i64),
        Scalar::F32 => format!("{:?}f", f32::from_bits(bits as u32)).replacen("inf", "Infinity", 1),
        Scalar::F64 => format!("{:?}", f64::from_bits(bits)).replacen("inf", "Infinity", 1),
        Scalar::Ref | Scalar::Ptr => "null".into(),
    };
    let is_exact = parse_constant(&literal) == Some((ty.scalar.into(), bits));
    in_lanes(if is_exact { literal } else { format!("{}#{bits:#x}", ty.scalar.print("")) }, ty.is_vector)
}

pub fn parse_constant(word: &str) -> Option<(Type, u64)> {
    let (word, is_vector) = without_lanes(word);
    let (scalar, bits) = if let Some((name, bits)) = word.split_once('#') {
        let (scalar, bits) = (parse_type(name)?.scalar, parse_hex(bits)?);
        (bits.leading_zeros() >= 64 - scalar.bits()).then_some((scalar, bits))?
    } else if word == "null" {
        (Scalar::Ref, 0)
    } else if let Ok(truth) = word.parse::<bool>() {
        (Scalar::Bool, truth.into())
    } else if let Some(long) = word.strip_suffix('L') {
        (Scalar::I64, long.parse::<i64>().ok()? as u64)
    } else if let Some(float) = word.strip_suffix('f') {
        (Scalar::F32, float.parse::<f32>().ok()?.to_bits().into())
    } else if word.contains(['.', 'e', 'N', 'I']) {
        (Scalar::F64, word.parse::<f64>().ok()?.to_bits())
    } else {
        (Scalar::I32, (word.parse::<i32>().ok()? as u32).into())
    };
    Some((Type { scalar, is_vector }, bits))
}
