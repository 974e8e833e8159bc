//! Class files, for what JVMTI does not give: exception tables and bootstrap methods.

use jvmti_bindings::classfile::{self, AttributeInfo, CodeAttribute};

use super::{Code, Malformed, Pool};

/// The magic number and the version come first, and then the two bytes of the pool's size.
pub(super) const POOL_OFFSET: usize = 10;

pub struct ClassFile {
    pool: Pool,
    methods: Vec<classfile::MethodInfo>,
}

impl ClassFile {
    pub fn parse(bytes: &[u8]) -> Result<ClassFile, Malformed> {
        let file = classfile::ClassFile::parse(bytes).map_err(|_| Malformed("a class file is not valid"))?;
        let count = u16::from_be_bytes([bytes[POOL_OFFSET - 2], bytes[POOL_OFFSET - 1]]);
        let mut pool = Pool::read(&bytes[POOL_OFFSET..], count.into())?;
        let tables = file.attributes.into_iter().filter_map(|attribute| match attribute {
            AttributeInfo::BootstrapMethods { methods } => Some(methods),
            _ => None,
        });
        pool.bootstraps =
            Some(tables.flatten().map(|each| (each.bootstrap_method_ref, each.bootstrap_arguments)).collect());
        Ok(ClassFile { pool, methods: file.methods })
    }

    /// Whether the JVM's constants for this class could have come from this file.
    pub fn agrees_with(&self, live: &Pool) -> bool {
        self.pool.is_start_of(live)
    }

    pub fn code(&self, name: &str, descriptor: &str) -> Result<Code, Malformed> {
        let is = |index, wanted| self.pool.text(index).is_ok_and(|text| text == wanted);
        let mut named = self.methods.iter().filter(|it| is(it.name_index, name) && is(it.descriptor_index, descriptor));
        let code = named.next().into_iter().flat_map(|method| &method.attributes).find_map(|each| match each {
            AttributeInfo::Code(code) => Some(code),
            _ => None,
        });
        self.decode(code.ok_or(Malformed("a class file lacks a method's code"))?)
    }

    fn decode(&self, code: &CodeAttribute) -> Result<Code, Malformed> {
        let lines = code.attributes.iter().flat_map(|attribute| match attribute {
            AttributeInfo::LineNumberTable { entries } => entries.as_slice(),
            _ => &[],
        });
        let lines = lines.map(|entry| (entry.start_pc.into(), entry.line_number.into())).collect();
        let decoded = Code::decode(&code.code, &self.pool, code.max_locals.into(), lines)?;
        decoded.with_handlers(&code.exception_table, &self.pool)
    }
}
