#include <intel-ipsec-mb.h>

#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "shim.h"

namespace {

// SHA-NI is fastest through the SSE manager, and the rest through the one that it picks itself.
IMB_MGR* manager(bool sse) {
    IMB_MGR* manager = alloc_mb_mgr(0);
    sse ? init_mb_mgr_sse(manager) : init_mb_mgr_auto(manager, nullptr);
    return manager;
}

struct Session {
    alignas(16) uint8_t encryption[240];
    alignas(16) uint8_t decryption[240];
    const void* des[3];
    alignas(16) uint8_t des_keys[3][128];
    alignas(16) uint8_t inner[64];
    alignas(16) uint8_t outer[64];
};

struct Digest {
    IMB_HASH_ALG algorithm;
    size_t len;
    // Compresses a padded HMAC key; null for a plain hash.
    hash_one_block_t IMB_MGR::*key_block;
};

struct Batch {
    IMB_MGR* manager;
    IMB_CIPHER_MODE cipher;
    Digest digest;
    size_t key_len;
    std::vector<Session> sessions;
    std::vector<IMB_JOB> burst;
};

void prepare_aes(IMB_MGR* mgr, const uint8_t* key, size_t key_len, Session& session) {
    (key_len == 16 ? mgr->keyexp_128 : mgr->keyexp_256)(key, session.encryption, session.decryption);
}

void prepare_hmac(const Batch& batch, const uint8_t* key, Session& session) {
    for (const auto& [pad, state] : {std::pair{0x36, session.inner}, std::pair{0x5c, session.outer}}) {
        uint8_t block[128];
        for (size_t i = 0; i < sizeof block; i++) block[i] = (i < batch.key_len ? key[i] : 0) ^ pad;
        (batch.manager->*batch.digest.key_block)(block, state);
    }
}

shim::Run* gcm(const shim::Request& request) {
    IMB_MGR* mgr = manager(false);
    const bool small = request.key_len == 16;
    auto key = std::make_shared<gcm_key_data>();
    (small ? mgr->gcm128_pre : mgr->gcm256_pre)(request.key, key.get());
    const auto seal = small ? mgr->gcm128_enc : mgr->gcm256_enc;
    const auto open = small ? mgr->gcm128_dec : mgr->gcm256_dec;
    return shim::boxed([key, call = request.encrypt ? seal : open, aad = request.aad,
                        aad_len = request.aad_len](auto iv, auto data, auto len, auto tag) {
        gcm_context_data context;
        call(key.get(), &context, data, data, len, iv, aad, aad_len, tag, 16);
    });
}

// One message as a burst of one job. ECB has no burst call.
shim::Run* unauthenticated(const shim::Request& request, IMB_CIPHER_MODE mode) {
    IMB_MGR* mgr = manager(false);
    auto keys = std::make_shared<Session>();
    prepare_aes(mgr, request.key, request.key_len, *keys);
    return shim::boxed([mgr, keys, mode, own = std::make_shared<IMB_JOB>(),
                        direction = request.encrypt ? IMB_DIR_ENCRYPT : IMB_DIR_DECRYPT,
                        key_len = static_cast<IMB_KEY_SIZE_BYTES>(request.key_len)](auto iv, auto data, auto len, auto) {
        IMB_JOB* job = mode == IMB_CIPHER_ECB ? IMB_GET_NEXT_JOB(mgr) : own.get();
        job->enc_keys = keys->encryption;
        job->dec_keys = keys->decryption;
        job->key_len_in_bytes = key_len;
        job->src = job->dst = data;
        job->cipher_start_src_offset_in_bytes = 0;
        job->msg_len_to_cipher_in_bytes = len;
        job->iv = iv;
        job->iv_len_in_bytes = 16;
        if (mode != IMB_CIPHER_ECB) {
            IMB_SUBMIT_CIPHER_BURST_NOCHECK(mgr, job, 1, mode, direction, key_len);
            return;
        }
        job->cipher_mode = mode;
        job->cipher_direction = direction;
        job->hash_alg = IMB_AUTH_NULL;
        job->chain_order = IMB_ORDER_CIPHER_HASH;
        if (IMB_SUBMIT_JOB_NOCHECK(mgr) == nullptr) IMB_FLUSH_JOB(mgr);
    });
}

shim::Run* chacha20_poly1305(const shim::Request& request) {
    IMB_MGR* mgr = manager(false);
    auto key = std::make_shared<std::vector<uint8_t>>(request.key, request.key + request.key_len);
    return shim::boxed([mgr, key, request](auto iv, auto data, auto len, auto tag) {
        IMB_JOB* job = IMB_GET_NEXT_JOB(mgr);
        job->cipher_mode = IMB_CIPHER_CHACHA20_POLY1305;
        job->hash_alg = IMB_AUTH_CHACHA20_POLY1305;
        job->cipher_direction = request.encrypt ? IMB_DIR_ENCRYPT : IMB_DIR_DECRYPT;
        job->chain_order = IMB_ORDER_HASH_CIPHER;
        job->enc_keys = job->dec_keys = key->data();
        job->key_len_in_bytes = key->size();
        job->src = job->dst = data;
        job->cipher_start_src_offset_in_bytes = job->hash_start_src_offset_in_bytes = 0;
        job->msg_len_to_cipher_in_bytes = job->msg_len_to_hash_in_bytes = len;
        job->iv = iv;
        job->iv_len_in_bytes = request.iv_len;
        job->u.CHACHA20_POLY1305.aad = request.aad;
        job->u.CHACHA20_POLY1305.aad_len_in_bytes = request.aad_len;
        job->auth_tag_output = tag;
        job->auth_tag_output_len_in_bytes = 16;
        if (IMB_SUBMIT_JOB_NOCHECK(mgr) == nullptr) IMB_FLUSH_JOB(mgr);
    });
}

}  // namespace

// One session's message. The MAC covers `header` bytes before `data` too.
struct Message {
    const uint8_t* iv;
    uint8_t* data;
    size_t len;
    size_t header;
    uint8_t* tag;
};

extern "C" shim::Run* shim_ipsec_mb(const shim::Request* request) {
    if (std::string(request->algorithm) == "ChaCha20-Poly1305") return chacha20_poly1305(*request);
    if (std::string(request->algorithm) != "AES" || request->key_len == 24) return nullptr;
    const std::string mode = request->mode;
    if (mode == "GCM") return gcm(*request);
    if (mode == "CTR") return unauthenticated(*request, IMB_CIPHER_CNTR);
    if (mode == "CBC") return unauthenticated(*request, IMB_CIPHER_CBC);
    if (mode == "ECB") return unauthenticated(*request, IMB_CIPHER_ECB);
    return nullptr;
}

// `keys` holds a key of `key_len` bytes for each session, which serves both its cipher and its MAC.
extern "C" Batch* shim_ipsec_mb_batch(const char* cipher, const char* digest, bool sse, const uint8_t* keys,
                                      size_t key_len, size_t sessions) {
    const std::map<std::string, IMB_CIPHER_MODE> ciphers = {
        {"", IMB_CIPHER_NULL}, {"AES", IMB_CIPHER_CBC}, {"DES-EDE3", IMB_CIPHER_DES3}};
    const std::map<std::string, Digest> digests = {
        {"", {IMB_AUTH_NULL, 0, nullptr}},
        {"sha1", {IMB_AUTH_SHA_1, 20, nullptr}},
        {"sha256", {IMB_AUTH_SHA_256, 32, nullptr}},
        {"sha512", {IMB_AUTH_SHA_512, 64, nullptr}},
        {"hmac-md5", {IMB_AUTH_MD5, 16, &IMB_MGR::md5_one_block}},
        {"hmac-sha1", {IMB_AUTH_HMAC_SHA_1, 20, &IMB_MGR::sha1_one_block}},
        {"hmac-sha256", {IMB_AUTH_HMAC_SHA_256, 32, &IMB_MGR::sha256_one_block}},
        {"hmac-sha512", {IMB_AUTH_HMAC_SHA_512, 64, &IMB_MGR::sha512_one_block}},
    };
    if (!ciphers.contains(cipher) || !digests.contains(digest)) return nullptr;
    auto* batch = new Batch{manager(sse), ciphers.at(cipher), digests.at(digest), key_len,
                            std::vector<Session>(sessions), std::vector<IMB_JOB>(sessions)};
    for (Session& session : batch->sessions) {
        if (batch->cipher == IMB_CIPHER_CBC) prepare_aes(batch->manager, keys, key_len, session);
        for (size_t i = 0; i < 3 && batch->cipher == IMB_CIPHER_DES3; i++) {
            IMB_DES_KEYSCHED(batch->manager, reinterpret_cast<uint64_t*>(session.des_keys[i]), keys + 8 * i);
            session.des[i] = session.des_keys[i];
        }
        if (batch->digest.key_block != nullptr) prepare_hmac(*batch, keys, session);
        keys += key_len;
    }
    return batch;
}

// Takes the unchecked calls, and the burst call where there is one: the library's fastest ways.
extern "C" void shim_ipsec_mb_run(Batch* batch, const Message* messages) {
    IMB_MGR* mgr = batch->manager;
    const bool burst = batch->cipher == IMB_CIPHER_CBC && batch->digest.algorithm == IMB_AUTH_NULL;
    for (size_t i = 0; i < batch->sessions.size(); i++) {
        const Session& session = batch->sessions[i];
        const Message& message = messages[i];
        IMB_JOB* job = burst ? &batch->burst[i] : IMB_GET_NEXT_JOB(mgr);
        const bool des = batch->cipher == IMB_CIPHER_DES3;
        job->enc_keys = des ? static_cast<const void*>(session.des) : session.encryption;
        job->key_len_in_bytes = batch->key_len;
        job->src = message.data - message.header;
        job->dst = message.data;
        job->cipher_start_src_offset_in_bytes = message.header;
        job->msg_len_to_cipher_in_bytes = message.len;
        job->iv = message.iv;
        job->iv_len_in_bytes = des ? 8 : 16;
        if (burst) continue;
        job->hash_start_src_offset_in_bytes = 0;
        job->msg_len_to_hash_in_bytes = message.header + message.len;
        job->auth_tag_output = message.tag;
        job->auth_tag_output_len_in_bytes = batch->digest.len;
        job->u.HMAC._hashed_auth_key_xor_ipad = session.inner;
        job->u.HMAC._hashed_auth_key_xor_opad = session.outer;
        job->cipher_mode = batch->cipher;
        job->cipher_direction = IMB_DIR_ENCRYPT;
        job->hash_alg = batch->digest.algorithm;
        job->chain_order = IMB_ORDER_CIPHER_HASH;
        IMB_SUBMIT_JOB_NOCHECK(mgr);
    }
    if (burst) {
        IMB_SUBMIT_CIPHER_BURST_NOCHECK(mgr, batch->burst.data(), batch->burst.size(), IMB_CIPHER_CBC, IMB_DIR_ENCRYPT,
                                        static_cast<IMB_KEY_SIZE_BYTES>(batch->key_len));
    }
    while (IMB_FLUSH_JOB(mgr) != nullptr) {
    }
}
