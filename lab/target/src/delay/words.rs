//! Operations on words as gates, in the shapes that `synth` gives them. Bit 0 comes first.

use cyclesmith_lang::ops::{BinaryOp, UnaryOp};

use super::gates::{Bit, Block, Gates, ONE, ZERO};

pub(super) type Word = Vec<Bit>;

pub(super) fn constant(value: u128, width: usize) -> Word {
    let bit = |place: usize| {
        if value.unbounded_shr(place as u32) & 1 == 1 {
            ONE
        } else {
            ZERO
        }
    };
    (0..width).map(bit).collect()
}

/// How many of its bits are not constants.
pub(super) fn unknown_bits(word: &[Bit]) -> usize {
    word.iter().filter(|bit| !bit.is_constant()).count()
}

/// Its width without the zeros at the top.
fn significant_bits(word: &[Bit]) -> usize {
    word.iter()
        .rposition(|&bit| bit != ZERO)
        .map_or(0, |top| top + 1)
}

fn extended(word: &[Bit], width: usize, fill: Bit) -> Word {
    let bits = word.iter().copied().chain(std::iter::repeat(fill));
    bits.take(width).collect()
}

fn complement(word: &[Bit]) -> Word {
    word.iter().map(|&bit| !bit).collect()
}

/// The rows whose sum is the negative of `word`.
pub(super) fn negated(word: &[Bit]) -> [Word; 2] {
    [complement(word), constant(1, word.len())]
}

pub(super) fn adder_delay(width: usize) -> f64 {
    let mut gates = Gates::new();
    let rows = [(); 2].map(|()| gates.input(width as u32));
    let sum = gates.sum(rows.into(), width);
    gates.longest_path(&sum)
}

impl Gates {
    fn zip(&mut self, a: &[Bit], b: &[Bit], gate: fn(&mut Self, Bit, Bit) -> Bit) -> Word {
        a.iter().zip(b).map(|(&a, &b)| gate(self, a, b)).collect()
    }

    pub(super) fn select(&mut self, condition: Bit, then: &[Bit], otherwise: &[Bit]) -> Word {
        let pairs = then.iter().zip(otherwise);
        pairs.map(|(&a, &b)| self.mux(condition, a, b)).collect()
    }

    /// A balanced tree of one gate.
    fn reduce(&mut self, bits: &[Bit], gate: fn(&mut Self, Bit, Bit) -> Bit) -> Bit {
        match bits {
            [] => ZERO,
            [only] => *only,
            _ => {
                let (low, high) = bits.split_at(bits.len() / 2);
                let (low, high) = (self.reduce(low, gate), self.reduce(high, gate));
                gate(self, low, high)
            }
        }
    }

    /// The carry out of each place, by a Sklansky tree.
    fn carries(&mut self, mut generates: Word, mut propagates: Word) -> Word {
        let width = generates.len();
        for span in (0..)
            .map(|level| 1 << level)
            .take_while(|&span| span < width)
        {
            for place in (0..width).filter(|place| place & span != 0) {
                let below = place / span * span - 1;
                generates[place] =
                    self.or_and(generates[place], propagates[place], generates[below]);
                propagates[place] = self.and(propagates[place], propagates[below]);
            }
        }
        generates
    }

    /// Full adders take three rows to two, until one adder can finish.
    pub(super) fn sum(&mut self, mut rows: Vec<Word>, width: usize) -> Word {
        rows.retain(|row| significant_bits(row) > 0);
        let carry_in = rows.iter().position(|row| *row == constant(1, width));
        let carry_in = carry_in.map_or(ZERO, |row| rows.remove(row)[0]);
        while rows.len() > 2 {
            let (triples, rest) = rows.as_chunks();
            let mut next = Vec::new();
            for [a, b, c] in triples {
                let partial = self.zip(a, b, Self::xor);
                let carries = (0..width - 1).map(|at| self.mux(partial[at], c[at], a[at]));
                next.push([ZERO].into_iter().chain(carries).collect());
                next.push(self.zip(&partial, c, Self::xor));
            }
            rows = [rest, &next].concat();
        }
        rows.resize(2, constant(0, width));
        let partial = self.zip(&rows[0], &rows[1], Self::xor);
        let mut generates = self.zip(&rows[0], &rows[1], Self::and);
        generates[0] = self.or_and(generates[0], partial[0], carry_in);
        let carries = [vec![carry_in], self.carries(generates, partial.clone())].concat();
        self.zip(&partial, &carries, Self::xor)
    }

    fn less(&mut self, a: &[Bit], b: &[Bit], signed: bool) -> Bit {
        let (mut a, mut b, top) = (complement(a), b.to_vec(), a.len() - 1);
        if signed {
            (a[top], b[top]) = (!a[top], !b[top]);
        }
        let (generates, propagates) = (self.zip(&a, &b, Self::and), self.zip(&a, &b, Self::xor));
        self.carries(generates, propagates)[top]
    }

    /// A row for each bit of `b`.
    fn partial_products(&mut self, a: &[Bit], b: &[Bit], width: usize) -> Vec<Word> {
        let rows = b.iter().enumerate().map(|(place, &bit)| {
            let shifted = extended(&[&vec![ZERO; place], a].concat(), width, ZERO);
            self.select(bit, &shifted, &vec![ZERO; width])
        });
        rows.collect()
    }

    fn product(&mut self, op: BinaryOp, a: &[Bit], b: &[Bit]) -> Word {
        let high = matches!(op, BinaryOp::MulHigh | BinaryOp::CarrylessMulHigh);
        let (a, b) = if unknown_bits(a) == 0 { (b, a) } else { (a, b) };
        let width = a.len() << u32::from(high);
        let rows = self.partial_products(a, b, width);
        let whole: Word = match op {
            BinaryOp::Mul | BinaryOp::MulHigh => self.sum(rows, width),
            _ => (0..width)
                .map(|at| self.reduce(&Word::from_iter(rows.iter().map(|row| row[at])), Self::xor))
                .collect(),
        };
        whole[width - a.len()..].to_vec()
    }

    /// A row of multiplexers for each bit of the amount.
    fn shift(&mut self, op: BinaryOp, a: &[Bit], amount: &[Bit]) -> Word {
        let width = a.len();
        let rotates = matches!(op, BinaryOp::Rotl | BinaryOp::Rotr);
        let fill = if op == BinaryOp::ShrSigned {
            a[width - 1]
        } else {
            ZERO
        };
        let (mut word, mut too_far) = (a.to_vec(), Vec::new());
        for (place, &bit) in amount.iter().enumerate().filter(|(_, bit)| **bit != ZERO) {
            if !rotates && 1 << place >= width as u128 {
                too_far.push(bit);
                continue;
            }
            let by = ((1_u128 << place) % width as u128) as usize;
            let mut moved = word.clone();
            match op {
                BinaryOp::Shl | BinaryOp::Rotl => moved.rotate_right(by),
                _ => moved.rotate_left(by),
            }
            match op {
                BinaryOp::Shl => moved[..by].fill(fill),
                BinaryOp::Shr | BinaryOp::ShrSigned => moved[width - by..].fill(fill),
                _ => {}
            }
            word = self.select(bit, &moved, &word);
        }
        let too_far = self.reduce(&too_far, Self::or);
        self.select(too_far, &vec![fill; width], &word)
    }

    /// `before`, plus the zeros that `bits` start with.
    fn zeros(&mut self, bits: &[Bit], before: usize) -> Word {
        let (first, rest) = bits.split_at(bits.len().div_ceil(2));
        let any = self.reduce(first, Self::or);
        let [early, late] = match rest {
            [] => [before, before + 1].map(|count| constant(count as u128, 8)),
            _ => [
                self.zeros(first, before),
                self.zeros(rest, before + first.len()),
            ],
        };
        self.select(any, &early, &late)
    }

    pub(super) fn unary(&mut self, op: UnaryOp, a: &[Bit], width: usize) -> Word {
        let value = match op {
            UnaryOp::Resize => a.to_vec(),
            UnaryOp::SignExtend => extended(a, width, a[a.len() - 1]),
            UnaryOp::Not => complement(a),
            UnaryOp::SwapBytes => a.rchunks(8).flatten().copied().collect(),
            UnaryOp::CountOnes => {
                self.sum(a.iter().map(|&bit| extended(&[bit], 8, ZERO)).collect(), 8)
            }
            UnaryOp::LeadingZeros => self.zeros(&Word::from_iter(a.iter().rev().copied()), 0),
            UnaryOp::TrailingZeros => self.zeros(a, 0),
        };
        extended(&value, width, ZERO)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, a: &[Bit], b: &[Bit]) -> Word {
        use BinaryOp::*;
        let width = a.len();
        match op {
            Add => self.sum(vec![a.to_vec(), b.to_vec()], width),
            Sub => self.sum([&[a.to_vec()][..], &negated(b)].concat(), width),
            Mul | MulHigh | CarrylessMul | CarrylessMulHigh => self.product(op, a, b),
            Div | Rem => match (op, power_of_two(b)) {
                (Div, Some(power)) => extended(&a[power..], width, ZERO),
                (_, Some(power)) => extended(&a[..power], width, ZERO),
                // A subtraction for each bit that the quotient can have.
                _ => {
                    let least = b.iter().rposition(|&bit| bit == ONE).unwrap_or(0);
                    let row = adder_delay(significant_bits(b).max(1));
                    let rows = Block::Delay(significant_bits(a).saturating_sub(least) as f64 * row);
                    self.block(rows, &[a, b].concat(), width as u32)
                }
            },
            And => self.zip(a, b, Self::and),
            Or => self.zip(a, b, Self::or),
            Xor => self.zip(a, b, Self::xor),
            Shl | Shr | ShrSigned | Rotl | Rotr => self.shift(op, a, b),
            Eq | Ne => {
                let differences = self.zip(a, b, Self::xor);
                let differs = self.reduce(&differences, Self::or);
                vec![if op == Eq { !differs } else { differs }]
            }
            Lt | LtSigned => vec![self.less(a, b, op == LtSigned)],
            Le | LeSigned => vec![!self.less(b, a, op == LeSigned)],
        }
    }
}

fn power_of_two(word: &[Bit]) -> Option<usize> {
    let place = word.iter().position(|&bit| bit == ONE)?;
    (word.iter().filter(|&&bit| bit != ZERO).count() == 1).then_some(place)
}
