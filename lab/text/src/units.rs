//! Quantities as users write them, on the command line and in machine and study files.

use thiserror::Error;

#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[error("`{text}` {fault}")]
pub struct Error {
    text: String,
    fault: Fault,
}

#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
enum Fault {
    #[error("is not {0}")]
    Malformed(&'static str),
    #[error("is not a unit of {0}")]
    Unit(&'static str),
    #[error("is not a whole number of bytes")]
    Fraction,
    #[error("is too large")]
    TooLarge,
    #[error("is too long")]
    TooLong,
    #[error("is out of range; {0}")]
    OutOfRange(&'static str),
}

impl Fault {
    fn of(self, text: &str) -> Error {
        Error {
            text: text.to_owned(),
            fault: self,
        }
    }
}

/// A size such as `1500`, `16KiB` or `1.5MB`. A bare `K`, `M` or `G` is binary, as in coreutils.
pub fn parse_bytes(text: &str) -> Result<u64, Error> {
    let wrong = || Fault::Malformed("a size such as 1500 or 16KiB").of(text);
    let (number, unit) = split(text).ok_or_else(wrong)?;
    let scale: u64 = match unit.to_lowercase().as_str() {
        "" | "b" => 1,
        "k" | "kib" => 1 << 10,
        "m" | "mib" => 1 << 20,
        "g" | "gib" => 1 << 30,
        "kb" => 1_000,
        "mb" => 1_000_000,
        "gb" => 1_000_000_000,
        _ => return Err(Fault::Unit("size; use B, KiB, MiB, GiB, kB, MB or GB").of(unit)),
    };
    let bytes = number * scale as f64;
    if bytes > (1u64 << 53) as f64 {
        Err(Fault::TooLarge.of(text))
    } else if (bytes - bytes.round()).abs() > 1e-6 {
        Err(Fault::Fraction.of(text))
    } else {
        Ok(bytes.round() as u64)
    }
}

/// A time such as `720ns` or `3.2ms`, in seconds. A bare number is seconds.
pub fn parse_seconds(text: &str) -> Result<f64, Error> {
    let wrong = || Fault::Malformed("a time such as 720ns or 3.2ms").of(text);
    let (number, unit) = split(text).ok_or_else(wrong)?;
    let seconds = match unit {
        "ns" => number / 1e9,
        "us" | "µs" | "μs" => number / 1e6,
        "ms" => number / 1e3,
        "" | "s" => number,
        "min" => number * 60.0,
        "h" => number * 3600.0,
        _ => return Err(Fault::Unit("time; use ns, us, ms, s, min or h").of(unit)),
    };
    (seconds < 1e9)
        .then_some(seconds)
        .ok_or_else(|| Fault::TooLong.of(text))
}

/// A frequency such as `600MHz`, in hertz. It must have its unit.
pub fn parse_hertz(text: &str) -> Result<f64, Error> {
    let wrong = || Fault::Malformed("a frequency such as 600MHz or 1.5GHz").of(text);
    let (number, unit) = split(text).ok_or_else(wrong)?;
    let scale = match unit.to_lowercase().as_str() {
        "hz" => 1.0,
        "khz" => 1e3,
        "mhz" => 1e6,
        "ghz" => 1e9,
        _ => return Err(wrong()),
    };
    Some(number * scale)
        .filter(|hertz| (1.0..=1e12).contains(hertz))
        .ok_or_else(|| Fault::OutOfRange("a frequency is from 1Hz to 1000GHz").of(text))
}

/// A rate such as `10.375MB/s` or `54Mbps`, in bytes a second. `b` is a bit and `B` a byte.
pub fn parse_rate(text: &str) -> Result<f64, Error> {
    let wrong = || Fault::Malformed("a rate such as 10.375MB/s or 54Mbit/s").of(text);
    let (number, unit) = split(text).ok_or_else(wrong)?;
    let unit = unit
        .strip_suffix("/s")
        .or(unit.strip_suffix("ps"))
        .ok_or_else(wrong)?;
    let (prefix, bytes) = match unit.strip_suffix('B') {
        Some(prefix) => (prefix, 1.0),
        None => (
            unit.strip_suffix("bit")
                .or(unit.strip_suffix('b'))
                .ok_or_else(wrong)?,
            0.125,
        ),
    };
    let scale = parse_bytes(&format!("1{prefix}B")).map_err(|_| wrong())?;
    Some(number * bytes * scale as f64)
        .filter(|rate| (1e-3..1e18).contains(rate))
        .ok_or_else(|| Fault::OutOfRange("a rate is above zero").of(text))
}

/// A number that isn't negative, and the unit after it.
fn split(text: &str) -> Option<(f64, &str)> {
    let text = text.trim();
    let digits = text.trim_end_matches(|c: char| c.is_alphabetic() || c == '/');
    let number: f64 = digits.trim_end().replace('_', "").parse().ok()?;
    let unit = &text[digits.len()..];
    (number.is_finite() && number >= 0.0).then_some((number, unit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_rates() {
        assert_eq!(
            ["720ns", "2 ms", "0", "5min"].map(|text| parse_seconds(text).unwrap()),
            [720e-9, 2e-3, 0.0, 300.0]
        );
        assert_eq!(
            ["10.375MB/s", "8Mbps", "8 kbit/s", "1KiB/s"].map(|text| parse_rate(text).unwrap()),
            [10.375e6, 1e6, 1e3, 1024.0]
        );
        for bad in ["", "-1s", "1m", "5", "0MB/s", "1MB", "1xB/s"] {
            assert!(
                parse_rate(bad).is_err() && (bad == "5" || parse_seconds(bad).is_err()),
                "{bad}"
            );
        }
    }

    #[test]
    fn frequencies() {
        let read = ["600MHz", "1.5 ghz", "1e9Hz"].map(|text| parse_hertz(text).unwrap());
        assert_eq!(read, [600e6, 1.5e9, 1e9]);
        for bad in ["600", "0Hz", "fast", "2000GHz"] {
            assert!(parse_hertz(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn sizes() {
        assert_eq!(["65_536", "1e3"].map(parse_bytes), [Ok(65_536), Ok(1000)]);
        let sizes = ["0", "16KiB", "1.5 MB", "4k", "1.1kB"].map(|text| parse_bytes(text).unwrap());
        assert_eq!(sizes, [0, 16384, 1_500_000, 4096, 1100]);
        for bad in ["", "-1", "1.5", "KiB", "3 parsecs", "99999999999GiB"] {
            assert!(parse_bytes(bad).is_err(), "{bad}");
        }
    }
}
