//! Numbers as a person reads them.

/// Three significant digits, or all of the whole part if it has more.
pub fn rounded(value: f64) -> String {
    let decimals = match value.abs() {
        0.0 => 0,
        size => (2 - (size * 1.0005).log10().floor() as i32).clamp(0, 6) as usize,
    };
    format!("{value:.decimals$}")
}

/// `value` with a decimal prefix before `unit`: `7.57 GB/s`.
pub fn scaled(value: f64, unit: &str) -> String {
    let prefixes = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let fitting = prefixes
        .into_iter()
        .find(|(scale, _)| value.abs() * 1.0005 >= *scale);
    let (scale, prefix) = fitting.unwrap_or((1.0, ""));
    format!("{} {prefix}{unit}", rounded(value / scale))
}

/// An exact size, with a binary prefix where one divides it: `16 KiB`, `1500 B`.
pub fn bytes(count: u64) -> String {
    let prefixes = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
    match prefixes
        .into_iter()
        .find(|(bits, _)| count > 0 && count.trailing_zeros() >= *bits)
    {
        Some((bits, unit)) => format!("{} {unit}", count >> bits),
        None => format!("{count} B"),
    }
}

/// A time in the unit that suits it: `720 ns`, `3.20 ms`.
pub fn duration(seconds: f64) -> String {
    let units = [
        (86_400.0, "days"),
        (3600.0, "h"),
        (1.0, "s"),
        (1e-3, "ms"),
        (1e-6, "µs"),
    ];
    let fitting = units
        .into_iter()
        .find(|(scale, _)| seconds * 1.0005 >= *scale);
    let (scale, unit) = fitting.unwrap_or((1e-9, "ns"));
    format!("{} {unit}", rounded(seconds / scale))
}

/// A fraction as a percentage.
pub fn percent(fraction: f64) -> String {
    format!("{:.1}%", 100.0 * fraction)
}

/// A figure, or a dash where it doesn't apply.
pub fn or_dash<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| "-".into(), show)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_adds_a_digit() {
        assert_eq!(
            [0.15678, 9.999, 12345.6, 0.0].map(rounded),
            ["0.157", "10.0", "12346", "0"]
        );
        assert_eq!(
            [999.9e6, 7570e6, 12.0].map(|v| scaled(v, "B/s")),
            ["1.00 GB/s", "7.57 GB/s", "12.0 B/s"]
        );
        assert_eq!(
            [720e-9, 999.9e-6, 7200.0].map(duration),
            ["720 ns", "1.00 ms", "2.00 h"]
        );
        assert_eq!([0, 1500, 16384].map(bytes), ["0 B", "1500 B", "16 KiB"]);
    }
}
