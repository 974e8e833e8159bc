//! The code that JaCoCo adds to a class.
//!
//! Each method first fetches its class's `boolean[]` of probes, and then sets one element for each run of instructions
//! that it completes. Fetching runs a method that JaCoCo added, which gives the same array however often it is called.

use super::{Bootstrap, Code, Constant, Dispatch, Dynamic, Handle, Instruction, Kind, Member, Number};

const FETCHER: &str = "$jacocoInit";
/// From Java 11 on the fetcher is the bootstrap method of this constant. Before that it is called.
const CONSTANT: &str = "$jacocoData";
const AS_BOOTSTRAP: &str = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/Class;)[Z";
const AS_CALLEE: &str = "()[Z";

impl Instruction {
    /// The method that gives the probes, if this instruction of that class fetches them. It ignores its arguments.
    pub fn probe_fetcher(&self, class: &str) -> Option<&Member> {
        let (method, descriptor) = match self {
            Instruction::Invoke(Dispatch::Static, method) => (&**method, AS_CALLEE),
            Instruction::Constant(_) => (&self.dynamic()?.bootstrap.as_ref()?.method.member, AS_BOOTSTRAP),
            _ => return None,
        };
        (method.name == FETCHER && method.descriptor == descriptor && method.class == class).then_some(method)
    }
}

impl Code {
    /// Supplies the bootstrap method of the probes' constant, so that no class file is needed for it. `declares` tells
    /// whether the class has a method of some name and descriptor.
    pub fn link_probes(&mut self, class: &str, declares: impl Fn(&str, &str) -> bool) {
        if let Some(Instruction::Constant(constant)) = self.instructions.first_mut()
            && let Constant::Dynamic(dynamic) = &mut **constant
            && let Dynamic { name, bootstrap: bootstrap @ None, .. } = &mut **dynamic
            && name == CONSTANT
            && declares(FETCHER, AS_BOOTSTRAP)
        {
            let member = Member::new(class, FETCHER, AS_BOOTSTRAP);
            *bootstrap = Some(Bootstrap { method: Handle { kind: Handle::INVOKE_STATIC, member }, arguments: vec![] });
        }
    }

    /// Leaves the method as it was written, but for some `nop`s.
    pub fn drop_probes(&mut self, class: &str) {
        use Instruction::{ArrayStore, CheckCast, Load, Nop, Number as Push, Store};
        let (length, probes) = match self.instructions[..] {
            [ref first, ..] if first.probe_fetcher(class).is_none() => return,
            [_, Store(_, probes), ..] => (2, probes),
            [_, CheckCast(_), Store(_, probes), ..] => (3, probes),
            _ => return,
        };
        self.instructions[..length].fill(Nop);
        for pc in length..self.instructions.len() {
            if let [Load(_, array), Push(_), Push(Number::Int(1)), ArrayStore(Kind::Byte), ..] = self.instructions[pc..]
                && array == probes
            {
                self.instructions[pc..pc + 4].fill(Nop);
            }
        }
    }
}
