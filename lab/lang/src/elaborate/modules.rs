//! Files as modules: their items, parameters, imports and includes.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::places::Place;
use super::sink::{Sink, stored_width};
use super::spelling::Vocabulary;
use super::value::{Array, Closure, Scalar, Storage, Type, Value, View};
use super::{Checked, Elaborator, Language};
use crate::kernel::{Region, RegionKind};
use crate::syntax::ast::{self, Definition, Expr, Import, Item, ItemKind, Name};
use crate::syntax::{Span, Symbol};
use crate::{Diagnostic, Source, isa, limits};

/// One use of a file. Each import makes its own, with its own parameters and state.
pub(crate) struct Module {
    pub source: Arc<Source>,
    pub role: Role,
    /// The base or extension that its instructions belong to.
    pub extension: String,
    /// Modules whose names it sees behind its own.
    pub parents: Vec<usize>,
    pub entries: Vec<(usize, Rc<ast::Function>)>,
    pub tests: Vec<(usize, Rc<ast::Test>)>,
    pub(super) vocabulary: Vocabulary,
    globals: HashMap<Symbol, Global>,
    /// What its importer gave for its parameters.
    arguments: Vec<(Name, Value, Span)>,
    site: Option<Span>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Named by the caller: a kernel, or an instruction set's base.
    Root,
    /// Named by the caller, to lay over a base.
    Extension,
    Included,
    Imported,
}

struct Global {
    name: Name,
    definition: Rc<Definition>,
    progress: Progress,
}

enum Progress {
    Waiting,
    Started,
    Done(Place),
}

impl Elaborator<'_> {
    /// Reads a file that the caller names.
    pub(crate) fn load_root(&mut self, source: &Arc<Source>, role: Role) -> Checked<usize> {
        self.load_module(source, role, Vec::new(), None)
    }

    fn load_module(
        &mut self,
        source: &Arc<Source>,
        role: Role,
        arguments: Vec<(Name, Value, Span)>,
        site: Option<Span>,
    ) -> Checked<usize> {
        let items = self.files.parse(source)?;
        let module = self.modules.len();
        let mut new = Module {
            source: Arc::clone(source),
            role,
            extension: String::new(),
            parents: Vec::new(),
            entries: Vec::new(),
            tests: Vec::new(),
            vocabulary: Vocabulary::of(&items),
            globals: HashMap::new(),
            arguments,
            site,
        };
        if self.language == Language::Instructions
            && let Some(laid) = self.read_header(&mut new, &items)?
        {
            return Ok(laid);
        }
        self.modules.push(new);
        self.loading.push(module);
        self.in_module(module, |this| {
            this.with_sink(Sink::Constant, |this| this.items(&items, false))
        })?;
        self.in_module(module, |this| this.check_spelling(&items))?;
        self.loading.pop();
        let Module {
            arguments, globals, ..
        } = &self.modules[module];
        let is_parameter =
            |global: &&Global| matches!(*global.definition, Definition::Parameter(..));
        match arguments
            .iter()
            .find(|(name, ..)| globals.get(&name.symbol).filter(is_parameter).is_none())
        {
            Some((name, ..)) => Err(self
                .error(
                    name.span,
                    format!("`{}` has no parameter `{}`", source.name(), name.text),
                )
                .suggest(
                    &name.text,
                    globals
                        .values()
                        .filter(is_parameter)
                        .map(|global| &*global.name.text),
                )),
            None => Ok(module),
        }
    }

    fn import(&mut self, import: &Import, role: Role) -> Checked<usize> {
        let file = &import.file;
        let source = self
            .resolver
            .resolve(&file.text, self.files.source(file.span))
            .map_err(|cause| self.error(file.span, cause))?;
        if self
            .loading
            .iter()
            .any(|&module| self.modules[module].source == source)
        {
            return Err(self
                .error(
                    file.span,
                    format!("`{}` imports or includes itself", source.name()),
                )
                .help("move what the files share into another"));
        }
        if self.modules.len() >= limits::MODULES {
            return Err(self.error(
                file.span,
                format!(
                    "more than {} files are imported or included",
                    limits::MODULES
                ),
            ));
        }
        self.charge(source.text().len() / 4, file.span)?;
        let mut arguments: Vec<(Name, Value, Span)> = Vec::new();
        for (name, value) in &import.arguments {
            if arguments
                .iter()
                .any(|(earlier, ..)| earlier.symbol == name.symbol)
            {
                return Err(self.error(name.span, format!("`{}` is given twice", name.text)));
            }
            arguments.push((name.clone(), self.constant(value, None)?, value.span));
        }
        self.descend(file.span, |this| {
            this.load_module(&source, role, arguments, Some(file.span))
        })
    }

    /// `repeated` says that they stand in a `for`.
    fn items(&mut self, items: &[Item], repeated: bool) -> Checked<()> {
        for item in items {
            self.check_allowed(item, repeated)?;
            if let ItemKind::Define(name, definition) = &item.kind {
                let global = Global {
                    name: name.clone(),
                    definition: Rc::clone(definition),
                    progress: Progress::Waiting,
                };
                if let Some(earlier) = self.modules[self.scope.module]
                    .globals
                    .insert(name.symbol, global)
                {
                    return Err(self
                        .error(name.span, format!("`{}` is defined twice", name.text))
                        .related(self.files.locate(earlier.name.span), "the other definition")
                        .help("rename one"));
                }
            }
        }
        // A kernel's includes go last, so that a mode sees all of a cipher given as `self`.
        let last = |item: &&Item| {
            self.language == Language::Kernel && matches!(item.kind, ItemKind::Include(_))
        };
        let (late, early): (Vec<&Item>, Vec<&Item>) = items.iter().partition(last);
        early
            .into_iter()
            .chain(late)
            .try_for_each(|item| self.descend(item.span, |this| this.item(item, repeated)))
    }

    fn check_allowed(&self, item: &Item, repeated: bool) -> Checked<()> {
        let language = match item.kind {
            ItemKind::Entry(_) | ItemKind::Test(_) => Language::Kernel,
            ItemKind::Define(_, ref definition) if matches!(&**definition, Definition::Function(function) if function.routine) => {
                Language::Kernel
            }
            ItemKind::Base(_)
            | ItemKind::Extension(_)
            | ItemKind::Descriptor(_)
            | ItemKind::Word(_)
            | ItemKind::Registers(_)
            | ItemKind::Instruction(_) => Language::Instructions,
            _ => self.language,
        };
        let repeatable = matches!(
            item.kind,
            ItemKind::Instruction(_) | ItemKind::If(..) | ItemKind::For(..) | ItemKind::Assert(_)
        );
        if language != self.language {
            Err(self.error(
                item.span,
                match language {
                    Language::Kernel => "this belongs in a kernel, not in an instruction set",
                    Language::Instructions => "this belongs in an instruction set, not in a kernel",
                },
            ))
        } else if repeated && !repeatable {
            Err(self
                .error(item.span, "this cannot be repeated")
                .help("a `for` outside a function holds only instructions"))
        } else {
            Ok(())
        }
    }

    fn item(&mut self, item: &Item, repeated: bool) -> Checked<()> {
        let module = self.scope.module;
        match &item.kind {
            ItemKind::Define(name, definition) => {
                // A table that nothing uses is never computed, unless it is in the user's own file.
                if self.modules[module].role == Role::Root
                    || !matches!(**definition, Definition::Constant(..) | Definition::Type(_))
                {
                    self.force(module, name)?;
                }
            }
            ItemKind::Include(import) => {
                let included = self.import(import, Role::Included)?;
                let Module {
                    entries,
                    tests,
                    parents,
                    ..
                } = &self.modules[included];
                let (entries, tests, parents) = (entries.clone(), tests.clone(), parents.clone());
                let this = &mut self.modules[module];
                this.entries.extend(entries);
                this.tests.extend(tests);
                for parent in std::iter::once(included).chain(parents) {
                    if !this.parents.contains(&parent) {
                        this.parents.push(parent);
                    }
                }
            }
            ItemKind::If(condition, then, otherwise) => {
                let taken = self.word(condition, 1)?.known() == Some(1);
                self.items(if taken { then } else { otherwise }, repeated)?;
            }
            ItemKind::For(pattern, over, items) => {
                let sequence = self.sequence(over)?;
                self.unrolled(pattern, sequence, over.span, &mut |this| {
                    this.items(items, true)
                })?;
            }
            ItemKind::Assert(call) => self.perform(call)?,
            ItemKind::Entry(function) => self.modules[module]
                .entries
                .push((module, Rc::clone(function))),
            ItemKind::Test(test) => self.modules[module].tests.push((module, Rc::clone(test))),
            ItemKind::Base(_) | ItemKind::Extension(_) => {}
            ItemKind::Descriptor(settings) => self.declare_descriptor(settings, item.span)?,
            ItemKind::Word(bits) => self.set_word(bits)?,
            ItemKind::Registers(registers) => self.add_registers(registers)?,
            ItemKind::Instruction(instruction) => self.add_instruction(instruction)?,
        }
        Ok(())
    }

    /// The module that gives `name` its meaning in `module`.
    pub(super) fn owner(&self, module: usize, name: &Name) -> Option<usize> {
        let mut visible = std::iter::once(&module).chain(&self.modules[module].parents);
        visible
            .find(|&&module| self.modules[module].globals.contains_key(&name.symbol))
            .copied()
    }

    fn names_in(&self, module: usize) -> impl Iterator<Item = &str> {
        let visible = std::iter::once(module).chain(self.modules[module].parents.iter().copied());
        visible.flat_map(|module| {
            self.modules[module]
                .globals
                .values()
                .map(|global| &*global.name.text)
        })
    }

    pub(super) fn global(&mut self, name: &Name) -> Checked<Place> {
        match self.owner(self.scope.module, name) {
            Some(owner) => self.force(owner, name),
            None => self.builtin_value(name).map(Place::Value),
        }
    }

    pub(super) fn module_member(&mut self, module: usize, name: &Name) -> Checked<Place> {
        match self.owner(module, name) {
            Some(owner) => self.force(owner, name),
            None => Err(self
                .error(
                    name.span,
                    format!(
                        "`{}` does not define `{}`",
                        self.modules[module].source.name(),
                        name.text
                    ),
                )
                .suggest(&name.text, self.names_in(module))),
        }
    }

    #[cold]
    pub(super) fn unknown_name(&self, name: &Name) -> Diagnostic {
        self.unknown_among(
            name,
            self.slots[self.scope.floor..]
                .iter()
                .map(|slot| &*slot.name.text),
        )
    }

    pub(super) fn unknown_among<'s>(
        &'s self,
        name: &Name,
        variables: impl Iterator<Item = &'s str>,
    ) -> Diagnostic {
        let error = self
            .error(name.span, format!("cannot find `{}`", name.text))
            .label("not defined here");
        let known = variables
            .chain(self.names_in(self.scope.module))
            .chain(self.builtin_names().map(|name| -> &str { name }));
        match &*name.text {
            "usize" => error.help("the target's own word is `word`"),
            "isize" => error.help("the target's own signed word is `signed_word`"),
            text if self.builtin_names().any(|builtin| builtin == text) => {
                error.help("it is built in, and can only be called")
            }
            text => error.suggest(text, known),
        }
    }

    pub(super) fn name_of_table(&self, table: &Rc<Array>) -> Option<String> {
        let globals = self
            .modules
            .iter()
            .flat_map(|module| module.globals.values());
        let holds = |global: &&Global| matches!(&global.progress, Progress::Done(Place::Value(Value::Array(array))) if Rc::ptr_eq(array, table));
        globals
            .filter(holds)
            .map(|global| global.name.text.to_string())
            .min()
    }

    fn force(&mut self, module: usize, name: &Name) -> Checked<Place> {
        let Some(global) = self.modules[module].globals.get_mut(&name.symbol) else {
            return Err(self.unknown_name(name));
        };
        match &global.progress {
            Progress::Done(place) => return Ok(place.clone()),
            Progress::Started => {
                return Err(self.error(
                    name.span,
                    format!("`{}` is defined in terms of itself", name.text),
                ));
            }
            Progress::Waiting => global.progress = Progress::Started,
        }
        let (own_name, definition) = (global.name.clone(), Rc::clone(&global.definition));
        let work = |this: &mut Self| {
            this.with_sink(Sink::Constant, |this| this.work_out(&own_name, &definition))
        };
        let (place, _) = self.in_module(module, work)?;
        if let Some(global) = self.modules[module].globals.get_mut(&name.symbol) {
            global.progress = Progress::Done(place.clone());
        }
        Ok(place)
    }

    fn work_out(&mut self, name: &Name, definition: &Definition) -> Checked<Place> {
        let module = self.scope.module;
        Ok(Place::Value(match definition {
            Definition::Function(function) => Value::Function(Rc::new(Closure {
                function: Rc::clone(function),
                module,
                captured: Vec::new(),
            })),
            Definition::Constant(ty, value) => self.constant(value, ty.as_ref())?,
            Definition::Parameter(ty, default) => {
                self.parameter(name, ty.as_ref(), default.as_ref())?
            }
            Definition::Type(ty) => Value::Type(Rc::new(self.ty(ty)?)),
            Definition::Import(import) => Value::Module(self.import(import, Role::Imported)?),
            Definition::State {
                secret,
                ty,
                initial,
            } => {
                return self
                    .state(name, *secret, ty, initial.as_ref())
                    .map(Place::View);
            }
        }))
    }

    fn parameter(
        &mut self,
        name: &Name,
        ty: Option<&ast::Type>,
        default: Option<&Expr>,
    ) -> Checked<Value> {
        let module = &self.modules[self.scope.module];
        let given = module
            .arguments
            .iter()
            .find(|(given, ..)| given.symbol == name.symbol);
        let overridden = self
            .overrides
            .iter_mut()
            .find(|(overridden, ..)| *overridden == *name.text);
        let (value, span) = match (given, overridden, default) {
            (Some((_, value, span)), ..) => (value.clone(), *span),
            (None, Some((_, value, used)), _) => {
                *used = true;
                (Scalar::Int(*value).into(), name.span)
            }
            (None, None, Some(default)) => (self.constant(default, ty)?, default.span),
            (None, None, None) => {
                let error = self.error(
                    module.site.unwrap_or(name.span),
                    format!("the parameter `{}` needs a value", name.text),
                );
                return Err(error
                    .related_up_to(1, self.files.locate(name.span), "declared here")
                    .help(format!(
                        "give it where the file is imported or included, as in `({} = ...)`",
                        name.text
                    )));
            }
        };
        let ty = ty.map_or(Ok(Type::Any), |ty| self.ty(ty))?;
        let value = self.coerce(value, &ty, span)?;
        if let (Language::Instructions, Value::Scalar(number)) = (self.language, &value) {
            self.isa
                .to_mut()
                .parameters
                .extend(number.known().map(|number| (name.text.to_string(), number)));
        }
        Ok(value)
    }

    /// The names of the parameters in every module, for a suggestion.
    pub(crate) fn parameter_names(&self) -> impl Iterator<Item = &str> {
        let globals = self
            .modules
            .iter()
            .flat_map(|module| module.globals.values());
        globals
            .filter(|global| matches!(*global.definition, Definition::Parameter(..)))
            .map(|global| &*global.name.text)
    }

    fn state(
        &mut self,
        name: &Name,
        secret: bool,
        ty: &ast::Type,
        initial: Option<&Expr>,
    ) -> Checked<View> {
        let (width, dimensions) = self.layout(ty)?;
        let length = dimensions.iter().product();
        let storage = if self.language == Language::Instructions {
            if let Some(initial) = initial {
                return Err(self
                    .error(initial.span, "an instruction set's state starts as zeros")
                    .help("use `const` for a fixed table"));
            }
            self.charge(length * 8, ty.span)?;
            let states = &mut self.isa.to_mut().states;
            states.push(isa::State {
                name: name.text.to_string(),
                width: width.bits,
                length,
            });
            Storage::Machine(states.len() - 1)
        } else {
            let words = match initial
                .map(|initial| self.constant(initial, Some(ty)))
                .transpose()?
            {
                Some(Value::Array(array)) => self.table_words(&array, name.span)?,
                Some(Value::Scalar(Scalar::Known(word, _))) => Arc::from([word]),
                _ => vec![0; length].into(),
            };
            let region = Region {
                name: name.text.to_string(),
                width: stored_width(width.bits),
                kind: RegionKind::State(words),
                secret,
            };
            Storage::Region(self.add_region(region, ty.span)?)
        };
        Ok(View::whole(storage, Some(width), &dimensions, true))
    }
}
