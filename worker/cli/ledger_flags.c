#include "worker/cli/ledger_flags.h"

#include <unistd.h>

#include "worker/cli/common.h"

enum {
    MAX_KEY_FILE = 64 * 1024,
};

const struct option ledger_options[] = {
    {.name = "signing-key", .value = "FILE", .help = "sign checkpoints with this private key from keygen"},
    {0},
};

const struct option verifier_options[] = {
    {.name = "key",
     .value = "VERIFIER",
     .help = "a verifier key to trust, as keygen printed it, or a file with one on each line",
     .repeatable = true},
    {0},
};

static struct slice trim_end(struct slice s)
{
    while (s.len && (unsigned char)s.ptr[s.len - 1] <= ' ')
        s.len--;
    return s;
}

bool keys_read_signer(const char *path, struct signer *out, struct error *err)
{
    SCOPED_BUF(text);
    bool ok = file_read(path, MAX_KEY_FILE, &text, err) &&
              (signer_parse(trim_end(buf_slice(&text)), out, err) || error_prefix(err, "%s", path));
    if (text.data)
        explicit_bzero(text.data, text.capacity);
    return ok;
}

bool flags_ledger(const struct args *args, struct arena *arena, struct ledger_settings *out,
                  struct error *err)
{
    const char *path = args_text(args, "signing-key");
    struct signer *signer = path ? arena_alloc(arena, 1, sizeof *signer) : NULL;
    *out = (struct ledger_settings){.signer = signer};
    return !path || keys_read_signer(path, signer, err) || error_prefix(err, "--signing-key");
}

/* Appends the keys of one --key to `list`, as an array of struct verifier. */
static bool add_verifiers(const char *value, struct buf *list, struct error *err)
{
    struct verifier v;
    if (verifier_parse(trim_end(slice_of(value)), &v, err)) {
        buf_bytes(list, &v, sizeof v);
        return true;
    }
    if (access(value, F_OK) != 0)
        return false;

    SCOPED_BUF(text);
    if (!file_read(value, MAX_KEY_FILE, &text, err))
        return false;
    buf_char(&text, '\n');
    size_t before = list->len;
    for (struct slice rest = buf_slice(&text), line; note_cut(&rest, '\n', &line);) {
        if (trim_end(line).len == 0)
            continue;
        if (!verifier_parse(trim_end(line), &v, err))
            return error_prefix(err, "%s", value);
        buf_bytes(list, &v, sizeof v);
    }
    return list->len > before || error_set(err, ERROR_INPUT, "%s holds no key", value);
}

bool keys_read_verifiers(const struct args *args, struct arena *arena, struct verifiers *out,
                         struct error *err)
{
    SCOPED_BUF(list);
    struct error why;
    for (size_t i = 0; args_nth(args, "key", i); i++)
        if (!add_verifiers(args_nth(args, "key", i), &list, &why))
            return error_set(err, why.code, "--key: %s", why.message);
    out->items = (const struct verifier *)arena_copy(arena, buf_slice(&list)).ptr;
    out->count = list.len / sizeof *out->items;
    return true;
}

bool keys_read_checkpoint(const char *path, struct arena *arena, struct checkpoint *out, struct error *err)
{
    SCOPED_BUF(text);
    if (!file_read(path, NOTE_MAX_BYTES, &text, err))
        return false;
    /* Shells drop the last line break, and console consumers add one. */
    text.len = trim_end(buf_slice(&text)).len;
    buf_char(&text, '\n');
    return checkpoint_parse(arena_copy(arena, buf_slice(&text)), out, err) || error_prefix(err, "%s", path);
}
