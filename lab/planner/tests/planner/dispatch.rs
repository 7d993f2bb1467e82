use std::collections::HashMap;

use cyclesmith_planner::Scheduler;

#[test]
fn the_scheduler_passes_the_cases_of_the_rtl() {
    let cases = std::fs::read_to_string("../hardware/dispatch-cases.txt").unwrap();
    let mut steps = 0;
    for case in cases.split("\n\n") {
        let (mut scheduler, mut contexts) = (Scheduler::new(4), HashMap::new());
        for line in case.lines().filter(|line| !line.starts_with('#')) {
            let words: Vec<&str> = line.splitn(3, ' ').collect();
            let free = words[1].chars().filter_map(|digit| digit.to_digit(10));
            let free: Vec<usize> = free.map(|element| element as usize).collect();
            let last = contexts.get(words[0]).copied();
            let answer = scheduler
                .choose(last, &free)
                .map_or("wait".into(), |element| {
                    let warm = scheduler.holder(last) == Some(element);
                    contexts.insert(words[0], scheduler.give(element));
                    format!("{element} {}", if warm { "warm" } else { "cold" })
                });
            assert_eq!(answer, words[2], "{line} in\n{case}");
            steps += 1;
        }
    }
    assert!(steps > 20);
}
