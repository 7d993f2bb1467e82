/* Runs one of OpenSSL's algorithms through EVP, with the bulk calls alone in `measured`, and prints a
 * checksum of every byte that came out. Usage: driver ALGORITHM BYTES REPEATS */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TAG_BYTES = 16, LINE_BYTES = 64 };

/* A cipher or a digest, partway through a message. */
struct job {
    EVP_CIPHER_CTX *cipher;
    EVP_MD_CTX *digest;
    const unsigned char *input;
    unsigned char *output;
    int bytes;
};

static void require(int holds, const char *step) {
    if (holds) return;
    fprintf(stderr, "driver: %s failed\n", step);
    ERR_print_errors_fp(stderr);
    exit(1);
}

static _Noreturn void usage(void) {
    fputs("usage: driver aes-128-gcm|aes-256-gcm|aes-128-ctr|chacha20|sha256|sha512 BYTES REPEATS\n", stderr);
    exit(2);
}

static int positive(const char *text) {
    char *end;
    errno = 0;
    long value = strtol(text, &end, 10);
    if (errno || *end || value < 1 || value > INT_MAX) usage();
    return (int)value;
}

static void fill(unsigned char *bytes, size_t count, uint32_t state) {
    for (size_t i = 0; i < count; i++) {
        state = state * 1664525 + 1013904223;
        bytes[i] = state >> 24;
    }
}

static unsigned char *lines(size_t bytes) {
    unsigned char *memory = aligned_alloc(LINE_BYTES, (bytes / LINE_BYTES + 1) * LINE_BYTES);
    require(memory != NULL, "allocation");
    return memory;
}

/* FNV-1a, which owes nothing to the code under test. */
static uint64_t fold(uint64_t sum, const unsigned char *bytes, size_t count) {
    for (size_t i = 0; i < count; i++) sum = (sum ^ bytes[i]) * 0x100000001b3;
    return sum;
}

static inline int update(const struct job *job) {
    int written;
    if (job->digest) return EVP_DigestUpdate(job->digest, job->input, job->bytes);
    return EVP_EncryptUpdate(job->cipher, job->output, &written, job->input, job->bytes) && written == job->bytes;
}

/* One call for each repeat, so that each one's output is checked, and outside the measurement. */
__attribute__((noinline)) int measured(const struct job *job) { return update(job); }

static void start(struct job *job, const char *name) {
    unsigned char key[EVP_MAX_KEY_LENGTH], iv[EVP_MAX_IV_LENGTH];
    fill(key, sizeof key, 1);
    fill(iv, sizeof iv, 2);
    const EVP_MD *digest = EVP_get_digestbyname(name);
    const EVP_CIPHER *cipher = EVP_get_cipherbyname(name);
    if (digest) {
        job->digest = EVP_MD_CTX_new();
        require(job->digest && EVP_DigestInit_ex(job->digest, digest, NULL), "setup");
    } else if (cipher && EVP_CIPHER_get_block_size(cipher) == 1) {
        job->cipher = EVP_CIPHER_CTX_new();
        require(job->cipher && EVP_EncryptInit_ex(job->cipher, cipher, NULL, key, iv), "setup");
    } else {
        usage();
    }
}

/* Writes the digest, or the tag if there is one, and gives its length. */
static size_t finish(const struct job *job, unsigned char *last) {
    if (job->digest) {
        unsigned length;
        require(EVP_DigestFinal_ex(job->digest, last, &length), "the last block");
        return length;
    }
    int written;
    require(EVP_EncryptFinal_ex(job->cipher, last, &written) && written == 0, "the last block");
    if (!(EVP_CIPHER_CTX_flags(job->cipher) & EVP_CIPH_FLAG_AEAD_CIPHER)) return 0;
    require(EVP_CIPHER_CTX_ctrl(job->cipher, EVP_CTRL_AEAD_GET_TAG, TAG_BYTES, last) > 0, "the tag");
    return TAG_BYTES;
}

int main(int count, char **arguments) {
    if (count != 4) usage();
    int bytes = positive(arguments[2]), repeats = positive(arguments[3]);
    unsigned char *input = lines(bytes);
    fill(input, bytes, 3);
    struct job job = {.input = input, .output = lines(bytes), .bytes = bytes};
    start(&job, arguments[1]);

    size_t produced = job.cipher ? (size_t)bytes : 0;
    require(update(&job), "the warm-up");
    uint64_t sum = fold(0xcbf29ce484222325, job.output, produced);
    for (int i = 0; i < repeats; i++) {
        require(measured(&job), "an update");
        sum = fold(sum, job.output, produced);
    }
    unsigned char last[EVP_MAX_MD_SIZE];
    size_t length = finish(&job, last);
    printf("%016" PRIx64 "\n", fold(sum, last, length));

    EVP_CIPHER_CTX_free(job.cipher);
    EVP_MD_CTX_free(job.digest);
    free(job.output);
    free(input);
    return 0;
}
