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
    fn sizes() {
        let sizes = ["0", "16KiB", "1.5 MB", "4k", "1.1kB"].map(|text| parse_bytes(text).unwrap());
        assert_eq!(sizes, [0, 16384, 1_500_000, 4096, 1100]);
        for bad in ["", "-1", "1.5", "KiB", "3 parsecs", "99999999999GiB"] {
            assert!(parse_bytes(bad).is_err(), "{bad}");
        }
    }
}
