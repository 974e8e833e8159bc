//! One function: its parameters, declarations, labels and guards.

use rustc_hash::FxHashMap;

use super::Parsed;
use super::decode;
use super::operands::Operand;
use super::parse::{Layout, Parser, Symbol};
use super::program::{Compute, Function, MAX_ALIGNMENT, Op, Place, Slot, Space, Variable, slots};
use super::tokens::Tokens;
use crate::region::RUBBISH;

const MAX_SLOTS: usize = 1 << 24;
const MAX_LOCAL_BYTES: usize = 512 << 10;

pub struct Body<'p, 't> {
    pub parser: &'p mut Parser<'t>,
    pub function: Function,
    /// The flag of `add.cc` and its kin.
    pub carry: Slot,
    constants: FxHashMap<u64, Slot>,
    /// The braces that are open, innermost last.
    blocks: Vec<Block<'t>>,
    /// The lists that `.branchtargets` has named.
    pub branch_targets: FxHashMap<&'t str, Vec<&'t str>>,
}

#[derive(Default)]
struct Block<'t> {
    labels: FxHashMap<&'t str, usize>,
    /// Branches by position, which are resolved when a block that has their label closes.
    branches: Vec<(usize, &'t str)>,
}

impl<'p, 't> Body<'p, 't> {
    pub fn new(parser: &'p mut Parser<'t>, is_entry: bool) -> Self {
        let function = Function { is_entry, registers: vec![0; slots::COUNT + 1], ..Function::default() };
        Body {
            parser,
            function,
            carry: slots::COUNT as Slot,
            constants: Default::default(),
            blocks: Vec::new(),
            branch_targets: Default::default(),
        }
    }

    fn tokens(&mut self) -> &mut Tokens<'t> {
        &mut self.parser.tokens
    }

    /// Reads up to the opening brace, and returns the name.
    pub fn head(&mut self) -> Parsed<&'t str> {
        if !self.function.is_entry {
            self.function.results = self.formals()?;
        }
        let name = self.tokens().name()?;
        self.function.name = name.into();
        self.function.parameters = self.formals()?;
        while self.tokens().peek().starts_with('.') {
            match self.tokens().take()? {
                ".maxntid" => {
                    let [x, y, z] = self.dimensions()?.map(u64::from);
                    self.function.max_threads = Some((x * y).saturating_mul(z));
                }
                ".reqntid" => self.function.required_block = Some(self.dimensions()?),
                ".minnctapersm" | ".maxnreg" => _ = self.tokens().size()?,
                ".noreturn" => {}
                other => return Err(format!("syntax error near '{other}'")),
            }
        }
        Ok(name)
    }

    fn dimensions(&mut self) -> Parsed<[u32; 3]> {
        let mut dimensions = [1; 3];
        for (axis, dimension) in dimensions.iter_mut().enumerate() {
            if axis == 0 || self.tokens().eat(",") {
                *dimension = self.tokens().size()? as u32;
            }
        }
        Ok(dimensions)
    }

    fn formals(&mut self) -> Parsed<Vec<Variable>> {
        let mut formals = Vec::new();
        if self.tokens().eat("(") {
            while !self.tokens().eat(")") {
                if !formals.is_empty() {
                    self.tokens().expect(",")?;
                }
                formals.push(self.formal()?);
            }
        }
        Ok(formals)
    }

    fn formal(&mut self) -> Parsed<Variable> {
        if !self.function.is_entry && self.tokens().eat(".reg") {
            let layout = self.parser.layout()?;
            return self.register(layout);
        }
        self.tokens().expect(".param")?;
        let layout = self.parser.layout()?;
        if !self.function.is_entry {
            return self.framed(Space::Param, layout);
        }
        let (name, bytes) = (self.tokens().name()?, self.parser.extent(layout.ty)?);
        let offset = self.function.parameter_bytes.next_multiple_of(layout.alignment);
        self.function.parameter_bytes = offset + bytes;
        self.parser.declare(name, Symbol::Static { space: Space::Param, address: offset as u64, bytes })?;
        Ok(Variable { place: Place::Memory(offset), bytes })
    }

    fn register(&mut self, Layout { ty, .. }: Layout) -> Parsed<Variable> {
        let (name, first) = (self.tokens().name()?, self.temporary());
        let mut symbol = Symbol::Register(ty, first);
        if self.tokens().eat("<") {
            let count = self.tokens().size()?;
            self.tokens().expect(">")?;
            if first as usize + count > MAX_SLOTS {
                return Err("too many registers".into());
            }
            (1..count).for_each(|_| _ = self.temporary());
            symbol = Symbol::Registers { ty, first, count };
        }
        self.parser.declare(name, symbol)?;
        Ok(Variable { place: Place::Register(first), bytes: ty.bytes() })
    }

    fn framed(&mut self, space: Space, layout: Layout) -> Parsed<Variable> {
        let (name, bytes) = (self.tokens().name()?, self.parser.extent(layout.ty)?);
        let offset = self.function.local_bytes.next_multiple_of(layout.alignment);
        self.function.local_bytes = offset + bytes;
        if offset + bytes > MAX_LOCAL_BYTES {
            return Err("too much local data".into());
        }
        self.parser.declare(name, Symbol::Framed { space, offset, bytes })?;
        Ok(Variable { place: Place::Memory(offset), bytes })
    }

    pub fn finish(mut self) -> Parsed<Function> {
        self.tokens().expect("{")?;
        self.open();
        while !self.blocks.is_empty() {
            self.statement()?;
        }
        self.emit(Op::Return);
        if self.function.code.iter().any(|op| matches!(op, Op::Call(_))) {
            // The callee's variables come next.
            self.function.local_bytes = self.function.local_bytes.next_multiple_of(MAX_ALIGNMENT);
        }
        Ok(self.function)
    }

    fn statement(&mut self) -> Parsed {
        if self.tokens().is_at_name() {
            let name = self.tokens().name()?;
            return if self.tokens().eat(":") { self.label(name) } else { self.instruction(name) };
        }
        match self.tokens().take()? {
            "{" => self.open(),
            "}" => self.close()?,
            "@" => self.guarded()?,
            ".reg" => self.declarations(Self::register)?,
            ".local" => self.declarations(|body, layout| body.framed(Space::Local, layout))?,
            ".param" => self.declarations(|body, layout| body.framed(Space::Param, layout))?,
            ".shared" => self.parser.static_variables(Space::Shared)?,
            ".pragma" => self.tokens().skip_through(";")?,
            ".loc" => self.tokens().skip_line(),
            other => return Err(format!("syntax error near '{other}'")),
        }
        Ok(())
    }

    fn declarations(&mut self, declare: fn(&mut Self, Layout) -> Parsed<Variable>) -> Parsed {
        let layout = self.parser.layout()?;
        loop {
            declare(self, layout)?;
            if !self.tokens().eat(",") {
                return self.tokens().expect(";");
            }
        }
    }

    fn open(&mut self) {
        self.blocks.push(Block::default());
        self.parser.scopes.push(FxHashMap::default());
    }

    fn close(&mut self) -> Parsed {
        self.parser.scopes.pop();
        let block = self.blocks.pop().expect("statements are read only inside a block");
        for (position, label) in block.branches {
            match (block.labels.get(label), self.blocks.last_mut()) {
                (Some(&target), _) => self.aim(position, target),
                (None, Some(outer)) => outer.branches.push((position, label)),
                (None, None) => {
                    return Err(format!("unknown label '{label}', on line {}", self.function.lines[position]));
                }
            }
        }
        Ok(())
    }

    fn aim(&mut self, branch: usize, position: usize) {
        if let Op::Branch { target, .. } = &mut self.function.code[branch] {
            *target = position as u32;
        }
    }

    fn label(&mut self, name: &'t str) -> Parsed {
        if self.tokens().eat(".callprototype") {
            return self.tokens().skip_through(";");
        }
        if self.tokens().eat(".branchtargets") {
            let targets = self.tokens().list(";", Tokens::name)?;
            self.branch_targets.insert(name, targets);
            return Ok(());
        }
        let position = self.function.code.len();
        let earlier = self.innermost().labels.insert(name, position);
        earlier.map_or(Ok(()), |_| Err(format!("duplicate definition of label '{name}'")))
    }

    fn innermost(&mut self) -> &mut Block<'t> {
        self.blocks.last_mut().expect("statements are read only inside a block")
    }

    /// A guard becomes a branch around its instruction, unless that is itself a branch.
    fn guarded(&mut self) -> Parsed {
        let (when, name) = (!self.tokens().eat("!"), self.tokens().name()?);
        let condition = self.source(&Operand::Name(name, 0), super::types::Type::Pred)?;
        let opcode = self.tokens().name()?;
        if matches!(opcode, "bra" | "bra.uni") {
            let label = self.tokens().name()?;
            self.branch(condition, when, label);
            return self.tokens().expect(";");
        }
        let position = self.function.code.len();
        self.emit(Op::Branch { condition, when: !when, target: 0 });
        self.instruction(opcode)?;
        self.aim(position, self.function.code.len());
        Ok(())
    }

    fn instruction(&mut self, opcode: &'t str) -> Parsed {
        let operands = self.tokens().list(";", Operand::parse)?;
        decode::instruction(self, opcode, &operands).map_err(|what| format!("{what}, in '{opcode}'"))
    }

    pub fn branch(&mut self, condition: Slot, when: bool, label: &'t str) {
        let position = self.function.code.len();
        self.innermost().branches.push((position, label));
        self.emit(Op::Branch { condition, when, target: 0 });
    }

    pub fn emit(&mut self, op: Op) {
        self.function.code.push(op);
        self.function.lines.push(self.parser.tokens.line());
    }

    pub fn compute(&mut self, compute: Compute, to: Slot, sources: &[Slot]) {
        let from = std::array::from_fn(|position| sources.get(position).copied().unwrap_or(0));
        self.emit(Op::Compute { compute, to, from });
    }

    /// Computes into a new slot, for an instruction that takes several ops.
    pub fn step(&mut self, compute: Compute, sources: &[Slot]) -> Slot {
        let to = self.temporary();
        self.compute(compute, to, sources);
        to
    }

    pub fn temporary(&mut self) -> Slot {
        self.function.registers.push(u64::from_ne_bytes([RUBBISH; 8]));
        self.function.registers.len() as Slot - 1
    }

    pub fn constant(&mut self, bits: u64) -> Slot {
        let registers = &mut self.function.registers;
        *self.constants.entry(bits).or_insert_with(|| {
            registers.push(bits);
            registers.len() as Slot - 1
        })
    }
}
