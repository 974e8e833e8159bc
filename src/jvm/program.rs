//! The running program as the compiler sees it.

mod access;
mod callers;
mod continuations;
mod link;
mod stack_walkers;
mod symbols;

use std::sync::Arc;

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use symbols::Members;
pub use symbols::Symbols;

pub use self::continuations::Defined;
pub use self::stack_walkers::watch_for_stack_walkers;
use super::lookup::{Found, Hierarchy};
use super::stores::Offset;
use super::{Body, Call, Env, Heap, JavaValue, Object, Receiver};
use crate::bytecode::{
    Access, Argument, Axis, ClassId, Dispatch, Field, FieldId, Kind, Library, Linked, Member, Method, MethodId, Number,
    ObjectId, Program, Readiness, Root, Sample, Unresolved, ViewArray, named_classes, names,
};

/// Overflowing the stack in native code ends the JVM. This covers its guard pages, and the work between two checks.
const MIN_STACK_BYTES: usize = 64 << 10;

pub struct LiveProgram<'e> {
    env: Env<'e>,
    body: Body<'e>,
    hierarchy: Hierarchy<'e>,
    members: Members,
    /// For each class, what the names in its constant pool have resolved to.
    names: FxHashMap<(ClassId, String), ClassId>,
    objects: PrimaryMap<ObjectId, Object<'e>>,
    strings: FxHashMap<Vec<u8>, ObjectId>,
    probes: FxHashMap<ClassId, ObjectId>,
    /// The instructions that have passed their linking checks, and the classes that one may access from another.
    linked: FxHashSet<(MethodId, usize)>,
    accessible: FxHashSet<(ClassId, ClassId)>,
}

impl<'e> LiveProgram<'e> {
    pub fn new(env: Env<'e>, body: Body<'e>) -> Self {
        let (hierarchy, members, names, objects, strings, probes, linked, accessible) = Default::default();
        LiveProgram { env, body, hierarchy, members, names, objects, strings, probes, linked, accessible }
    }

    /// A program in which an earlier one's classes, methods and fields have the same IDs.
    pub fn resume(env: Env<'e>, body: Body<'e>, symbols: &Symbols) -> Result<Self, Unresolved> {
        let mut program = LiveProgram { members: symbols.members.clone(), ..LiveProgram::new(env, body) };
        for (id, class) in symbols.classes.iter().filter_map(|(id, class)| Some((id, class.get(env)?))) {
            program.hierarchy.insert(id, class)?;
        }
        program.hierarchy.count = symbols.classes.len() as u32;
        Ok(program)
    }

    /// None of its classes may have been unloaded before it was resumed.
    pub fn into_symbols(self, view_arrays: Vec<ViewArray>) -> Symbols {
        let classes =
            (0..self.hierarchy.count).map(|id| self.class_object(ClassId::from_u32(id)).retain(true)).collect();
        let constants = self.strings.values().chain(self.probes.values());
        let constants = constants.map(|&id| (id, self.objects[id].retain(false))).collect();
        Symbols { classes, members: self.members, constants, view_arrays, ..Default::default() }
    }

    pub fn class_object(&self, class: ClassId) -> &Object<'e> {
        &self.hierarchy.class(class).object
    }

    fn read(&self, holder: Option<ObjectId>, field: FieldId) -> JavaValue<'e> {
        let (field, declared) = &self.members.fields[field];
        let class = Receiver::Class(self.class_object(field.owner));
        let receiver = holder.map_or(class, |holder| Receiver::Object(&self.objects[holder]));
        self.env.get_field(receiver, declared.id, field.kind)
    }

    fn intern_method(&mut self, (owner, declared): Found) -> Result<MethodId, Unresolved> {
        if let Some((known, _)) = self.members.methods.iter().find(|(_, (_, id, _))| *id == declared.id) {
            return Ok(known);
        }
        let version = self.env.redefinitions(self.class_object(owner));
        if !self.hierarchy.class(owner).is_hidden() {
            self.members.versions.entry(owner).or_insert(version);
        }
        let method = self.hierarchy.read_method(owner, &declared)?;
        Ok(self.members.methods.push((owner, declared.id, Arc::new(method))))
    }

    fn intern_field(&mut self, (owner, declared): Found) -> Result<Field, Unresolved> {
        let mut fields = self.members.fields.values();
        if let Some((known, _)) = fields.find(|(field, other)| field.owner == owner && other.id == declared.id) {
            return Ok(*known);
        }
        // The JVM can do without the class of a field, but the copying of objects reflects on it.
        for name in named_classes(&declared.descriptor).filter(|name| !name.starts_with("java/")) {
            self.load_class(owner, name)?;
        }
        let (kind, mut access) = (Kind::of(&declared.descriptor)?, declared.access);
        let is_constant = kind != Kind::Reference && access.any(Access::STATIC) && access.any(Access::FINAL);
        if is_constant && self.hierarchy.is_reassigned(&(owner, declared.clone()))? {
            access.0 &= !Access::FINAL;
        }
        let field = Field { id: FieldId::new(self.members.fields.len()), owner, kind, access };
        self.members.fields.push((field, declared));
        Ok(field)
    }

    /// The class that a name means to `from`, whether or not that may access it.
    fn load_class(&mut self, from: ClassId, name: &str) -> Result<ClassId, Unresolved> {
        let (key, from) = ((from, name.to_owned()), self.hierarchy.class(from));
        // No loader knows a hidden class. Its own pool spells it with a plus sign where JVMTI has a dot.
        if name == from.name.replace('.', "+") {
            return Ok(key.0);
        }
        if let Some(&known) = self.names.get(&key) {
            return Ok(known);
        }
        let class = self.env.load_class(&from.object, name).map_err(|cause| cause.while_loading(name))?;
        self.hierarchy.intern(class).inspect(|&class| _ = self.names.insert(key, class))
    }

    /// What a method's name resolves to in a class or an interface.
    fn named_method(&mut self, from: MethodId, class: ClassId, name: &Member) -> Result<Option<Found>, Unresolved> {
        let Member { name, descriptor, .. } = name;
        if name == "<init>" {
            return self.hierarchy.declared(class, name, descriptor);
        }
        let found = self.hierarchy.method(class, name, descriptor, 0)?;
        if found.is_some() || !self.hierarchy.class(class).access()?.any(Access::INTERFACE) {
            return Ok(found);
        }
        let object = self.load_class(self.members.methods[from].0, "java/lang/Object")?;
        Ok(self.hierarchy.declared(object, name, descriptor)?.filter(|(_, method)| method.access.any(Access::PUBLIC)))
    }

    fn find_method(
        &mut self,
        class: ClassId,
        name: &str,
        descriptor: &str,
        excluded: i32,
    ) -> Result<MethodId, Unresolved> {
        let found = self.hierarchy.method(class, name, descriptor, excluded)?;
        self.intern_method(found.ok_or_else(|| Unresolved::Method(self.qualify(class, name)))?)
    }

    fn root_of_call(&mut self, call: &Call<'e>) -> Result<Root, Unresolved> {
        let (callee, owner) = (&call.callee, self.hierarchy.intern(call.owner.clone())?);
        let mut arguments = Vec::new();
        for (parameter, value) in callee.parameters.iter().zip(&call.arguments) {
            arguments.push(match (parameter.axis, parameter.class(self.env)) {
                (Some(axis), None) => Argument::Index(axis),
                (Some(_), Some(class)) => {
                    let class = self.hierarchy.intern(class)?;
                    let name = &self.hierarchy.class(class).name;
                    Argument::Element(if name.starts_with('[') { format!("[{name}") } else { format!("[L{name};") })
                }
                (_, None) => Argument::Number(parameter.kind),
                (_, Some(class)) => {
                    let class = self.hierarchy.intern(class)?;
                    let descriptor = self.hierarchy.class(class).name.clone();
                    Argument::Reference { descriptor, sample: self.sample(value.object(), class)? }
                }
            });
        }
        Ok(Root {
            method: self.find_method(owner, &callee.name, &callee.descriptor, 0)?,
            receiver: (!callee.is_static).then(|| self.sample(call.receiver.as_ref(), owner)).transpose()?,
            arguments,
            extents: Some(call.extents),
        })
    }

    fn sample(&mut self, object: Option<&Object<'e>>, declared: ClassId) -> Result<Sample, Unresolved> {
        let class = self.hierarchy.class(declared);
        Ok(match object {
            Some(object) => Sample::Object(self.objects.push(object.clone())),
            None if class.access()?.any(Access::ABSTRACT) && !class.name.starts_with('[') => Sample::Unknown,
            None => Sample::Class(declared),
        })
    }

    /// What a method of `Class` gives for a class.
    fn related_class(&mut self, class: ClassId, getter: &str) -> Result<ClassId, Unresolved> {
        let (env, object) = (self.env, self.class_object(class));
        let related = env
            .initialize_member(&object.class(), getter, "()Ljava/lang/Class;", false)
            .and_then(|getter| env.call(Receiver::Object(object), getter, Some(Kind::Reference), &[]))
            .map_err(|cause| cause.while_loading(self.class_name(class)))?;
        self.intern_class(related.object().expect("callers ask for what there is").clone())
    }

    pub fn intern_class(&mut self, class: Object<'e>) -> Result<ClassId, Unresolved> {
        self.hierarchy.intern(class)
    }

    fn qualify(&self, class: ClassId, member: &str) -> String {
        format!("{}.{member}", self.hierarchy.class(class).name.replace('/', "."))
    }
}

impl Program for LiveProgram<'_> {
    fn root(&mut self) -> Result<Root, Unresolved> {
        let lambda = match self.body.clone() {
            Body::Lambda(lambda) => self.objects.push(lambda),
            Body::Call(call) => return self.root_of_call(&call),
        };
        let class = self.class_of(lambda)?;
        Ok(Root {
            method: self.find_method(class, "accept", "(I)V", Access::PRIVATE | Access::STATIC)?,
            receiver: Some(Sample::Object(lambda)),
            arguments: vec![Argument::Index(Axis::X)],
            extents: None,
        })
    }

    fn check_stack(&self) -> Result<(), Unresolved> {
        if stacker::remaining_stack().is_some_and(|left| left < MIN_STACK_BYTES) {
            Err(Unresolved::Exhausted)
        } else {
            Ok(())
        }
    }

    fn method(&self, method: MethodId) -> (Arc<Method>, ClassId) {
        let (owner, _, method) = &self.members.methods[method];
        (method.clone(), *owner)
    }

    fn resolve_class(&mut self, from: MethodId, name: &str) -> Result<ClassId, Unresolved> {
        let caller = self.members.methods[from].0;
        let class = self.load_class(caller, name)?;
        self.check_class(caller, name, class).map(|()| class)
    }

    fn check_linkage(&mut self, from: MethodId, pc: usize) -> Result<(), Unresolved> {
        self.check_instruction(from, pc)
    }

    fn resolve_field(&mut self, from: MethodId, name: &Member, is_static: bool) -> Result<Field, Unresolved> {
        let class = self.load_class(self.members.methods[from].0, &name.class)?;
        let found = self.hierarchy.field(class, &name.name, &name.descriptor)?;
        let found = found.filter(|(_, field)| field.access.any(Access::STATIC) == is_static);
        self.intern_field(found.ok_or_else(|| Unresolved::Field(self.qualify(class, &name.name)))?)
    }

    fn resolve_method(
        &mut self,
        from: MethodId,
        dispatch: Dispatch,
        name: &Member,
    ) -> Result<(MethodId, bool), Unresolved> {
        let caller = self.members.methods[from].0;
        let mut class = self.load_class(caller, &name.class)?;
        let access = self.hierarchy.class(class).access()?;
        // A call through `super` starts at the direct superclass, whichever ancestor it names.
        if dispatch == Dispatch::Special
            && name.name != "<init>"
            && !access.any(Access::INTERFACE)
            && class != caller
            && self.is_subtype(caller, class)
        {
            let named = self.hierarchy.declared(class, &name.name, &name.descriptor)?;
            if !named.is_some_and(|(_, method)| method.access.any(Access::PRIVATE)) {
                class = self.hierarchy.superclass(caller)?.unwrap_or(class);
            }
        }
        let found = self.named_method(from, class, name)?;
        let method = self.intern_method(found.ok_or_else(|| Unresolved::Method(self.qualify(class, &name.name)))?)?;
        let flags = self.members.methods[method].2.access;
        if flags.any(Access::STATIC) != (dispatch == Dispatch::Static) {
            return Err(Unresolved::Method(self.qualify(class, &name.name)));
        }
        let is_final = flags.any(Access::PRIVATE | Access::FINAL) || access.any(Access::FINAL);
        Ok((method, dispatch != Dispatch::Virtual || is_final))
    }

    fn select_method(&mut self, receiver: ClassId, method: MethodId) -> Result<MethodId, Unresolved> {
        let (resolved, owner) = self.method(method);
        let selected =
            self.find_method(receiver, &resolved.name, &resolved.descriptor, Access::PRIVATE | Access::STATIC)?;
        let (owner, overrider) = (self.hierarchy.class(owner), self.hierarchy.class(self.members.methods[selected].0));
        // A package-private method is overridden from another package only in roundabout ways, left to the JVM.
        let is_visible = if owner.access()?.any(Access::INTERFACE) {
            self.members.methods[selected].2.access.any(Access::PUBLIC)
        } else {
            resolved.access.any(Access::PUBLIC | Access::PROTECTED) || overrider.shares_package_with(owner)?
        };
        if is_visible && self.hierarchy.class(receiver).is_subtype_of(owner) {
            Ok(selected)
        } else {
            Err(Unresolved::Method(self.qualify(receiver, &resolved.name)))
        }
    }

    fn link(&mut self, from: MethodId, pc: usize) -> Result<Linked, Unresolved> {
        self.link_site(from, pc)
    }

    fn probes(&mut self, from: MethodId, fetcher: &Member) -> Result<ObjectId, Unresolved> {
        let (env, owner) = (self.env, self.members.methods[from].0);
        if let Some(&known) = self.probes.get(&owner) {
            return Ok(known);
        }
        // A kernel may be compiled before its own class is initialised, and the call would do that.
        let is_ready = self.readiness(owner)? == Readiness::Ready;
        let class = self.class_object(owner);
        if !is_ready && !env.is_initializing(class) {
            return Err(Unresolved::Method(self.qualify(owner, &fetcher.name)));
        }
        let nulls = vec![JavaValue::Reference(None); named_classes(&fetcher.descriptor).count()];
        let probes = env
            .initialize_member(class, &fetcher.name, &fetcher.descriptor, true)
            .and_then(|method| env.call(Receiver::Class(class), method, Some(Kind::Reference), &nulls))
            .map_err(|cause| cause.while_loading("of JaCoCo's runtime"))?;
        let probes = probes.object().ok_or_else(|| Unresolved::Method(self.qualify(owner, &fetcher.name)))?;
        Ok(*self.probes.entry(owner).or_insert(self.objects.push(probes.clone().into_global())))
    }

    fn walks_stack(&mut self, method: MethodId) -> Result<bool, Unresolved> {
        self.reaches_class_context(method)
    }

    fn library_method(
        &mut self,
        library: Library,
        name: &str,
        descriptor: &str,
    ) -> Result<Option<MethodId>, Unresolved> {
        let class = match library {
            Library::Maths => names::DEVICE_MATH,
            Library::Arrays => names::DEVICE_ARRAYS,
            Library::Sorts => names::DEVICE_SORTS,
            Library::Atomics => names::DEVICE_ATOMICS,
            Library::Generators => names::DEVICE_GENERATORS,
        };
        let library = self.env.find_class(class).map_err(|cause| cause.while_loading(&class.to_string_lossy()))?;
        let library = self.hierarchy.intern(library)?;
        self.hierarchy.declared(library, name, descriptor)?.map(|found| self.intern_method(found)).transpose()
    }

    fn readiness(&mut self, class: ClassId) -> Result<Readiness, Unresolved> {
        if self.hierarchy.class(class).is_initialized() {
            return Ok(Readiness::Ready);
        }
        if self.env.is_initializing(self.class_object(class)) {
            return Ok(Readiness::InProgress);
        }
        for each in self.hierarchy.lineage(class)? {
            if !self.hierarchy.class(each).is_initialized()
                && self.hierarchy.declared(each, "<clinit>", "()V")?.is_some()
            {
                // No call of a method starts before the initialiser of its own class has.
                let is_roots = matches!(&self.body, Body::Call(call) if call.owner.is(self.class_object(class)));
                return Ok(if is_roots { Readiness::InProgress } else { Readiness::Pending });
            }
        }
        Ok(Readiness::Ready)
    }

    fn is_subtype(&self, class: ClassId, of: ClassId) -> bool {
        self.hierarchy.class(class).is_subtype_of(self.hierarchy.class(of))
    }

    fn class_name(&self, class: ClassId) -> &str {
        &self.hierarchy.class(class).name
    }

    fn instance_fields(&mut self, class: ClassId) -> Result<Vec<Field>, Unresolved> {
        self.hierarchy.instance_fields(class)?.into_iter().map(|found| self.intern_field(found)).collect()
    }

    fn is_plain(&mut self, class: ClassId) -> Result<bool, Unresolved> {
        let finalizer = self.hierarchy.method(class, "finalize", "()V", Access::STATIC)?;
        let is_plain = finalizer.is_none_or(|(owner, _)| self.class_name(owner) == "java/lang/Object")
            && !self.hierarchy.class(class).access()?.any(Access::ABSTRACT);
        let lineage = self.hierarchy.lineage(class)?;
        Ok(is_plain && lineage.into_iter().all(|each| self.class_name(each) != "java/lang/ref/Reference"))
    }

    fn component(&mut self, class: ClassId) -> Result<Option<ClassId>, Unresolved> {
        let holds_references = self.class_name(class).strip_prefix('[').is_some_and(|rest| rest.len() > 1);
        holds_references.then(|| self.related_class(class, "getComponentType")).transpose()
    }

    fn superclass(&mut self, class: ClassId) -> Result<Option<ClassId>, Unresolved> {
        self.hierarchy.superclass(class)
    }

    fn array_of(&mut self, component: ClassId) -> Result<ClassId, Unresolved> {
        self.related_class(component, "arrayType")
    }

    fn class_as_object(&mut self, class: ClassId) -> ObjectId {
        self.objects.push(self.class_object(class).clone())
    }

    fn class_of(&mut self, object: ObjectId) -> Result<ClassId, Unresolved> {
        self.hierarchy.intern(self.objects[object].class())
    }

    fn string(&mut self, text: &[u8]) -> Result<ObjectId, Unresolved> {
        if let Some(&known) = self.strings.get(text) {
            return Ok(known);
        }
        let string = self.env.interned(text).map_err(|_| Unresolved::Exhausted)?;
        Ok(*self.strings.entry(text.into()).or_insert(self.objects.push(string.into_global())))
    }

    fn read_reference(&mut self, holder: Option<ObjectId>, field: FieldId) -> Option<ObjectId> {
        let object = self.read(holder, field).object()?.clone();
        Some(self.objects.push(object.into_global()))
    }

    fn read_number(&self, field: FieldId) -> Number {
        self.read(None, field).number()
    }

    fn read_number_of(&self, holder: ObjectId, field: FieldId) -> Number {
        self.read(Some(holder), field).number()
    }

    fn read_elements(&mut self, array: ObjectId, most: usize) -> Option<Vec<Option<ObjectId>>> {
        let length = Some(self.length_of(array)).filter(|&length| length as usize <= most)?;
        Some((0..length).map(|index| self.read_reference_at(array, index)).collect())
    }

    fn length_of(&self, array: ObjectId) -> i32 {
        self.objects[array].array_length()
    }

    fn read_reference_at(&mut self, array: ObjectId, index: i32) -> Option<ObjectId> {
        let element = self.objects[array].reference_at(index).ok()??;
        Some(self.objects.push(element.into_global()))
    }

    fn read_number_at(&self, array: ObjectId, kind: Kind, index: i32) -> Option<Number> {
        self.objects[array].number_at(kind, index).ok()
    }

    fn offset_of(&mut self, field: FieldId) -> Result<(i64, Kind), Unresolved> {
        let (field, declared) = &self.members.fields[field];
        let offset = Offset::of(self.class_object(field.owner), declared);
        Ok((offset.map_err(|thrown| thrown.while_loading(self.class_name(field.owner)))?.0, field.kind))
    }

    fn class_word(&mut self, class: ClassId) -> Result<u32, Unresolved> {
        let heap = Heap::of(self.env).map_err(Unresolved::Unreadable)?;
        heap.class_word(self.class_object(class)).map_err(|_| Unresolved::Exhausted)
    }

    fn are_same(&self, a: ObjectId, b: ObjectId) -> bool {
        self.objects[a].is(&self.objects[b])
    }
}
