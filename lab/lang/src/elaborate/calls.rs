//! Calls of functions, which are inlined.

use std::rc::Rc;

use super::places::Place;
use super::value::{Closure, Type, Value, Width};
use super::{Checked, Elaborator};
use crate::Diagnostic;
use crate::syntax::Span;
use crate::syntax::ast::{Expr, ExprKind, Name};

/// How many enclosing calls an error shows.
const CALLS_SHOWN: usize = 3;

impl Elaborator<'_> {
    pub(super) fn call(
        &mut self,
        callee: &Expr,
        arguments: &[Expr],
        hint: Option<Width>,
        span: Span,
    ) -> Checked<Value> {
        let function = match &callee.kind {
            ExprKind::Name(name)
                if self.find_slot(name).is_none()
                    && self.owner(self.scope.module, name).is_none() =>
            {
                return self.builtin(name, arguments, span);
            }
            ExprKind::Member(object, name) => {
                match self.place(object, hint.filter(|_| name.text.starts_with("rot")))? {
                    Place::Value(Value::Module(module)) => {
                        let member = self.module_member(module, name)?;
                        self.fetch(member, callee.span)?
                    }
                    receiver => return self.method(receiver, object.span, name, arguments, span),
                }
            }
            _ => self.evaluate(callee, None)?,
        };
        match function {
            Value::Function(closure) => self.call_function(&closure, arguments, hint, span),
            other => Err(self.mismatch(callee.span, "a function", &other)),
        }
    }

    #[cold]
    pub(super) fn wrong_count(
        &self,
        name: &Name,
        wanted: usize,
        given: usize,
        span: Span,
    ) -> Diagnostic {
        let plural = if wanted == 1 { "" } else { "s" };
        self.error(
            span,
            format!(
                "`{}` takes {wanted} argument{plural}, not {given}",
                name.text
            ),
        )
    }

    /// The arguments of something built in, which takes exactly `N`.
    pub(super) fn exactly<'e, const N: usize>(
        &self,
        name: &Name,
        arguments: &'e [Expr],
        span: Span,
    ) -> Checked<&'e [Expr; N]> {
        arguments
            .try_into()
            .map_err(|_| self.wrong_count(name, N, arguments.len(), span))
    }

    /// Runs `work` where it sees what `closure` sees.
    fn inside<T>(
        &mut self,
        closure: &Closure,
        span: Span,
        work: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        self.charge(closure.captured.len(), span)?;
        self.in_module(closure.module, |this| {
            closure
                .captured
                .iter()
                .for_each(|(name, value)| this.declare(name, value.clone(), false));
            work(this)
        })
    }

    fn call_function(
        &mut self,
        closure: &Rc<Closure>,
        arguments: &[Expr],
        hint: Option<Width>,
        span: Span,
    ) -> Checked<Value> {
        let function = &closure.function;
        if arguments.len() != function.parameters.len() {
            return Err(self
                .wrong_count(
                    &function.name,
                    function.parameters.len(),
                    arguments.len(),
                    span,
                )
                .related(self.files.locate(function.name.span), "defined here"));
        }
        let mut values = Vec::with_capacity(arguments.len());
        for (argument, parameter) in arguments.iter().zip(&function.parameters) {
            if parameter.secret {
                return Err(self
                    .error(
                        parameter.ty.span,
                        "only an entry point's parameters are marked `secret`",
                    )
                    .help("remove it: secrecy follows the data into functions"));
            }
            let ty = self.inside(closure, span, |this| this.ty(&parameter.ty))?;
            values.push((self.typed(argument, &ty)?, ty, argument.span));
        }
        if function.routine && self.makes_calls() {
            return self.call_routine(closure, values, span);
        }
        let values = values.into_iter().map(|(value, ..)| value).collect();
        self.in_function(&function.name, span, |this| {
            this.run_body(closure, values, hint, span)
        })
        .map_err(|error| self.in_this_call(error, span))
    }

    #[cold]
    pub(super) fn in_this_call(&self, error: Diagnostic, span: Span) -> Diagnostic {
        error.related_up_to(CALLS_SHOWN, self.files.locate(span), "in this call")
    }

    /// Checks a function's body with these values for its parameters.
    pub(super) fn run_body(
        &mut self,
        closure: &Closure,
        values: Vec<Value>,
        hint: Option<Width>,
        span: Span,
    ) -> Checked<Value> {
        let function = &closure.function;
        let body = |this: &mut Self| {
            for (parameter, value) in function.parameters.iter().zip(values) {
                this.bind(&parameter.pattern, value)?;
            }
            match function
                .result
                .as_ref()
                .map(|result| this.ty(result))
                .transpose()?
            {
                Some(Type::Any) => this.evaluate(&function.body, hint),
                Some(ty) => this.typed(&function.body, &ty),
                None => match this.evaluate(&function.body, None)? {
                    Value::Nothing => Ok(Value::Nothing),
                    value => Err(this
                        .error(
                            function.name.span,
                            format!("`{}` gives a value, but declares none", function.name.text),
                        )
                        .help(format!("add `-> {}`", value.ty().unwrap_or(Type::Any)))),
                },
            }
        };
        self.inside(closure, span, body)
    }
}
