//! AES-128 without the AES instructions: the key schedule, and rounds by four 1 KiB tables.

pub(crate) type Schedule = [[u8; 16]; 11];

const fn double(byte: u8) -> u8 {
    (byte << 1) ^ ((byte >> 7) * 0x1b)
}

/// The affine map of each inverse. 3 generates the field, so its powers pair each with its inverse.
const SBOX: [u8; 256] = {
    let mut powers = [1; 256];
    let mut i = 1;
    while i < 256 {
        powers[i] = powers[i - 1] ^ double(powers[i - 1]);
        i += 1;
    }
    let mut sbox = [0x63; 256];
    while i > 1 {
        i -= 1;
        let x = powers[255 - i];
        sbox[powers[i] as usize] ^=
            x ^ x.rotate_left(1) ^ x.rotate_left(2) ^ x.rotate_left(3) ^ x.rotate_left(4);
    }
    sbox
};

/// For each row, what a byte there adds to its column after SubBytes and MixColumns.
static COLUMNS: [[u32; 256]; 4] = {
    let mut tables = [[0; 256]; 4];
    let mut i = 0;
    while i < 4 * 256 {
        let s = SBOX[i % 256];
        let column = u32::from_le_bytes([double(s), s, s, double(s) ^ s]);
        tables[i / 256][i % 256] = column.rotate_left(8 * (i / 256) as u32);
        i += 1;
    }
    tables
};

/// FIPS 197, section 5.2.
pub(crate) fn expand(key: [u8; 16]) -> Schedule {
    let (mut schedule, mut constant) = ([key; 11], 1);
    let words = schedule.as_flattened_mut().as_chunks_mut::<4>().0;
    for i in 4..words.len() {
        let mut word = words[i - 1];
        if i % 4 == 0 {
            word = word.map(|byte| SBOX[usize::from(byte)]);
            word.rotate_left(1);
            word[0] ^= constant;
            constant = double(constant);
        }
        words[i] = std::array::from_fn(|row| word[row] ^ words[i - 4][row]);
    }
    schedule
}

#[inline(always)]
fn columns(block: &[u8; 16]) -> [u32; 4] {
    let words = block.as_chunks().0;
    [0, 1, 2, 3].map(|column| u32::from_le_bytes(words[column]))
}

#[inline(always)]
fn round(state: [u32; 4], key: &[u8; 16], look_up: impl Fn(usize, usize) -> u32) -> [u32; 4] {
    let mut next = columns(key);
    for (column, word) in next.iter_mut().enumerate() {
        for row in 0..4 {
            *word ^= look_up(row, (state[(column + row) % 4] >> (8 * row)) as usize & 255);
        }
    }
    next
}

#[inline(always)]
pub(crate) fn encrypt(schedule: &Schedule, block: [u8; 16]) -> [u8; 16] {
    let whitened = u128::from_le_bytes(block) ^ u128::from_le_bytes(schedule[0]);
    let mut state = columns(&whitened.to_le_bytes());
    crate::x86::unroll!(index in [1 2 3 4 5 6 7 8 9] {
        state = round(state, &schedule[index], |row, byte| COLUMNS[row][byte]);
    });
    let substitute = |row, byte: usize| u32::from(SBOX[byte]) << (8 * row);
    let [a, b, c, d] = round(state, &schedule[10], substitute);
    let word = |word: u32, column: u32| u128::from(word) << (32 * column);
    (word(a, 0) | word(b, 1) | word(c, 2) | word(d, 3)).to_le_bytes()
}
