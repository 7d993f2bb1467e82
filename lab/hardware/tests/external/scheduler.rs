use cyclesmith_hardware::system::{Dispatch, dispatch};

#[test]
fn the_scheduler_passes_the_dispatch_cases() {
    let (mut cases, mut expected) = (Vec::new(), Vec::new());
    for case in include_str!("../../dispatch-cases.txt").split("\n\n") {
        let steps = case
            .lines()
            .filter(|line| !line.starts_with('#'))
            .map(|line| {
                let words: Vec<&str> = line.split(' ').collect();
                expected.push(
                    words[2]
                        .parse()
                        .ok()
                        .map(|element| (element, words[3] == "warm")),
                );
                let free = words[1].chars().filter_map(|digit| digit.to_digit(10));
                Dispatch {
                    free: free.map(|element| 1 << element).sum(),
                    session: words[0].parse().unwrap(),
                }
            });
        cases.push(steps.collect());
    }
    assert!(expected.len() > 20);
    assert_eq!(dispatch(4, &cases).unwrap(), expected);
}
