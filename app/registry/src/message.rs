//! What the families' calls take and fill.

/// Room for any digest or MAC, which is written at its start.
pub type Tag = [u8; 64];

/// One session's part of a batch.
pub struct Message<'a> {
    /// Empty if the algorithm has none.
    pub iv: &'a [u8],
    pub data: &'a mut [u8],
}

impl AsRef<[u8]> for Message<'_> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self.data
    }
}
