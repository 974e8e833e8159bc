//! What the entries of a constant pool stand for: members, constants, and call sites that a bootstrap method links.

use jvmti_bindings::mutf8;

use super::Number;

/// A field or method as an instruction names it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub class: String,
    pub name: String,
    pub descriptor: String,
    /// Whether the pool has it as a method of an interface.
    pub is_of_interface: bool,
}

impl Member {
    /// A member of a class, and not of an interface.
    pub fn new(class: &str, name: &str, descriptor: &str) -> Member {
        Member { class: class.into(), name: name.into(), descriptor: descriptor.into(), is_of_interface: false }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    Number(Number),
    /// The text is in modified UTF-8.
    String(Vec<u8>),
    Class(String),
    MethodType(String),
    MethodHandle(Handle),
    Dynamic(Box<Dynamic>),
}

/// A field access or a call, as a method handle constant names it.
#[derive(Clone, Debug, PartialEq)]
pub struct Handle {
    /// A reference kind of the JVM specification, section 5.4.3.5.
    pub kind: u8,
    pub member: Member,
}

impl Handle {
    pub const GET_FIELD: u8 = 1;
    pub const GET_STATIC: u8 = 2;
    pub const PUT_FIELD: u8 = 3;
    pub const PUT_STATIC: u8 = 4;
    pub const INVOKE_VIRTUAL: u8 = 5;
    pub const INVOKE_STATIC: u8 = 6;
    pub const INVOKE_SPECIAL: u8 = 7;
    pub const INVOKE_INTERFACE: u8 = 9;

    pub fn is(&self, class: &str, name: &str) -> bool {
        self.member.class == class && self.member.name == name
    }

    /// Appends its words as [`Constant::spell`] does.
    pub fn spell(&self, words: &mut Vec<Vec<u8>>) {
        let Member { class, name, descriptor, .. } = &self.member;
        words.extend([&self.kind.to_string(), class, name, descriptor].map(|word| mutf8::encode(word)));
    }
}

/// A call site, whose descriptor is a method's, or a constant, whose descriptor is a field's.
#[derive(Clone, Debug, PartialEq)]
pub struct Dynamic {
    pub name: String,
    pub descriptor: String,
    /// Its place in the constant pool. Constants that are otherwise alike are resolved once each.
    pub index: u16,
    /// `None` if the class file cannot be had.
    pub bootstrap: Option<Bootstrap>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bootstrap {
    pub method: Handle,
    pub arguments: Vec<Constant>,
}

impl Constant {
    /// Appends the words, in modified UTF-8, from which Java's `Constants` resolves this.
    pub fn spell(&self, words: &mut Vec<Vec<u8>>) {
        match self {
            Constant::Number(number) => {
                words.extend([format!("{:?}", number.kind()).into(), (number.bits() as i64).to_string().into()]);
            }
            Constant::String(text) => words.extend(["String".into(), text.clone()]),
            Constant::Class(name) => words.extend(["Class".into(), mutf8::encode(name)]),
            Constant::MethodType(descriptor) => words.extend(["MethodType".into(), mutf8::encode(descriptor)]),
            Constant::MethodHandle(handle) => {
                words.push("MethodHandle".into());
                handle.spell(words);
            }
            Constant::Dynamic(dynamic) => {
                words.push("Dynamic".into());
                dynamic.spell(&dynamic.index.to_string(), words);
            }
        }
    }
}

/// The classes of the JDK's bootstrap methods for the Java language. Linking one of their sites again changes nothing.
const LANGUAGE_BOOTSTRAPS: [&str; 4] = [
    "java/lang/invoke/LambdaMetafactory",
    "java/lang/invoke/StringConcatFactory",
    "java/lang/runtime/ObjectMethods",
    "java/lang/runtime/SwitchBootstraps",
];

impl Dynamic {
    /// Whether no program could tell if it were linked twice.
    pub fn is_idempotent(&self) -> bool {
        let Some(Bootstrap { method, arguments }) = &self.bootstrap else { return false };
        let is_known = match (method.member.class.as_str(), method.member.name.as_str()) {
            // This one calls what it is given. A pattern switch's labels are made so.
            ("java/lang/invoke/ConstantBootstraps", "invoke") => {
                matches!(arguments.first(), Some(Constant::MethodHandle(factory))
                    if factory.is("java/lang/Enum$EnumDesc", "of") || factory.is("java/lang/constant/ClassDesc", "of"))
            }
            ("java/lang/invoke/ConstantBootstraps", _) => true,
            (class, _) => LANGUAGE_BOOTSTRAPS.contains(&class),
        };
        is_known && arguments.iter().all(|each| !matches!(each, Constant::Dynamic(inner) if !inner.is_idempotent()))
    }

    /// Appends its words as [`Constant::spell`] does. Of those in a class that have one `identity`, only the first is
    /// linked.
    pub fn spell(&self, identity: &str, words: &mut Vec<Vec<u8>>) {
        let mut rest = vec![mutf8::encode(identity), mutf8::encode(&self.name), mutf8::encode(&self.descriptor)];
        if let Some(Bootstrap { method, arguments }) = &self.bootstrap {
            method.spell(&mut rest);
            arguments.iter().for_each(|argument| argument.spell(&mut rest));
        }
        words.push(rest.len().to_string().into());
        words.append(&mut rest);
    }
}
