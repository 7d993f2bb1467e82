//! Every form gives the right output.

use cyclesmith_techniques::Topic;

#[test]
fn every_form_that_this_cpu_has_agrees_with_an_independent_crate() {
    for topic in Topic::ALL {
        for seed in 0..3 {
            let experiments = topic
                .experiments(seed)
                .unwrap_or_else(|wrong| panic!("{wrong}"));
            let mut forms = experiments.iter().flat_map(|experiment| &experiment.forms);
            let ran = forms.any(|form| form.call.is_ok());
            match topic {
                Topic::Aes => assert_eq!(experiments.is_empty(), !cfg!(target_arch = "x86_64")),
                _ => assert_eq!(ran, cfg!(target_arch = "x86_64")),
            }
        }
    }
}
