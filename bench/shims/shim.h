// The one C interface over the peers that Rust can't call directly. Each call does what a careful
// user of that peer would: the key is set once, and a message is processed in place.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace shim {

// Processes a whole message. GCM writes or checks its tag, and a hash writes its digest, in `tag`.
using Run = std::function<void(const uint8_t* iv, uint8_t* data, size_t len, uint8_t* tag)>;

// `algorithm` is the peer's own name, and `mode` is ECB, CBC, CTR, XTS, GCM, STREAM or HASH.
struct Request {
    const char* algorithm;
    const char* mode;
    bool encrypt;
    const uint8_t* key;
    size_t key_len;
    size_t iv_len;
    const uint8_t* aad;
    size_t aad_len;
};

// An empty function means that the peer lacks the algorithm.
inline Run* boxed(const Run& run) { return run ? new Run(run) : nullptr; }

}  // namespace shim
