//! Handshakes on a modelled machine, as sums of their kernels' cycles.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use cyclesmith_registry::Operation;
use cyclesmith_study::Error;
use cyclesmith_study::sim::{Build, Subject, Target};

use super::{Step, Tls, suite};
use crate::processor::{Call, simulate};

/// Each kernel is compiled once, and each call of it simulated once.
struct Kernels<'a> {
    target: &'a Target,
    builds: HashMap<String, Build>,
    calls: HashMap<(String, Option<Operation>, usize), Call>,
}

impl Kernels<'_> {
    fn call(
        &mut self,
        name: &str,
        operation: Option<Operation>,
        bytes: usize,
    ) -> Result<&Call, Error> {
        let build = match self.builds.entry(name.into()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Build::new(&Subject::find(name)?, self.target)?),
        };
        Ok(match self.calls.entry((name.into(), operation, bytes)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(simulate(
                build,
                operation.map(Operation::name),
                bytes as u64,
            )?),
        })
    }

    fn cycles(&mut self, tls: &Tls, step: Step) -> Result<f64, Error> {
        let keyed = |call: &Call| call.setup_cycles + call.cycles;
        let hash = tls.hash.name();
        Ok(match step {
            Step::PublicKey(algorithm, operation) => {
                // The older groups have no `keygen`, and either is one power or one multiple of a point.
                let own = suite(algorithm).task(operation);
                let operation = own.map_or(Operation::Agree, |_| operation);
                self.call(&algorithm.name, Some(operation), 0)?.cycles
            }
            Step::Derive(count) => {
                count as f64
                    * keyed(self.call(&format!("hmac-{hash}"), None, tls.hash.output_len())?)
            }
            Step::Hash(bytes) => keyed(self.call(hash, None, bytes)?),
            Step::Protect(bytes) => keyed(self.call(&tls.cipher.name, None, bytes)?),
            Step::Random(_) => 0.0,
        })
    }
}

/// The cost of a full and of a resumed handshake.
pub(super) fn time(
    tls: &Tls,
    target: &Target,
    handshakes: [&[Step]; 2],
) -> Result<[Call; 2], Error> {
    let mut needed = tls.parts.iter().chain([&tls.certificate, &tls.cipher]);
    if let Some(lacking) = needed.find(|algorithm| Subject::built_in(algorithm).is_err()) {
        return Err(Error::Usage(format!(
            "{} has no kernel, so its handshakes can't be simulated on {}; choose a `--group` that has, such as \
             X25519MLKEM768, X25519 or secp256r1, and a `--certificate` such as ecdsa-p256, ml-dsa-65 or rsa2048, \
             or with a trace pass `--handshake`",
            lacking.name,
            target.machine().name
        )));
    }
    let mut kernels = Kernels {
        target,
        builds: HashMap::new(),
        calls: HashMap::new(),
    };
    let [full, resumed] = handshakes.map(|steps| {
        let cycles = steps.iter().map(|&step| kernels.cycles(tls, step));
        Ok::<_, Error>(Call {
            cycles: cycles.sum::<Result<_, _>>()?,
            clock_hz: target.machine().clock_hz,
            ..Call::default()
        })
    });
    Ok([full?, resumed?])
}
