//! The keys of the caches, the TLBs and main memory.

use super::fields::Fields;
use super::read::{MAX_CYCLES, MAX_INTERVAL, MAX_WIDTH};
use super::{Geometry, Limit, MemorySystem, Replacement, SboxCaches, Tlb};

const MAX_CACHE_BYTES: u32 = 1 << 30;
/// A set is searched line by line.
const MAX_WAYS: u32 = 4096;
const MAX_CACHE_LINES: u32 = 1 << 20;

pub(super) fn read(fields: &mut Fields) -> MemorySystem {
    let prefetchers = [("next-line", true), ("none", false)];
    let memory = MemorySystem {
        l1i: cache(fields, "l1i", Limit::Unlimited),
        refetch_penalty: fields
            .number("l1i.miss_penalty", 0..=MAX_CYCLES)
            .unwrap_or(0),
        l1d: cache(fields, "l1d", Limit::Unlimited),
        next_line_prefetch: fields.choice("l1d.prefetch", &prefetchers).unwrap_or(false),
        write_through: (fields.choice("l1d.write", &[("back", false), ("through", true)]))
            .unwrap_or(false),
        eviction_penalty: (fields.number("l1d.eviction_penalty", 0..=MAX_CYCLES)).unwrap_or(0),
        transfer_penalty: (fields.number("l1d.transfer_penalty", 0..=MAX_CYCLES)).unwrap_or(40),
        l2: cache(fields, "l2", Limit::Finite(0)),
        l2_latency: fields.number("l2.latency", 0..=MAX_CYCLES).unwrap_or(12),
        dram_latency: fields.number("dram.latency", 0..=MAX_CYCLES).unwrap_or(120),
        bus_cycles: fields
            .number("dram.bus_cycles", 0..=MAX_INTERVAL)
            .unwrap_or(0),
        itlb: tlb(fields, "itlb"),
        dtlb: tlb(fields, "dtlb"),
        preload: fields.truth("preload").unwrap_or(true),
    };
    for (name, first) in [("l1i", &memory.l1i), ("l1d", &memory.l1d)] {
        let both_real = [first, &memory.l2]
            .iter()
            .all(|cache| cache.lines.finite().is_some_and(|lines| lines > 0));
        if both_real && first.line_bytes > memory.l2.line_bytes {
            fields.reject_latest(
                &[&format!("{name}.line"), "l2.line", "l2.size"],
                format!("`{name}` has longer lines than `l2`, which fills it"),
                format!("make `l2.line` at least {}", first.line_bytes),
            );
        }
    }
    memory
}

fn cache(fields: &mut Fields, name: &str, default_size: Limit) -> Geometry {
    let [size_key, ways_key, line_key] =
        ["size", "ways", "line"].map(|key| format!("{name}.{key}"));
    let line_bytes = fields.power_of_two(&line_key, 16..=4096).unwrap_or(32);
    let size = fields
        .limit(&size_key, 0..=MAX_CACHE_BYTES)
        .unwrap_or(default_size);
    let ways = fields
        .limit(&ways_key, 1..=MAX_WIDTH)
        .unwrap_or(Limit::Finite(1));
    let policies = [
        ("lru", Replacement::LeastRecent),
        ("random", Replacement::Random),
        ("random-when-full", Replacement::RandomWhenFull),
    ];
    let replacement = fields.choice(&format!("{name}.replacement"), &policies);
    let replacement = replacement.unwrap_or(Replacement::LeastRecent);
    let Limit::Finite(bytes) = size else {
        return Geometry {
            lines: Limit::Unlimited,
            ways: 1,
            line_bytes,
            replacement,
        };
    };
    let lines = bytes / line_bytes;
    let ways = ways.finite().unwrap_or(lines).min(lines).max(1);
    let keys = [size_key.as_str(), &ways_key, &line_key];
    if bytes % line_bytes != 0 || !whole_sets(lines, ways) {
        fields.reject_latest(
            &keys,
            format!("`{name}` can't be built from {bytes} bytes in {ways} ways of {line_bytes}-byte lines"),
            "make the size ways x line x a power of two",
        );
    } else if ways > MAX_WAYS {
        fields.reject_latest(
            &keys,
            format!("`{name}` has more than {MAX_WAYS} ways"),
            "give it fewer ways",
        );
    } else if lines > MAX_CACHE_LINES {
        let message = format!("`{name}` has more than {MAX_CACHE_LINES} lines");
        fields.reject_latest(
            &keys,
            message,
            "use longer lines, or the size \"unlimited\"",
        );
    }
    Geometry {
        lines: Limit::Finite(lines),
        ways,
        line_bytes,
        replacement,
    }
}

fn tlb(fields: &mut Fields, name: &str) -> Tlb {
    let [entries_key, ways_key] = ["entries", "ways"].map(|key| format!("{name}.{key}"));
    let lines = fields
        .limit(&entries_key, 1..=MAX_WAYS)
        .unwrap_or(Limit::Unlimited);
    let entries = lines.finite();
    let ways = fields
        .limit(&ways_key, 1..=MAX_WIDTH)
        .map_or(lines, |ways| ways.min(lines))
        .finite()
        .unwrap_or(1);
    if let Some(entries) = entries.filter(|&entries| !whole_sets(entries, ways)) {
        fields.reject_latest(
            &[&entries_key, &ways_key],
            format!("`{name}` can't be built from {entries} entries in {ways} ways"),
            "make the entries ways x a power of two",
        );
    }
    let line_bytes = fields
        .power_of_two(&format!("{name}.page"), 256..=1 << 30)
        .unwrap_or(4096);
    Tlb {
        geometry: Geometry {
            lines,
            ways,
            line_bytes,
            replacement: Replacement::LeastRecent,
        },
        penalty: fields
            .number(&format!("{name}.penalty"), 0..=MAX_CYCLES)
            .unwrap_or(30),
    }
}

fn whole_sets(lines: u32, ways: u32) -> bool {
    lines == 0 || (lines.is_multiple_of(ways) && (lines / ways).is_power_of_two())
}

pub(super) fn sbox_caches(fields: &mut Fields) -> SboxCaches {
    SboxCaches {
        count: fields
            .limit("sbox_caches.count", 0..=16)
            .unwrap_or(Limit::Finite(0)),
        ports: fields
            .limit("sbox_caches.ports", 1..=8)
            .unwrap_or(Limit::Finite(1)),
        latency: fields
            .number("sbox_caches.latency", 1..=MAX_CYCLES)
            .unwrap_or(1),
        sector_bytes: fields
            .power_of_two("sbox_caches.sector", 16..=1024)
            .unwrap_or(32),
    }
}
