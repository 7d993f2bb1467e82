//! Random machines, whose caches and queues are small enough for a short program to overrun.

use cyclesmith_target::Target;
use cyclesmith_target::machine::{MachineFiles, is_run_time_key};

use super::Choices;

/// Each line is a choice among settings, and the keys in one setting go together.
const ANY_MODEL: &str = "\
    model=in-order | model=out-of-order
    issue_width=1 | issue_width=2 | issue_width=3 | issue_width=8
    fetch_width=1 | fetch_width=2 | fetch_width=5 | fetch_width=unlimited
    commit_width=1 | commit_width=3 | commit_width=unlimited
    fetch_blocks=1 | fetch_blocks=2 | fetch_blocks=unlimited
    window=2 | window=7 | window=40 | window=600 | window=unlimited
    load_store_queue=1 | load_store_queue=5 | load_store_queue=unlimited
    load_ordering=perfect | load_ordering=after-store-addresses
    fuse_multiplies=true | barrier_penalty=5 | preload=false
    branch.predictor=bimodal branch.counters=16 | branch.predictor=gshare branch.counters=64 | branch.predictor=hashed branch.counters=64
    branch.penalty=2 | branch.penalty=13 | branch.jump_penalty=3 | branch.split_penalty=1
    branch.targets=all branch.target_buffer=2 | branch.decode_penalty=1 | branch.return_stack=1
    units.memory.latency=1 | units.memory.latency=4 | units.memory.interval=2 | units.memory.address_unit=alu
    units.multiplier.latency=9 | units.multiplier.interval=3 | units.multiplier.latency=6 units.multiplier.early_out=bytes
    l1i.size=128 l1i.ways=2 l1i.line=16 | l1i.size=256 l1i.ways=1 l1i.line=32 | l1i.size=unlimited
    l1d.size=256 l1d.ways=4 l1d.line=16 | l1d.size=2048 l1d.ways=2 l1d.line=64 | l1d.size=1024 l1d.ways=2 l1d.line=512 l2.line=512 dtlb.entries=8 dtlb.ways=2 dtlb.page=256 | l1d.size=unlimited
    l1d.replacement=random | l1d.replacement=lru | l1d.write=through | l1d.eviction_penalty=3
    l1d.prefetch=next-line | l1d.prefetch=none
    l2.size=4096 l2.ways=2 l2.line=64 | l2.latency=3 | dram.latency=17 | dram.bus_cycles=11
    dtlb.entries=2 dtlb.ways=2 dtlb.page=1024 | dtlb.entries=4 dtlb.ways=1 | itlb.entries=1 itlb.ways=1 itlb.page=256
    sbox_caches.count=1 | sbox_caches.count=4 sbox_caches.ports=2 | sbox_caches.count=unlimited";

const IN_ORDER: &str = "\
    in_order.fetch_bytes=4 in_order.fetch_queue=3 | in_order.fetch_bytes=16 in_order.fetch_queue=1
    in_order.target_delay=2 | in_order.commit_delay=1 | in_order.effects_commit_first=true
    in_order.overwrite_waits_for=nothing | in_order.overwrite_waits_for=commit | in_order.overwrite_waits_for=result
    in_order.write_back=2 | in_order.misaligned_penalty=2
    in_order.load_after_store=wait | in_order.load_after_store=replay | in_order.load_after_store=forward
    in_order.miss_blocks=loads | in_order.miss_blocks=everything | in_order.miss_blocks=nothing
    units.alu.late=1 | units.memory.late=2 | units.multiplier.shadow=1
    custom.overtaking=1 custom.latency=4 | custom.reads=1";

/// The instruction set of `base` on the named machine with some keys changed, and the words that say
/// which. A setting that is refused is left out.
pub fn on_random_machine(base: &Target, name: &str, choices: &mut Choices) -> (Target, String) {
    let files = MachineFiles::read(name.as_ref()).expect("built in");
    let target = files.machine(&[]).and_then(|it| base.with_machine(it));
    let (mut target, mut keys) = (target.unwrap_or_else(|error| panic!("{error}")), Vec::new());
    let rarity = choices.of(&[2, 4, 12]);
    for line in ANY_MODEL.lines().chain(IN_ORDER.lines()) {
        if !choices.one_in(rarity) {
            continue;
        }
        let setting = choices.of(&Vec::from_iter(line.split('|')));
        let more = [
            keys.clone(),
            setting.split_whitespace().map(String::from).collect(),
        ]
        .concat();
        let changed = files.machine(&more).and_then(|machine| {
            match setting.split_whitespace().all(is_run_time_key) {
                true => target.retimed(machine),
                false => base.with_machine(machine),
            }
        });
        if let Ok(changed) = changed {
            (target, keys) = (changed, more);
        }
    }
    (target, format!("{name} {keys:?}"))
}

#[cfg(test)]
mod tests {
    use cyclesmith_target::Machine;

    use super::*;

    #[test]
    fn no_setting_is_misspelt() {
        for setting in ANY_MODEL
            .lines()
            .chain(IN_ORDER.lines())
            .flat_map(|line| line.split('|'))
        {
            let keys = Vec::from_iter(setting.split_whitespace().map(String::from));
            let loaded = ["4w", "u74", "cva6"].map(|name| Machine::load(name, &keys).map(drop));
            assert!(loaded.iter().any(Result::is_ok), "{setting}: {loaded:?}");
        }
    }
}
