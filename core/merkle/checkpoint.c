#include "core/merkle/checkpoint.h"

#include <inttypes.h>

#include "core/base/base64.h"
#include "core/base/text.h"

void checkpoint_add(struct buf *out, struct slice origin, const struct head *head)
{
    buf_add(out, origin);
    buf_printf(out, "\n%" PRIu64 "\n", head->size);
    base64_add(out, head->root.bytes, HASH_SIZE);
    buf_char(out, '\n');
}

static bool parse_text(struct checkpoint *c, struct error *err)
{
    struct slice rest = c->note.text, size, root, extension;
    if (!note_cut(&rest, '\n', &c->origin) || !note_cut(&rest, '\n', &size) ||
        !note_cut(&rest, '\n', &root) || c->origin.len == 0)
        return error_set(err, ERROR_INPUT, "it lacks one of the lines origin, size and root");

    int64_t number;
    if (!text_to_int(size, &number) || size.ptr[0] == '-' || (size.ptr[0] == '0' && size.len > 1))
        return error_set(err, ERROR_INPUT, "its size is %s, not a plain number", text_quote(size).text);
    c->head.size = (uint64_t)number;

    SCOPED_BUF(raw);
    if (!base64_parse(root, &raw) || raw.len != HASH_SIZE)
        return error_set(err, ERROR_INPUT, "its root is %s, not 32 bytes in base64", text_quote(root).text);
    memcpy(c->head.root.bytes, raw.data, HASH_SIZE);

    while (note_cut(&rest, '\n', &extension))
        if (extension.len == 0)
            return error_set(err, ERROR_INPUT, "its text has an empty line");
    return true;
}

bool checkpoint_parse(struct slice bytes, struct checkpoint *out, struct error *err)
{
    out->bytes = bytes;
    return (note_parse(bytes, &out->note, err) && parse_text(out, err)) ||
           error_prefix(err, "not a checkpoint");
}

bool checkpoint_signatures(const struct checkpoint *c, const struct trust *trust, struct signatures *out,
                           struct error *err)
{
    *out = (struct signatures){0};
    for (size_t i = 0; i < trust->witnesses.count; i++) {
        struct slice line;
        if (!note_find_signature(&c->note, &trust->witnesses.items[i], &line, err))
            return false;
        out->witnesses += line.ptr != NULL;
    }
    return note_verify(&c->note, trust->keys, &out->key, err);
}

bool checkpoint_check(const struct checkpoint *c, const struct trust *trust, struct signatures *out,
                      struct error *err)
{
    if (!checkpoint_signatures(c, trust, out, err))
        return false;
    if (trust->origin.ptr && !slice_equal(c->origin, trust->origin))
        return error_set(err, ERROR_INPUT, "its origin is %s, not %s", text_quote(c->origin).text,
                         text_quote(trust->origin).text);
    if (trust->keys.count && !out->key)
        return error_set(err, ERROR_INPUT, "it is not signed%s",
                         c->note.signatures.len ? " by any of the given keys" : "");
    return out->witnesses >= trust->quorum ||
           error_set(err, ERROR_INPUT, "it is cosigned by %zu of the given witnesses, and the quorum is %zu",
                     out->witnesses, trust->quorum);
}
