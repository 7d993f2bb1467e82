//! The safe-prime groups of RFC 7919 and RFC 3526. The generator of each is 2.

use crate::public_key::integer::{Limbs, bit_len, equal, from_hex, reveal};

/// A standard Diffie-Hellman group. Its private exponents are short, as its standard allows.
///
/// [`Group`](super::Group) has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NamedGroup {
    /// 2048 bits, from RFC 7919.
    Ffdhe2048,
    /// 3072 bits, from RFC 7919.
    Ffdhe3072,
    /// 4096 bits, from RFC 7919.
    Ffdhe4096,
    /// 6144 bits, from RFC 7919.
    Ffdhe6144,
    /// 8192 bits, from RFC 7919.
    Ffdhe8192,
    /// 1536 bits, from RFC 3526. Too short for new work.
    Modp1536,
    /// 2048 bits, from RFC 3526.
    Modp2048,
    /// 3072 bits, from RFC 3526.
    Modp3072,
    /// 4096 bits, from RFC 3526.
    Modp4096,
    /// 6144 bits, from RFC 3526.
    Modp6144,
    /// 8192 bits, from RFC 3526.
    Modp8192,
}

impl NamedGroup {
    /// Every named group.
    pub const ALL: &[NamedGroup] = &[
        Self::Ffdhe2048,
        Self::Ffdhe3072,
        Self::Ffdhe4096,
        Self::Ffdhe6144,
        Self::Ffdhe8192,
        Self::Modp1536,
        Self::Modp2048,
        Self::Modp3072,
        Self::Modp4096,
        Self::Modp6144,
        Self::Modp8192,
    ];

    /// OpenSSL's name for it.
    pub const fn name(self) -> &'static str {
        self.definition().0
    }

    /// The size of its prime.
    pub const fn bits(self) -> usize {
        self.definition().1
    }

    /// Each prime is 64 ones, the leading digits of a constant, a limb of its own, and 64 ones.
    const fn definition(self) -> (&'static str, usize, &'static str, u64) {
        match self {
            Self::Ffdhe2048 => ("ffdhe2048", 2048, E, 0x886b_4238_6128_5c97),
            Self::Ffdhe3072 => ("ffdhe3072", 3072, E, 0x25e4_1d2b_66c6_2e37),
            Self::Ffdhe4096 => ("ffdhe4096", 4096, E, 0xc68a_007e_5e65_5f6a),
            Self::Ffdhe6144 => ("ffdhe6144", 6144, E, 0xa40e_329c_d0e4_0e65),
            Self::Ffdhe8192 => ("ffdhe8192", 8192, E, 0xd68c_8bb7_c5c6_424c),
            Self::Modp1536 => ("modp_1536", 1536, PI, 0xf174_6c08_ca23_7327),
            Self::Modp2048 => ("modp_2048", 2048, PI, 0x1572_8e5a_8aac_aa68),
            Self::Modp3072 => ("modp_3072", 3072, PI, 0x4b82_d120_a93a_d2ca),
            Self::Modp4096 => ("modp_4096", 4096, PI, 0x4df4_35c9_3406_3199),
            Self::Modp6144 => ("modp_6144", 6144, PI, 0xe694_f91e_6dcc_4024),
            Self::Modp8192 => ("modp_8192", 8192, PI, 0x60c9_80dd_98ed_d3df),
        }
    }

    pub(super) fn prime(self) -> Limbs {
        let (_, bits, constant, own) = self.definition();
        let len = bits / 64;
        let mut prime = Limbs::resized(&[!0, own], len);
        prime[2..len - 1].copy_from_slice(&from_hex(&constant[..16 * (len - 3)]));
        prime[len - 1] = !0;
        prime
    }

    pub(super) fn with_prime(p: &[u64]) -> Option<Self> {
        let mut all = Self::ALL.iter().copied();
        all.find(|name| name.bits() == bit_len(p) && reveal(equal(&name.prime(), p)))
    }

    /// Whole limbs, and at least the 225, 275, 325, 375 and 400 bits of RFC 7919.
    pub(super) fn exponent_bits(self) -> usize {
        match self.bits() {
            ..=2048 => 256,
            3072 => 320,
            4096 | 6144 => 384,
            _ => 448,
        }
    }
}

const E: &str = "\
    adf85458a2bb4a9aafdc5620273d3cf1d8b9c583ce2d3695a9e13641146433fbcc939dce249b3ef97d2fe363630c\
    75d8f681b202aec4617ad3df1ed5d5fd65612433f51f5f066ed0856365553ded1af3b557135e7f57c935984f0c70\
    e0e68b77e2a689daf3efe8721df158a136ade73530acca4f483a797abc0ab182b324fb61d108a94bb2c8e3fbb96a\
    dab760d7f4681d4f42a3de394df4ae56ede76372bb190b07a7c8ee0a6d709e02fce1cdf7e2ecc03404cd28342f61\
    9172fe9ce98583ff8e4f1232eef28183c3fe3b1b4c6fad733bb5fcbc2ec22005c58ef1837d1683b2c6f34a26c1b2\
    effa886b4238611fcfdcde355b3b6519035bbc34f4def99c023861b46fc9d6e6c9077ad91d2691f7f7ee598cb0fa\
    c186d91caefe130985139270b4130c93bc437944f4fd4452e2d74dd364f2e21e71f54bff5cae82ab9c9df69ee86d\
    2bc522363a0dabc521979b0deada1dbf9a42d5c4484e0abcd06bfa53ddef3c1b20ee3fd59d7c25e41d2b669e1ef1\
    6e6f52c3164df4fb7930e9e4e58857b6ac7d5f42d69f6d187763cf1d5503400487f55ba57e31cc7a7135c886efb4\
    318aed6a1e012d9e6832a907600a918130c46dc778f971ad0038092999a333cb8b7a1a1db93d7140003c2a4ecea9\
    f98d0acc0a8291cdcec97dcf8ec9b55a7f88a46b4db5a851f44182e1c68a007e5e0dd9020bfd64b645036c7a4e67\
    7d2c38532a3a23ba4442caf53ea63bb454329b7624c8917bdd64b1c0fd4cb38e8c334c701c3acdad0657fccfec71\
    9b1f5c3e4e46041f388147fb4cfdb477a52471f7a9a96910b855322edb6340d8a00ef092350511e30abec1fff9e3\
    a26e7fb29f8c183023c3587e38da0077d9b4763e4e4b94b2bbc194c6651e77caf992eeaac0232a281bf6b3a739c1\
    226116820ae8db5847a67cbef9c9091b462d538cd72b03746ae77f5e62292c311562a846505dc82db854338ae49f\
    5235c95b91178ccf2dd5cacef403ec9d1810c6272b045b3b71f9dc6b80d63fdd4a8e9adb1e6962a69526d43161c1\
    a41d570d7938dad4a40e329ccff46aaa36ad004cf600c8381e425a31d951ae64fdb23fcec9509d43687feb69edd1\
    cc5e0b8cc3bdf64b10ef86b63142a3ab8829555b2f747c932665cb2c0f1cc01bd70229388839d2af05e454504ac7\
    8b7582822846c0ba35c35f5c59160cc046fd8251541fc68c9c86b022bb7099876a460e7451a8a93109703fee1c21\
    7e6c3826e52c51aa691e0e423cfc99e9e31650c1217b624816cdad9a95f9d5b8019488d9c0a0a1fe3075a577e231\
    83f81d4a3f2fa4571efc8ce0ba8a4fe8b6855dfe72b0a66eded2fbabfbe58a30fafabe1c5d71a87e2f741ef8c1fe\
    86fea6bbfde530677f0d97d11d49f7a8443d0822e506a9f4614e011e2a94838ff88c";

const PI: &str = "\
    c90fdaa22168c234c4c6628b80dc1cd129024e088a67cc74020bbea63b139b22514a08798e3404ddef9519b3cd3a\
    431b302b0a6df25f14374fe1356d6d51c245e485b576625e7ec6f44c42e9a637ed6b0bff5cb6f406b7edee386bfb\
    5a899fa5ae9f24117c4b1fe649286651ece45b3dc2007cb8a163bf0598da48361c55d39a69163fa8fd24cf5f8365\
    5d23dca3ad961c62f356208552bb9ed529077096966d670c354e4abc9804f1746c08ca18217c32905e462e36ce3b\
    e39e772c180e86039b2783a2ec07a28fb5c55df06f4c52c9de2bcbf6955817183995497cea956ae515d2261898fa\
    051015728e5a8aaac42dad33170d04507a33a85521abdf1cba64ecfb850458dbef0a8aea71575d060c7db3970f85\
    a6e1e4c7abf5ae8cdb0933d71e8c94e04a25619dcee3d2261ad2ee6bf12ffa06d98a0864d87602733ec86a64521f\
    2b18177b200cbbe117577a615d6c770988c0bad946e208e24fa074e5ab3143db5bfce0fd108e4b82d120a9210801\
    1a723c12a787e6d788719a10bdba5b2699c327186af4e23c1a946834b6150bda2583e9ca2ad44ce8dbbbc2db04de\
    8ef92e8efc141fbecaa6287c59474e6bc05d99b2964fa090c3a2233ba186515be7ed1f612970cee2d7afb81bdd76\
    2170481cd0069127d5b05aa993b4ea988d8fddc186ffb7dc90a6c08f4df435c93402849236c3fab4d27c7026c1d4\
    dcb2602646dec9751e763dba37bdf8ff9406ad9e530ee5db382f413001aeb06a53ed9027d831179727b0865a8918\
    da3edbebcf9b14ed44ce6cbaced4bb1bdb7f1447e6cc254b332051512bd7af426fb8f401378cd2bf5983ca01c64b\
    92ecf032ea15d1721d03f482d7ce6e74fef6d55e702f46980c82b5a84031900b1c9e59e7c97fbec7e8f323a97a7e\
    36cc88be0f1d45b7ff585ac54bd407b22b4154aacc8f6d7ebf48e1d814cc5ed20f8037e0a79715eef29be32806a1\
    d58bb7c5da76f550aa3d8a1fbff0eb19ccb1a313d55cda56c9ec2ef29632387fe8d76e3c0468043e8f663f4860ee\
    12bf2d5b0b7474d6e694f91e6dbe115974a3926f12fee5e438777cb6a932df8cd8bec4d073b931ba3bc832b68d9d\
    d300741fa7bf8afc47ed2576f6936ba424663aab639c5ae4f5683423b4742bf1c978238f16cbe39d652de3fdb8be\
    fc848ad922222e04a4037c0713eb57a81a23f0c73473fc646cea306b4bcbc8862f8385ddfa9d4b7fa2c087e87968\
    3303ed5bdd3a062b3cf5b3a278a66d2a13f83f44f82ddf310ee074ab6a364597e899a0255dc164f31cc50846851d\
    f9ab48195ded7ea1b1d510bd7ee74d73faf36bc31ecfa268359046f4eb879f924009438b481c6cd7889a002ed5ee\
    382bc9190da6fc026e479558e4475677e9aa9e3050e2765694dfc81f56e880b96e71";
