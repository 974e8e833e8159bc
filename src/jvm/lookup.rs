//! Finds fields and methods in a class's hierarchy, by the rules of the JVM specification, sections 5.4.3 and 5.4.6.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Object;
use super::class_files::ClassFiles;
use super::classes::{Class, Declared};
use super::handlers::Catchers;
use crate::bytecode::{Access, ClassId, Instruction, Method, Pool, Unresolved, names};

/// A member, and the class that declares it.
pub type Found = (ClassId, Declared);

struct Contents {
    pool: Pool,
    catchers: Catchers,
    files: ClassFiles,
}

/// The classes that have been met, each once, and what has been read of them.
#[derive(Default)]
pub struct Hierarchy<'e> {
    classes: FxHashMap<ClassId, Class<'e>>,
    members: FxHashMap<ClassId, Rc<[Declared]>>,
    contents: FxHashMap<ClassId, Contents>,
    /// The number of the next class to be met.
    pub count: u32,
}

impl<'e> Hierarchy<'e> {
    pub fn class(&self, id: ClassId) -> &Class<'e> {
        &self.classes[&id]
    }

    pub fn insert(&mut self, id: ClassId, object: Object<'e>) -> Result<(), Unresolved> {
        self.classes.insert(id, Class::of(object.into_global())?);
        Ok(())
    }

    pub fn intern(&mut self, object: Object<'e>) -> Result<ClassId, Unresolved> {
        if let Some((&id, _)) = self.classes.iter().find(|(_, known)| known.object.is(&object)) {
            return Ok(id);
        }
        let id = ClassId::from_u32(self.count);
        self.insert(id, object)?;
        self.count += 1;
        Ok(id)
    }

    fn contents(&mut self, id: ClassId) -> Result<(&Class<'e>, &mut Contents), Unresolved> {
        let class = &self.classes[&id];
        let contents = match self.contents.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(Contents {
                pool: class.pool()?,
                catchers: Catchers::of(class),
                files: Default::default(),
            }),
        };
        Ok((class, contents))
    }

    /// The class must be no array.
    pub fn mentions(&mut self, class: ClassId, text: &str) -> Result<bool, Unresolved> {
        Ok(self.contents(class)?.1.pool.mentions(text))
    }

    /// A method's instructions alone, for which no class file is read.
    pub fn instructions(&mut self, (owner, declared): &Found) -> Result<Vec<Instruction>, Unresolved> {
        let (class, Contents { pool, .. }) = self.contents(*owner)?;
        Ok(class.method(declared, pool)?.code.map(|code| code.instructions).unwrap_or_default())
    }

    pub fn read_method(&mut self, owner: ClassId, declared: &Declared) -> Result<Method, Unresolved> {
        let members = self.members(owner)?;
        let (class, Contents { pool, catchers, files }) = self.contents(owner)?;
        let mut method = class.method(declared, pool)?;
        let Some(mut code) = method.code.take() else { return Ok(method) };
        code.has_unknown_handlers = catchers.may_include(code.byte_count(), code.local_count);
        code.link_probes(&class.name, |name, descriptor| members.iter().any(|member| member.is(name, descriptor)));
        if code.needs_class_file() {
            code = files.complete(class, pool, (&declared.name, &declared.descriptor), code)?;
        }
        // The compiler counts on Sunda's own code to make no stores but its own.
        if class.name.starts_with(names::INTERNAL) {
            code.drop_probes(&class.name);
        }
        Ok(Method { code: Some(code), ..method })
    }

    /// Whether a static final field is set by a method besides the initialiser, as old class files allow.
    pub fn is_reassigned(&mut self, (owner, field): &Found) -> Result<bool, Unresolved> {
        if self.class(*owner).version()? >= Method::FIRST_WITH_FIRM_FINALS {
            return Ok(false);
        }
        for method in self.members(*owner)?.iter().filter(|it| it.descriptor.starts_with('(') && it.name != "<clinit>")
        {
            let sets_it = |each: &Instruction| match each {
                Instruction::PutField { field: name, is_static: true } => field.is(&name.name, &name.descriptor),
                _ => false,
            };
            if self.instructions(&(*owner, method.clone()))?.iter().any(sets_it) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn members(&mut self, class: ClassId) -> Result<Rc<[Declared]>, Unresolved> {
        if !self.members.contains_key(&class) {
            self.members.insert(class, self.class(class).members()?.into());
        }
        Ok(self.members[&class].clone())
    }

    pub fn declared(&mut self, class: ClassId, name: &str, descriptor: &str) -> Result<Option<Found>, Unresolved> {
        let members = self.members(class)?;
        let member = members.iter().find(|member| member.is(name, descriptor));
        Ok(member.map(|member| (class, member.clone())))
    }

    pub fn instance_fields(&mut self, class: ClassId) -> Result<Vec<Found>, Unresolved> {
        let mut fields = self.superclass(class)?.map_or(Ok(Vec::new()), |parent| self.instance_fields(parent))?;
        let is_field = |member: &&Declared| !member.descriptor.starts_with('(') && !member.access.any(Access::STATIC);
        fields.extend(self.members(class)?.iter().filter(is_field).map(|field| (class, field.clone())));
        Ok(fields)
    }

    pub fn superclass(&mut self, class: ClassId) -> Result<Option<ClassId>, Unresolved> {
        self.class(class).superclass().map(|object| self.intern(object)).transpose()
    }

    /// The class and all its supertypes, each once, in the order in which fields are looked for.
    pub fn lineage(&mut self, class: ClassId) -> Result<Vec<ClassId>, Unresolved> {
        let (mut lineage, mut pending) = (Vec::new(), vec![class]);
        while let Some(next) = pending.pop() {
            if !lineage.contains(&next) {
                lineage.push(next);
                pending.extend(self.superclass(next)?);
                for interface in self.class(next).interfaces()?.into_iter().rev() {
                    pending.push(self.intern(interface)?);
                }
            }
        }
        Ok(lineage)
    }

    pub fn field(&mut self, class: ClassId, name: &str, descriptor: &str) -> Result<Option<Found>, Unresolved> {
        if let Some(own) = self.declared(class, name, descriptor)? {
            return Ok(Some(own));
        }
        let lineage = self.lineage(class)?;
        lineage.into_iter().find_map(|each| self.declared(each, name, descriptor).transpose()).transpose()
    }

    /// The nearest method that has none of the `excluded` flags, from the superclasses first and then the interfaces.
    pub fn method(
        &mut self,
        class: ClassId,
        name: &str,
        descriptor: &str,
        excluded: i32,
    ) -> Result<Option<Found>, Unresolved> {
        let mut next = Some(class);
        while let Some(current) = next {
            if let Some(found) =
                self.declared(current, name, descriptor)?.filter(|(_, method)| !method.access.any(excluded))
            {
                return Ok(Some(found));
            }
            next = self.superclass(current)?;
        }
        let mut candidates = Vec::new();
        for each in self.lineage(class)? {
            let found = self.declared(each, name, descriptor)?;
            candidates.extend(found.filter(|(_, method)| !method.access.any(Access::PRIVATE | Access::STATIC)));
        }
        let is_overridden = |(owner, _): &Found| {
            candidates.iter().any(|(other, _)| other != owner && self.class(*other).is_subtype_of(self.class(*owner)))
        };
        let (abstracts, defaults): (Vec<&Found>, Vec<&Found>) = candidates
            .iter()
            .filter(|found| !is_overridden(found))
            .partition(|(_, method)| method.access.any(Access::ABSTRACT));
        Ok(if defaults.len() > 1 { None } else { defaults.first().or(abstracts.first()).copied().cloned() })
    }
}
