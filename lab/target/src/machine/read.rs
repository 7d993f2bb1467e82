//! The core's keys in a machine file, with each one's type, range and default.

use cyclesmith_lang::Diagnostic;

use super::fields::Fields;
use super::layers::Settings;
use super::{
    Branches, InOrder, Limit, LoadOrdering, Machine, Model, Predictor, Untrained, memory, units,
};
use crate::parts::Parts;

const CORES: [&str; 4] = ["ibex", "cv32e40x", "cva6", "rocket"];
pub(super) const MAX_WIDTH: u32 = 1024;
const MAX_ENTRIES: u32 = 1 << 16;
pub(super) const MAX_CYCLES: u32 = 100_000;
pub(super) const MAX_INTERVAL: u32 = 1000;
/// A cycle that is built around an adder or a shifter has a little to spare.
const SCALAR_LOGIC: f64 = 1.5;
/// A CryptoManiac's holds a pair of operations.
const VLIW_LOGIC: f64 = 2.5;

pub(super) fn machine(name: &str, settings: Settings) -> Result<Machine, Diagnostic> {
    let (sources, mut named_isas) = (settings.sources.clone(), settings.isas.clone());
    let mut fields = Fields::new(settings);
    let mut isa = fields.text("isa").unwrap_or_default();
    let vector = super::vector::read(&mut fields);
    if vector.is_some() {
        let named = named_isas.iter_mut().map(|(isa, _)| isa);
        for isa in named.chain([&mut isa]).filter(|isa| !isa.is_empty()) {
            if !isa.split('+').any(|part| part.trim() == "v") {
                isa.push_str("+v");
            }
        }
    }
    let vector_units = super::vector::units()
        .filter(|_| vector.is_some())
        .collect();
    let optional_extensions = fields.text("optional_extensions");
    if let Some(extensions) = &optional_extensions {
        let origin = &fields.origins()["optional_extensions"].value;
        Parts::open(extensions.as_ref(), Some(origin))?;
        let with = |(isa, _): &(String, _)| (format!("{isa}+{extensions}"), origin.clone());
        named_isas.extend(Vec::from_iter(named_isas.iter().map(with)));
    }
    let issue_width = fields
        .limit("issue_width", 1..=MAX_WIDTH)
        .unwrap_or(Limit::Finite(1));
    let models =
        [Model::OutOfOrder, Model::InOrder, Model::Vliw].map(|model| (model.name(), model));
    let model = fields.choice("model", &models).unwrap_or(Model::OutOfOrder);
    let machine = Machine {
        name: name.to_owned(),
        description: fields.text("description").unwrap_or_default(),
        model,
        isa,
        optional_extensions: optional_extensions.unwrap_or_default(),
        rtl: (fields.choice("rtl", &CORES.map(|core| (core, core)))).map(str::to_owned),
        evidence: super::evidence::read(&mut fields),
        custom: super::custom::read(&mut fields),
        clock_hz: fields.frequency("clock").unwrap_or(1e9),
        logic_per_cycle: fields.ratio("logic_per_cycle", 0.1..=1000.0).unwrap_or(
            if model == Model::Vliw {
                VLIW_LOGIC
            } else {
                SCALAR_LOGIC
            },
        ),
        fetch_width: fields
            .limit("fetch_width", 1..=MAX_WIDTH)
            .unwrap_or(issue_width),
        fetch_blocks: fields
            .limit("fetch_blocks", 1..=MAX_WIDTH)
            .unwrap_or(Limit::Finite(1)),
        issue_width,
        commit_width: fields
            .limit("commit_width", 1..=MAX_WIDTH)
            .unwrap_or(issue_width),
        window: fields
            .limit("window", 1..=MAX_ENTRIES)
            .unwrap_or(Limit::Unlimited),
        load_store_queue: fields
            .limit("load_store_queue", 1..=MAX_ENTRIES)
            .unwrap_or(Limit::Unlimited),
        load_ordering: fields
            .choice(
                "load_ordering",
                &[
                    ("after-store-addresses", LoadOrdering::AfterStoreAddresses),
                    ("perfect", LoadOrdering::Perfect),
                ],
            )
            .unwrap_or(LoadOrdering::AfterStoreAddresses),
        fuse_multiplies: fields.truth("fuse_multiplies").unwrap_or(false),
        barrier_penalty: (fields.number("barrier_penalty", 0..=MAX_CYCLES)).unwrap_or(2),
        branch: branches(&mut fields),
        in_order: Some(super::in_order::read(&mut fields))
            .filter(|_| model == Model::InOrder)
            .unwrap_or(InOrder::PLAIN),
        units: units::read(&mut fields, vector_units),
        latencies: units::latencies(&mut fields),
        max_latency: fields
            .limit("max_latency", 1..=MAX_CYCLES)
            .unwrap_or(Limit::Unlimited),
        memory: memory::read(&mut fields),
        sbox_caches: memory::sbox_caches(&mut fields),
        vector,
        vliw: super::vliw::read(&mut fields),
        also_runs: Vec::new(),
        named_isas,
        native: Default::default(),
        origins: fields.origins(),
        sources,
    };
    if machine.model == Model::Vliw && issue_width == Limit::Unlimited {
        fields.reject(
            "issue_width",
            "a VLIW's issue width is the length of its bundles, so it can't be unlimited",
            "give a number",
        );
    }
    if machine.fuse_multiplies && machine.model == Model::Vliw {
        fields.reject_latest(
            &["model", "fuse_multiplies"],
            "a VLIW can't fuse multiplies",
            "set `fuse_multiplies` to false",
        );
    }
    super::idle::check(&mut fields, &machine);
    fields.finish()?;
    Ok(machine)
}

fn branches(fields: &mut Fields) -> Branches {
    let predictors = [
        ("perfect", Predictor::Perfect),
        ("none", Predictor::None),
        ("bimodal", Predictor::Bimodal),
        ("gshare", Predictor::Gshare),
        ("hashed", Predictor::Hashed),
    ];
    let guesses = [
        ("taken", Untrained::Taken),
        ("not-taken", Untrained::NotTaken),
        ("backward", Untrained::Backward),
    ];
    let buffered = [("computed", false), ("all", true)];
    let penalty = fields.number("branch.penalty", 0..=MAX_CYCLES).unwrap_or(8);
    Branches {
        predictor: fields
            .choice("branch.predictor", &predictors)
            .unwrap_or(Predictor::Perfect),
        counters: table_size(fields, "branch.counters", 1).unwrap_or(2048),
        counter_bits: fields.number("branch.counter_bits", 1..=4).unwrap_or(2),
        untrained: (fields.choice("branch.untrained", &guesses)).unwrap_or(Untrained::Taken),
        buffers_all_targets: (fields.choice("branch.targets", &buffered)).unwrap_or(false),
        decode_penalty: (fields.number("branch.decode_penalty", 0..=MAX_CYCLES)).unwrap_or(0),
        target_buffer: table_size(fields, "branch.target_buffer", 1).unwrap_or(2048),
        return_stack: table_size(fields, "branch.return_stack", 0).unwrap_or(8),
        wrong_path_bytes: fields.number("branch.wrong_path", 0..=1024).unwrap_or(0),
        penalty,
        jump_penalty: (fields.number("branch.jump_penalty", 0..=MAX_CYCLES)).unwrap_or(penalty),
        split_penalty: (fields.number("branch.split_penalty", 0..=MAX_CYCLES)).unwrap_or(0),
    }
}

/// A predictor's table, where unlimited means large enough never to matter.
fn table_size(fields: &mut Fields, key: &str, least: u32) -> Option<u32> {
    Some(
        fields
            .limit(key, least..=MAX_ENTRIES)?
            .finite()
            .unwrap_or(MAX_ENTRIES),
    )
}
