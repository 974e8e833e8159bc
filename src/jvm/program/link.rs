//! Says what an `invokedynamic` does, for the JDK's own bootstrap methods.

use jvmti_bindings::mutf8;

use super::LiveProgram;
use crate::bytecode::{
    Access, Bootstrap, ClassId, Constant, Dynamic, Handle, Instruction, Kind, Label, Linked, MethodId, Number, Piece,
    Program, Signature, Unresolved, names,
};

impl LiveProgram<'_> {
    pub(super) fn link_site(&mut self, from: MethodId, pc: usize) -> Result<Linked, Unresolved> {
        let (method, _) = self.method(from);
        let Some(Instruction::InvokeDynamic(site)) = method.code.as_ref().map(|code| &code.instructions[pc]) else {
            return Ok(Linked::Other);
        };
        let Some(Bootstrap { method: bootstrap, arguments }) = &site.bootstrap else { return Ok(Linked::Other) };
        let linked = match (bootstrap.member.class.as_str(), bootstrap.member.name.as_str()) {
            ("java/lang/invoke/LambdaMetafactory", "metafactory" | "altMetafactory") => {
                self.link_lambda(from, site, arguments, &method.site_name(pc))?
            }
            ("java/lang/runtime/SwitchBootstraps", "typeSwitch") => self.link_switch(from, site, arguments, false)?,
            ("java/lang/runtime/SwitchBootstraps", "enumSwitch") => self.link_switch(from, site, arguments, true)?,
            ("java/lang/runtime/ObjectMethods", "bootstrap") => self.link_record(from, arguments)?,
            ("java/lang/invoke/StringConcatFactory", name) => link_concat(site, name, arguments),
            _ => None,
        };
        Ok(linked.unwrap_or(Linked::Other))
    }

    fn link_lambda(
        &mut self,
        from: MethodId,
        site: &Dynamic,
        arguments: &[Constant],
        identity: &str,
    ) -> Result<Option<Linked>, Unresolved> {
        let mut interfaces = Vec::from_iter(site.descriptor.rsplit_once(")L").and_then(|it| it.1.strip_suffix(';')));
        for argument in arguments {
            match argument {
                Constant::Class(marker) => interfaces.push(marker),
                Constant::Dynamic(_) => return Ok(None),
                _ => {}
            }
        }
        for interface in interfaces {
            let interface = self.resolve_class(from, interface)?;
            if self.implementing_runs_code(interface)? {
                return Ok(None);
            }
        }
        let mut words = Vec::new();
        site.spell(identity, &mut words);
        let (env, host) = (self.env, self.class_object(self.method(from).1));
        let made = env.string_array(&words).and_then(|words| {
            let descriptor = "(Ljava/lang/Class;[Ljava/lang/String;)Ljava/lang/Class;";
            env.call_static(names::CONSTANTS, "lambdaClass", descriptor, &[host.into(), words.into()])
        });
        let made = made.map_err(|cause| cause.while_loading("of a lambda"))?;
        let Some(class) = made.object() else { return Ok(None) };
        let class = self.hierarchy.intern(class.clone())?;
        let members = self.hierarchy.members(class)?;
        let fields = members.iter().filter(|it| !it.descriptor.starts_with('(') && !it.access.any(Access::STATIC));
        let captures = fields.map(|field| self.intern_field((class, field.clone()))).collect::<Result<_, _>>()?;
        Ok(Some(Linked::Lambda { class, captures }))
    }

    /// A class's initialisation includes that of each of its interfaces that has a default method.
    fn implementing_runs_code(&mut self, interface: ClassId) -> Result<bool, Unresolved> {
        for each in self.hierarchy.lineage(interface)? {
            let members = self.hierarchy.members(each)?;
            if !self.hierarchy.class(each).is_initialized()
                && members.iter().any(|member| member.name == "<clinit>")
                && members.iter().any(|member| !member.access.any(Access::ABSTRACT | Access::STATIC))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn link_switch(
        &mut self,
        from: MethodId,
        site: &Dynamic,
        arguments: &[Constant],
        is_on_enum: bool,
    ) -> Result<Option<Linked>, Unresolved> {
        let Some(selector) = site.descriptor.strip_prefix("(L").and_then(|rest| rest.strip_suffix(";I)I")) else {
            let selector = site.descriptor.get(1..2).unwrap_or_default();
            let is_total = arguments.iter().all(|label| is_primitive_class(label, selector));
            return Ok(Kind::of(selector).ok().filter(|_| is_total).map(Linked::TotalSwitch));
        };
        let mut labels = Vec::new();
        for argument in arguments {
            labels.push(match argument {
                Constant::Class(name) => Label::Class(self.resolve_class(from, name)?),
                Constant::String(name) if is_on_enum => {
                    Label::Enum { class: self.resolve_class(from, selector)?, name: name.clone() }
                }
                Constant::String(text) => Label::String(text.clone()),
                Constant::Number(Number::Int(value)) => Label::Integer(*value),
                other => match described_enum(other) {
                    Some((class, name)) => Label::Enum { class: self.resolve_class(from, &class)?, name },
                    None => return Ok(None),
                },
            });
        }
        Ok(Some(Linked::Switch(labels)))
    }

    fn link_record(&mut self, from: MethodId, arguments: &[Constant]) -> Result<Option<Linked>, Unresolved> {
        let [Constant::Class(class), Constant::String(_), getters @ ..] = arguments else { return Ok(None) };
        let (class, mut fields) = (self.resolve_class(from, class)?, Vec::new());
        for getter in getters {
            let Constant::MethodHandle(Handle { kind: Handle::GET_FIELD, member }) = getter else { return Ok(None) };
            let field = self.resolve_field(from, member, false)?;
            // A class has a right to its own fields. Any other is for the JVM to check.
            if field.owner != self.method(from).1 {
                return Ok(None);
            }
            fields.push((field, member.descriptor.clone()));
        }
        Ok(Some(Linked::Record { class, fields }))
    }
}

/// In a recipe the byte 1 stands for an argument, and 2 for the next constant.
fn link_concat(site: &Dynamic, bootstrap: &str, arguments: &[Constant]) -> Option<Linked> {
    let signature =
        Signature::parse(&site.descriptor).ok().filter(|_| site.descriptor.ends_with(")Ljava/lang/String;"))?;
    let (recipe, constants) = match (bootstrap, arguments) {
        ("makeConcat", []) => (vec![1; signature.parameters.len()], arguments),
        ("makeConcatWithConstants", [Constant::String(recipe), constants @ ..]) => (recipe.clone(), constants),
        _ => return None,
    };
    let mut constants = constants.iter();
    let piece = |bytes: &[u8]| match bytes {
        [1] => Some(Piece::Argument),
        [2] => constants
            .next()
            .and_then(|it| if let Constant::String(text) = it { Some(Piece::Text(text.clone())) } else { None }),
        text => Some(Piece::Text(text.into())),
    };
    let pieces = recipe.chunk_by(|&a, &b| a > 2 && b > 2).map(piece).collect::<Option<Vec<_>>>()?;
    let count = pieces.iter().filter(|piece| matches!(piece, Piece::Argument)).count();
    (count == signature.parameters.len() && count > 0 && constants.len() == 0)
        .then_some(Linked::Concat(pieces, signature))
}

fn is_primitive_class(label: &Constant, descriptor: &str) -> bool {
    let is_primitive = |made: &Bootstrap| made.method.is("java/lang/invoke/ConstantBootstraps", "primitiveClass");
    let Constant::Dynamic(class) = label else { return false };
    class.name == descriptor && class.bootstrap.as_ref().is_some_and(is_primitive)
}

/// The class and name in `EnumDesc.of(ClassDesc.of(class), name)`.
fn described_enum(label: &Constant) -> Option<(String, Vec<u8>)> {
    let [class, Constant::String(name)] = arguments_of(label, "java/lang/Enum$EnumDesc")? else { return None };
    let [Constant::String(class)] = arguments_of(class, "java/lang/constant/ClassDesc")? else { return None };
    Some((mutf8::decode_lossy(class).replace('.', "/"), name.clone()))
}

/// The arguments, if the constant is the result of this class's method `of`.
fn arguments_of<'a>(constant: &'a Constant, class: &str) -> Option<&'a [Constant]> {
    let Constant::Dynamic(dynamic) = constant else { return None };
    let Bootstrap { method, arguments } = dynamic.bootstrap.as_ref()?;
    let [Constant::MethodHandle(factory), rest @ ..] = arguments.as_slice() else { return None };
    (method.is("java/lang/invoke/ConstantBootstraps", "invoke") && factory.is(class, "of")).then_some(rest)
}
