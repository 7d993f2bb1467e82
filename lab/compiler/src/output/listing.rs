//! A compiled kernel as assembly text.

use std::fmt::Write;

use cyclesmith_target::Target;
use rustc_hash::{FxHashMap, FxHashSet};

use super::compiled::Compiled;
use crate::ir::code::Placed;

impl Compiled {
    /// The code as text, a bundle to a line, with the class and source line of its first instruction.
    pub fn assembly(&self, target: &Target) -> String {
        let bundles = || self.instructions.chunks(target.bundle_width());
        let goal = |placed: &Placed, bundle: &[Placed]| {
            target.jump_target(placed.instruction, &placed.fields, bundle[0].address)
        };
        let goals: FxHashSet<u64> = bundles()
            .flat_map(|bundle| bundle.iter().filter_map(move |placed| goal(placed, bundle)))
            .collect();
        let routines: FxHashMap<u64, &str> =
            (self.entries.iter().flat_map(|entry| &entry.routines))
                .filter_map(|routine| {
                    self.symbols
                        .iter()
                        .find(|symbol| symbol.addresses == *routine)
                })
                .map(|symbol| (symbol.addresses.start, symbol.name.as_str()))
                .collect();
        let label = |address: u64| match routines.get(&address) {
            Some(name) => (*name).to_owned(),
            None => format!(".L{:x}", address - self.code_address),
        };
        let names = &target.isa().register_files[0].names;
        let mut text = format!(
            "# For {} on {}: {} bytes of code and {} of data. {} points {} bytes into the data.\n",
            target.isa_name(),
            target.machine().name,
            self.code.len(),
            self.data.len(),
            names[self.convention.data as usize],
            self.data_pointer - self.data_address,
        );
        if let Some(element) = &self.element {
            text = format!(
                "# For {}.\n{}",
                target.machine().name,
                element.summary(&self.entries)
            );
        }
        let mut places = FxHashMap::default();
        for bundle in bundles() {
            let first = &bundle[0];
            for symbol in
                (self.symbols.iter()).filter(|symbol| symbol.addresses.start == first.address)
            {
                let _ = writeln!(text, "\n{}:", symbol.name);
            }
            if goals.contains(&first.address) && !routines.contains_key(&first.address) {
                let _ = writeln!(text, "{}:", label(first.address));
            }
            let parts = bundle.iter().map(|placed| {
                let part = target.format_with_label(
                    placed.instruction,
                    &placed.fields,
                    goal(placed, bundle).map(label).as_deref(),
                );
                format!("{part:<32}")
            });
            let place = places.entry(first.origin).or_insert_with(|| {
                let location = &self.origin(first.origin).location;
                format!(
                    "{}:{}",
                    location.source().name().escape_debug(),
                    location.line()
                )
            });
            let _ = writeln!(
                text,
                "    {} # {:<12} {place}",
                parts.collect::<Vec<_>>().join(" | "),
                first.class.name()
            );
        }
        text
    }
}
