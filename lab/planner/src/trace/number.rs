//! Numbers as spreadsheets write them, with either decimal mark and with groups of digits.

use std::borrow::Cow;

const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}', '_'];

/// An exact decimal: `digits` times ten to the `exponent`.
#[derive(Clone, Copy)]
pub(super) struct Number {
    digits: i128,
    exponent: i32,
}

impl Number {
    /// `mark` is the decimal mark, and the other may stand between thousands.
    pub(super) fn parse(text: &str, mark: char) -> Option<Self> {
        if let Ok(whole) = text.parse::<i64>() {
            return Some(Self {
                digits: whole.into(),
                exponent: 0,
            });
        }
        // An apostrophe in front keeps a spreadsheet's cell as text.
        let text = text.strip_prefix('\'').unwrap_or(text);
        let (sign, text) = match text.strip_prefix(['-', '\u{2212}']) {
            Some(rest) => (-1, rest),
            None => (1, text.strip_prefix('+').unwrap_or(text)),
        };
        let (text, exponent) = match text.split_once(['e', 'E']) {
            Some((text, exponent)) => (text, exponent.parse::<i8>().ok()?.into()),
            None => (text, 0),
        };
        let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
        let whole = ungrouped(whole)?;
        if whole.len() + fraction.len() == 0 || whole.len() > 19 || !is_digits(fraction) {
            return None;
        }
        let fraction = &fraction[..fraction.len().min(18)];
        let digits = whole
            .bytes()
            .chain(fraction.bytes())
            .fold(0, |sum, digit| sum * 10 + i128::from(digit - b'0'));
        Some(Self {
            digits: sign * digits,
            exponent: exponent - fraction.len() as i32,
        })
    }

    /// Whether it was written with no decimal places.
    pub(super) fn has_no_places(self) -> bool {
        self.exponent >= 0
    }

    /// Its product with `scale`, rounded towards zero.
    pub(super) fn times(self, scale: i64) -> Option<i64> {
        // The usual case needs no wide division.
        if let Some(power) = 10i64.checked_pow(self.exponent.unsigned_abs())
            && self.exponent <= 0
            && scale % power == 0
        {
            return i64::try_from(self.digits).ok()?.checked_mul(scale / power);
        }
        let power = 10i128.checked_pow(self.exponent.unsigned_abs())?;
        let scaled = self.digits.checked_mul(scale.into())?;
        let value = if self.exponent < 0 {
            scaled / power
        } else {
            scaled.checked_mul(power)?
        };
        value.try_into().ok()
    }

    /// Its value, if that is whole and not negative.
    pub(super) fn count(self) -> Option<u64> {
        let is_whole = self.exponent >= 0
            || self.digits % 10i128.checked_pow(self.exponent.unsigned_abs())? == 0;
        self.times(1).filter(|_| is_whole)?.try_into().ok()
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The digits alone, if any marks among them stand where those between thousands do.
fn ungrouped(text: &str) -> Option<Cow<'_, str>> {
    if is_digits(text) {
        return Some(text.into());
    }
    let groups: Vec<&str> = text
        .split(|c| c == ',' || c == '.' || SPACERS.contains(&c))
        .collect();
    let [first, middle @ .., last] = &groups[..] else {
        return None;
    };
    // Indian numbers have pairs in the middle.
    let fits = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && middle.iter().all(|group| matches!(group.len(), 2 | 3))
        && last.len() == 3;
    (fits && groups.iter().all(|group| is_digits(group))).then(|| groups.concat().into())
}

/// The decimal mark under which more of `cells` can be read by `readable`, if they differ.
pub(super) fn decimal_mark(cells: &[&str], readable: impl Fn(Number) -> bool) -> Option<char> {
    let score = |mark| {
        cells
            .iter()
            .filter(|cell| Number::parse(cell, mark).is_some_and(&readable))
            .count()
    };
    match score('.').cmp(&score(',')) {
        std::cmp::Ordering::Greater => Some('.'),
        std::cmp::Ordering::Less => Some(','),
        std::cmp::Ordering::Equal => None,
    }
}
