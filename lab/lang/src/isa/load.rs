//! Reads a base and its extensions into an [`InstructionSet`].

use std::borrow::Cow;
use std::sync::Arc;

use super::{InstructionSet, RegisterFile, released, vector};
use crate::elaborate::modules::{Module, Role};
use crate::elaborate::value::Value;
use crate::elaborate::{Checked, Elaborator, Language, on_deep_stack};
use crate::syntax::Files;
use crate::syntax::ast::{Expr, ExprKind, Item, ItemKind, Registers, Type, TypeKind};
use crate::{Diagnostic, Resolver, Source, limits};

/// Reads a base, and then each extension over it. An extension laid twice counts once.
///
/// # Errors
/// The first mistake in any of the files.
pub fn load(files: &[Arc<Source>], resolver: &dyn Resolver) -> Result<InstructionSet, Diagnostic> {
    let (base, extensions) = files
        .split_first()
        .ok_or_else(|| Diagnostic::new("no instruction set is named"))?;
    on_deep_stack(|| {
        let mut elaborator = read_base(base, resolver)?;
        elaborator.settle_descriptor()?;
        let isa = elaborator.isa.to_mut();
        isa.base_instructions = isa.instructions.len();
        for extension in extensions {
            elaborator.load_root(extension, Role::Extension)?;
        }
        Ok(elaborator.isa.into_owned())
    })
}

pub(super) fn read_base<'a>(
    base: &Arc<Source>,
    resolver: &'a dyn Resolver,
) -> Checked<Elaborator<'a>> {
    let empty = Cow::Owned(InstructionSet::empty(0));
    let mut elaborator = Elaborator::new(Language::Instructions, resolver, empty);
    elaborator.load_root(base, Role::Root)?;
    if elaborator.isa.register_files.is_empty() {
        return Err(Diagnostic::new("this base has no registers")
            .at(base.at(0..0))
            .help("declare them, as in `word 64; registers r: [word; 32];`"));
    }
    Ok(elaborator)
}

/// Whether a file calls itself a base.
///
/// # Errors
/// The first mistake in its grammar.
pub fn is_base(source: &Arc<Source>) -> Result<bool, Diagnostic> {
    on_deep_stack(|| {
        let items = Files::default().parse(source)?;
        Ok(items
            .iter()
            .any(|item| matches!(item.kind, ItemKind::Base(_))))
    })
}

impl Elaborator<'_> {
    /// Finds what a file calls itself. Returns the module that it already is, if it is an
    /// extension that has been laid.
    pub(crate) fn read_header(
        &mut self,
        module: &mut Module,
        items: &[Item],
    ) -> Checked<Option<usize>> {
        let mut headers = items.iter().filter_map(|item| match &item.kind {
            ItemKind::Base(name) => Some((true, name)),
            ItemKind::Extension(name) => Some((false, name)),
            _ => None,
        });
        let header = headers.next();
        if let Some((_, second)) = headers.next() {
            return Err(self
                .error(second.span, "a file is one base or one extension")
                .help("bring in another with `include`"));
        }
        let source = &module.source;
        let place =
            header.map_or_else(|| source.at(0..0), |(_, name)| self.files.locate(name.span));
        let in_base = self
            .loading
            .first()
            .is_some_and(|&root| self.modules[root].role == Role::Root);
        let name = match (module.role, header) {
            (Role::Root, Some((true, name))) => {
                module.extension = name.text.to_string();
                self.isa.to_mut().base = name.text.to_string();
                return Ok(None);
            }
            (Role::Root, _) => {
                return Err(Diagnostic::new(format!("`{}` is not a base", source.name()))
                    .at(place)
                    .help("name a base first, as in `alpha+rotate`, or start the file with `base NAME;`"));
            }
            (_, Some((true, name))) if !in_base => {
                return Err(self
                    .error(
                        name.span,
                        format!("`{}` is a base, not an extension", name.text),
                    )
                    .help("name one base, and name it first"));
            }
            (_, Some((false, name))) => Some(name.text.to_string()),
            (Role::Extension, _) => Some(file_stem(source.name()).to_string()),
            _ => None,
        };
        if !in_base || name.is_some() {
            // The base may be several files deep in includes, none of which has ended yet.
            let bases = if in_base { &self.loading[..] } else { &[0] };
            let with_parents = |&base: &usize| {
                std::iter::once(base).chain(self.modules[base].parents.iter().copied())
            };
            module.parents = bases.iter().flat_map(with_parents).collect();
        }
        let Some(name) = name else {
            module.extension = self.modules[self.scope.module].extension.clone();
            return Ok(None);
        };
        if let Some(laid) = self
            .modules
            .iter()
            .position(|other| other.extension == name)
        {
            let earlier = &self.modules[laid].source;
            if earlier.text() == source.text()
                || released::are_one_extension(&name, [earlier, source], self.resolver)
            {
                return Ok(Some(laid));
            }
            return Err(Diagnostic::new(format!(
                "`{}` is already called `{name}`",
                self.modules[laid].source.name()
            ))
            .at(place)
            .help("give this one another name, with `extension NAME;`"));
        }
        self.isa.to_mut().extensions.push(name.clone());
        module.extension = name;
        Ok(None)
    }

    pub(crate) fn set_word(&mut self, bits: &Expr) -> Checked<()> {
        if self.isa.word_bits != 0 {
            return Err(self
                .error(bits.span, "the size of `word` is already set")
                .help("only the base sets it, once"));
        }
        let value @ (32 | 64 | 128) = self.integer(bits)? else {
            return Err(self.error(bits.span, "a word has 32, 64 or 128 bits"));
        };
        self.isa.to_mut().word_bits = value as u32;
        Ok(())
    }

    pub(crate) fn add_registers(&mut self, registers: &Registers) -> Checked<()> {
        let Registers { name, ty, .. } = registers;
        let (width, dimensions) = match self.vector_count(ty)? {
            Some(count) => (0, vec![count]),
            None => self
                .layout(ty)
                .map(|(width, dimensions)| (width.bits, dimensions))?,
        };
        let [count @ 1..=limits::REGISTERS] = dimensions[..] else {
            return Err(self
                .error(
                    ty.span,
                    format!("expected 1 to {} registers", limits::REGISTERS),
                )
                .help("write `[word; 32]`"));
        };
        if self.isa.register_files.is_empty() && width != self.word_bits(ty.span)? {
            return Err(self.error(
                ty.span,
                "the first registers are the general ones, and each holds a `word`",
            ));
        }
        if self
            .isa
            .register_files
            .iter()
            .any(|file| file.name == *name.text)
        {
            return Err(self.error(
                name.span,
                format!("there are already registers called `{}`", name.text),
            ));
        }
        let zero = registers
            .zero
            .as_ref()
            .map(|zero| self.count(zero, count - 1))
            .transpose()?;
        let names = match &registers.names {
            Some(names) => self.names(names, count, "registers")?,
            None => (0..count)
                .map(|number| format!("{}{number}", name.text))
                .collect(),
        };
        let file = RegisterFile {
            name: name.text.to_string(),
            width,
            names,
            zero: zero.map(|zero| zero as u32),
        };
        self.isa.to_mut().register_files.push(file);
        Ok(())
    }

    /// The number of registers, if their type is `[vector; n]`.
    fn vector_count(&mut self, ty: &Type) -> Checked<Option<usize>> {
        let TypeKind::Array(register, Some(count)) = &ty.kind else {
            return Ok(None);
        };
        let is_vector =
            |name: &Expr| matches!(&name.kind, ExprKind::Name(name) if &*name.text == "vector");
        if !matches!(&register.kind, TypeKind::Named(name) if is_vector(name)) {
            return Ok(None);
        }
        if self.isa.vector_file().is_some() {
            return Err(self.error(ty.span, "there are already vector registers"));
        }
        let all = vector::REGISTERS as usize;
        self.integer_in(count, all..=all).map(Some)
    }

    pub(super) fn names(
        &mut self,
        names: &Expr,
        count: usize,
        things: &str,
    ) -> Checked<Vec<String>> {
        let found = match self.evaluate(names, None)? {
            Value::Text(pattern) if pattern.contains("{}") => Some(
                (0..count)
                    .map(|number| pattern.replace("{}", &number.to_string()))
                    .collect(),
            ),
            Value::List(names) if names.len() == count => names
                .iter()
                .map(|name| {
                    if let Value::Text(name) = name {
                        Some(name.to_string())
                    } else {
                        None
                    }
                })
                .collect(),
            _ => None,
        };
        found.ok_or_else(|| {
            self.error(names.span, format!("expected names for {count} {things}"))
                .help("give a list of them in quotes, or one such as \"r{}\", where `{}` is the number")
        })
    }
}

fn file_stem(name: &str) -> &str {
    std::path::Path::new(name)
        .file_stem()
        .and_then(|stem| stem.to_str())
        .unwrap_or(name)
}
