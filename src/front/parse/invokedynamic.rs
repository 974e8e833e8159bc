//! `invokedynamic`: lambdas, pattern switches, and the methods of records.

use super::calls::member;
use crate::bytecode::{ClassId, Dispatch, Dynamic, Field, Kind, Label, Linked};
use crate::front::{Stop, Translator};
use crate::ir::{Binary, Condition};

const OBJECT: &str = "Ljava/lang/Object;";

impl Translator<'_> {
    pub fn invoke_dynamic(&mut self, site: &Dynamic) -> Result<(), Stop> {
        let pc = self.current().pc;
        let is_translated = match (self.ask(|program, from| program.link(from, pc))?, &*site.name) {
            (Linked::Lambda { class, captures }, _) => self.make_lambda(class, &captures).map(|()| true)?,
            (Linked::TotalSwitch(kind), _) => {
                let (first, _) = (self.state.pop(Kind::Int), self.state.pop(kind));
                self.state.push(Kind::Int, first);
                true
            }
            (Linked::Switch(labels), _) => self.attempt(|this| this.find_label(&labels).map(|()| true))?,
            (Linked::Record { fields, .. }, "hashCode") => {
                self.attempt(|this| this.hash_record(&fields).map(|()| true))?
            }
            (Linked::Record { class, fields }, "equals") => {
                self.attempt(|this| this.compare_records(class, &fields).map(|()| true))?
            }
            _ => false,
        };
        match &*site.name {
            _ if is_translated => Ok(()),
            "makeConcat" | "makeConcatWithConstants" => Err(self.unsupported("string concatenation".into())),
            name => Err(self.unsupported(format!("invokedynamic ({name})"))),
        }
    }

    fn make_lambda(&mut self, class: ClassId, captures: &[Field]) -> Result<(), Stop> {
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
    fn if_true(&mut self, arm: &mut dyn FnMut(&mut Self, bool) -> Result<(), Stop>) -> Result<(), Stop> {
        let truth = self.state.pop(Kind::Int);
        let holds = self.builder.is_nonzero(truth);
        self.either(holds, arm)
    }

    fn finish_with(&mut self, operands: usize, result: i32) -> Result<(), Stop> {
        self.state.discard(operands);
        self.state.push(Kind::Int, self.builder.int(result));
        Ok(())
    }

    /// Translates a pattern switch. The stack has the selector, and the first label to try.
    fn find_label(&mut self, labels: &[Label]) -> Result<(), Stop> {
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
            let found = this.state.pop(Kind::Int);
            this.state.poke(1, found);
            Ok(())
        })
    }

    /// Replaces the reference on top of the stack, which is present, with whether it matches.
    fn match_label(&mut self, label: &Label) -> Result<(), Stop> {
        match label {
            Label::Class(class) => self.instance_of_class(*class),
            Label::String(text) => {
                let selector = self.state.pop(Kind::Reference);
                self.push_string(text)?;
                self.state.push(Kind::Reference, selector);
                self.invoke(Dispatch::Virtual, &member("java/lang/String", "equals", &format!("({OBJECT})Z")))
            }
            Label::Enum { class, name } => {
                let (class, name) =
                    (self.program.class_name(*class).to_owned(), jvmti_bindings::mutf8::decode_lossy(name));
                self.get_static(&member(&class, &name, &format!("L{class};")))?;
                let (constant, selector) = (self.state.pop(Kind::Reference), self.state.pop(Kind::Reference));
                let is_it = self.are_same(selector, constant);
                self.push_truth(is_it);
                Ok(())
            }
            Label::Integer(wanted) => self.match_number(
                *wanted,
                &[("java/lang/Number", "intValue", "()I"), ("java/lang/Character", "charValue", "()C")],
            ),
        }
    }

    fn match_number(&mut self, wanted: i32, getters: &[(&str, &str, &str)]) -> Result<(), Stop> {
        let Some((&(class, name, descriptor), others)) = getters.split_first() else { return self.finish_with(1, 0) };
        self.push_copy(1);
        self.instance_of(class)?;
        self.if_true(&mut |this, is_instance| {
            if !is_instance {
                return this.match_number(wanted, others);
            }
            this.invoke(Dispatch::Virtual, &member(class, name, descriptor))?;
            let number = this.state.pop(Kind::Int);
            let is_it = this.builder.compare_with(Condition::Eq, number, wanted.into());
            this.push_truth(is_it);
            Ok(())
        })
    }

    fn hash_record(&mut self, fields: &[(Field, String)]) -> Result<(), Stop> {
        self.state.push(Kind::Int, self.builder.int(0));
        for (field, descriptor) in fields {
            self.push_copy(2);
            self.get_resolved(*field, descriptor)?;
            match boxed(field.kind) {
                Some(class) => self.invoke_static(class, "hashCode", &format!("({descriptor})I"))?,
                None => self.invoke_static("java/util/Objects", "hashCode", &format!("({OBJECT})I"))?,
            }
            let (part, scaled) =
                (self.state.pop(Kind::Int), self.builder.binary_with(Binary::Mul, self.state.peek(1), 31));
            self.state.poke(1, self.builder.binary(Binary::Add, scaled, part));
        }
        let hash = self.state.pop(Kind::Int);
        self.state.poke(1, hash);
        Ok(())
    }

    fn compare_records(&mut self, class: ClassId, fields: &[(Field, String)]) -> Result<(), Stop> {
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
    fn compare_fields(&mut self, fields: &[(Field, String)]) -> Result<(), Stop> {
        let Some(((field, descriptor), rest)) = fields.split_last() else { return self.finish_with(2, 1) };
        for depth in [2, 2 + usize::from(field.kind.is_wide())] {
            self.push_copy(depth);
            self.get_resolved(*field, descriptor)?;
        }
        match boxed(field.kind) {
            Some(class) => self.invoke_static(class, "compare", &format!("({descriptor}{descriptor})I"))?,
            None => self.invoke_static("java/util/Objects", "equals", &format!("({OBJECT}{OBJECT})Z"))?,
        }
        self.if_true(&mut |this, is_nonzero| {
            if is_nonzero == (field.kind == Kind::Reference) {
                this.compare_fields(rest)
            } else {
                this.finish_with(2, 0)
            }
        })
    }
}

fn boxed(kind: Kind) -> Option<&'static str> {
    Some(match kind {
        Kind::Boolean => "java/lang/Boolean",
        Kind::Byte => "java/lang/Byte",
        Kind::Char => "java/lang/Character",
        Kind::Short => "java/lang/Short",
        Kind::Int => "java/lang/Integer",
        Kind::Long => "java/lang/Long",
        Kind::Float => "java/lang/Float",
        Kind::Double => "java/lang/Double",
        Kind::Reference => return None,
    })
}
