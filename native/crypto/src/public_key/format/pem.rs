//! PEM as people keep it: among other text, indented, rewrapped, with any line ends, or in UTF-16.
//! The `pem-rfc7468` crate reads only the strict form, and one block of it.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use base64ct::{Base64, Encoding};
use zeroize::Zeroizing;

use crate::public_key::Error;

/// The text of a file of limited size. A byte-order mark gives its encoding.
pub(super) fn text(file: &[u8]) -> Zeroizing<String> {
    // Unlike `Encoding::decode`, this never moves the text, which would leave a copy of the key.
    let mut decoder = encoding_rs::UTF_8.new_decoder();
    let room = decoder.max_utf8_buffer_length(file.len()).unwrap_or(0);
    let mut text = Zeroizing::new(String::with_capacity(room));
    let _ = decoder.decode_to_string(file, &mut text, true);
    text
}

const BEGIN: &str = "-----BEGIN ";
const DASHES: &str = "-----";

pub(super) struct Block<'a> {
    pub(super) label: &'a str,
    /// Up to the next block.
    rest: &'a str,
}

pub(super) fn blocks(text: &str) -> impl Iterator<Item = Block<'_>> {
    let parts = text.split(BEGIN).skip(1);
    parts.filter_map(|part| {
        part.split_once(DASHES)
            .map(|(label, rest)| Block { label, rest })
    })
}

impl Block<'_> {
    pub(super) fn decode(&self) -> Result<Zeroizing<Vec<u8>>, Error> {
        let cut_short = Error::MalformedKey("its PEM block has no END line");
        let (body, _) = self.rest.split_once("-----END ").ok_or(cut_short)?;
        if body.contains("4,ENCRYPTED") {
            return Err(Error::EncryptedKey);
        }
        let mut bytes = Zeroizing::new(Vec::with_capacity(body.len()));
        bytes.extend(body.split_whitespace().flat_map(str::bytes));
        let decoded = Base64::decode_in_place(&mut bytes).map(<[u8]>::len);
        let len = decoded.map_err(|_| Error::MalformedKey("its PEM block is not base64"))?;
        bytes.truncate(len);
        Ok(bytes)
    }
}

/// Never reallocates, so a wiped result leaves no copy.
pub(crate) fn encode(label: &str, der: &[u8]) -> String {
    let mut text = String::with_capacity(2 * (der.len() + label.len() + 20));
    text.extend([BEGIN, label, DASHES, "\n"]);
    let mut line = Zeroizing::new(vec![0; 64]);
    for chunk in der.chunks(48) {
        let encoded = Base64::encode(chunk, &mut line).expect("48 bytes take 64 digits");
        text.extend([encoded, "\n"]);
    }
    text.extend(["-----END ", label, DASHES, "\n"]);
    text
}
