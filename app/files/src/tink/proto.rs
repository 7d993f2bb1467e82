//! Tink's two protobuf messages for a key. They are written out because prost's derive macro takes
//! longer to build than all of this crate.

use prost::bytes::{Buf, BufMut};
use prost::encoding::{DecodeContext, WireType, bytes, message, skip_field, uint32};
use prost::{DecodeError, Message};
use zeroize::Zeroize;

/// `AesGcmHkdfStreamingKey`.
#[derive(Default)]
pub(super) struct KeyProto {
    pub(super) version: u32,
    pub(super) parameters: Option<ParametersProto>,
    pub(super) secret: Vec<u8>,
}

/// `AesGcmHkdfStreamingParams`.
#[derive(Clone, Copy, Default)]
pub(super) struct ParametersProto {
    pub(super) segment_len: u32,
    pub(super) derived_len: u32,
    pub(super) hash: u32,
}

impl Drop for KeyProto {
    fn drop(&mut self) {
        self.secret.zeroize();
    }
}

/// Protobuf leaves out a field that is zero.
fn written<const N: usize>(fields: [(u32, u32); N]) -> impl Iterator<Item = (u32, u32)> {
    fields.into_iter().filter(|&(_, value)| value != 0)
}

impl Message for KeyProto {
    fn encode_raw(&self, output: &mut impl BufMut) {
        written([(1, self.version)]).for_each(|(tag, value)| uint32::encode(tag, &value, output));
        message::encode_repeated(2, self.parameters.as_slice(), output);
        bytes::encode(3, &self.secret, output);
    }

    fn encoded_len(&self) -> usize {
        let version =
            written([(1, self.version)]).map(|(tag, value)| uint32::encoded_len(tag, &value));
        version.sum::<usize>()
            + message::encoded_len_repeated(2, self.parameters.as_slice())
            + bytes::encoded_len(3, &self.secret)
    }

    fn merge_field(
        &mut self,
        tag: u32,
        wire: WireType,
        input: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        match tag {
            1 => uint32::merge(wire, &mut self.version, input, context),
            2 => message::merge(
                wire,
                self.parameters.get_or_insert_default(),
                input,
                context,
            ),
            3 => bytes::merge(wire, &mut self.secret, input, context),
            _ => skip_field(wire, tag, input, context),
        }
    }

    fn clear(&mut self) {
        *self = Self::default();
    }
}

impl ParametersProto {
    fn fields(&self) -> impl Iterator<Item = (u32, u32)> {
        written([(1, self.segment_len), (2, self.derived_len), (3, self.hash)])
    }
}

impl Message for ParametersProto {
    fn encode_raw(&self, output: &mut impl BufMut) {
        (self.fields()).for_each(|(tag, value)| uint32::encode(tag, &value, output));
    }

    fn encoded_len(&self) -> usize {
        (self
            .fields()
            .map(|(tag, value)| uint32::encoded_len(tag, &value)))
        .sum()
    }

    fn merge_field(
        &mut self,
        tag: u32,
        wire: WireType,
        input: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        match tag {
            1 => uint32::merge(wire, &mut self.segment_len, input, context),
            2 => uint32::merge(wire, &mut self.derived_len, input, context),
            3 => uint32::merge(wire, &mut self.hash, input, context),
            _ => skip_field(wire, tag, input, context),
        }
    }

    fn clear(&mut self) {
        *self = Self::default();
    }
}
