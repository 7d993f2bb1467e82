//! Sizing without a trace: what a handshake counts, and the usual links.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// The client encrypts a secret to the server's certified key.
    Rsa,
    /// The client makes a key, and agrees on a secret with the server's certified one.
    Ecc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Server,
    Client,
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Server => "server",
            Self::Client => "client",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Sign,
    Verify,
    Encrypt,
    Decrypt,
    Generate,
    Agree,
}

/// One side's public-key operations in a full handshake, with one certificate in each chain.
pub fn handshake(family: Family, side: Side, client_authentication: bool) -> Vec<Operation> {
    use Operation::*;
    let exchange: &[Operation] = match (side, family) {
        (Side::Server, Family::Rsa) => &[Decrypt],
        (Side::Server, Family::Ecc) => &[Agree],
        (Side::Client, Family::Rsa) => &[Verify, Encrypt],
        (Side::Client, Family::Ecc) => &[Verify, Generate, Agree],
    };
    let authentication: &[Operation] = match (client_authentication, side) {
        (false, _) => &[],
        // The client's certificate, and its signature on the handshake.
        (true, Side::Server) => &[Verify, Verify],
        (true, Side::Client) => &[Sign],
    };
    [exchange, authentication].concat()
}

/// Each link's name and its nominal rate in bits a second, slowest first.
pub const LINKS: &[(&str, f64)] = &[
    ("2g", 9.6e3),
    ("2.5g", 64e3),
    ("bluetooth", 1e6),
    ("t1", 1.544e6),
    ("3g", 2e6),
    ("802.11b", 11e6),
    ("t3", 44.736e6),
    ("802.11g", 54e6),
    ("4g", 100e6),
    ("uwb", 100e6),
    ("oc-3", 155.52e6),
    ("oc-12", 622.08e6),
    ("1gbe", 1e9),
    ("10gbe", 10e9),
    ("100gbe", 100e9),
];

/// The clock at which work of `cycles_per_byte` just fills a link.
pub fn link_clock(cycles_per_byte: f64, bits_per_second: f64) -> f64 {
    cycles_per_byte * bits_per_second / 8.0
}
