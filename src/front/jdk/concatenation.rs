//! String concatenation, as calls of `String.valueOf` and of the JDK's method that joins two. An item that leaves
//! within them does the whole instruction again on the JVM.

use crate::bytecode::{Dispatch, Instruction, Kind, Member, Piece, Signature};
use crate::front::parse::calls::is_opaque;
use crate::front::{Outcome, Translator};

const STRING: &str = "java/lang/String";

impl Translator<'_> {
    /// Whether what is left of the block calls code that stays on the JVM, so that a text is probably made for that.
    pub fn is_about_to_leave(&mut self) -> bool {
        let current = self.current();
        let code = &current.method.code.as_ref().expect("an inlined method has code").instructions;
        let rest = &code[current.pc..current.analysis.graph.nodes[current.node].instructions.end];
        rest.iter().any(|instruction| matches!(instruction, Instruction::Invoke(_, callee) if is_opaque(&callee.class)))
    }

    /// Replaces the arguments on the stack with the new string.
    pub fn concatenate(&mut self, pieces: &[Piece], signature: &Signature) -> Outcome {
        let (first, mut kinds) = (self.state.slots.len() - signature.slots(), signature.parameters.iter());
        let mut slot = first;
        for (position, piece) in pieces.iter().enumerate() {
            match piece {
                Piece::Text(text) => self.push_string(text)?,
                Piece::Argument => {
                    let kind = *kinds.next().expect("the link has counted them");
                    self.state.push(kind, self.state.peek(self.state.slots.len() - slot));
                    slot += kind.slots();
                    self.stringify(kind)?;
                }
            }
            // The JDK gives a lone primitive's own text, which may be an old string.
            if position > 0 || pieces.len() == 1 && signature.parameters.iter().all(|&it| it == Kind::Reference) {
                self.join_strings(pieces.len() == 1)?;
            }
        }
        self.state.finish(signature.slots() + 1, Kind::Reference, self.state.peek(1));
        Ok(())
    }

    fn stringify(&mut self, kind: Kind) -> Outcome {
        let parameter = match kind {
            Kind::Reference => "Ljava/lang/Object;".into(),
            Kind::Byte | Kind::Short => "I".into(),
            _ => kind.letter().to_string(),
        };
        let value_of = Member::new(STRING, "valueOf", &format!("({parameter})L{STRING};"));
        // A `toString` may return null.
        (0..1 + usize::from(kind == Kind::Reference)).try_for_each(|_| self.invoke(Dispatch::Static, &value_of))
    }

    /// Replaces the two strings on top of the stack, or the one, with a new one. `String.concat` would give an old
    /// string where the other is empty.
    fn join_strings(&mut self, is_alone: bool) -> Outcome {
        if is_alone {
            self.push_string(b"")?;
        }
        let descriptor = format!("(Ljava/lang/Object;Ljava/lang/Object;)L{STRING};");
        self.invoke(Dispatch::Static, &Member::new("java/lang/StringConcatHelper", "simpleConcat", &descriptor))
    }
}
