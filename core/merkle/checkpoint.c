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
