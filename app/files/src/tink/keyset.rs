//! Tink's JSON keyset, in the clear.

use std::io;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use cyclesmith_crypto::Hash;
use prost::Message;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use zeroize::{Zeroize, Zeroizing};

use super::proto::{KeyProto, ParametersProto};
use crate::error::invalid;
use crate::raw_key::random;
use crate::{Input, text, write_secret};

const TYPE_URL: &str = "type.googleapis.com/google.crypto.tink.AesGcmHkdfStreamingKey";
/// Tink's number for the status of a key in use.
const ENABLED: i64 = 1;
const SEGMENT_LEN: u32 = 1 << 20;
/// A segment is held in memory whole.
const MAX_SEGMENT_LEN: usize = 16 << 20;
pub(super) const NONCE_PREFIX_LEN: usize = 7;
pub(super) const TAG_LEN: usize = 16;

/// Tink's numbers for the hashes.
const HASHES: [(u32, Hash); 5] = [
    (1, Hash::Sha1),
    (2, Hash::Sha384),
    (3, Hash::Sha256),
    (4, Hash::Sha512),
    (5, Hash::Sha224),
];

/// The enabled keys of a key file.
pub struct Keyset {
    /// The primary key comes first.
    pub(super) keys: Vec<Key>,
}

pub(super) struct Key {
    pub(super) secret: Zeroizing<Vec<u8>>,
    /// Of the file key, and of the salt that derives it.
    pub(super) derived_len: usize,
    /// Of a ciphertext segment, with its tag.
    pub(super) segment_len: usize,
    pub(super) hash: Hash,
}

impl Key {
    pub(super) fn header_len(&self) -> usize {
        1 + self.derived_len + NONCE_PREFIX_LEN
    }
}

impl Keyset {
    pub fn read(path: &Path) -> io::Result<Self> {
        let bytes = Input::read_key(path)?;
        Self::parse(&cyclesmith_text::decode(&bytes))
            .map_err(|cause| invalid(path.display(), cause))
    }

    /// Writes a new file with one random key of 16 or 32 bytes.
    pub fn generate(path: &Path, key_len: usize) -> io::Result<()> {
        let proto = KeyProto {
            version: 0,
            parameters: Some(ParametersProto {
                segment_len: SEGMENT_LEN,
                derived_len: key_len as u32,
                hash: 3,
            }),
            secret: random(key_len)?.to_vec(),
        };
        // Some of Tink's languages read the number as signed.
        let id = (getrandom::u32().map_err(|error| io::Error::other(error.to_string()))? >> 1)
            .max(1)
            .into();
        let data = KeyDataJson {
            type_url: TYPE_URL.into(),
            value: STANDARD.encode(Zeroizing::new(proto.encode_to_vec())),
            key_material_type: "SYMMETRIC".into(),
        };
        let key = KeyJson {
            key_data: Some(data),
            status: "ENABLED".into(),
            key_id: id,
            output_prefix_type: "RAW".into(),
        };
        let keyset = KeysetJson {
            primary_key_id: id,
            key: vec![key],
            encrypted_keyset: None,
        };
        let mut json = Zeroizing::new(Vec::with_capacity(1024));
        serde_json::to_writer_pretty(&mut *json, &keyset)?;
        json.push(b'\n');
        write_secret(path, &json)
    }

    fn parse(text: &[u8]) -> Result<Self, String> {
        let text = text.strip_suffix(b"\x1a").unwrap_or(text);
        let json: KeysetJson = serde_json::from_slice(text).map_err(|error| {
            // The parser's message for a wrong type quotes the value, which may be the key.
            let cause = match error.is_data() {
                true => format!(
                    "a field is missing or of the wrong type at line {}",
                    error.line()
                ),
                false => error.to_string(),
            };
            format!("not a Tink JSON keyset ({cause}); `cyclesmith keygen -o NEW` makes one")
        })?;
        if json.encrypted_keyset.is_some() {
            return Err(
                "the keyset is encrypted by a key service; export it in the clear with Tink first"
                    .into(),
            );
        }
        let mut enabled: Vec<_> = json
            .key
            .iter()
            .filter(|key| key.status == "ENABLED" || whole_number(&key.status) == Some(ENABLED))
            .collect();
        let primary = enabled
            .iter()
            .position(|key| key.key_id == json.primary_key_id);
        enabled.swap(0, primary.ok_or("the keyset has no enabled primary key")?);
        let keys = enabled
            .iter()
            .map(|key| Key::parse(key).map_err(|cause| format!("key {} {cause}", key.key_id)));
        Ok(Self {
            keys: keys.collect::<Result<_, _>>()?,
        })
    }
}

impl Key {
    fn parse(json: &KeyJson) -> Result<Self, String> {
        let data = json.key_data.as_ref().ok_or("has no key data")?;
        if data.type_url != TYPE_URL {
            let kind = data.type_url.rsplit('.').next().unwrap_or_default();
            return Err(format!(
                "is of type {kind:?}; only AesGcmHkdfStreamingKey is supported"
            ));
        }
        let bytes = text::base64(&data.value).ok_or("is damaged: its value is not base64")?;
        let bytes = Zeroizing::new(bytes);
        let proto =
            KeyProto::decode(bytes.as_slice()).map_err(|_| "is damaged: its value is not a key")?;
        if proto.version != 0 {
            return Err(format!(
                "has version {}; only 0 is supported",
                proto.version
            ));
        }
        let parameters = proto.parameters.ok_or("has no parameters")?;
        let key = Self {
            secret: Zeroizing::new(proto.secret.clone()),
            derived_len: parameters.derived_len as usize,
            segment_len: parameters.segment_len as usize,
            hash: HASHES
                .iter()
                .find(|(number, _)| *number == parameters.hash)
                .ok_or("names an unknown hash")?
                .1,
        };
        if !matches!(key.derived_len, 16 | 32) {
            Err(format!(
                "derives keys of {} bytes; it must be 16 or 32",
                key.derived_len
            ))
        } else if key.secret.len() < key.derived_len {
            Err(format!(
                "is {} bytes long; it must be at least {}",
                key.secret.len(),
                key.derived_len
            ))
        } else if !(key.header_len() + TAG_LEN + 1..=MAX_SEGMENT_LEN).contains(&key.segment_len) {
            Err(format!(
                "has segments of {} bytes; they must exceed a header and a tag, and not 16 MiB",
                key.segment_len
            ))
        } else {
            Ok(key)
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct KeysetJson {
    #[serde(default, alias = "primary_key_id", deserialize_with = "key_id")]
    primary_key_id: i64,
    #[serde(default)]
    key: Vec<KeyJson>,
    #[serde(skip_serializing, alias = "encrypted_keyset")]
    encrypted_keyset: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct KeyJson {
    /// A destroyed key has none.
    #[serde(alias = "key_data")]
    key_data: Option<KeyDataJson>,
    /// Protobuf's JSON gives an enum by its name or by its number.
    #[serde(default)]
    status: Value,
    #[serde(default, alias = "key_id", deserialize_with = "key_id")]
    key_id: i64,
    #[serde(default, alias = "output_prefix_type")]
    output_prefix_type: Value,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct KeyDataJson {
    #[serde(alias = "type_url")]
    type_url: String,
    value: String,
    #[serde(default, alias = "key_material_type")]
    key_material_type: Value,
}

/// Protobuf's JSON lets a number be written in quotes, or with a point.
fn whole_number(value: &Value) -> Option<i64> {
    let number = value.as_f64().or_else(|| value.as_str()?.parse().ok())?;
    (number.fract() == 0.0).then_some(number as i64)
}

fn key_id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<i64, D::Error> {
    whole_number(&Value::deserialize(deserializer)?)
        .ok_or_else(|| serde::de::Error::custom("not a key's number"))
}

impl Drop for KeyDataJson {
    fn drop(&mut self) {
        self.value.zeroize();
    }
}
