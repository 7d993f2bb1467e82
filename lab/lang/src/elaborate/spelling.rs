//! Finds misspelt names in code that is not run: an unused function, or another target's variant.

use std::collections::HashSet;

use super::value::Width;
use super::{Checked, Elaborator};
use crate::syntax::Symbol;
use crate::syntax::ast::{
    Definition, Expr, ExprKind, Function, Item, ItemKind, Name, Pattern, Statement, Type, TypeKind,
};

/// The names that a file defines, under any condition.
#[derive(Default)]
pub(super) struct Vocabulary {
    names: HashSet<Symbol>,
    /// Whether it includes a file only on a condition, and so may see names that were never read.
    open: bool,
}

/// Visits every item, whichever conditions it stands under, and says whether it stands under any.
fn each_item<'a>(items: &'a [Item], nested: bool, visit: &mut impl FnMut(&'a Item, bool)) {
    for item in items {
        visit(item, nested);
        if let ItemKind::If(_, then, otherwise) = &item.kind {
            each_item(then, true, visit);
            each_item(otherwise, true, visit);
        }
    }
}

impl Vocabulary {
    pub(super) fn of(items: &[Item]) -> Self {
        let mut vocabulary = Self::default();
        each_item(items, false, &mut |item, nested| match &item.kind {
            ItemKind::Define(name, _) => vocabulary.names.extend([name.symbol]),
            ItemKind::Include(_) => vocabulary.open |= nested,
            _ => {}
        });
        vocabulary
    }
}

/// The names that a function uses, and those that it declares anywhere.
#[derive(Default)]
struct Names<'a> {
    used: Vec<&'a Name>,
    declared: Vec<&'a Name>,
    /// The types that it writes, whose names are not among those used.
    types: Vec<&'a Type>,
}

impl<'a> Names<'a> {
    fn pattern(&mut self, pattern: &'a Pattern) {
        match pattern {
            Pattern::Ignore => {}
            Pattern::Bind { name, .. } => self.declared.push(name),
            Pattern::Parts(parts, _) => parts.iter().for_each(|part| self.pattern(part)),
        }
    }

    fn function(&mut self, function: &'a Function) {
        function
            .parameters
            .iter()
            .for_each(|parameter| self.pattern(&parameter.pattern));
        let types = function.parameters.iter().map(|parameter| &parameter.ty);
        self.types.extend(types.chain(&function.result));
        self.expression(&function.body);
    }

    fn expression(&mut self, whole: &'a Expr) {
        whole.walk(&mut |expr: &'a Expr| match &expr.kind {
            ExprKind::Cast(_, ty) => self.types.push(ty),
            ExprKind::Name(name) => self.used.push(name),
            ExprKind::Closure(closure) => self.function(closure),
            ExprKind::Comprehension { pattern, .. } => self.pattern(pattern),
            ExprKind::For(each) => self.pattern(&each.pattern),
            ExprKind::Block(statements, _) => {
                for statement in statements {
                    match statement {
                        Statement::Let { pattern, ty, .. } => {
                            self.pattern(pattern);
                            self.types.extend(ty);
                        }
                        Statement::Buffer(name, ty) => {
                            self.declared.push(name);
                            self.types.push(ty);
                        }
                        Statement::Expr(_) => {}
                    }
                }
            }
            _ => {}
        });
    }
}

/// The names that a function uses, in its types too.
pub(super) fn names_used(function: &Function) -> HashSet<Symbol> {
    let mut names = Names::default();
    names.function(function);
    while let Some(ty) = names.types.pop() {
        match &ty.kind {
            TypeKind::Any => {}
            TypeKind::Named(expr) => names.expression(expr),
            TypeKind::Array(element, length) => {
                names.types.push(element);
                length.iter().for_each(|length| names.expression(length));
            }
            TypeKind::Reference { to, .. } => names.types.push(to),
            TypeKind::Tuple(parts) => names.types.extend(parts),
        }
    }
    names.used.iter().map(|name| name.symbol).collect()
}

impl Elaborator<'_> {
    /// Checks that each name in the functions of the current module could mean something.
    pub(super) fn check_spelling(&self, items: &[Item]) -> Checked<()> {
        let module = &self.modules[self.scope.module];
        let parents = module.parents.iter().map(|&parent| &self.modules[parent]);
        let vocabularies: Vec<&Vocabulary> = parents
            .chain([module])
            .map(|module| &module.vocabulary)
            .collect();
        if vocabularies.iter().any(|vocabulary| vocabulary.open) {
            return Ok(());
        }
        let mut functions = Vec::new();
        each_item(items, false, &mut |item, _| match &item.kind {
            ItemKind::Entry(function) => functions.push(function),
            ItemKind::Define(_, definition) => {
                if let Definition::Function(function) = &**definition {
                    functions.push(function);
                }
            }
            _ => {}
        });
        for function in functions {
            let mut names = Names::default();
            names.function(function);
            let declared: HashSet<Symbol> = names.declared.iter().map(|name| name.symbol).collect();
            let is_known = |name: &Name| {
                declared.contains(&name.symbol)
                    || vocabularies
                        .iter()
                        .any(|vocabulary| vocabulary.names.contains(&name.symbol))
                    || self
                        .builtin_names()
                        .chain(["_"])
                        .any(|builtin| builtin == &*name.text)
                    || Width::named(&name.text).is_some()
            };
            if let Some(name) = names.used.iter().find(|name| !is_known(name)) {
                return Err(self.unknown_among(name, names.declared.iter().map(|name| &*name.text)));
            }
        }
        Ok(())
    }
}
