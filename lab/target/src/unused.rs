//! Refuses a machine's key for a unit, a mnemonic or a cache that no instruction would use.

use std::collections::BTreeSet;

use cyclesmith_catalog::Kind;
use cyclesmith_lang::Diagnostic;
use cyclesmith_lang::isa::InstructionSet;

use crate::machine::{Layer, Machine, Model, Origin, Supply, is_vector_unit};
use crate::native::{Standing, standing};
use crate::parts::Parts;
use crate::{Varying, demands, files};

/// Those that the built-in instruction sets name. A file that provides one lets the machine run
/// those sets, whichever it runs now.
pub(crate) const STANDARD_UNITS: [&str; 12] = [
    "alu",
    "branch",
    "divider",
    "float",
    "float_divider",
    "memory",
    "mulmod",
    "multiplier",
    "multiplier32",
    "rotator",
    "sbox",
    "tables",
];

/// What some instruction must do for a key to have an effect.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use<'a> {
    Unit(&'a str),
    AddressOn(&'a str),
    ResultOn(&'a str),
    Mnemonic(&'a str),
    ResultOf(&'a str),
    /// A multiply or a divide there that its unit's rule lets end early.
    EndsEarlyOn(&'a str),
    TableLoad,
    Splits,
    Custom,
    Vectors,
}

/// Those given with `--set`. A file describes its core's interface whatever is attached to it.
fn custom_keys(machine: &Machine) -> impl Iterator<Item = &Origin> {
    ["attach", "reads", "writes", "latency", "overtaking"]
        .into_iter()
        .filter_map(|field| machine.origin(&format!("custom.{field}")))
        .filter(|origin| origin.kind == Layer::CommandLine)
}

fn uses<'a>(isa: &'a InstructionSet, machine: &'a Machine) -> BTreeSet<Use<'a>> {
    let mut uses = BTreeSet::new();
    for (index, instruction) in isa.instructions.iter().enumerate() {
        let (meaning, name) = (&instruction.meaning, demands::unit(isa, machine, index));
        let adder = machine
            .units
            .get(name)
            .and_then(|unit| unit.address_unit.as_deref());
        // A VLIW waits only for results in registers.
        let is_awaited = machine.model != Model::Vliw || meaning.writes_register();
        for name in [Some(name), adder.filter(|_| meaning.reaches_memory())]
            .into_iter()
            .flatten()
        {
            let host = match machine.units.get(name).map(|unit| &unit.supply) {
                Some(Supply::Shared { unit, .. }) => unit,
                _ => name,
            };
            uses.extend([name, host].map(Use::Unit));
            uses.extend(
                [name, host]
                    .map(Use::ResultOn)
                    .into_iter()
                    .filter(|_| is_awaited),
            );
        }
        let rule = machine.units.get(name).and_then(|unit| unit.early_out);
        let varying = rule.and_then(|rule| Varying::of(instruction, rule, isa.word_bits));
        uses.extend(varying.map(|_| Use::EndsEarlyOn(name)));
        uses.insert(Use::Mnemonic(&instruction.mnemonic));
        uses.extend(is_awaited.then_some(Use::ResultOf(&instruction.mnemonic)));
        uses.extend(meaning.reaches_memory().then_some(Use::AddressOn(name)));
        uses.extend(meaning.loads_from_table().then_some(Use::TableLoad));
        uses.extend(instruction.vector.as_ref().map(|_| Use::Vectors));
        let bits = instruction.encoding.as_ref().map(|encoding| encoding.width);
        uses.extend(bits.filter(|&bits| bits != 32).map(|_| Use::Splits));
    }
    // Telling which are custom loads the machine's own set, which most callers can do without.
    let is_custom = |index| standing(isa, machine, index) == Standing::Custom;
    if custom_keys(machine).next().is_some() && (0..isa.instructions.len()).any(is_custom) {
        uses.insert(Use::Custom);
    }
    uses
}

/// Each key that a user wrote, with what it needs. The plainest need of a key comes first.
fn needs(machine: &Machine) -> Vec<(&Origin, Use<'_>)> {
    let mut needs = Vec::new();
    let mut need = |key: String, table: Option<&str>, wanted| {
        let provided = table.and_then(|table| machine.origin(table));
        let origin = machine.origin(&key).filter(|origin| match origin.kind {
            Layer::BuiltIn => false,
            Layer::File => provided.is_none_or(|table| table.layer != origin.layer),
            Layer::CommandLine => true,
        });
        needs.extend(origin.map(|origin| (origin, wanted)));
    };
    for (name, unit) in &machine.units {
        let table = format!("units.{name}");
        let is_standard = STANDARD_UNITS.contains(&name.as_str()) || is_vector_unit(name);
        let standard = is_standard.then_some(table.as_str());
        for field in [
            "count",
            "shares",
            "split",
            "latency",
            "interval",
            "address_unit",
            "early_out",
            "late",
            "shadow",
        ] {
            need(format!("{table}.{field}"), standard, Use::Unit(name));
        }
        need(format!("{table}.latency"), standard, Use::ResultOn(name));
        if unit.early_out.is_some() {
            need(
                format!("{table}.early_out"),
                standard,
                Use::EndsEarlyOn(name),
            );
        }
        for mnemonic in &unit.takes {
            need(format!("{table}.takes"), None, Use::Mnemonic(mnemonic));
        }
        if unit.address_unit.is_some() {
            let port = standard.filter(|_| ["memory", "sbox"].contains(&name.as_str()));
            need(format!("{table}.address_unit"), port, Use::AddressOn(name));
        }
    }
    for mnemonic in machine.latencies.keys() {
        for wanted in [Use::Mnemonic(mnemonic), Use::ResultOf(mnemonic)] {
            need(format!("latencies.{mnemonic}"), None, wanted);
        }
    }
    if machine.branch.split_penalty > 0 {
        need("branch.split_penalty".into(), None, Use::Splits);
    }
    for field in ["count", "ports", "latency", "sector"] {
        need(
            format!("sbox_caches.{field}"),
            Some("sbox_caches"),
            Use::TableLoad,
        );
    }
    let vector_keys = machine
        .origins_under("vector.")
        .filter(|_| machine.vector.is_some());
    needs.extend(
        vector_keys
            .filter(|origin| origin.kind == Layer::CommandLine)
            .map(|origin| (origin, Use::Vectors)),
    );
    needs.extend(custom_keys(machine).map(|origin| (origin, Use::Custom)));
    needs
}

/// For a machine whose other keys have been checked. Only one of these needs anything.
pub(crate) fn check_run_time_keys(
    isa: &InstructionSet,
    machine: &Machine,
) -> Result<(), Diagnostic> {
    match machine.branch.split_penalty {
        0 => Ok(()),
        _ => check(isa, machine),
    }
}

/// A key may also serve another set of the same study, and a file's key a set that the file names.
pub(crate) fn check(isa: &InstructionSet, machine: &Machine) -> Result<(), Diagnostic> {
    let mut unmet = needs(machine);
    if unmet.is_empty() {
        return Ok(());
    }
    let own = uses(isa, machine);
    unmet.retain(|(_, wanted)| !own.contains(wanted));
    for other in &machine.also_runs {
        if unmet.is_empty() {
            break;
        }
        let uses = uses(other, machine);
        unmet.retain(|(_, wanted)| !uses.contains(wanted));
    }
    for (name, origin) in &machine.named_isas {
        if unmet.is_empty() {
            break;
        }
        let included = files::Recorder::new(Kind::Isa);
        if let Ok(other) =
            Parts::open(name.as_ref(), Some(origin)).and_then(|parts| parts.load(&included))
        {
            let uses = uses(&other, machine);
            unmet.retain(|(origin, wanted)| origin.kind != Layer::File || !uses.contains(wanted));
        }
    }
    match unmet.first() {
        Some(&(origin, wanted)) => Err(refusal(isa, &own, origin, wanted)),
        None => Ok(()),
    }
}

fn refusal(isa: &InstructionSet, uses: &BTreeSet<Use>, origin: &Origin, wanted: Use) -> Diagnostic {
    let error = |does: String| {
        Diagnostic::new(format!(
            "this has no effect: no instruction in the set {does}"
        ))
        .at(origin.key.clone())
    };
    let elsewhere = match origin.kind {
        Layer::CommandLine => "if it is for an extension, add that with `--isa`",
        _ => {
            "if it is for an extension, add that to the file's `isa`, as in `isa = \"rv64+mine.isa\"`"
        }
    };
    match wanted {
        Use::Unit(name) => {
            let units = Vec::from_iter(uses.iter().filter_map(|used| match *used {
                Use::Unit(name) => Some(name),
                _ => None,
            }));
            error(format!("runs on a unit `{name}`"))
                .suggest(name, units.iter().copied())
                .help(format!("its units are {}", units.join(", ")))
                .help(elsewhere)
        }
        Use::Mnemonic(name) => {
            let mnemonics = isa.instructions.iter().map(|each| each.mnemonic.as_str());
            error(format!("is called `{name}`"))
                .suggest(name, mnemonics)
                .help(elsewhere)
        }
        Use::EndsEarlyOn(name) => error(format!("on `{name}` can end early by this rule"))
            .help("\"bytes\" is for a unit that multiplies, and the others for one that divides"),
        Use::Custom => error("is a custom one".into()).help(elsewhere),
        Use::Vectors => error("has a vector operand".into()).help("add `+v` to `--isa`"),
        Use::TableLoad => error("uses `table_load`".into()).help(elsewhere),
        Use::Splits => error("can lie across two words".into()).help("remove the key"),
        Use::AddressOn(name) => {
            error(format!("on `{name}` loads or stores")).help("remove the key")
        }
        Use::ResultOn(name) | Use::ResultOf(name) => {
            error(format!("that `{name}` stands for writes a register"))
                .help("a VLIW waits only for results in registers: remove the key")
        }
    }
}

#[cfg(test)]
mod tests {
    use cyclesmith_catalog as catalog;

    use super::*;
    use crate::Target;

    #[test]
    fn the_standard_units_are_those_of_the_built_in_sets() {
        let mut named = BTreeSet::from(["alu".to_owned()]);
        for (machine, isa) in [
            ("4w", "alpha+burke"),
            ("u74", "rv64+zkn"),
            ("pax", "pax32+ptlu"),
        ] {
            let target = Target::load(machine, Some(isa), &[]).unwrap();
            named.extend(
                target
                    .isa()
                    .instructions
                    .iter()
                    .filter_map(|each| each.unit.clone()),
            );
        }
        assert_eq!(Vec::from_iter(named), STANDARD_UNITS);
    }

    #[test]
    fn a_copy_of_each_built_in_machine_runs_its_own_set_and_the_bare_base() {
        for file in catalog::files(Kind::Machine) {
            let copy = Machine::parse("copy.toml", file.text, &[]).unwrap();
            for isa in [copy.isa.as_str(), copy.isa.split('+').next().unwrap()] {
                let original = Target::load(file.name, Some(isa), &[]).unwrap();
                let same = original.with_machine(copy.clone());
                let same = same.unwrap_or_else(|error| panic!("{}: {error}", file.name));
                assert_eq!(same.costs(), original.costs());
            }
        }
    }
}
