//! A method that the user named as a kernel.

use super::classes::Class;
use super::env::Retained;
use super::{Env, Object};
use crate::bytecode::{Axis, Kind};

/// Classes are held weakly: whoever launches the method keeps it loaded.
pub struct Callee {
    /// The class that declares it, which need not be initialised.
    pub owner: Retained,
    pub name: String,
    pub descriptor: String,
    pub is_static: bool,
    /// The receiver is not among them.
    pub parameters: Vec<Parameter>,
    pub result: Option<Kind>,
}

pub struct Parameter {
    pub kind: Kind,
    class: Option<Retained>,
    /// If there is one, each item gets its index on it in place of the argument. For a reference the grid has one
    /// dimension, the argument is an array, and each item gets its element.
    pub axis: Option<Axis>,
}

impl Parameter {
    pub fn new(kind: Kind, class: &Object, axis: Option<Axis>) -> Parameter {
        Parameter { kind, class: (kind == Kind::Reference).then(|| class.retain(true)), axis }
    }

    /// The declared class of a reference.
    pub(super) fn class<'e>(&self, env: Env<'e>) -> Option<Object<'e>> {
        self.class.as_ref()?.get(env)
    }
}

impl Callee {
    /// The receiver's, if there is one, and then the parameters'.
    pub fn kinds(&self) -> impl Iterator<Item = Kind> {
        (!self.is_static).then_some(Kind::Reference).into_iter().chain(self.parameters.iter().map(|each| each.kind))
    }
}

impl Object<'_> {
    pub fn class_name(&self) -> String {
        class_name(self.class())
    }
}

/// As in `java.lang.Math`.
pub(super) fn class_name(class: Object) -> String {
    Class::of(class).map(|class| class.name.replace('/', ".")).unwrap_or_default()
}
