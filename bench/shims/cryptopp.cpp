#define CRYPTOPP_ENABLE_NAMESPACE_WEAK 1

#include <cryptopp/aes.h>
#include <cryptopp/arc4.h>
#include <cryptopp/blowfish.h>
#include <cryptopp/des.h>
#include <cryptopp/idea.h>
#include <cryptopp/mars.h>
#include <cryptopp/md5.h>
#include <cryptopp/modes.h>
#include <cryptopp/rc5.h>
#include <cryptopp/rc6.h>
#include <cryptopp/serpent.h>
#include <cryptopp/sha.h>
#include <cryptopp/twofish.h>

#include <map>
#include <memory>
#include <string>

#include "shim.h"

namespace {

using namespace CryptoPP;

template <class Mode>
shim::Run keyed(const shim::Request& request, const std::shared_ptr<BlockCipher>& cipher) {
    const uint8_t zeros[16] = {};
    auto mode = std::make_shared<Mode>();
    request.iv_len > 0 ? mode->SetCipherWithIV(*cipher, zeros) : mode->SetCipher(*cipher);
    return [cipher, mode, has_iv = request.iv_len > 0](auto iv, auto data, auto len, auto) {
        if (has_iv) mode->Resynchronize(iv);
        mode->ProcessData(data, data, len);
    };
}

template <class Cipher>
shim::Run block(const shim::Request& request) {
    const std::string mode = request.mode;
    std::shared_ptr<BlockCipher> cipher;
    if (request.encrypt || mode == "CTR") {
        cipher = std::make_shared<typename Cipher::Encryption>();
    } else {
        cipher = std::make_shared<typename Cipher::Decryption>();
    }
    // Only RC5 reads the rounds; its default here is 16.
    const bool rc5 = std::is_same_v<Cipher, RC5>;
    rc5 ? cipher->SetKeyWithRounds(request.key, request.key_len, 12) : cipher->SetKey(request.key, request.key_len);
    if (mode == "ECB") return keyed<ECB_Mode_ExternalCipher::Encryption>(request, cipher);
    if (mode == "CTR") return keyed<CTR_Mode_ExternalCipher::Encryption>(request, cipher);
    if (mode != "CBC") return {};
    return request.encrypt ? keyed<CBC_Mode_ExternalCipher::Encryption>(request, cipher)
                           : keyed<CBC_Mode_ExternalCipher::Decryption>(request, cipher);
}

shim::Run rc4(const shim::Request& request) {
    auto cipher = std::make_shared<Weak::ARC4>(request.key, request.key_len);
    return [cipher](auto, auto data, auto len, auto) { cipher->ProcessData(data, data, len); };
}

template <class Hash>
shim::Run hash(const shim::Request& /*request*/) {
    auto hash = std::make_shared<Hash>();
    return [hash](auto, auto data, auto len, auto digest) { hash->CalculateDigest(digest, data, len); };
}

}  // namespace

extern "C" shim::Run* shim_cryptopp(const shim::Request* request) {
    const std::map<std::string, shim::Run (*)(const shim::Request&)> algorithms = {
        {"AES", block<AES>},         {"DES", block<DES>},           {"DES-EDE2", block<DES_EDE2>},
        {"DES-EDE3", block<DES_EDE3>}, {"Blowfish", block<Blowfish>}, {"IDEA", block<IDEA>},
        {"MARS", block<MARS>},       {"RC5", block<RC5>},           {"RC6", block<RC6>},
        {"Serpent", block<Serpent>}, {"Twofish", block<Twofish>},   {"RC4", rc4},
        {"MD5", hash<Weak::MD5>},    {"SHA-1", hash<SHA1>},         {"SHA-256", hash<SHA256>},
        {"SHA-512", hash<SHA512>},
    };
    const auto found = algorithms.find(request->algorithm);
    return found == algorithms.end() ? nullptr : shim::boxed(found->second(*request));
}

extern "C" int shim_cryptopp_version() { return CRYPTOPP_VERSION; }
