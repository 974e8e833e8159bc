//! `invokedynamic`: lambdas, string concatenation, pattern switches, and the methods of records.

use crate::bytecode::{ClassId, Dispatch, Dynamic, Field, Kind, Label, Linked, Member};
use crate::front::{Arm, Outcome, Translator};
use crate::ir::{Binary, Condition};

const OBJECT: &str = "Ljava/lang/Object;";
/// The classes that an integer label can match, each with the method that gives its number.
const NUMBERS: [(&str, &str, &str); 2] =
    [("java/lang/Number", "intValue", "()I"), ("java/lang/Character", "charValue", "()C")];

impl<'p> Translator<'p> {
    pub fn invoke_dynamic(&mut self, site: &Dynamic) -> Outcome {
        let pc = self.current().pc;
        let is_translated = match (self.ask(|program, from| program.link(from, pc))?, &*site.name) {
            (Linked::Lambda { class, captures }, _) => self.make_lambda(class, &captures).map(|()| true)?,
            (Linked::TotalSwitch(kind), _) => {
                self.state.finish(kind.slots() + 1, Kind::Int, self.state.peek(1));
                true
            }
            (Linked::Switch(labels), _) => self.attempt(|this| this.find_label(&labels).map(|()| true))?,
            (Linked::Record { fields, .. }, "hashCode") => {
                self.attempt(|this| this.hash_record(&fields).map(|()| true))?
            }
            (Linked::Record { class, fields }, "equals") => {
                self.attempt(|this| this.compare_records(class, &fields).map(|()| true))?
            }
            (Linked::Concat(pieces, signature), _) if !self.is_about_to_leave() => {
                let concatenate = |this: &mut Self| this.concatenate(&pieces, &signature).map(|()| true);
                self.unless_too_large(self.site(0), |this| this.attempt(concatenate))?
            }
            _ => false,
        };
        match &*site.name {
            _ if is_translated => Ok(()),
            "makeConcat" | "makeConcatWithConstants" => Err(self.unsupported("string concatenation".into())),
            name => Err(self.unsupported(format!("invokedynamic ({name})"))),
        }
    }

    fn make_lambda(&mut self, class: ClassId, captures: &[Field]) -> Outcome {
        let lambda = self.new_virtual(class, 0)?;
        for &field in captures.iter().rev() {
            let value = self.state.pop(field.kind);
            self.write_virtual(lambda, self.position_in(lambda, field), value, self.constants.yes);
        }
        self.state.push(Kind::Reference, lambda);
        Ok(())
    }

    fn push_copy(&mut self, depth: usize) {
        self.state.push(Kind::Reference, self.state.peek(depth));
    }

    /// Pops a Java boolean, and translates each outcome.
    fn if_true(&mut self, arm: Arm<'_, 'p, bool>) -> Outcome {
        let truth = self.state.pop(Kind::Int);
        let holds = self.builder.is_nonzero(truth);
        self.either(holds, arm)
    }

    fn finish_with(&mut self, operands: usize, result: i32) -> Outcome {
        self.state.finish(operands, Kind::Int, self.builder.int(result));
        Ok(())
    }

    /// Translates a pattern switch. The stack has the selector, and the first label to try.
    fn find_label(&mut self, labels: &[Label]) -> Outcome {
        let is_present = self.is_present(self.state.peek(2));
        self.either(is_present, &mut |this, is_present| {
            if !is_present {
                return this.finish_with(2, -1);
            }
            let first = this.state.peek(1);
            this.state.poke(1, this.builder.int(labels.len() as i32));
            for (index, label) in labels.iter().enumerate().rev() {
                this.push_copy(2);
                this.match_label(label)?;
                let (truth, builder) = (this.state.pop(Kind::Int), &mut this.builder);
                let (matches, index) = (builder.is_nonzero(truth), builder.int(index as i32));
                let is_tried = builder.compare(Condition::Le, first, index);
                let is_found = builder.and(matches, is_tried);
                this.state.poke(1, builder.select(is_found, index, this.state.peek(1)));
            }
            this.state.finish(2, Kind::Int, this.state.peek(1));
            Ok(())
        })
    }

    /// Replaces the reference on top of the stack, which is present, with whether it matches.
    fn match_label(&mut self, label: &Label) -> Outcome {
        match label {
            Label::Class(class) => self.instance_of_class(*class),
            Label::String(text) => {
                let selector = self.state.pop(Kind::Reference);
                self.push_string(text)?;
                self.state.push(Kind::Reference, selector);
                self.invoke(Dispatch::Virtual, &Member::new("java/lang/String", "equals", &format!("({OBJECT})Z")))
            }
            Label::Enum { class, name } => {
                let (class, name) =
                    (self.program.class_name(*class).to_owned(), jvmti_bindings::mutf8::decode_lossy(name));
                self.get_static(&Member::new(&class, &name, &format!("L{class};")))?;
                let (constant, selector) = (self.state.pop(Kind::Reference), self.state.pop(Kind::Reference));
                let is_it = self.are_same(selector, constant);
                self.push_truth(is_it);
                Ok(())
            }
            Label::Integer(wanted) => self.match_number(*wanted, &NUMBERS),
        }
    }

    fn match_number(&mut self, wanted: i32, getters: &[(&str, &str, &str)]) -> Outcome {
        let Some((&(class, name, descriptor), others)) = getters.split_first() else { return self.finish_with(1, 0) };
        self.push_copy(1);
        self.instance_of(class)?;
        self.if_true(&mut |this, is_instance| {
            if !is_instance {
                return this.match_number(wanted, others);
            }
            this.invoke(Dispatch::Virtual, &Member::new(class, name, descriptor))?;
            let number = this.state.pop(Kind::Int);
            let is_it = this.builder.compare_with(Condition::Eq, number, wanted.into());
            this.push_truth(is_it);
            Ok(())
        })
    }

    fn hash_record(&mut self, fields: &[(Field, String)]) -> Outcome {
        self.state.push(Kind::Int, self.builder.int(0));
        for (field, descriptor) in fields {
            self.push_copy(2);
            self.get_resolved(*field, descriptor)?;
            let operand = if field.kind == Kind::Reference { OBJECT } else { descriptor };
            self.invoke_helper(field.kind, "hashCode", &format!("({operand})I"))?;
            let (part, scaled) =
                (self.state.pop(Kind::Int), self.builder.binary_with(Binary::Mul, self.state.peek(1), 31));
            self.state.poke(1, self.builder.binary(Binary::Add, scaled, part));
        }
        self.state.finish(2, Kind::Int, self.state.peek(1));
        Ok(())
    }

    fn compare_records(&mut self, class: ClassId, fields: &[(Field, String)]) -> Outcome {
        self.push_copy(1);
        self.instance_of_class(class)?;
        self.if_true(&mut |this, is_alike| {
            if !is_alike {
                return this.finish_with(2, 0);
            }
            let name = this.program.class_name(class).to_owned();
            this.check_cast(&name)?;
            this.compare_fields(fields)
        })
    }

    /// Compares two records' fields from the last to the first, as the JDK does.
    fn compare_fields(&mut self, fields: &[(Field, String)]) -> Outcome {
        let Some(((field, descriptor), rest)) = fields.split_last() else { return self.finish_with(2, 1) };
        for depth in [2, 1 + field.kind.slots()] {
            self.push_copy(depth);
            self.get_resolved(*field, descriptor)?;
        }
        match field.kind {
            Kind::Reference => self.invoke_helper(field.kind, "equals", &format!("({OBJECT}{OBJECT})Z"))?,
            kind => self.invoke_helper(kind, "compare", &format!("({descriptor}{descriptor})I"))?,
        }
        self.if_true(&mut |this, is_nonzero| {
            let are_equal = is_nonzero == (field.kind == Kind::Reference);
            if are_equal { this.compare_fields(rest) } else { this.finish_with(2, 0) }
        })
    }

    /// Calls one of the JDK's static methods for values of a kind.
    fn invoke_helper(&mut self, kind: Kind, name: &str, descriptor: &str) -> Outcome {
        let class = match kind {
            Kind::Reference => "java/util/Objects",
            Kind::Char => "java/lang/Character",
            Kind::Int => "java/lang/Integer",
            _ => &format!("java/lang/{kind:?}"),
        };
        self.invoke(Dispatch::Static, &Member::new(class, name, descriptor))
    }
}
