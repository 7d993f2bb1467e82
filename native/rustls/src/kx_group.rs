//! The groups for key exchange, under the names that rustls gives them. Each is one or two of the library's
//! keys, whose shares and secrets lie end to end.

use cyclesmith_crypto::public_key::{Error as KeyError, KeyKind, PrivateKey, PublicKey, Zeroizing};
use rustls::crypto::{ActiveKeyExchange, CompletedKeyExchange, SharedSecret, SupportedKxGroup};
use rustls::ffdhe_groups::FfdheGroup;
use rustls::{Error, NamedGroup, PeerMisbehaved, ProtocolVersion};

/// A kind of key, and the bytes of the client's share and of the server's.
#[derive(Debug)]
struct Part {
    kind: KeyKind,
    lens: [usize; 2],
    /// Its own group, if it is a curve.
    curve: Option<NamedGroup>,
}

impl Part {
    const X25519: Self = Self::curve(KeyKind::X25519, NamedGroup::X25519, 32);
    const P256: Self = Self::curve(KeyKind::P256, NamedGroup::secp256r1, 65);
    const P384: Self = Self::curve(KeyKind::P384, NamedGroup::secp384r1, 97);
    const KEM768: Self = Self::kem(KeyKind::MlKem768, [1184, 1088]);
    const KEM1024: Self = Self::kem(KeyKind::MlKem1024, [1568, 1568]);

    const fn curve(kind: KeyKind, group: NamedGroup, len: usize) -> Self {
        Self {
            kind,
            lens: [len; 2],
            curve: Some(group),
        }
    }

    const fn kem(kind: KeyKind, lens: [usize; 2]) -> Self {
        Self {
            kind,
            lens,
            curve: None,
        }
    }

    /// The server's share, and the secret.
    fn answer(&self, share: &[u8]) -> Result<(Vec<u8>, Zeroizing<Vec<u8>>), KeyError> {
        let peer = PublicKey::from_bytes(self.kind, share)?;
        if self.curve.is_none() {
            return peer.encapsulate();
        }
        let key = PrivateKey::generate(self.kind)?;
        Ok((key.public_key().value(), key.agree(&peer)?))
    }

    fn complete(&self, key: &PrivateKey, share: &[u8]) -> Result<Zeroizing<Vec<u8>>, KeyError> {
        match self.curve {
            Some(_) => key.agree(&PublicKey::from_bytes(self.kind, share)?),
            None => key.decapsulate(share),
        }
    }
}

const CLIENT: usize = 0;
const SERVER: usize = 1;

macro_rules! groups {
    ($($name:ident: $group:ident = $($part:ident)+;)+) => {
        $(
            #[doc = concat!("`", stringify!($group), "`")]
            pub static $name: &dyn SupportedKxGroup = &Group(NamedGroup::$group, &[$(Part::$part),+]);
        )+

        /// Every group.
        pub static ALL_KX_GROUPS: &[&dyn SupportedKxGroup] = &[$($name),+];
    };
}

groups! {
    X25519MLKEM768: X25519MLKEM768 = KEM768 X25519;
    X25519: X25519 = X25519;
    SECP256R1: secp256r1 = P256;
    SECP384R1: secp384r1 = P384;
    SECP256R1MLKEM768: secp256r1MLKEM768 = P256 KEM768;
    SECP384R1MLKEM1024: secp384r1MLKEM1024 = P384 KEM1024;
    MLKEM768: MLKEM768 = KEM768;
    MLKEM1024: MLKEM1024 = KEM1024;
}

/// Those that rustls offers by default, the post-quantum one first.
pub static DEFAULT_KX_GROUPS: &[&dyn SupportedKxGroup] =
    &[X25519MLKEM768, X25519, SECP256R1, SECP384R1];

#[derive(Clone, Copy, Debug)]
struct Group(NamedGroup, &'static [Part]);

impl Group {
    /// The parts of one side's share. Their fixed lengths rule out a compressed point.
    fn split(self, mut share: &[u8], side: usize) -> Result<Vec<&[u8]>, Error> {
        let parts = Option::from_iter(self.1.iter().map(|part| share.split_off(..part.lens[side])));
        parts
            .filter(|_| share.is_empty())
            .ok_or(PeerMisbehaved::InvalidKeyShare.into())
    }
}

fn blame(error: KeyError) -> Error {
    match error {
        KeyError::Randomness => Error::FailedToGetRandomBytes,
        _ => PeerMisbehaved::InvalidKeyShare.into(),
    }
}

fn joined(secrets: &[Zeroizing<Vec<u8>>]) -> SharedSecret {
    Vec::from_iter(secrets.iter().map(|secret| &secret[..]))
        .concat()
        .into()
}

impl SupportedKxGroup for Group {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, Error> {
        let keys = self.1.iter().map(|part| PrivateKey::generate(part.kind));
        let keys: Vec<_> = Result::from_iter(keys).map_err(blame)?;
        let share = Vec::from_iter(keys.iter().map(|key| key.public_key().value())).concat();
        Ok(Box::new(Started {
            group: *self,
            keys,
            share,
        }))
    }

    fn start_and_complete(&self, share: &[u8]) -> Result<CompletedKeyExchange, Error> {
        let answers = self
            .1
            .iter()
            .zip(self.split(share, CLIENT)?)
            .map(|(part, share)| part.answer(share));
        let (shares, secrets): (Vec<_>, Vec<_>) = Result::from_iter(answers).map_err(blame)?;
        Ok(CompletedKeyExchange {
            group: self.0,
            pub_key: shares.concat(),
            secret: joined(&secrets),
        })
    }

    fn ffdhe_group(&self) -> Option<FfdheGroup<'static>> {
        None
    }

    fn name(&self) -> NamedGroup {
        self.0
    }

    fn usable_for_version(&self, version: ProtocolVersion) -> bool {
        version == ProtocolVersion::TLSv1_3 || self.1.iter().all(|part| part.curve.is_some())
    }
}

struct Started {
    group: Group,
    keys: Vec<PrivateKey>,
    share: Vec<u8>,
}

impl Started {
    /// The place of a hybrid's curve, which a client can also offer alone.
    fn curve(&self) -> Option<usize> {
        let place = self.group.1.iter().position(|part| part.curve.is_some());
        place.filter(|_| self.keys.len() > 1)
    }
}

impl ActiveKeyExchange for Started {
    fn complete(self: Box<Self>, share: &[u8]) -> Result<SharedSecret, Error> {
        let parts = self
            .group
            .1
            .iter()
            .zip(&self.keys)
            .zip(self.group.split(share, SERVER)?);
        let secrets = parts.map(|((part, key), share)| part.complete(key, share));
        Ok(joined(
            &Result::<Vec<_>, _>::from_iter(secrets).map_err(blame)?,
        ))
    }

    fn hybrid_component(&self) -> Option<(NamedGroup, &[u8])> {
        let place = self.curve()?;
        Some((
            self.group.1[place].curve?,
            self.group.split(&self.share, CLIENT).ok()?[place],
        ))
    }

    fn complete_hybrid_component(mut self: Box<Self>, share: &[u8]) -> Result<SharedSecret, Error> {
        let place = self.curve().ok_or(PeerMisbehaved::InvalidKeyShare)?;
        self.group.1 = &self.group.1[place..=place];
        self.keys.swap(0, place);
        self.complete(share)
    }

    fn pub_key(&self) -> &[u8] {
        &self.share
    }

    fn ffdhe_group(&self) -> Option<FfdheGroup<'static>> {
        None
    }

    fn group(&self) -> NamedGroup {
        self.group.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ends_agree_and_a_bad_share_is_the_peers_fault() {
        let bad = Some(Error::from(PeerMisbehaved::InvalidKeyShare));
        for group in ALL_KX_GROUPS {
            let client = group.start().unwrap();
            let (share, len) = (client.pub_key().to_vec(), client.pub_key().len());
            let server = group.start_and_complete(&share).unwrap();
            assert_eq!(
                client.complete(&server.pub_key).unwrap().secret_bytes(),
                server.secret.secret_bytes()
            );
            // No curve's share is all zeros, and no lattice's all ones.
            let fill = if len > 100 { 0xff } else { 0 };
            for share in [
                &share[..len - 1],
                &[&share[..], &[0]].concat(),
                &vec![fill; len],
            ] {
                assert_eq!(group.start_and_complete(share).err(), bad, "{group:?}");
            }
            assert_eq!(
                group.start().unwrap().complete(&server.pub_key[1..]).err(),
                bad
            );
        }
    }
}
