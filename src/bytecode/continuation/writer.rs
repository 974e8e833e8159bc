//! Writes a class file that has one static method. The format is that of the JVM specification, chapter 4.

use jvmti_bindings::mutf8;
use rustc_hash::FxHashMap;

use crate::bytecode::stacks::Stack;
use crate::bytecode::{Access, Handle, Kind, Number};

pub const OBJECT: &str = "java/lang/Object";
const JAVA_17: usize = 61;

/// Some count or distance does not fit its place in a class file.
#[derive(Debug)]
pub struct TooLarge;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(usize);

/// Big-endian output that remembers whether everything fitted.
#[derive(Default)]
struct Bytes {
    bytes: Vec<u8>,
    has_overflowed: bool,
}

impl Bytes {
    fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.bytes.extend(bytes);
        self
    }

    fn shorts(&mut self, values: &[usize]) -> &mut Self {
        self.has_overflowed |= values.iter().any(|&value| value > u16::MAX.into());
        self.bytes.extend(values.iter().flat_map(|&value| (value as u16).to_be_bytes()));
        self
    }

    fn append(&mut self, other: &Bytes) -> &mut Self {
        self.has_overflowed |= other.has_overflowed;
        self.raw(&other.bytes)
    }

    /// Appends its length, and then it.
    fn block(&mut self, other: &Bytes) -> &mut Self {
        self.raw(&(other.bytes.len() as u32).to_be_bytes()).append(other)
    }
}

/// A place for the distance from an instruction to a label.
struct Jump {
    at: usize,
    from: usize,
    to: Label,
    is_wide: bool,
}

#[derive(Default)]
pub struct Writer {
    pool: Bytes,
    pool_slots: usize,
    indices: FxHashMap<Vec<u8>, usize>,
    bootstraps: Bytes,
    bootstrap_indices: FxHashMap<Vec<usize>, usize>,
    code: Bytes,
    labels: Vec<usize>,
    jumps: Vec<Jump>,
    frames: Vec<(usize, Stack)>,
    lines: Vec<[usize; 2]>,
    /// From each offset on, the handler of every exception.
    covers: Vec<(usize, Option<Label>)>,
}

pub struct Header<'a> {
    pub class: &'a str,
    pub source_file: Option<&'a str>,
    /// The name and descriptor of each static field.
    pub fields: &'a [(&'a str, &'a str)],
    pub method: &'a str,
    pub descriptor: &'a str,
    pub max_stack: usize,
    /// The same at every label.
    pub locals: &'a Stack,
}

impl Writer {
    /// For constants that will follow so many slots of another class's.
    pub fn after_constants(slots: usize) -> Writer {
        Writer { pool_slots: slots, ..Writer::default() }
    }

    /// The slots of the whole pool, and the bytes of the constants that were added.
    pub fn constants(&self) -> (usize, &[u8]) {
        (self.pool_slots, &self.pool.bytes)
    }

    fn constant(&mut self, tag: u8, fill: impl FnOnce(&mut Bytes) -> &mut Bytes) -> usize {
        let mut entry = Bytes::default();
        fill(entry.raw(&[tag]));
        *self.indices.entry(entry.bytes.clone()).or_insert_with(|| {
            let index = self.pool_slots + 1;
            self.pool.append(&entry);
            self.pool_slots += if matches!(tag, 5 | 6) { 2 } else { 1 };
            index
        })
    }

    fn pointer(&mut self, tag: u8, indices: &[usize]) -> usize {
        self.constant(tag, |entry| entry.shorts(indices))
    }

    fn utf8(&mut self, text: &[u8]) -> usize {
        self.constant(1, |entry| entry.shorts(&[text.len()]).raw(text))
    }

    fn text(&mut self, text: &str) -> usize {
        self.utf8(&mutf8::encode(text))
    }

    pub fn class(&mut self, name: &str) -> usize {
        let name = self.text(name);
        self.pointer(7, &[name])
    }

    /// The text is modified UTF-8.
    pub fn string(&mut self, text: &[u8]) -> usize {
        let text = self.utf8(text);
        self.pointer(8, &[text])
    }

    pub fn number(&mut self, number: Number) -> usize {
        let tag = match number {
            Number::Int(_) => 3,
            Number::Float(_) => 4,
            Number::Long(_) => 5,
            Number::Double(_) => 6,
        };
        self.constant(tag, |entry| entry.raw(&number.bits().to_be_bytes()[8 - number.kind().bytes()..]))
    }

    fn name_and_type(&mut self, name: &str, descriptor: &str) -> usize {
        let parts = [self.text(name), self.text(descriptor)];
        self.pointer(12, &parts)
    }

    pub fn method(&mut self, class: &str, name: &str, descriptor: &str) -> usize {
        let parts = [self.class(class), self.name_and_type(name, descriptor)];
        self.pointer(10, &parts)
    }

    /// `bootstrap` is a static method, which gets the words as strings.
    pub fn call_site(&mut self, bootstrap: usize, name: &str, descriptor: &str, words: &[Vec<u8>]) -> usize {
        let handle = self.constant(15, |entry| entry.raw(&[Handle::INVOKE_STATIC]).shorts(&[bootstrap]));
        let mut entry = vec![handle, words.len()];
        entry.extend(words.iter().map(|word| self.string(word)));
        let next = self.bootstrap_indices.len();
        let index = *self.bootstrap_indices.entry(entry).or_insert_with_key(|entry| {
            self.bootstraps.shorts(entry);
            next
        });
        let name_and_type = self.name_and_type(name, descriptor);
        self.pointer(18, &[index, name_and_type])
    }

    pub fn position(&self) -> usize {
        self.code.bytes.len()
    }

    pub fn emit(&mut self, bytes: &[u8]) {
        self.code.raw(bytes);
    }

    /// An opcode and a 16-bit operand.
    pub fn emit_with(&mut self, opcode: u8, operand: usize) {
        self.code.raw(&[opcode]).shorts(&[operand]);
    }

    pub fn new_label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() - 1)
    }

    pub fn place(&mut self, label: Label, stack: &Stack) {
        let here = self.position();
        self.labels[label.0] = here;
        self.frames.pop_if(|(offset, _)| *offset == here);
        self.frames.push((here, stack.clone()));
    }

    /// Emits the distance to a label from the instruction that starts at `from`.
    pub fn distance(&mut self, from: usize, to: Label, is_wide: bool) {
        self.jumps.push(Jump { at: self.position(), from, to, is_wide });
        self.emit(&[0; 4][..if is_wide { 4 } else { 2 }]);
    }

    /// For the code that follows.
    pub fn set_line(&mut self, line: Option<i32>) {
        if let Some(line) =
            line.map(|line| line as usize).filter(|&line| self.lines.last().is_none_or(|it| it[1] != line))
        {
            self.lines.push([self.position(), line]);
        }
    }

    /// For the code that follows, of which there must be some.
    pub fn set_handler(&mut self, handler: Option<Label>) {
        if self.covers.last().and_then(|last| last.1) != handler {
            self.covers.push((self.position(), handler));
        }
    }

    pub fn finish(mut self, header: &Header) -> Result<Vec<u8>, TooLarge> {
        let flags = (Access::PUBLIC | Access::STATIC) as usize;
        let mut rest = Bytes::default();
        rest.shorts(&[(Access::PUBLIC | Access::FINAL) as usize, self.class(header.class), self.class(OBJECT), 0]);
        rest.shorts(&[header.fields.len()]);
        for (name, descriptor) in header.fields {
            rest.shorts(&[flags, self.text(name), self.text(descriptor), 0]);
        }
        rest.shorts(&[1, flags, self.text(header.method), self.text(header.descriptor), 1, self.text("Code")]);
        rest.block(&self.code_attribute(header)?);
        rest.shorts(&[1 + usize::from(header.source_file.is_some()), self.text("BootstrapMethods")]);
        rest.block(Bytes::default().shorts(&[self.bootstrap_indices.len()]).append(&self.bootstraps));
        if let Some(name) = header.source_file {
            rest.shorts(&[self.text("SourceFile")]).block(Bytes::default().shorts(&[self.text(name)]));
        }
        let mut file = Bytes::default();
        file.shorts(&[0xCAFE, 0xBABE, 0, JAVA_17, self.pool_slots + 1]).append(&self.pool).append(&rest);
        if file.has_overflowed { Err(TooLarge) } else { Ok(file.bytes) }
    }

    fn code_attribute(&mut self, header: &Header) -> Result<Bytes, TooLarge> {
        u16::try_from(self.position()).map_err(|_| TooLarge)?;
        for &Jump { at, from, to, is_wide } in &self.jumps {
            let distance = self.labels[to.0] as i32 - from as i32;
            if is_wide {
                self.code.bytes[at..at + 4].copy_from_slice(&distance.to_be_bytes());
            } else {
                let distance = i16::try_from(distance).map_err(|_| TooLarge)?;
                self.code.bytes[at..at + 2].copy_from_slice(&distance.to_be_bytes());
            }
        }
        self.set_handler(None);
        let covered = self.covers.windows(2).filter_map(|it| Some([it[0].0, it[1].0, self.labels[it[0].1?.0], 0]));
        let covered: Vec<[usize; 4]> = covered.collect();
        let mut code = Bytes::default();
        code.shorts(&[header.max_stack, header.locals.len()]).block(&self.code);
        code.shorts(&[covered.len()]).shorts(covered.as_flattened());
        code.shorts(&[2, self.text("LineNumberTable")]);
        code.block(Bytes::default().shorts(&[self.lines.len()]).shorts(self.lines.as_flattened()));
        code.shorts(&[self.text("StackMapTable")]).block(&self.stack_map(header.locals));
        Ok(code)
    }

    fn stack_map(&mut self, locals: &Stack) -> Bytes {
        const ONE_ITEM: u8 = 247;
        const SAME: u8 = 251;
        const FULL: u8 = 255;
        let object = self.class(OBJECT);
        let (mut table, mut next) = (Bytes::default(), 0);
        table.shorts(&[self.frames.len()]);
        for (index, (offset, stack)) in self.frames.iter().enumerate() {
            let (count, types) = verification_types(stack, object);
            match count {
                0 | 1 if index > 0 => table.raw(&[if count == 0 { SAME } else { ONE_ITEM }]).shorts(&[offset - next]),
                _ => {
                    let (local_count, local_types) = verification_types(locals, object);
                    table.raw(&[FULL]).shorts(&[offset - next, local_count]).append(&local_types).shorts(&[count])
                }
            }
            .append(&types);
            next = offset + 1;
        }
        table
    }
}

/// A long or a double is one entry.
fn verification_types(slots: &Stack, object: usize) -> (usize, Bytes) {
    let (mut count, mut types, mut slots) = (0, Bytes::default(), slots.iter());
    while let Some(slot) = slots.next() {
        count += 1;
        match slot {
            None => types.raw(&[0]),
            Some(Kind::Float) => types.raw(&[2]),
            Some(Kind::Double) => types.raw(&[3]),
            Some(Kind::Long) => types.raw(&[4]),
            Some(Kind::Reference) => types.raw(&[7]).shorts(&[object]),
            Some(_) => types.raw(&[1]),
        };
        if slot.is_some_and(Kind::is_wide) {
            slots.next();
        }
    }
    (count, types)
}
