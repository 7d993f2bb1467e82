//! The keys of the functional units, and of single instructions' latencies.

use std::collections::BTreeMap;

use super::fields::{Fields, unknown_name};
use super::read::{MAX_CYCLES, MAX_INTERVAL, MAX_WIDTH};
use super::{Limit, Supply, Unit};
use crate::EarlyOut;

const EARLY_OUTS: [(&str, Option<EarlyOut>); 6] = [
    ("none", None),
    ("zero", Some(EarlyOut::Zero)),
    ("divisor", Some(EarlyOut::Divisor)),
    ("quotient", Some(EarlyOut::Quotient)),
    ("leading-bits", Some(EarlyOut::LeadingBits)),
    ("bytes", Some(EarlyOut::Bytes)),
];

/// `units` are those that the machine has unless its keys say otherwise.
pub(super) fn read(
    fields: &mut Fields,
    mut units: BTreeMap<String, Unit>,
) -> BTreeMap<String, Unit> {
    let names = fields.children("units");
    for name in &names {
        let given = units.remove(name);
        let key = |field: &str| format!("units.{name}.{field}");
        let count = fields.limit(&key("count"), 1..=MAX_WIDTH);
        let shares = fields.text(&key("shares"));
        let split = fields.number(&key("split"), 1..=8);
        let supply = match (count, shares) {
            (Some(_), Some(_)) => {
                fields.reject(
                    &key("shares"),
                    format!("unit `{name}` has a count of its own and also shares another unit"),
                    "remove `count` or `shares`",
                );
                Supply::Own(Limit::Unlimited)
            }
            (Some(count), None) => {
                if split.is_some() {
                    let message = format!("unit `{name}` shares no unit that it could split");
                    fields.reject(&key("split"), message, "remove `split`, or add `shares`");
                }
                Supply::Own(count)
            }
            (None, Some(unit)) => Supply::Shared {
                unit,
                split: split.unwrap_or(1),
            },
            (None, None) => match given.as_ref().map(|given| &given.supply) {
                Some(Supply::Shared { unit, .. }) => Supply::Shared {
                    unit: unit.clone(),
                    split: split.unwrap_or(1),
                },
                Some(own) => own.clone(),
                None => {
                    let others = names.iter().filter(|other| *other != name);
                    let help = match cyclesmith_text::did_you_mean(name, others.map(String::as_str))
                    {
                        Some(question) => question,
                        None => format!("set `{}` or `{}`", key("count"), key("shares")),
                    };
                    let message = format!("unit `{name}` has no count and shares no other unit");
                    fields.reject_table(&format!("units.{name}"), message, help);
                    Supply::Own(Limit::Unlimited)
                }
            },
        };
        let takes = fields.text(&key("takes")).unwrap_or_default();
        let unit = Unit {
            supply,
            takes: takes.split_whitespace().map(String::from).collect(),
            latency: fields
                .number(&key("latency"), 1..=MAX_CYCLES)
                .or(given.as_ref().and_then(|given| given.latency)),
            interval: (fields.number_or(&key("interval"), 1..=MAX_INTERVAL, "latency"))
                .unwrap_or(given.map_or(Some(1), |given| given.interval)),
            address_unit: fields
                .text(&key("address_unit"))
                .filter(|unit| unit != "none"),
            early_out: fields.choice(&key("early_out"), &EARLY_OUTS).flatten(),
            late: fields.number(&key("late"), 0..=MAX_INTERVAL).unwrap_or(0),
            shadow: fields.number(&key("shadow"), 0..=MAX_INTERVAL).unwrap_or(0),
        };
        units.insert(name.clone(), unit);
    }
    follow_chains(&mut units);
    check_unit_references(fields, &units);
    check_takers(fields, &units);
    units
}

/// A unit that shares one which shares a third uses the third's hardware, with the second's latency.
fn follow_chains(units: &mut BTreeMap<String, Unit>) {
    let given = units.clone();
    for unit in units.values_mut() {
        // A circle never ends, and is refused afterwards.
        for _ in 0..given.len() {
            if let Supply::Shared { unit: host, .. } = &mut unit.supply
                && let Some(between) = given.get(host)
                && let Supply::Shared { unit: next, .. } = &between.supply
            {
                host.clone_from(next);
                unit.latency = unit.latency.or(between.latency);
            }
        }
    }
}

fn check_takers(fields: &mut Fields, units: &BTreeMap<String, Unit>) {
    let mut takers = BTreeMap::new();
    for (name, unit) in units {
        for mnemonic in &unit.takes {
            if let Some(other) = takers.insert(mnemonic, name).filter(|&other| other != name) {
                fields.reject_latest(
                    &[
                        &format!("units.{other}.takes"),
                        &format!("units.{name}.takes"),
                    ],
                    format!("both `{other}` and `{name}` take `{mnemonic}`"),
                    "leave it in one list",
                );
            }
        }
    }
}

fn check_unit_references(fields: &mut Fields, units: &BTreeMap<String, Unit>) {
    let names = || units.keys().map(String::as_str);
    for (name, unit) in units {
        if let Supply::Shared { unit: host, .. } = &unit.supply {
            let key = format!("units.{name}.shares");
            match units.get(host).map(|host| &host.supply) {
                None => fields.reject(
                    &key,
                    format!("there is no unit `{host}`"),
                    unknown_name(host, names()),
                ),
                Some(Supply::Shared { .. }) => fields.reject(
                    &key,
                    format!("unit `{host}` has no hardware of its own to share"),
                    "name a unit that has a `count`",
                ),
                Some(Supply::Own(_)) => {}
            }
        }
        if let Some(adder) = unit
            .address_unit
            .as_ref()
            .filter(|adder| !units.contains_key(*adder))
        {
            let key = format!("units.{name}.address_unit");
            fields.reject(
                &key,
                format!("there is no unit `{adder}`"),
                unknown_name(adder, names()),
            );
        }
    }
}

pub(super) fn latencies(fields: &mut Fields) -> BTreeMap<String, u32> {
    let mut latencies = BTreeMap::new();
    for mnemonic in fields.keys_under("latencies") {
        if let Some(cycles) = fields.number(&format!("latencies.{mnemonic}"), 1..=MAX_CYCLES) {
            latencies.insert(mnemonic, cycles);
        }
    }
    latencies
}
