//! Quantities as users write them.

/// A size such as `1500`, `16KiB` or `1.5MB`. A bare `K`, `M` or `G` is binary, as in coreutils.
pub fn parse_bytes(text: &str) -> Result<u64, String> {
    let (number, unit) =
        split(text).ok_or_else(|| format!("`{text}` is not a size such as 1500 or 16KiB"))?;
    let scale: u64 = match unit.to_lowercase().as_str() {
        "" | "b" => 1,
        "k" | "kib" => 1 << 10,
        "m" | "mib" => 1 << 20,
        "g" | "gib" => 1 << 30,
        "kb" => 1_000,
        "mb" => 1_000_000,
        "gb" => 1_000_000_000,
        _ => {
            return Err(format!(
                "`{unit}` is not a unit of size; use B, KiB, MiB, GiB, kB, MB or GB"
            ));
        }
    };
    let bytes = number * scale as f64;
    if bytes > (1u64 << 53) as f64 {
        Err(format!("`{text}` is too large"))
    } else if (bytes - bytes.round()).abs() > 1e-6 {
        Err(format!("`{text}` is not a whole number of bytes"))
    } else {
        Ok(bytes.round() as u64)
    }
}

/// A time such as `720ns` or `3.2ms`, in seconds. A bare number is seconds.
pub fn parse_seconds(text: &str) -> Result<f64, String> {
    let (number, unit) =
        split(text).ok_or_else(|| format!("`{text}` is not a time such as 720ns or 3.2ms"))?;
    let seconds = match unit {
        "ns" => number / 1e9,
        "us" | "µs" | "μs" => number / 1e6,
        "ms" => number / 1e3,
        "" | "s" => number,
        "min" => number * 60.0,
        "h" => number * 3600.0,
        _ => {
            return Err(format!(
                "`{unit}` is not a unit of time; use ns, us, ms, s, min or h"
            ));
        }
    };
    (seconds < 1e9)
        .then_some(seconds)
        .ok_or_else(|| format!("`{text}` is too long"))
}

/// A rate such as `10.375MB/s` or `54Mbps`, in bytes a second. `b` is a bit and `B` a byte.
pub fn parse_rate(text: &str) -> Result<f64, String> {
    let wrong = || format!("`{text}` is not a rate such as 10.375MB/s or 54Mbit/s");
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
    let rate = number * bytes * scale as f64;
    (1e-3..1e18)
        .contains(&rate)
        .then_some(rate)
        .ok_or_else(|| format!("`{text}` is out of range; a rate is above zero"))
}

/// A number that isn't negative, and the unit after it.
fn split(text: &str) -> Option<(f64, &str)> {
    let text = text.trim();
    let digits = text
        .find(|c: char| !c.is_ascii_digit() && c != '.')
        .unwrap_or(text.len());
    Some((text[..digits].parse().ok()?, text[digits..].trim_start()))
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
    fn sizes() {
        let sizes = ["0", "16KiB", "1.5 MB", "4k", "1.1kB"].map(|text| parse_bytes(text).unwrap());
        assert_eq!(sizes, [0, 16384, 1_500_000, 4096, 1100]);
        for bad in ["", "-1", "1.5", "KiB", "3 parsecs", "99999999999GiB"] {
            assert!(parse_bytes(bad).is_err(), "{bad}");
        }
    }
}
