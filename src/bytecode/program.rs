//! What the compiler may ask about the running program. No question runs a static initialiser of the user's.

use std::sync::Arc;

use super::{
    Access, ClassId, Dispatch, FieldId, Kind, Malformed, Member, Method, MethodId, Number, ObjectId, Root, Signature,
};

#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub id: FieldId,
    pub owner: ClassId,
    pub kind: Kind,
    pub access: Access,
}

/// What an `invokedynamic` does.
#[derive(Clone, Debug)]
pub enum Linked {
    /// It makes an object of this initialised class, whose fields take the site's arguments in order.
    Lambda {
        class: ClassId,
        captures: Vec<Field>,
    },
    /// It takes a reference and an index, and gives -1 for null, or else the first label from that index on that the
    /// reference matches, or else the number of labels.
    Switch(Vec<Label>),
    /// The same for a number of this kind, which every label matches.
    TotalSwitch(Kind),
    /// It is a record's `equals`, `hashCode` or `toString`, as the site's name says. Each field has its descriptor.
    Record {
        class: ClassId,
        fields: Vec<(Field, String)>,
    },
    /// It joins these, and has a parameter for each argument among them.
    Concat(Vec<Piece>, Signature),
    Other,
}

#[derive(Clone, Debug)]
pub enum Piece {
    /// In modified UTF-8.
    Text(Vec<u8>),
    Argument,
}

/// A case of a pattern switch. Texts are in modified UTF-8.
#[derive(Clone, Debug)]
pub enum Label {
    Class(ClassId),
    String(Vec<u8>),
    /// Matches a `Number` with this `intValue`, or a `Character`.
    Integer(i32),
    Enum {
        class: ClassId,
        name: Vec<u8>,
    },
}

/// Sunda's own Java that kernels run in place of the JDK's.
#[derive(Clone, Copy, Debug)]
pub enum Library {
    Maths,
    Arrays,
    Atomics,
    Generators,
    Sorts,
}

/// How far a class's initialisation has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readiness {
    /// It is initialised, or initialising it would run no code.
    Ready,
    /// The launching thread is inside its initialiser, or will have entered it before any item runs. So it may be used,
    /// but its constants may yet change.
    InProgress,
    Pending,
}

/// Why a name leads nowhere, worded as a construct that a lambda uses.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Unresolved {
    #[error("the class {0}, which cannot be loaded")]
    Class(String),
    #[error("the class {0}, which it may not access")]
    Inaccessible(String),
    #[error("the method {0}, which cannot be linked")]
    Method(String),
    #[error("the field {0}, which cannot be linked")]
    Field(String),
    #[error("a class that cannot be read ({0})")]
    Unreadable(String),
    /// The thread ran out of stack or memory, so another attempt may succeed.
    #[error("more stack or memory than was left for compiling it")]
    Exhausted,
}

impl From<Malformed> for Unresolved {
    fn from(cause: Malformed) -> Self {
        Unresolved::Unreadable(cause.to_string())
    }
}

/// Names are resolved as the method `from` would resolve them.
pub trait Program {
    /// What is being launched: an `IntConsumer`'s `accept`, or a method that the user named.
    fn root(&mut self) -> Result<Root, Unresolved>;

    /// Fails if the thread has too little stack left to inline another call.
    fn check_stack(&self) -> Result<(), Unresolved>;

    fn method(&self, method: MethodId) -> (Arc<Method>, ClassId);

    /// Fails if `from` may not access the class.
    fn resolve_class(&mut self, from: MethodId, name: &str) -> Result<ClassId, Unresolved>;

    /// Fails if the instruction at `pc` names a field or a method, and the JVM would refuse to link it. The two
    /// questions below check no rights, since the compiler also asks them for itself.
    fn check_linkage(&mut self, from: MethodId, pc: usize) -> Result<(), Unresolved>;

    fn resolve_field(&mut self, from: MethodId, field: &Member, is_static: bool) -> Result<Field, Unresolved>;

    /// The method that a call names, and whether every receiver runs that very method.
    fn resolve_method(
        &mut self,
        from: MethodId,
        dispatch: Dispatch,
        method: &Member,
    ) -> Result<(MethodId, bool), Unresolved>;

    /// What a virtual call of `method` runs on a receiver of exactly this class.
    fn select_method(&mut self, receiver: ClassId, method: MethodId) -> Result<MethodId, Unresolved>;

    /// What the `invokedynamic` at `pc` does. No bootstrap method of the user's is run.
    fn link(&mut self, from: MethodId, pc: usize) -> Result<Linked, Unresolved>;

    /// The array that JaCoCo's method `fetcher` gives for the class of `from`. Like a string, it serves every
    /// launch.
    fn probes(&mut self, from: MethodId, fetcher: &Member) -> Result<ObjectId, Unresolved>;

    /// Whether the method, or one that it calls, is seen to ask a `SecurityManager` for the classes of its callers.
    fn walks_stack(&mut self, method: MethodId) -> Result<bool, Unresolved>;

    /// A method of one of Sunda's libraries, if it has one of this name and type.
    fn library_method(
        &mut self,
        library: Library,
        name: &str,
        descriptor: &str,
    ) -> Result<Option<MethodId>, Unresolved>;

    fn readiness(&mut self, class: ClassId) -> Result<Readiness, Unresolved>;

    fn is_subtype(&self, class: ClassId, of: ClassId) -> bool;

    /// A class's internal name, such as `java/lang/Math`, or an array's descriptor.
    fn class_name(&self, class: ClassId) -> &str;

    /// A class's instance fields, the inherited ones included.
    fn instance_fields(&mut self, class: ClassId) -> Result<Vec<Field>, Unresolved>;

    /// Whether `new` of a class succeeds, and gives an object in which the collector takes no special interest.
    fn is_plain(&mut self, class: ClassId) -> Result<bool, Unresolved>;

    /// The component class of an array of references, or `None` for any other class.
    fn component(&mut self, class: ClassId) -> Result<Option<ClassId>, Unresolved>;

    /// What `Class.getSuperclass` would return.
    fn superclass(&mut self, class: ClassId) -> Result<Option<ClassId>, Unresolved>;

    fn array_of(&mut self, component: ClassId) -> Result<ClassId, Unresolved>;

    fn class_as_object(&mut self, class: ClassId) -> ObjectId;

    fn class_of(&mut self, object: ObjectId) -> Result<ClassId, Unresolved>;

    /// The interned string with this modified UTF-8 text. Unlike other objects, it serves every launch.
    fn string(&mut self, text: &[u8]) -> Result<ObjectId, Unresolved>;

    /// The value that a reference field holds now. Static fields have no holder.
    fn read_reference(&mut self, holder: Option<ObjectId>, field: FieldId) -> Option<ObjectId>;

    /// The value that a static primitive field holds now.
    fn read_number(&self, field: FieldId) -> Number;

    /// The value that a primitive field of an object holds now.
    fn read_number_of(&self, holder: ObjectId, field: FieldId) -> Number;

    /// What an array of references holds now, unless it has more than so many elements.
    fn read_elements(&mut self, array: ObjectId, most: usize) -> Option<Vec<Option<ObjectId>>>;

    fn length_of(&self, array: ObjectId) -> i32;

    /// What an array of references holds now at an index within it.
    fn read_reference_at(&mut self, array: ObjectId, index: i32) -> Option<ObjectId>;

    /// The same for an array of exactly this kind of number.
    fn read_number_at(&self, array: ObjectId, kind: Kind, index: i32) -> Option<Number>;

    fn are_same(&self, a: ObjectId, b: ObjectId) -> bool;

    /// Where a field is in its object, in bytes. A static field's object is its class.
    fn offset_of(&mut self, field: FieldId) -> Result<(i64, Kind), Unresolved>;

    /// What stands for a class in the headers of its objects. Ask only of a JVM whose heap can be used in place.
    fn class_word(&mut self, class: ClassId) -> Result<u32, Unresolved>;
}
