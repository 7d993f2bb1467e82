//! The padding and the MAC at the end of a TLS record that has no AEAD.
//!
//! Without encrypt-then-MAC the padding is read before anything is authenticated, so no branch and
//! no address here may depend on the record's bytes (Vaudenay's attack, and Lucky Thirteen).

use std::hint::black_box;

use crate::error::{Reason, Result};
use crate::host;

const SSL_3: usize = 0x300;
const TLS_1_0: usize = 0x301;
/// TLS 1.1 and 1.2, and the three numberings of DTLS.
const WITH_EXPLICIT_IV: [usize; 5] = [0x302, 0x303, 0x100, 0xfeff, 0xfefd];

const MAX_MAC: usize = 64;
/// With the byte that gives its length.
const MAX_PADDING: usize = 256;

/// What libssl has said of its records, and the MAC of the last one.
#[derive(Clone)]
pub(super) struct Records {
    /// 0 outside TLS.
    pub(super) version: usize,
    /// 0 with encrypt-then-MAC, where libssl has taken the MAC off already.
    mac_len: usize,
    mac: [u8; MAX_MAC],
    /// Stands in for the MAC when the padding is bad, so that both faults look alike.
    false_mac: [u8; MAX_MAC],
}

impl Records {
    pub(super) const NONE: Self = Self {
        version: 0,
        mac_len: 0,
        mac: [0; MAX_MAC],
        false_mac: [0; MAX_MAC],
    };

    pub(super) fn set_mac_len(&mut self, len: usize) -> Result {
        Reason::FailedToGetParameter.unless(len <= MAX_MAC, "a MAC has at most 64 bytes")?;
        host::random(&mut self.false_mac[..len])?;
        self.mac_len = len;
        Ok(())
    }

    pub(super) fn mac(&self) -> &[u8] {
        &self.mac[..self.mac_len]
    }

    pub(super) fn fill_padding(&self, padding: &mut [u8]) {
        let count = padding.len() as u8 - 1;
        padding.fill(if self.version == SSL_3 { 0 } else { count });
        padding[usize::from(count)] = count;
    }

    /// Takes the MAC off a stream cipher's record, and returns the length of the rest.
    pub(super) fn strip_mac(&mut self, record: &[u8]) -> Result<usize> {
        Reason::OperationFailed.unless(record.len() >= self.mac_len, "the record is too short")?;
        let (payload, mac) = record.split_at(record.len() - self.mac_len);
        self.mac[..mac.len()].copy_from_slice(mac);
        Ok(payload.len())
    }

    /// Takes the padding and the MAC off a decrypted record. Returns the length of the payload,
    /// which follows the explicit IV if there is one.
    pub(super) fn strip_padding_and_mac(&mut self, record: &[u8], block: usize) -> Result<usize> {
        let iv_len = match self.version {
            SSL_3 | TLS_1_0 => 0,
            version if WITH_EXPLICIT_IV.contains(&version) => block,
            _ => return Err(Reason::OperationFailed.because("unknown TLS version")),
        };
        let long_enough = record.len() > iv_len + self.mac_len;
        Reason::OperationFailed.unless(long_enough, "the record is too short")?;
        let record = &record[iv_len..];

        let (good, padding_len) = self.check_padding(record, block);
        if self.mac_len == 0 {
            // The record is authentic, so this tells an attacker nothing.
            Reason::OperationFailed.unless(good != 0, "the record's padding is bad")?;
        } else {
            self.copy_mac(record, padding_len, good as u8);
        }
        Ok(record.len().wrapping_sub(self.mac_len + padding_len))
    }

    /// A mask that is set if the padding is good, and its length, or 0 if it is bad.
    fn check_padding(&self, record: &[u8], block: usize) -> (usize, usize) {
        let count = record[record.len() - 1];
        let len = usize::from(count) + 1;
        let mut good = !is_less(record.len() - self.mac_len, len);
        if self.version == SSL_3 {
            good &= !is_less(block, len);
        } else {
            let mut difference = 0;
            for (from_end, byte) in record.iter().rev().take(MAX_PADDING).enumerate() {
                difference |= is_less(from_end, len) & usize::from(byte ^ count);
            }
            good &= is_less(difference, 1);
        }
        (good, len & good)
    }

    /// A barrel shifter moves the MAC to a fixed place: one pass for each bit of `padding_len`.
    fn copy_mac(&mut self, record: &[u8], padding_len: usize, good: u8) {
        let mut reversed = [0; MAX_MAC + 2 * MAX_PADDING];
        let end = record.iter().rev().take(self.mac_len + MAX_PADDING);
        (reversed.iter_mut().zip(end)).for_each(|(slot, byte)| *slot = *byte);
        for step in (0..=MAX_PADDING.ilog2()).rev().map(|bit| 1 << bit) {
            let moves = is_less(0, padding_len & step) as u8;
            for index in 0..self.mac_len + step - 1 {
                reversed[index] = select(moves, reversed[index + step], reversed[index]);
            }
        }
        for (index, &byte) in reversed[..self.mac_len].iter().rev().enumerate() {
            self.mac[index] = select(good, byte, self.false_mac[index]);
        }
    }
}

/// All ones or all zeros, for numbers under 2^63. The barrier keeps it from becoming a branch.
fn is_less(left: usize, right: usize) -> usize {
    black_box((left.wrapping_sub(right) as isize >> (isize::BITS - 1)) as usize)
}

fn select(mask: u8, if_set: u8, if_clear: u8) -> u8 {
    if_set & mask | if_clear & !mask
}

#[cfg(test)]
mod tests {
    use super::*;

    fn records(version: usize, mac_len: usize) -> Records {
        let mut records = Records::NONE;
        records.version = version;
        records.set_mac_len(mac_len).unwrap();
        records
    }

    fn record(payload_len: usize, mac: &[u8], count: u8) -> Vec<u8> {
        let padding = vec![count; usize::from(count) + 1];
        [&vec![0xaa; 16 + payload_len], mac, &padding].concat()
    }

    #[test]
    fn every_length_of_padding_gives_up_the_mac() {
        for mac_len in [0, 16, 20, 32, 48, 64] {
            let mac: Vec<u8> = (1..=mac_len).collect();
            let mut records = records(0x303, mac.len());
            for count in 0..=255 {
                for len in [0, 1, 300] {
                    let stripped = records.strip_padding_and_mac(&record(len, &mac, count), 16);
                    assert_eq!((stripped.unwrap(), records.mac()), (len, &*mac));
                }
            }
        }
    }

    #[test]
    fn any_wrong_byte_of_padding_gives_the_false_mac_and_no_error() {
        let mut records = records(0x303, 20);
        for from_end in 1..=256 {
            let mut record = record(5, &[7; 20], 255);
            let len = record.len();
            record[len - from_end] ^= 0x10;
            let stripped = records.strip_padding_and_mac(&record, 16);
            assert_eq!(stripped.unwrap(), len - 16 - 20);
            assert_eq!(records.mac(), &records.false_mac[..20]);
        }
        assert_ne!(records.mac(), [0; 20]);
    }

    #[test]
    fn padding_may_not_reach_into_the_mac() {
        let mut records = records(TLS_1_0, 20);
        assert_eq!(records.strip_padding_and_mac(&[12; 32], 16).unwrap(), 12);
        assert_eq!(records.mac(), &records.false_mac[..20]);
        assert_eq!(records.strip_padding_and_mac(&[11; 32], 16).unwrap(), 0);
        assert_eq!(records.mac(), [11; 20]);
        assert!(records.strip_padding_and_mac(&[0; 20], 16).is_err());
    }
}
