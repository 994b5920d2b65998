#include "core/merkle/origin_note.h"

#include <assert.h>
#include <inttypes.h>

#include "core/base/text.h"

#define TITLE "loopseal new origin\n"

bool origin_note_sign(struct buf *out, const struct origin_note *n, const struct signer *signer,
                      struct error *err)
{
    assert(out->len == 0);
    buf_printf(out, TITLE "time %" PRId64 "\naudit %.*s\n", n->instant, SLICE_ARG(n->audit));
    checkpoint_add(out, n->origin, &n->head);
    return note_sign(out, signer, err);
}

/* Takes `prefix` and the rest of its line off *text. */
static bool take_line(struct slice *text, struct slice prefix, struct slice *value)
{
    if (!slice_starts(*text, prefix))
        return false;
    *text = slice_from(*text, prefix.len);
    return note_cut(text, '\n', value);
}

bool origin_note_open(struct slice bytes, const struct verifier *key, struct origin_note *out)
{
    struct note note;
    struct checkpoint c;
    struct slice time;
    struct error ignored;
    if (!note_parse(bytes, &note, &ignored) || !note_is_signed_by(&note, key) ||
        !take_line(&note.text, SLICE(TITLE "time "), &time) || !text_to_int(time, &out->instant) ||
        !take_line(&note.text, SLICE("audit "), &out->audit) || !checkpoint_parse(note.text, &c, &ignored))
        return false;
    out->origin = c.origin;
    out->head = c.head;
    return true;
}
