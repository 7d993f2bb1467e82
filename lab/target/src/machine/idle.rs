//! Refuses a key that the machine's model, or another of its keys, leaves with no effect.

use super::fields::Fields;
use super::{AfterStore, Geometry, Limit, Machine, Model, Predictor, Supply};

/// All that the VLIW model reads, with `*` for a unit's name.
const VLIW_KEYS: [&str; 15] = [
    "description",
    "evidence",
    "model",
    "isa",
    "clock",
    "issue_width",
    "logic_per_cycle",
    "max_latency",
    // It can only be false.
    "fuse_multiplies",
    "branch.target_buffer",
    "branch.penalty",
    "units.*.count",
    "units.*.shares",
    "units.*.split",
    "units.*.latency",
];

fn is_under(key: &str, table: &str) -> bool {
    key.strip_prefix(table)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn is_in_order(key: &str) -> bool {
    let is_of_unit =
        is_under(key, "units") && [".late", ".shadow"].iter().any(|end| key.ends_with(end));
    is_under(key, "in_order") || is_of_unit || key == "custom.overtaking"
}

fn vliw_reads(key: &str) -> bool {
    let matches = |known: &str| match known.split_once('*') {
        Some((start, end)) => key.starts_with(start) && key.ends_with(end),
        None => key == known,
    };
    is_under(key, "vliw") || is_under(key, "latencies") || VLIW_KEYS.into_iter().any(matches)
}

/// An inherited key is let be, so that `--set model=in-order` or `predictor = "perfect"` need not
/// undo it.
pub(super) fn check(fields: &mut Fields, machine: &Machine) {
    let (is_vliw, model) = (machine.model == Model::Vliw, fields.rank("model"));
    let foreign = fields.find(|key, rank| {
        Some(rank) >= model
            && if is_vliw {
                !vliw_reads(key)
            } else {
                is_under(key, "vliw") || (machine.model != Model::InOrder && is_in_order(key))
            }
    });
    if let Some(key) = foreign {
        let message = format!(
            "`{key}` has no effect on the {} model",
            machine.model.name()
        );
        let help = match is_vliw {
            true => format!(
                "remove it; that model has `vliw.*`, `latencies.*`, `{}`",
                VLIW_KEYS.join("`, `")
            ),
            false if is_in_order(&key) => "remove it, or set `model` to \"in-order\"".into(),
            false => "remove it, or start from `--machine cm-4wc`".into(),
        };
        fields.reject(&key, message, help);
    }
    if !is_vliw {
        check_switches(fields, machine);
    }
}

/// Keys are let be beside the switch that turns them off, since one edit turns them on again.
fn check_switches(fields: &mut Fields, machine: &Machine) {
    let mut idle = |applies: bool, keys: &[&str], switches: &[&str], when: &str| {
        let off = switches.iter().filter_map(|key| fields.rank(key)).max();
        let found = fields.find(|key, rank| {
            applies && Some(rank) > off && keys.iter().any(|idle| is_under(key, idle))
        });
        if let Some(key) = found {
            let message = format!("`{key}` has no effect while {when}");
            let help = format!("remove it, or set `{}` too", switches.join("` or `"));
            fields.reject(&key, message, help);
        }
    };
    idle(
        machine.vector.is_none(),
        &["vector"],
        &["vector.length"],
        "the machine has no vector unit",
    );
    let tables = [
        "branch.counters",
        "branch.counter_bits",
        "branch.untrained",
        "branch.target_buffer",
        "branch.targets",
        "branch.return_stack",
        "branch.wrong_path",
        "branch.decode_penalty",
    ];
    let penalties = [
        "branch.penalty",
        "branch.jump_penalty",
        "branch.split_penalty",
    ];
    idle(
        machine.branch.predictor == Predictor::Perfect,
        &[&tables[..], &penalties].concat(),
        &["branch.predictor"],
        "the branch predictor is perfect",
    );
    idle(
        machine.branch.predictor == Predictor::None,
        &tables,
        &["branch.predictor"],
        "there is no branch predictor",
    );
    idle(
        machine.in_order.fetch_bytes == Limit::Unlimited,
        &["in_order.fetch_queue"],
        &["in_order.fetch_bytes"],
        "`in_order.fetch_bytes` is unlimited",
    );
    idle(
        machine.in_order.after_store != AfterStore::Replay,
        &["in_order.replay_penalty"],
        &["in_order.load_after_store"],
        "no load is replayed",
    );
    idle(
        machine.memory.write_through,
        &["l1d.eviction_penalty", "l1d.transfer_penalty"],
        &["l1d.write"],
        "the cache writes through",
    );
    idle(
        machine.memory.l1d.lines == Limit::Unlimited,
        &[
            "l1d.write",
            "l1d.eviction_penalty",
            "l1d.transfer_penalty",
            "in_order.miss_blocks",
        ],
        &["l1d.size"],
        "`l1d.size` is unlimited",
    );
    idle(
        machine.memory.l1i.lines == Limit::Unlimited,
        &["l1i.miss_penalty"],
        &["l1i.size"],
        "`l1i.size` is unlimited",
    );
    let ports = machine.units.get("memory").map(|unit| &unit.supply);
    idle(
        machine.model == Model::InOrder && ports == Some(&Supply::Own(Limit::Finite(1))),
        &["load_ordering"],
        &["model", "units.memory.count"],
        "loads and stores go through one port in order",
    );

    let memory = &machine.memory;
    let never_misses = |array: &Geometry| array.lines == Limit::Unlimited;
    let is_absent = |array: &Geometry| array.lines == Limit::Finite(0);
    for (name, cache) in [
        ("l1i", &memory.l1i),
        ("l1d", &memory.l1d),
        ("l2", &memory.l2),
    ] {
        let [size, ways, line, prefetch, replacement] =
            ["size", "ways", "line", "prefetch", "replacement"].map(|key| format!("{name}.{key}"));
        idle(
            never_misses(cache),
            &[&ways, &line, &prefetch, &replacement],
            &[&size],
            &format!("`{size}` is unlimited"),
        );
        idle(
            is_absent(cache),
            &[&ways, &replacement],
            &[&size],
            &format!("`{size}` is 0"),
        );
    }
    idle(
        is_absent(&memory.l2),
        &["l2.line", "l2.latency"],
        &["l2.size"],
        "`l2.size` is 0",
    );
    idle(
        never_misses(&memory.l2),
        &["dram"],
        &["l2.size"],
        "`l2.size` is unlimited",
    );
    let always_hits = never_misses(&memory.l1i) && never_misses(&memory.l1d);
    idle(
        always_hits,
        &["l2", "dram"],
        &["l1i.size", "l1d.size"],
        "the first-level caches are unlimited",
    );
    let tlbs = [
        ("itlb", &memory.itlb.geometry),
        ("dtlb", &memory.dtlb.geometry),
    ];
    for (name, tlb) in tlbs {
        let [entries, ways, page, penalty] =
            ["entries", "ways", "page", "penalty"].map(|key| format!("{name}.{key}"));
        idle(
            never_misses(tlb),
            &[&ways, &page, &penalty],
            &[&entries],
            &format!("`{entries}` is unlimited"),
        );
    }
    idle(
        always_hits && tlbs.iter().all(|(_, tlb)| never_misses(tlb)),
        &["preload"],
        &["l1i.size", "l1d.size", "itlb.entries", "dtlb.entries"],
        "no cache or TLB can miss",
    );

    let keys = [
        "sbox_caches.ports",
        "sbox_caches.sector",
        "sbox_caches.latency",
    ];
    let (count, switch) = (machine.sbox_caches.count, ["sbox_caches.count"]);
    idle(
        count == Limit::Finite(0),
        &keys,
        &switch,
        "there are no SBox caches",
    );
    idle(
        count == Limit::Unlimited,
        &keys[..2],
        &switch,
        "the SBox caches are unlimited",
    );
}
