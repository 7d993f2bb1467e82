//! A text file's bytes as UTF-8. A byte-order mark says what the encoding is, and is dropped. Bytes
//! with no mark pass as they are, since a log or a list of file names need not be UTF-8.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;
use zeroize::Zeroizing;

const BUFFER_LEN: usize = 8 << 10;

/// Decodes a stream.
pub fn decoder(input: impl Read) -> impl Read {
    through(input, vec![0; BUFFER_LEN])
}

/// Decodes a whole file. It may hold a key, so no copy is left on the heap.
pub fn decode(bytes: &[u8]) -> Zeroizing<Vec<u8>> {
    let mut buffer = Zeroizing::new(vec![0; BUFFER_LEN]);
    // No byte becomes more than three, so this never moves.
    let mut text = Zeroizing::new(Vec::with_capacity(3 * bytes.len() + 32));
    through(bytes, &mut buffer[..])
        .read_to_end(&mut text)
        .expect("a slice can be read");
    text
}

fn through(input: impl Read, buffer: impl AsMut<[u8]>) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build_with_buffer(input, buffer)
        .expect("the buffer has room for a character")
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn the_mark_decides_the_encoding() {
        let text = "ab é😀\r\n".repeat(2000);
        let marked = format!("\u{feff}{text}");
        assert_eq!(*decode(marked.as_bytes()), text.as_bytes());
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let wide: Vec<u8> = marked.encode_utf16().flat_map(order).collect();
            assert_eq!(*decode(&wide), text.as_bytes());
        }
    }

    #[test]
    fn bytes_with_no_mark_pass_as_they_are() {
        for bytes in [&b""[..], b"a", b"caf\xe9", b"a\0b\0"] {
            assert_eq!(*decode(bytes), bytes);
        }
    }
}
