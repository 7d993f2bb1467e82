//! Less than a block, as a little-endian number. Two overlapping words cover any length without a
//! loop, a call or a byte outside the slice.

#[inline(always)]
pub(crate) fn read(bytes: &[u8]) -> u128 {
    let len = bytes.len();
    if let (Some(&head), Some(&tail)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u128::from(u64::from_le_bytes(head))
            | u128::from(u64::from_le_bytes(tail)) << (8 * (len - 8))
    } else if let (Some(&head), Some(&tail)) = (bytes.first_chunk(), bytes.last_chunk()) {
        (u64::from(u32::from_le_bytes(head))
            | u64::from(u32::from_le_bytes(tail)) << (8 * (len - 4)))
            .into()
    } else {
        bytes
            .iter()
            .rfold(0, |value, &byte| value << 8 | u32::from(byte))
            .into()
    }
}

#[inline(always)]
pub(crate) fn write(value: u128, bytes: &mut [u8]) {
    let len = bytes.len();
    if len >= 8 {
        bytes[len - 8..].copy_from_slice(&((value >> (8 * (len - 8))) as u64).to_le_bytes());
        bytes[..8].copy_from_slice(&(value as u64).to_le_bytes());
    } else if len >= 4 {
        bytes[len - 4..].copy_from_slice(&((value as u64 >> (8 * (len - 4))) as u32).to_le_bytes());
        bytes[..4].copy_from_slice(&(value as u32).to_le_bytes());
    } else {
        for (index, byte) in bytes.iter_mut().enumerate() {
            *byte = (value as u32 >> (8 * index)) as u8;
        }
    }
}
