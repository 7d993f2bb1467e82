#include <botan/aead.h>
#include <botan/block_cipher.h>
#include <botan/cipher_mode.h>
#include <botan/hash.h>
#include <botan/stream_cipher.h>
#include <botan/version.h>

#include <memory>
#include <string>

#include "shim.h"

namespace {

shim::Run open(const shim::Request& request) {
    const std::string name = request.algorithm;
    const std::string mode = request.mode;
    if (mode == "HASH") {
        std::shared_ptr hash = Botan::HashFunction::create(name);
        if (!hash) return {};
        return [hash](auto, auto data, auto len, auto digest) {
            hash->update(data, len);
            hash->final(digest);
        };
    }
    if (mode == "ECB") {
        std::shared_ptr cipher = Botan::BlockCipher::create(name);
        if (!cipher) return {};
        cipher->set_key(request.key, request.key_len);
        return [cipher, encrypt = request.encrypt](auto, auto data, auto len, auto) {
            const size_t blocks = len / cipher->block_size();
            encrypt ? cipher->encrypt_n(data, data, blocks) : cipher->decrypt_n(data, data, blocks);
        };
    }
    if (mode == "CTR" || mode == "STREAM") {
        std::shared_ptr cipher = Botan::StreamCipher::create(mode == "CTR" ? "CTR(" + name + ")" : name);
        if (!cipher) return {};
        cipher->set_key(request.key, request.key_len);
        return [cipher, iv_len = request.iv_len](auto iv, auto data, auto len, auto) {
            if (iv_len > 0) cipher->set_iv(iv, iv_len);
            cipher->cipher1(data, len);
        };
    }
    // GCM's interface appends the tag to a vector, which would charge Botan for a copy.
    if (mode == "GCM") return {};
    const auto direction = request.encrypt ? Botan::Cipher_Dir::Encryption : Botan::Cipher_Dir::Decryption;
    std::shared_ptr cipher = Botan::Cipher_Mode::create(name + (mode == "CBC" ? "/CBC/NoPadding" : "/XTS"), direction);
    if (!cipher) return {};
    cipher->set_key(request.key, request.key_len);
    return [cipher, iv_len = request.iv_len](auto iv, auto data, auto len, auto) {
        cipher->reset();
        cipher->start(iv, iv_len);
        cipher->process(data, len);
    };
}

}  // namespace

extern "C" shim::Run* shim_botan(const shim::Request* request) { return shim::boxed(open(*request)); }

extern "C" const char* shim_botan_version() { return Botan::short_version_cstr(); }

extern "C" void shim_run(shim::Run* run, const uint8_t* iv, uint8_t* data, size_t len, uint8_t* tag) {
    (*run)(iv, data, len, tag);
}
