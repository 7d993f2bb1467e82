//! What a cell of one or two inputs computes, from its `function`.

/// Truth tables of the first input and the second.
const INPUTS: [u8; 2] = [0b1010, 0b1100];
const ALWAYS: u8 = 0b1111;
pub(super) const BUFFER: u8 = INPUTS[0];
pub(super) const INVERTER: u8 = ALWAYS ^ INPUTS[0];
pub(super) const NAND: u8 = ALWAYS ^ INPUTS[0] & INPUTS[1];

/// No function of two inputs needs more, and it bounds the recursion.
const LONGEST: usize = 256;

/// `None` if it has more inputs, or is no function of them alone.
pub(super) fn truth_table(function: &str, inputs: &[&str]) -> Option<u8> {
    if inputs.len() > INPUTS.len() || function.len() > LONGEST {
        return None;
    }
    let mut reader = Reader {
        rest: function,
        inputs,
    };
    reader.sum().filter(|_| reader.rest.is_empty())
}

struct Reader<'a> {
    rest: &'a str,
    inputs: &'a [&'a str],
}

impl Reader<'_> {
    fn eat(&mut self, signs: &[char]) -> bool {
        self.rest = self.rest.trim_start();
        self.rest
            .strip_prefix(signs)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn sum(&mut self) -> Option<u8> {
        let mut value = self.product()?;
        while self.eat(&['+', '|']) {
            value |= self.product()?;
        }
        Some(value)
    }

    /// Two terms side by side are a product too.
    fn product(&mut self) -> Option<u8> {
        let mut value = self.parity()?;
        while self.eat(&['*', '&']) || self.rest.starts_with(|next| !"+|)".contains(next)) {
            value &= self.parity()?;
        }
        Some(value)
    }

    fn parity(&mut self) -> Option<u8> {
        let mut value = self.term()?;
        while self.eat(&['^']) {
            value ^= self.term()?;
        }
        Some(value)
    }

    fn term(&mut self) -> Option<u8> {
        let mut value = if self.eat(&['!']) {
            ALWAYS ^ self.term()?
        } else if self.eat(&['(']) {
            self.sum().filter(|_| self.eat(&[')']))?
        } else {
            let after = (self.rest).trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
            let name = &self.rest[..self.rest.len() - after.len()];
            self.rest = after;
            INPUTS[self.inputs.iter().position(|input| *input == name)?]
        };
        while self.eat(&['\'']) {
            value ^= ALWAYS;
        }
        Some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nand_is_known_however_it_is_spelt() {
        let table = |function| truth_table(function, &["A1", "B"]);
        for nand in [
            "(!(A1 B))",
            "(!A1) + (!B)",
            "!(A1&B)",
            "(A1*B)'",
            "A1' | B'",
            "!A1 + A1 ^ B",
        ] {
            assert_eq!(table(nand), Some(NAND), "{nand}");
        }
        assert_eq!(table("!A1 !B"), Some(0b0001));
        assert_eq!(table("!A1 & B"), Some(0b0100));
        for other in ["!(A1 IQ)", "!(A1 B", "A1 +", ""] {
            assert_eq!(table(other), None, "{other}");
        }
    }
}
