//! A module's directives: its header, its variables and the heads of its functions.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Parsed;
use super::body::Body;
use super::operands::literal_bits;
use super::program::{DYNAMIC_SHARED_START, FIRST_FUNCTION_ADDRESS, Function, MAX_ALIGNMENT, Module, Slot, Space};
use super::tokens::Tokens;
use super::types::Type;
use crate::constants::{CUDA_ERROR_INVALID_PTX, CUDA_ERROR_UNSUPPORTED_PTX_VERSION, Status};
use crate::region::{Origin, Region};

const MAX_PARAMETER_BYTES: usize = 4096;
/// The first version of the ISA that has each target.
const TARGETS: [(u32, (u32, u32)); 6] =
    [(70, (6, 0)), (75, (6, 3)), (80, (7, 0)), (86, (7, 1)), (89, (7, 8)), (100, (8, 6))];

pub struct Refusal {
    pub status: Status,
    pub log: String,
}

#[derive(Clone, Copy)]
pub enum Symbol {
    Register(Type, Slot),
    /// Named by a stem and a number below `count`.
    Registers {
        ty: Type,
        first: Slot,
        count: usize,
    },
    /// At a fixed address in its space.
    Static {
        space: Space,
        address: u64,
        bytes: usize,
    },
    /// In the frame's local memory, though its space may be `Param`.
    Framed {
        space: Space,
        offset: usize,
        bytes: usize,
    },
    Function(usize),
}

/// What stands between a state space and a name.
#[derive(Clone, Copy)]
pub struct Layout {
    pub ty: Type,
    pub alignment: usize,
}

pub struct Parser<'t> {
    pub tokens: Tokens<'t>,
    pub module: Module,
    /// The module's scope first, and the innermost last.
    pub scopes: Vec<FxHashMap<&'t str, Symbol>>,
    /// The functions whose addresses are used, which must be defined by the end.
    pub used: Vec<usize>,
}

/// `newest` is the driver's version of the ISA, and `capability` the card's, as in `sm_90`.
pub fn parse(text: &str, newest: (u32, u32), capability: u32) -> Result<Module, Refusal> {
    let (tokens, scopes) = (Tokens::new(text), vec![FxHashMap::default()]);
    let mut parser = Parser { tokens, module: Module::default(), scopes, used: Vec::new() };
    let mut status = CUDA_ERROR_INVALID_PTX;
    let parsed = parser.version().and_then(|version| {
        if version > newest {
            status = CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
            return Err(format!("unsupported .version; this driver's is {}.{}", newest.0, newest.1));
        }
        parser.target(version, capability)?;
        parser.directives()
    });
    match parsed {
        Ok(()) => Ok(parser.module),
        Err(what) => Err(Refusal { status, log: format!("ptx input, line {}; error: {what}", parser.tokens.line()) }),
    }
}

impl<'t> Parser<'t> {
    fn version(&mut self) -> Parsed<(u32, u32)> {
        self.tokens.expect(".version")?;
        let parts = self.tokens.take()?.split_once('.');
        parts.and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok())).ok_or("a bad .version".into())
    }

    fn target(&mut self, version: (u32, u32), capability: u32) -> Parsed {
        self.tokens.expect(".target")?;
        let name = self.tokens.name()?;
        let target = name.strip_prefix("sm_").and_then(|number| number.trim_end_matches('a').parse::<u32>().ok());
        let target = target.ok_or_else(|| format!("unknown target '{name}'"))?;
        if target > capability {
            return Err(format!("{name} is higher than the card's sm_{capability}"));
        }
        if TARGETS.iter().any(|&(first, since)| target >= first && version < since) {
            return Err(format!("this .version does not support {name}"));
        }
        while self.tokens.eat(",") {
            self.tokens.name()?;
        }
        if !(self.tokens.eat(".address_size") && self.tokens.eat("64")) {
            return Err("only .address_size 64 is supported".into());
        }
        Ok(())
    }

    fn directives(&mut self) -> Parsed {
        while !self.tokens.peek().is_empty() {
            match self.tokens.take()? {
                ".visible" | ".weak" | ".extern" | ".common" => {}
                ".file" => self.tokens.skip_line(),
                ".pragma" => self.tokens.skip_through(";")?,
                ".section" => self.tokens.skip_through("}")?,
                ".entry" => self.function(true)?,
                ".func" => self.function(false)?,
                ".global" => self.static_variables(Space::Global)?,
                ".const" => self.static_variables(Space::Const)?,
                ".shared" => self.static_variables(Space::Shared)?,
                other => return Err(format!("syntax error near '{other}'")),
            }
        }
        let missing = self.used.iter().map(|&index| &self.module.functions[index]).find(|it| it.code.is_empty());
        missing.map_or(Ok(()), |function| Err(format!("unresolved extern function '{}'", function.name)))
    }

    pub fn declare(&mut self, name: &'t str, symbol: Symbol) -> Parsed {
        let earlier = self.scopes.last_mut().expect("the module's scope stays").insert(name, symbol);
        earlier.map_or(Ok(()), |_| Err(format!("duplicate definition of '{name}'")))
    }

    pub fn find(&mut self, name: &str) -> Parsed<Symbol> {
        let (stem, digits) = name.split_at(name.trim_end_matches(|it: char| it.is_ascii_digit()).len());
        let number = digits.parse::<usize>().ok();
        let found = self.scopes.iter().rev().find_map(|scope| match scope.get(stem).zip(number) {
            Some((&Symbol::Registers { ty, first, count }, number)) if number < count => {
                Some(Symbol::Register(ty, first + number as Slot))
            }
            _ => scope.get(name).copied().filter(|symbol| !matches!(symbol, Symbol::Registers { .. })),
        });
        if let Some(Symbol::Function(index)) = found {
            self.used.push(index);
        }
        found.ok_or_else(|| format!("unknown symbol '{name}'"))
    }

    pub fn layout(&mut self) -> Parsed<Layout> {
        let alignment = if self.tokens.eat(".align") { Some(self.tokens.size()?) } else { None };
        let name = self.tokens.take()?;
        let ty = name.strip_prefix('.').and_then(Type::named).ok_or_else(|| format!("unknown type '{name}'"))?;
        if self.tokens.eat(".ptr") {
            [".global", ".const", ".shared", ".local"].iter().any(|space| self.tokens.eat(space));
            if self.tokens.eat(".align") {
                self.tokens.size()?;
            }
        }
        let alignment = alignment.unwrap_or(1).max(ty.bytes());
        if !alignment.is_power_of_two() || alignment > MAX_ALIGNMENT {
            return Err(format!("an alignment of {alignment} is not supported"));
        }
        Ok(Layout { ty, alignment })
    }

    /// The size of a variable, from the brackets after its name. It is zero if one pair is empty.
    pub fn extent(&mut self, ty: Type) -> Parsed<usize> {
        let mut bytes = Some(ty.bytes()).filter(|&bytes| bytes > 0).ok_or("a predicate must be a register")?;
        while self.tokens.eat("[") {
            let count = if self.tokens.peek() == "]" { 0 } else { self.tokens.size()? };
            bytes = bytes.checked_mul(count).filter(|&bytes| bytes < 1 << 31).ok_or("the array is too large")?;
            self.tokens.expect("]")?;
        }
        Ok(bytes)
    }

    pub fn static_variables(&mut self, space: Space) -> Parsed {
        let layout = self.layout()?;
        loop {
            let (name, mut bytes) = (self.tokens.name()?, self.extent(layout.ty)?);
            let address = if space == Space::Shared {
                self.place_shared(bytes, layout.alignment)?
            } else {
                let region = self.initialised(layout.ty, bytes, space == Space::Const)?;
                let address = region.address;
                bytes = region.bytes;
                self.module.variables.push((name.into(), Arc::new(region)));
                address
            };
            self.declare(name, Symbol::Static { space, address, bytes })?;
            if !self.tokens.eat(",") {
                return self.tokens.expect(";");
            }
        }
    }

    fn place_shared(&mut self, bytes: usize, alignment: usize) -> Parsed<u64> {
        if bytes == 0 {
            return Ok(DYNAMIC_SHARED_START as u64);
        }
        let start = self.module.shared_bytes.next_multiple_of(alignment);
        self.module.shared_bytes = start + bytes;
        if start + bytes > DYNAMIC_SHARED_START { Err("too much shared data".into()) } else { Ok(start as u64) }
    }

    fn initialised(&mut self, ty: Type, declared_bytes: usize, is_read_only: bool) -> Parsed<Region> {
        let mut values = Vec::new();
        if self.tokens.eat("=") {
            self.initial_values(ty, &mut values)?;
        }
        let bytes = if declared_bytes == 0 { values.len() * ty.bytes() } else { declared_bytes };
        if values.len() * ty.bytes() > bytes {
            return Err("too many initial values".into());
        }
        let region =
            Region::allocate(bytes, Origin::Variable, is_read_only).map_err(|_| "the variable is too large")?;
        region.fill(0, bytes, &[0]);
        for (position, value) in values.into_iter().enumerate() {
            region.store(position * ty.bytes(), ty.bytes(), value);
        }
        Ok(region)
    }

    fn initial_values(&mut self, ty: Type, values: &mut Vec<u64>) -> Parsed {
        let is_list = self.tokens.eat("{");
        loop {
            values.push(if self.tokens.is_at_name() {
                self.initial_address()?
            } else {
                literal_bits(self.tokens.literal()?, ty)?
            });
            if !is_list {
                return Ok(());
            }
            if !self.tokens.eat(",") {
                return self.tokens.expect("}");
            }
        }
    }

    fn initial_address(&mut self) -> Parsed<u64> {
        let is_wrapped = self.tokens.eat("generic") && self.tokens.eat("(");
        let name = self.tokens.name()?;
        if is_wrapped {
            self.tokens.expect(")")?;
        }
        match self.find(name)? {
            Symbol::Static { space: Space::Global | Space::Const, address, .. } => {
                Ok(address.wrapping_add_signed(self.tokens.offset()?))
            }
            Symbol::Function(index) => Ok(FIRST_FUNCTION_ADDRESS + index as u64),
            _ => Err(format!("'{name}' has no fixed address")),
        }
    }

    fn function(&mut self, is_entry: bool) -> Parsed {
        self.scopes.push(FxHashMap::default());
        let mut body = Body::new(self, is_entry);
        let name = body.head()?;
        if body.function.parameter_bytes > MAX_PARAMETER_BYTES {
            return Err(format!("'{name}' uses too much parameter space: {MAX_PARAMETER_BYTES} bytes at most"));
        }
        let index = body.parser.announce(name, &body.function)?;
        if !body.parser.tokens.eat(";") {
            let function = body.finish()?;
            if !std::mem::replace(&mut self.module.functions[index], function).code.is_empty() {
                return Err(format!("duplicate definition of '{name}'"));
            }
        }
        self.scopes.pop();
        Ok(())
    }

    /// Makes a function callable before its body is read, and returns its index.
    fn announce(&mut self, name: &'t str, head: &Function) -> Parsed<usize> {
        let count = self.module.functions.len();
        match *self.scopes[0].entry(name).or_insert(Symbol::Function(count)) {
            Symbol::Function(index) if index < count => Ok(index),
            Symbol::Function(_) => {
                let (parameters, results) = (head.parameters.clone(), head.results.clone());
                self.module.functions.push(Function { name: name.into(), parameters, results, ..Function::default() });
                Ok(count)
            }
            _ => Err(format!("duplicate definition of '{name}'")),
        }
    }
}
