//! Classes as JVMTI shows them. Nothing here initialises one.

use std::sync::OnceLock;

use jvmti_bindings::env::Jvmti;
use jvmti_bindings::sys::jvmti::jvmtiError;

use super::members::MemberId;
use super::upcalls::{IS_ACCESSIBLE, Upcall};
use super::{Env, Object, Thrown};
use crate::bytecode::{Access, Code, Method, Pool, Signature, Unresolved, names};

const STATUS_PREPARED: i32 = 2;
const STATUS_INITIALIZED: i32 = 4;
const STATUS_ERROR: i32 = 8;
const STATUS_ARRAY: i32 = 16;

static LINK: Upcall = Upcall::new(names::UPCALLS, "link", "(Ljava/lang/Class;)V");
static ARE_NESTMATES: Upcall = Upcall::new(names::UPCALLS, "areNestmates", "(Ljava/lang/Class;Ljava/lang/Class;)Z");

struct Tools(Jvmti);

// SAFETY: a JVMTI environment works on every thread that is attached to the JVM.
unsafe impl Send for Tools {}
// SAFETY: as above.
unsafe impl Sync for Tools {}

/// Made on first use, because from JDK 21 on the mere existence of an environment slows virtual threads.
fn tools(env: Env) -> Result<&'static Jvmti, Unresolved> {
    static TOOLS: OnceLock<Result<Tools, String>> = OnceLock::new();
    let create = || {
        let jvmti = env.jvmti().map_err(|code| format!("this JVM has no JVMTI: {code}"))?;
        let granted = jvmti.add_capabilities_with(|wanted| {
            wanted.set_can_get_bytecodes(true);
            wanted.set_can_get_constant_pool(true);
            wanted.set_can_get_line_numbers(true);
            wanted.set_can_get_source_file_name(true);
        });
        granted.map(|_| Tools(jvmti)).map_err(|code| format!("this JVM does not give out bytecode: {code}"))
    };
    TOOLS.get_or_init(create).as_ref().map(|tools| &tools.0).map_err(|cause| Unresolved::Unreadable(cause.clone()))
}

impl From<jvmtiError> for Unresolved {
    fn from(code: jvmtiError) -> Self {
        Unresolved::Unreadable(code.to_string())
    }
}

impl Thrown<'_> {
    /// Tells a class that is missing or broken from a thread that has run out of stack or memory.
    pub(super) fn while_loading(self, class: &str) -> Unresolved {
        match self.0.env().find_class(c"java/lang/VirtualMachineError") {
            Ok(exhaustion) if !self.0.is_instance_of(&exhaustion) => Unresolved::Class(class.into()),
            _ => Unresolved::Exhausted,
        }
    }
}

/// A field or method that a class declares.
#[derive(Clone)]
pub struct Declared {
    pub id: MemberId,
    pub name: String,
    pub descriptor: String,
    pub access: Access,
}

impl Declared {
    pub fn is(&self, name: &str, descriptor: &str) -> bool {
        self.name == name && self.descriptor == descriptor
    }
}

pub struct Class<'e> {
    pub object: Object<'e>,
    /// As in `java/lang/Math`, or an array's descriptor.
    pub name: String,
    jvmti: &'static Jvmti,
}

impl<'e> Class<'e> {
    pub fn of(object: Object<'e>) -> Result<Self, Unresolved> {
        let jvmti = tools(object.env())?;
        // SAFETY: here and below, the reference is a class, and each ID is one that JVMTI listed for it.
        let (descriptor, _) = unsafe { jvmti.get_class_signature(object.raw()) }?;
        let name = descriptor.strip_prefix('L').and_then(|name| name.strip_suffix(';')).unwrap_or(&descriptor);
        Ok(Class { name: name.into(), object, jvmti })
    }

    fn has_status(&self, flags: i32) -> bool {
        // SAFETY: see `of`.
        unsafe { self.jvmti.get_class_status(self.object.raw()) }
            .is_ok_and(|status| status & (flags | STATUS_ARRAY) != 0)
    }

    /// JVMTI gives only such a class a dot in its name.
    pub fn is_hidden(&self) -> bool {
        self.name.contains('.')
    }

    pub fn is_initialized(&self) -> bool {
        self.has_status(STATUS_INITIALIZED)
    }

    pub fn has_failed(&self) -> bool {
        self.has_status(STATUS_ERROR)
    }

    fn link(&self) -> Result<(), Unresolved> {
        if self.has_status(STATUS_PREPARED) {
            return Ok(());
        }
        LINK.call(self.object.env(), &[(&self.object).into()])
            .map(drop)
            .map_err(|cause| cause.while_loading(&self.name))
    }

    pub fn access(&self) -> Result<Access, Unresolved> {
        // SAFETY: see `of`.
        Ok(Access(unsafe { self.jvmti.get_class_modifiers(self.object.raw()) }?))
    }

    pub fn is_subtype_of(&self, other: &Class) -> bool {
        self.object.is_subtype_of(&other.object)
    }

    pub fn shares_loader_with(&self, other: &Class) -> Result<bool, Unresolved> {
        let loader = |class: &Class| {
            // SAFETY: see `of`.
            unsafe { self.jvmti.get_class_loader(class.object.raw()) }.map(|raw| self.object.env().local(raw))
        };
        Ok(match (loader(self)?, loader(other)?) {
            (Some(a), Some(b)) => a.is(&b),
            (a, b) => a.is_none() && b.is_none(),
        })
    }

    pub fn shares_package_with(&self, other: &Class) -> Result<bool, Unresolved> {
        let [mine, theirs] = [&self.name, &other.name].map(|name| name.rsplit_once('/').map(|(package, _)| package));
        Ok(mine == theirs && self.shares_loader_with(other)?)
    }

    pub fn is_nestmate_of(&self, other: &Class<'e>) -> Result<bool, Unresolved> {
        self.is_related(&ARE_NESTMATES, other)
    }

    pub fn is_accessible_to(&self, other: &Class<'e>) -> Result<bool, Unresolved> {
        self.is_related(&IS_ACCESSIBLE, other)
    }

    fn is_related(&self, by: &'static Upcall, other: &Class<'e>) -> Result<bool, Unresolved> {
        let classes = [(&self.object).into(), (&other.object).into()];
        by.is_true(self.object.env(), &classes).map_err(|cause| cause.while_loading(&self.name))
    }

    /// The major version of its file.
    pub fn version(&self) -> Result<i32, Unresolved> {
        // SAFETY: see `of`.
        let (_, major) = unsafe { self.jvmti.get_class_version_numbers(self.object.raw()) }?;
        Ok(major)
    }

    pub fn superclass(&self) -> Option<Object<'e>> {
        let env = self.object.env();
        env.local(env.ask(|jni| jni.get_superclass(self.object.as_class()))?.into_raw().cast())
    }

    pub fn interfaces(&self) -> Result<Vec<Object<'e>>, Unresolved> {
        self.link()?;
        // SAFETY: see `of`.
        let interfaces = unsafe { self.jvmti.get_implemented_interfaces(self.object.raw()) }?;
        Ok(interfaces.into_iter().filter_map(|raw| self.object.env().local(raw)).collect())
    }

    /// Its fields and its methods, which their descriptors tell apart.
    pub fn members(&self) -> Result<Vec<Declared>, Unresolved> {
        self.link()?;
        let (jvmti, class, mut members) = (self.jvmti, self.object.raw(), Vec::new());
        let mut add = |id: usize, (name, descriptor, _), flags| {
            members.push(Declared { id: MemberId(id), name, descriptor, access: Access(flags) });
        };
        // SAFETY: see `of`.
        unsafe {
            for id in jvmti.get_class_fields(class)? {
                add(id as usize, jvmti.get_field_name(class, id)?, jvmti.get_field_modifiers(class, id)?);
            }
            for id in jvmti.get_class_methods(class)? {
                add(id as usize, jvmti.get_method_name(id)?, jvmti.get_method_modifiers(id)?);
            }
        }
        Ok(members)
    }

    pub fn pool(&self) -> Result<Pool, Unresolved> {
        // SAFETY: see `of`.
        Ok(Pool::parse(&unsafe { self.jvmti.get_constant_pool(self.object.raw()) }?)?)
    }

    pub fn method(&self, declared: &Declared, pool: &Pool) -> Result<Method, Unresolved> {
        let (jvmti, id) = (self.jvmti, declared.id.0 as _);
        // SAFETY: see `of`. Debug tables may be absent.
        let code = || unsafe {
            let table = jvmti.get_line_number_table(id).unwrap_or_default();
            let lines = table.iter().map(|entry| (entry.start_location as usize, entry.line_number)).collect();
            let (bytes, locals) = (jvmti.get_bytecodes(id)?, jvmti.get_max_locals(id)? as usize);
            Code::decode(&bytes, pool, locals, lines).map_err(Unresolved::from)
        };
        Ok(Method {
            class: self.name.clone(),
            class_version: self.version()?,
            // SAFETY: see `of`.
            source_file: unsafe { jvmti.get_source_file_name(self.object.raw()) }.ok(),
            name: declared.name.clone(),
            descriptor: declared.descriptor.clone(),
            signature: Signature::parse(&declared.descriptor)?,
            access: declared.access,
            code: (!declared.access.any(Access::NATIVE | Access::ABSTRACT)).then(code).transpose()?,
        })
    }
}

impl Object<'_> {
    /// The same as `System.identityHashCode`, or 0 for every object where there is no JVMTI.
    pub fn identity_hash(&self) -> i32 {
        // SAFETY: the reference is valid.
        tools(self.env()).ok().and_then(|jvmti| unsafe { jvmti.get_object_hash_code(self.raw()) }.ok()).unwrap_or(0)
    }
}
