#include "core/base/base64.h"

#include <assert.h>
#include <limits.h>
#include <openssl/evp.h>

void base64_add(struct buf *out, const void *bytes, size_t len)
{
    assert(len <= INT_MAX / 2);
    unsigned char *room = (unsigned char *)buf_reserve(out, (len + 2) / 3 * 4 + 1);
    out->len += (size_t)EVP_EncodeBlock(room, bytes, (int)len);
}

bool base64_parse(struct slice text, struct buf *out)
{
    out->len = 0;
    if (text.len == 0 || text.len % 4 != 0 || text.len > INT_MAX / 2)
        return text.len == 0;
    unsigned char *room = (unsigned char *)buf_reserve(out, text.len);
    int len = EVP_DecodeBlock(room, (const unsigned char *)text.ptr, (int)text.len);
    if (len < 3)
        return false;
    out->len = (size_t)len - (text.ptr[text.len - 1] == '=') - (text.ptr[text.len - 2] == '=');

    /* OpenSSL lets white space and stray low bits through, which would give one value many spellings. */
    SCOPED_BUF(again);
    base64_add(&again, out->data, out->len);
    return slice_equal(buf_slice(&again), text);
}
