//! Suggestions for a mistyped name.

/// The one of `known` that `name` is most likely a slip for.
pub fn closest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    closest_of(name, &mut known.into_iter())
}

/// "did you mean `x`?", if one of `known` is close to `name`.
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    closest(name, known).map(|near| format!("did you mean `{near}`?"))
}

fn closest_of<'a>(name: &str, known: &mut dyn Iterator<Item = &'a str>) -> Option<&'a str> {
    let lower = name.to_lowercase();
    let allowed = (name.len() + 1) / 3;
    known
        .filter(|other| *other != name && other.len().abs_diff(name.len()) <= allowed)
        .map(|other| (strsim::osa_distance(&lower, &other.to_lowercase()), other))
        .filter(|&(distance, _)| distance <= allowed)
        .min()
        .map(|(_, other)| other)
}

#[cfg(test)]
mod tests {
    use super::closest;

    #[test]
    fn a_slip_gets_a_suggestion_and_another_word_gets_none() {
        let known = ["aes-128-gcm", "aes-128-cbc", "rc4", "window"];
        for (name, near) in [
            ("aes-128-gmc", Some("aes-128-gcm")),
            ("aes128cbc", Some("aes-128-cbc")),
            ("RC4", Some("rc4")),
            ("windw", Some("window")),
            ("des", None),
            ("", None),
        ] {
            assert_eq!(closest(name, known), near, "{name}");
        }
    }
}
