//! Session tickets.

use std::sync::Arc;

use cyclesmith_crypto::public_key::Zeroizing;
use cyclesmith_crypto::{Aead, XChaCha20Poly1305};
use rustls::crypto::GetRandomFailed;
use rustls::server::ProducesTickets;
use rustls::{Error, TicketRotator};

use crate::random;

/// A key makes tickets for this many seconds, and then opens them for as many more.
const TURN: u32 = 6 * 60 * 60;
const NONCE: usize = 24;

/// Makes the tickets with which a server resumes sessions without storing them. Its key changes every six
/// hours, and a ticket lasts up to twelve.
///
/// ```
/// # fn configure(config: &mut rustls::ServerConfig) -> Result<(), rustls::Error> {
/// config.ticketer = cyclesmith_rustls::Ticketer::new()?;
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct Ticketer(XChaCha20Poly1305);

impl Ticketer {
    /// It fails if the operating system gives no random bytes.
    #[allow(
        clippy::new_ret_no_self,
        reason = "the providers of rustls have this signature"
    )]
    pub fn new() -> Result<Arc<dyn ProducesTickets>, Error> {
        Ok(Arc::new(TicketRotator::new(TURN, Self::with_new_key)?))
    }

    fn with_new_key() -> Result<Box<dyn ProducesTickets>, GetRandomFailed> {
        let key = XChaCha20Poly1305::new(&*Zeroizing::new(random::<32>()?));
        Ok(Box::new(Self(key.expect("its key has 32 bytes"))))
    }
}

/// A ticket is the sealed session and then its nonce, which is long enough to be chosen at random.
impl ProducesTickets for Ticketer {
    fn enabled(&self) -> bool {
        true
    }

    fn lifetime(&self) -> u32 {
        TURN
    }

    fn encrypt(&self, session: &[u8]) -> Option<Vec<u8>> {
        let nonce = random::<NONCE>().ok()?;
        let mut ticket = Vec::with_capacity(session.len() + self.0.tag_len() + NONCE);
        ticket.extend_from_slice(session);
        self.0.seal_vec(&nonce, b"", &mut ticket).ok()?;
        ticket.extend_from_slice(&nonce);
        Some(ticket)
    }

    fn decrypt(&self, ticket: &[u8]) -> Option<Vec<u8>> {
        let (sealed, nonce) = ticket.split_last_chunk::<NONCE>()?;
        let mut session = sealed.to_vec();
        self.0
            .open_vec(nonce, b"", &mut session)
            .ok()
            .map(|()| session)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_ticket_of_our_own_opens() {
        let [ours, other] = [(); 2].map(|()| Ticketer::new().unwrap());
        let ticket = ours.encrypt(b"session").unwrap();
        assert_eq!(ours.decrypt(&ticket).unwrap(), b"session");
        assert_eq!(other.decrypt(&ticket), None);
        for at in 0..ticket.len() {
            let mut changed = ticket.clone();
            changed[at] ^= 1;
            assert_eq!(ours.decrypt(&changed).or(ours.decrypt(&ticket[..at])), None);
        }
    }
}
