/* SHA-256 of a large module would take a thirtieth of its first run, and a tenth without the processor's
 * instructions for it. So a large program is first condensed by UMAC (RFC 4418), in which nobody can find a
 * collision without the key. That is random, and lies in the folder beside the code that it protects. */
#include "plugin/cache/digest.h"
#include "plugin/base/settings.h"
#include "plugin/cache/folder.h"

#include <errno.h>
#include <nettle/sha2.h>
#include <nettle/umac.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WORTH_CONDENSING = 1 << 20 };

typedef struct condensed {
    uint8_t secret[UMAC_KEY_SIZE], tag[UMAC128_DIGEST_SIZE];
} condensed;

/* If it cannot be kept, or another run's replaces it, this run's entries are never found again. */
static bool find_secret(uint8_t secret[UMAC_KEY_SIZE])
{
    static const cache_key name = {{0}};
    size_t size;
    void *found = folder_read(&name, &size);
    bool is_known = found && size == UMAC_KEY_SIZE;
    if (is_known)
        memcpy(secret, found, size);
    free(found);
    if (is_known)
        return true;
    if (getentropy(secret, UMAC_KEY_SIZE) != 0)
        return false;
    folder_write(&name, &(struct iovec){secret, UMAC_KEY_SIZE}, 1);
    return true;
}

static bool condense(const void *bytes, size_t size, condensed *result)
{
    struct umac128_ctx context;
    int saved_errno = errno;
    bool has_secret = find_secret(result->secret);
    errno = saved_errno;
    if (!has_secret)
        return false;
    umac128_set_key(&context, result->secret);
    umac128_update(&context, size, bytes);
    umac128_digest(&context, sizeof result->tag, result->tag);
    return true;
}

bool digest_of(const void *bytes, size_t size, uint8_t result[GRAFT_DIGEST_SIZE])
{
    struct sha256_ctx context;
    condensed short_form;
    bool is_large = size >= WORTH_CONDENSING;
    if (!settings.cache_folder || (is_large && !condense(bytes, size, &short_form)))
        return false;
    sha256_init(&context);
    sha256_update(&context, sizeof size, (const uint8_t *)&size);
    sha256_update(&context, is_large ? sizeof short_form : size,
                  is_large ? (const void *)&short_form : bytes);
    sha256_digest(&context, GRAFT_DIGEST_SIZE, result);
    return true;
}
