//! Finds the methods whose frames a `StackWalker` will look at. It would find a continuation's class in the place of
//! the original's.
//!
//! A walker is mostly made in the helper that asks it for the caller. So the search follows the calls that a method
//! names, into the classes that name a walker.

use super::LiveProgram;
use crate::bytecode::{ClassId, Instruction, MethodId, Program, Unresolved, names};
use crate::jvm::lookup::Found;

const WALKER: &str = "java/lang/StackWalker";

/// Neither the JDK nor Sunda walks the stack for a result of the user's.
fn is_users(class: &str) -> bool {
    !["java/", "jdk/", "sun/", "[", names::INTERNAL].iter().any(|prefix| class.starts_with(prefix))
}

impl LiveProgram<'_> {
    pub(super) fn reaches_stack_walker(&mut self, from: MethodId) -> Result<bool, Unresolved> {
        let (method, owner) = self.method(from);
        match &method.code {
            Some(code) if is_users(&method.class) => self.calls_walker(owner, &code.instructions, &mut Vec::new()),
            _ => Ok(false),
        }
    }

    fn calls_walker(&mut self, from: ClassId, code: &[Instruction], seen: &mut Vec<Found>) -> Result<bool, Unresolved> {
        self.check_stack()?;
        for instruction in code {
            let callee = match instruction {
                Instruction::Invoke(_, callee) if callee.class == WALKER => return Ok(true),
                Instruction::Invoke(_, callee) if is_users(&callee.class) => callee,
                _ => continue,
            };
            // A call that cannot be linked runs nothing.
            let Ok(class) = self.load_class(from, &callee.class) else { continue };
            if !self.hierarchy.mentions(class, WALKER).unwrap_or(false) {
                continue;
            }
            let Ok(Some(found)) = self.hierarchy.declared(class, &callee.name, &callee.descriptor) else { continue };
            if seen.iter().all(|(_, known)| known.id != found.1.id) {
                let code = self.hierarchy.instructions(&found)?;
                seen.push(found);
                if self.calls_walker(class, &code, seen)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
