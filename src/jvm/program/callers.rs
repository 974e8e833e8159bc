//! Finds the methods whose frames `SecurityManager.getClassContext` will look at. Up to JDK 23 it is native, and would
//! find a continuation's class in the place of the original's.
//!
//! The search follows the methods that calls name, nearest first. It cannot know what overrides them.

use super::{LiveProgram, Symbols};
use crate::bytecode::{ClassId, Instruction, MethodId, Program, Unresolved, names};
use crate::jvm::lookup::Found;

const WALKER: &str = "getClassContext";
/// Past so many methods, the search enters only classes that name that one, so that it does not load a whole library.
const MAX_REACHED: usize = 256;

/// Neither the JDK nor Sunda walks the stack for a result of the user's.
pub(super) fn is_users(class: &str) -> bool {
    !["java/", "jdk/", "sun/", "[", names::INTERNAL].iter().any(|prefix| class.starts_with(prefix))
}

impl LiveProgram<'_> {
    pub(super) fn reaches_class_context(&mut self, from: MethodId) -> Result<bool, Unresolved> {
        let (method, owner) = self.method(from);
        let Some(code) = method.code.as_ref().filter(|_| is_users(&method.class)) else { return Ok(false) };
        let (mut reached, mut searched) = (Vec::new(), 0);
        let mut walks = self.add_callees(owner, &code.instructions, &mut reached);
        while !walks && searched < reached.len() {
            let code = self.hierarchy.instructions(&reached[searched])?;
            walks = self.add_callees(reached[searched].0, &code, &mut reached);
            searched += 1;
        }
        Ok(walks)
    }

    /// Returns whether the code calls `getClassContext` itself.
    fn add_callees(&mut self, from: ClassId, code: &[Instruction], reached: &mut Vec<Found>) -> bool {
        for instruction in code {
            let callee = match instruction {
                Instruction::Invoke(_, callee) if callee.name == WALKER => return true,
                Instruction::Invoke(_, callee) if is_users(&callee.class) => callee,
                _ => continue,
            };
            // A call that cannot be linked runs nothing.
            let Ok(class) = self.load_class(from, &callee.class) else { continue };
            if reached.len() >= MAX_REACHED && !self.hierarchy.mentions(class, WALKER).unwrap_or(false) {
                continue;
            }
            let Ok(Some(found)) = self.hierarchy.method(class, &callee.name, &callee.descriptor, 0) else { continue };
            if is_users(&self.hierarchy.class(found.0).name) && reached.iter().all(|(_, known)| known.id != found.1.id)
            {
                reached.push(found);
            }
        }
        false
    }
}

impl Symbols {
    /// Whether a method of the user's that the kernel has met could catch what its callees throw.
    pub fn has_handlers(&self) -> bool {
        let users = self.members.methods.values().filter(|(_, _, method)| is_users(&method.class));
        users
            .filter_map(|(_, _, method)| method.code.as_ref())
            .any(|it| it.has_unknown_handlers || !it.handlers.is_empty())
    }
}
