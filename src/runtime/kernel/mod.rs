//! What is known of one body under one set of assumptions: its code, or why it has none.

mod budget;
mod cache;
mod jvm;
mod volatiles;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::{self, ThreadId};
use std::time::Instant;

use super::Mode;
use budget::Allowance;
pub use budget::exceptional;
pub use cache::Cache;
pub use volatiles::Volatiles;

use super::code::Code;
use super::failure::guarded;
use super::marshal::{Strangers, Unfit, cautions};
use super::report::dump::Dump;
use super::report::journal;
use super::report::statistics::Counter;
use crate::bytecode::{Kind, Number, ViewArray};
use crate::front::{Assumption, Assumptions, Input, Source, SpeculationLog, Way};
use crate::jvm::{Body, Env, JavaValue, LiveProgram, Object, Symbols};
use crate::pipeline;

/// How often a body is compiled again because an item has met a new class. After that it copies its objects.
const MAX_CLASS_DEOPTS: u32 = 12;

pub struct Kernel {
    pub symbols: Symbols,
    rules: pipeline::Rules,
    assumptions: Assumptions,
    /// For each input: whether the code, an assumption or another input needs it.
    is_needed: Vec<bool>,
    pub code: Result<Code, pipeline::Error>,
    pub volatiles: Volatiles,
    speculations: SpeculationLog,
    pub allowance: Allowance,
    /// How many items may deoptimise before the device stops.
    pub batch: AtomicUsize,
    /// Set once so many items have come back that the JVM is the better place.
    pub is_abandoned: AtomicBool,
    warning: OnceLock<String>,
    /// Set once an item has been run on the JVM ahead of the others, to initialise classes.
    pub has_warmed_up: AtomicBool,
    compiled_by: ThreadId,
}

impl Kernel {
    pub fn analyze<'e>(env: Env<'e>, body: &Body<'e>, mode: &Mode) -> Kernel {
        let mut speculations = SpeculationLog::default();
        // The user of a method has asked for all of its code.
        if matches!(body, Body::Lambda(_)) {
            speculations.coverage.items = mode.items.clone();
        }
        Kernel::compile(env, LiveProgram::new(env, body.clone()), speculations, body, mode)
    }

    /// A kernel that suits the objects for which this one is unfit.
    pub fn generalize<'e>(&self, env: Env<'e>, body: &Body<'e>, mode: &Mode, unfit: Unfit<'e>) -> Kernel {
        let mut speculations = self.speculations.clone();
        speculations.class_deopts +=
            u32::from(self.code.as_ref().is_ok_and(|it| it.slot::<Strangers>().has_deoptimized()));
        if speculations.class_deopts > MAX_CLASS_DEOPTS && speculations.is_in_place() {
            speculations.way = Way::Copied("its items keep meeting new classes".into());
        }
        let mut classes = Vec::new();
        match unfit {
            Unfit::NewClasses(found) => classes = found,
            Unfit::NewPaths(arrivals) => speculations.coverage.extend(arrivals),
            Unfit::NeedsCopy(reason) => speculations.way = Way::Copied(reason),
            _ => speculations.has_aliases = true,
        }
        let learn = |mut program: LiveProgram<'e>| {
            for (zone, class) in classes {
                let class = program.intern_class(class).ok()?;
                self.code.as_ref().ok()?.analyzed.class_sites[zone]
                    .iter()
                    .for_each(|&site| _ = speculations.add_class(site, class));
            }
            Some(program)
        };
        let resumed = LiveProgram::resume(env, body.clone(), &self.symbols).ok();
        // The speculations may name a class that is gone, and are then learnt anew.
        match resumed.filter(|_| !self.symbols.is_any_unloaded(env)).and_then(learn) {
            Some(program) => Kernel::compile(env, program, speculations, body, mode),
            None => Kernel::analyze(env, body, mode),
        }
    }

    /// Compiles until the code suits the places that the launch's buffers and segments have in memory.
    fn compile<'e>(
        env: Env<'e>,
        mut program: LiveProgram<'e>,
        mut speculations: SpeculationLog,
        body: &Body<'e>,
        mode: &Mode,
    ) -> Kernel {
        loop {
            let mut kernel = Kernel::translate(env, program, speculations, body, mode);
            let inputs = (!kernel.symbols.view_arrays.is_empty())
                .then(|| kernel.read_inputs(env, body, |_, _, read| read))
                .flatten();
            let cautions = inputs.map_or(Vec::new(), |inputs| cautions(&kernel.symbols.view_arrays, &inputs));
            if cautions.is_empty() {
                return kernel;
            }
            speculations = std::mem::take(&mut kernel.speculations);
            let news = cautions.into_iter().filter(|&(view, caution)| speculations.heed(view, caution)).count();
            assert!(news > 0, "a translation heeds the cautions that it is given");
            program = match LiveProgram::resume(env, body.clone(), &kernel.symbols) {
                Ok(program) => program,
                Err(_) => return kernel,
            };
        }
    }

    fn translate(
        env: Env,
        mut program: LiveProgram,
        mut speculations: SpeculationLog,
        body: &Body,
        mode: &Mode,
    ) -> Kernel {
        let (start, mut assumptions) = (Instant::now(), Assumptions::default());
        let analyzed =
            guarded(|| pipeline::analyze(&mut program, &env, mode.rules, &mut assumptions, &mut speculations));
        let mut view_arrays = std::mem::take(&mut assumptions.view_arrays);
        view_arrays.retain(|_| analyzed.is_ok());
        let inputs = &assumptions.inputs;
        let is_assumed = |input: &Input| input.is_present || input.assumption != Assumption::Nothing;
        let mut is_needed: Vec<bool> = inputs.iter().map(is_assumed).collect();
        for ViewArray { view, multiples, .. } in &view_arrays {
            let checked = multiples.iter().map(|&(input, _)| input);
            checked.chain([view.address, view.extent]).for_each(|input| is_needed[input as usize] = true);
        }
        analyzed
            .iter()
            // A root that no instruction uses may still have a class that the code does not cover.
            .flat_map(|analyzed| analyzed.uses.inputs.keys().chain(analyzed.schema.roots.keys()))
            .filter(|&&input| (input as usize) < inputs.len())
            .for_each(|&input| is_needed[input as usize] = true);
        for (index, input) in inputs.iter().enumerate().rev() {
            let earlier = match input.source {
                _ if !is_needed[index] => continue,
                Source::Field { holder: one, .. } | Source::Shifted { input: one, .. } => [one; 2],
                Source::Length(array) | Source::Element { array, .. } => [array; 2],
                Source::AreSame(a, b) => [a, b],
                _ => continue,
            };
            earlier.into_iter().for_each(|input| is_needed[input as usize] = true);
        }
        let volatiles = analyzed.as_ref().map(|analyzed| Volatiles::of(&assumptions, &is_needed, &analyzed.schema));
        let volatiles = volatiles.ok().filter(|_| !speculations.is_in_place()).unwrap_or_default();
        let name = body.name();
        let dump = mode.dump_directory.as_ref().map(|directory| Dump::new(directory, &name));
        let code = analyzed.map(|analyzed| Code::new(name, analyzed, dump));
        Counter::CompileNanos.add(start.elapsed().as_nanos() as u64);
        let ((is_abandoned, warning, has_warmed_up), compiled_by) = (Default::default(), thread::current().id());
        Kernel {
            symbols: program.into_symbols(view_arrays),
            rules: mode.rules,
            assumptions,
            is_needed,
            code,
            volatiles,
            speculations,
            allowance: Allowance::default(),
            batch: AtomicUsize::new(1),
            is_abandoned,
            warning,
            has_warmed_up,
            compiled_by,
        }
    }

    /// A kernel that uses no old objects serves every device.
    pub fn follows(&self, rules: pipeline::Rules) -> bool {
        let suits_any_device = self.speculations.way == Way::Undecided && !self.assumptions.calls_strict_math;
        let shares_heap = if suits_any_device { self.rules.shares_heap } else { rules.shares_heap };
        self.rules == pipeline::Rules { shares_heap, ..rules }
    }

    /// Whether it reads copies of volatile values.
    pub fn reads_volatile(&self) -> bool {
        self.assumptions.reads_volatile && !self.speculations.is_in_place()
    }

    /// Whether an item that runs again on the same arrays does the same again.
    pub fn is_deterministic(&self) -> bool {
        let mut inputs = self.assumptions.inputs.iter().zip(&self.is_needed);
        !self.assumptions.reads_volatile && !inputs.any(|(input, &is_needed)| is_needed && input.source == Source::Seed)
    }

    pub fn is_worth_keeping(&self) -> bool {
        !self.assumptions.is_transient
    }

    /// Whether a class has since been initialised or redefined in a way that matters to the code.
    pub fn is_outdated(&self, env: Env) -> bool {
        self.assumptions.uninitialized.iter().any(|&class| self.symbols.is_initialized(env, class))
            || self.assumptions.initializing.iter().any(|&class| self.symbols.is_settled(env, class))
            || self.symbols.is_any_redefined(env)
    }

    /// Reads the inputs afresh, or returns `None` if this kernel is not for them.
    pub fn inputs<'e>(&self, env: Env<'e>, body: &Body<'e>) -> Option<Vec<JavaValue<'e>>> {
        let is_anothers = !self.assumptions.initializing.is_empty() && self.compiled_by != thread::current().id();
        if is_anothers || self.is_outdated(env) {
            return None;
        }
        self.inputs_with(env, body, |_, _, read| read)
    }

    /// Reads the inputs of a kernel that is not outdated. `choose` gets each one's number, those before it and what was
    /// read, and returns the value to use.
    pub fn inputs_with<'e>(
        &self,
        env: Env<'e>,
        body: &Body<'e>,
        choose: impl FnMut(usize, &[JavaValue<'e>], JavaValue<'e>) -> JavaValue<'e>,
    ) -> Option<Vec<JavaValue<'e>>> {
        self.read_inputs(env, body, choose).filter(|inputs| cautions(&self.symbols.view_arrays, inputs).is_empty())
    }

    /// The object of which an input is a field, if there is one.
    pub fn holder<'v, 'e>(&self, input: usize, earlier: &'v [JavaValue<'e>]) -> Option<&'v Object<'e>> {
        let Source::Field { holder, .. } = self.assumptions.inputs[input].source else { return None };
        earlier[holder as usize].object()
    }

    /// `None` if one is not as the code assumes.
    fn read_inputs<'e>(
        &self,
        env: Env<'e>,
        body: &Body<'e>,
        mut choose: impl FnMut(usize, &[JavaValue<'e>], JavaValue<'e>) -> JavaValue<'e>,
    ) -> Option<Vec<JavaValue<'e>>> {
        let mut values: Vec<JavaValue> = Vec::with_capacity(self.is_needed.len());
        for (input, &is_needed) in self.assumptions.inputs.iter().zip(&self.is_needed) {
            let zero = || match input.kind {
                Kind::Reference => JavaValue::Reference(None),
                kind => JavaValue::Number(Number::from_bits(kind, 0)),
            };
            let value = match input.source {
                _ if !is_needed => zero(),
                Source::Body => body.receiver(),
                Source::Argument(position) => body.argument(position),
                Source::Extent(axis) => body.extent(axis),
                Source::Result => body.result_cell(),
                Source::Field { holder, field } => match values[holder as usize].object() {
                    Some(holder) => self.symbols.read(env, Some(holder), field)?,
                    None => zero(),
                },
                Source::Length(array) => {
                    JavaValue::int(values[array as usize].object().map_or(0, Object::array_length))
                }
                Source::Element { array, index } => {
                    let array = values[array as usize].object().filter(|array| index < array.array_length());
                    JavaValue::Reference(array.and_then(|array| array.reference_at(index).ok()?))
                }
                Source::Static(field) => self.symbols.read(env, None, field)?,
                Source::Constant(object) => JavaValue::Reference(self.symbols.constant(env, object)),
                Source::Class(class) => JavaValue::Reference(Some(self.symbols.class(env, class)?)),
                Source::Seed => JavaValue::Number(Number::Long(fastrand::i64(..))),
                Source::AreSame(a, b) => {
                    let both = values[a as usize].object().zip(values[b as usize].object());
                    JavaValue::int(both.is_some_and(|(a, b)| a.is(b)).into())
                }
                Source::Shifted { input, shift } => {
                    JavaValue::int((values[input as usize].number().convert(Kind::Long).bits() >> shift) as i32)
                }
                Source::ViewArray { .. } => zero(),
            };
            values.push(choose(values.len(), &values, value));
            let value = &values[values.len() - 1];
            let is_as_assumed = match (input.assumption, value.object()) {
                (Assumption::Bits(bits), _) => value.number().bits() == bits,
                (_, None) if input.is_present => false,
                (Assumption::Nothing, _) | (_, None) => true,
                (Assumption::Null, _) => false,
                (Assumption::Class(class), Some(object)) => {
                    self.symbols.class(env, class).is_some_and(|class| object.class().is(&class))
                }
            };
            if !is_as_assumed {
                return None;
            }
        }
        Some(values)
    }

    /// Call it once for a new kernel. One that has code is noted when a device loads that.
    pub fn note_refusal(&self, body: &Body) {
        if let Err(cause) = &self.code {
            journal::note_compile(|| body.name(), "any", Some(cause));
        }
    }

    /// Logs the kernel's first warning, and no other.
    pub fn warn(&self, message: impl FnOnce() -> String) {
        self.warning.get_or_init(|| {
            let message = message();
            log::warn!("{message}");
            message
        });
    }
}
