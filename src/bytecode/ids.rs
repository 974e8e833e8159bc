//! The numbers by which a [`super::Program`] names what it has found.

use cranelift_entity::entity_impl;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ClassId(u32);
entity_impl!(ClassId, "class");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MethodId(u32);
entity_impl!(MethodId, "method");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FieldId(u32);
entity_impl!(FieldId, "field");

/// An object of the launch for which the kernel is being compiled.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ObjectId(u32);
entity_impl!(ObjectId, "object");
