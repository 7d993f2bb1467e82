//! One job done in rival forms: each is checked, and then all are raced.

use std::hint::black_box;
use std::time::Duration;

use cyclesmith_crypto::Backend;
use cyclesmith_crypto::internals::missing_cpu_feature;
use cyclesmith_measure::{Timing, Work, race};

use crate::buffer::Aligned;

#[derive(Debug, thiserror::Error)]
#[error("{experiment}: the form `{form}` gave a wrong output")]
pub struct WrongOutput {
    experiment: String,
    form: String,
}

/// The CPU feature, or the library's backend, whose lack keeps a form from running.
#[derive(Clone, Copy, Debug)]
pub struct Lack(pub &'static str);

/// Whether this CPU has all of `features`, after `CYCLESMITH_DISABLE`.
pub(crate) fn needs(features: &'static str) -> Result<(), Lack> {
    missing_cpu_feature(features).map_or(Ok(()), |name| Err(Lack(name)))
}

#[derive(Clone, Copy, Debug)]
pub enum Unit {
    /// Its name, and how many of what it counts make one call.
    Cycles(&'static str, usize),
    /// Its name.
    CallsASecond(&'static str),
}

impl Unit {
    pub(crate) fn per_byte(bytes: usize) -> Self {
        Self::Cycles("cycles/byte", bytes)
    }

    pub fn name(self) -> &'static str {
        let (Self::Cycles(name, _) | Self::CallsASecond(name)) = self;
        name
    }

    /// How many times as fast as the figure `slow` the figure `fast` is.
    pub fn speedup(self, fast: f64, slow: f64) -> f64 {
        match self {
            Self::Cycles(..) => slow / fast,
            Self::CallsASecond(_) => fast / slow,
        }
    }

    fn figure(self, timing: Timing) -> Figure {
        let value = match self {
            Self::Cycles(_, count) => timing.cycles / count as f64,
            Self::CallsASecond(_) => timing.seconds.recip(),
        };
        let spread = timing.spread;
        Figure { value, spread }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Figure {
    pub value: f64,
    /// See [`Timing::spread`].
    pub spread: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A form that the library could adopt.
    Rival,
    /// One that it could not: it leaks secrets, or is spared some of the work.
    Unfit,
    Library(Backend),
}

pub struct Form {
    pub name: String,
    pub kind: Kind,
    /// Does the job once more.
    pub call: Result<Box<dyn FnMut()>, Lack>,
    is_wrong: bool,
}

impl Form {
    pub(crate) fn unfit(&mut self) {
        self.kind = Kind::Unfit;
    }
}

pub struct Experiment {
    pub name: String,
    pub unit: Unit,
    pub forms: Vec<Form>,
    /// What [`Experiment::in_place`] starts a form on.
    pub(crate) input: Vec<u8>,
    /// The output of the first call of the forms added next, from code that we did not write.
    pub(crate) expected: Vec<u8>,
}

impl Experiment {
    pub(crate) fn new(name: impl Into<String>, unit: Unit) -> Self {
        Self {
            name: name.into(),
            unit,
            forms: Vec::new(),
            input: Vec::new(),
            expected: Vec::new(),
        }
    }

    /// An experiment whose forms must change `input` as `reference` does.
    pub(crate) fn like(
        name: impl Into<String>,
        unit: Unit,
        input: Vec<u8>,
        reference: impl FnOnce(&mut [u8]),
    ) -> Self {
        let mut expected = input.clone();
        reference(&mut expected);
        Self {
            input,
            expected,
            ..Self::new(name, unit)
        }
    }

    /// Adds a form, which is never called if it is a [`Lack`]. The state lives from call to call,
    /// so a form that is bound by latency can't overlap one call with the next.
    pub(crate) fn add<S: 'static>(
        &mut self,
        name: impl Into<String>,
        mut state: S,
        step: Result<impl FnMut(&mut S) + 'static, Lack>,
        output: impl FnOnce(&S) -> Vec<u8>,
    ) -> &mut Form {
        let mut is_wrong = false;
        let call = step.map(|mut step| -> Box<dyn FnMut()> {
            step(&mut state);
            is_wrong = output(&state) != self.expected;
            Box::new(move || step(black_box(&mut state)))
        });
        let index = self.forms.len();
        self.forms.push(Form {
            name: name.into(),
            kind: Kind::Rival,
            call,
            is_wrong,
        });
        &mut self.forms[index]
    }

    pub(crate) fn in_place(
        &mut self,
        name: impl Into<String>,
        step: Result<impl FnMut(&mut [u8]) + 'static, Lack>,
    ) -> &mut Form {
        let step = step.map(|mut step| move |data: &mut Aligned<u8>| step(data));
        self.add(name, Aligned::new(&self.input), step, |data| data.to_vec())
    }

    /// Adds the library's kernels: a form for each of `available`, and for each of `named` even if
    /// this CPU lacks it.
    pub(crate) fn library(
        &mut self,
        available: &[Backend],
        named: &[Backend],
        mut add: impl FnMut(&mut Self, String, Result<Backend, Lack>) -> &mut Form,
    ) {
        for &backend in Backend::ALL.iter().rev() {
            let runs = available.contains(&backend);
            if backend != Backend::Rustcrypto && (runs || named.contains(&backend)) {
                let usable = runs.then_some(backend).ok_or(Lack(backend.name()));
                add(self, format!("library {backend}"), usable).kind = Kind::Library(backend);
            }
        }
    }

    pub(crate) fn checked(self) -> Result<Self, WrongOutput> {
        match self.forms.iter().find(|form| form.is_wrong) {
            Some(form) => Err(WrongOutput {
                form: form.name.clone(),
                experiment: self.name,
            }),
            None => Ok(self),
        }
    }

    /// Times each form for about `budget`, in turns. The figures are in the order of the forms.
    pub fn race(&mut self, budget: Duration) -> Vec<Result<Figure, Lack>> {
        let calls = self.forms.iter_mut().flat_map(|form| &mut form.call);
        let mut timings = race(&mut Vec::from_iter(calls.map(Work::new)), budget).into_iter();
        let figure = |form: &Form| match form.call {
            Ok(_) => Ok(self.unit.figure(timings.next().expect("one for each"))),
            Err(lack) => Err(lack),
        };
        self.forms.iter().map(figure).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reversal() -> Experiment {
        Experiment::like("reversal", Unit::per_byte(2), vec![1, 2], <[u8]>::reverse)
    }

    #[test]
    fn a_wrong_form_is_an_error_and_never_a_figure() {
        let mut experiment = reversal();
        experiment.in_place("swap", Ok(|data: &mut [u8]| data.swap(0, 1)));
        experiment.in_place("sort", Ok(<[u8]>::sort));
        let error = experiment.checked().err().unwrap().to_string();
        assert_eq!(error, "reversal: the form `sort` gave a wrong output");
    }

    #[test]
    fn a_form_that_lacks_a_feature_is_listed_and_never_called() {
        let mut experiment = reversal();
        experiment.in_place("no", needs("sse9").map(|()| |_: &mut [u8]| panic!()));
        experiment.in_place("yes", Ok(<[u8]>::reverse));
        let figures = experiment.checked().unwrap().race(Duration::ZERO);
        assert!(matches!(figures[..], [Err(Lack("sse9")), Ok(_)]));
    }
}
