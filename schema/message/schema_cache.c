#include "schema/message/schema_cache.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>

void catalog_free(struct catalog *c)
{
    free(c->writers.items);
    table_free(&c->by_key);
    arena_free(&c->arena);
}

struct schema_key_text schema_key_text(const struct schema_key *key)
{
    struct schema_key_text out = {{0}};
    const uint8_t *b = key->bytes;
    if (key->by == SCHEMA_BY_ID) {
        (void)snprintf(out.text, sizeof out.text, "%u",
                       (unsigned)b[0] << 24 | (unsigned)b[1] << 16 | (unsigned)b[2] << 8 | b[3]);
        return out;
    }
    bool guid = key->by == SCHEMA_BY_GUID;
    char *at = out.text;
    for (int i = 0; i < (guid ? 16 : 8); i++) {
        if (guid && i >= 4 && i <= 10 && i % 2 == 0)
            *at++ = '-';
        *at++ = "0123456789abcdef"[b[i] >> 4];
        *at++ = "0123456789abcdef"[b[i] & 15];
    }
    return out;
}

static uint64_t key_hash(const struct schema_key *key)
{
    return table_hash(key->by, (struct slice){(const char *)key->bytes, sizeof key->bytes});
}

static const struct writer *add_writer(struct catalog *c, struct writer w)
{
    table_add(&c->by_key, key_hash(&w.key), (uint32_t)c->writers.count);
    VEC_PUSH(c->writers, w);
    return &c->writers.items[c->writers.count - 1];
}

static void add_fingerprint(struct catalog *c, const struct plan *plan, uint64_t fingerprint)
{
    struct writer w = {.key.by = SCHEMA_BY_FINGERPRINT, .plan = plan};
    for (int i = 0; i < 8; i++)
        w.key.bytes[i] = (uint8_t)(fingerprint >> 8 * i);
    add_writer(c, w);
}

bool catalog_add(struct catalog *c, struct slice schema, struct error *err)
{
    const struct plan *plan = plan_compile((struct slices){&schema, 1}, &c->arena, err);
    if (!plan)
        return false;
    add_fingerprint(c, plan, plan->fingerprint);
    uint64_t python = plan_python_fingerprint(schema);
    if (python != plan->fingerprint)
        add_fingerprint(c, plan, python);
    return true;
}

static bool add_file(struct catalog *c, const char *path, struct error *err)
{
    SCOPED_BUF(text);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set(err, ERROR_FATAL, "cannot open the schema %s: %s", path, strerror(errno));
    while (!feof(file) && !ferror(file) && text.len <= EVENT_MAX_BYTES)
        text.len += fread(buf_reserve(&text, BUFSIZ), 1, BUFSIZ, file);
    bool whole = feof(file);
    (void)fclose(file);
    if (!whole)
        return error_set(err, ERROR_FATAL, "cannot read the schema %s, or it is over 16 MiB", path);
    return catalog_add(c, buf_slice(&text), err) ||
           error_set(err, ERROR_FATAL, "%s is not a whole Avro schema: %s", path, err->message);
}

static bool add_entry(struct catalog *c, FTS *walk, FTSENT *entry, struct error *err)
{
    /* A Kubernetes volume holds each file again under a hidden folder. */
    if (entry->fts_level > 0 && entry->fts_name[0] == '.') {
        fts_set(walk, entry, FTS_SKIP);
        return true;
    }
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
        return error_set(err, ERROR_FATAL, "--schema-dir: cannot read %s: %s", entry->fts_path,
                         strerror(entry->fts_errno));
    const char *suffix = strrchr(entry->fts_name, '.');
    bool schema = entry->fts_level == 0 || (suffix && (!strcmp(suffix, ".avsc") || !strcmp(suffix, ".json")));
    return entry->fts_info != FTS_F || !schema || add_file(c, entry->fts_path, err);
}

bool catalog_add_folder(struct catalog *c, const char *path, struct error *err)
{
    char *roots[] = {(char *)path, NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return error_set(err, ERROR_FATAL, "--schema-dir: cannot read %s: %s", path, strerror(errno));
    bool ok = true;
    for (FTSENT *entry; ok && (entry = fts_read(walk));)
        ok = add_entry(c, walk, entry, err);
    fts_close(walk);
    return ok;
}

static const struct writer *fetch(struct catalog *c, const struct schema_key *key, struct error *err)
{
    if (key->by == SCHEMA_BY_FINGERPRINT) {
        error_reject(err, REJECT_UNKNOWN_SCHEMA,
                     "no schema has the fingerprint %s; put the writer's .avsc file under --schema-dir",
                     schema_key_text(key).text);
        return NULL;
    }
    if (!c->registry) {
        error_reject(err, REJECT_UNKNOWN_SCHEMA, "schema %s is in a schema registry; name it with --registry",
                     schema_key_text(key).text);
        return NULL;
    }
    SCOPED_ARENA(arena);
    struct schema_text text;
    if (!c->registry->fetch(c->registry->context, key, &arena, &text, err))
        return NULL;
    struct writer w = {.key = *key};
    if (text.language == SCHEMA_OTHER)
        w.fault = "it is neither Avro nor JSON Schema";
    if (text.language == SCHEMA_AVRO) {
        w.plan = plan_compile(text.texts, &c->arena, err);
        if (!w.plan)
            w.fault = arena_copy(&c->arena, (struct slice){err->message, strlen(err->message) + 1}).ptr;
    }
    return add_writer(c, w);
}

static const struct writer *look_up(struct catalog *c, const struct schema_key *key, struct error *err)
{
    if (c->latest < c->writers.count && schema_key_equal(&c->writers.items[c->latest].key, key))
        return &c->writers.items[c->latest];
    uint32_t item;
    for (struct table_probe p = table_probe(&c->by_key, key_hash(key)); table_next(&p, &item);) {
        if (schema_key_equal(&c->writers.items[item].key, key)) {
            c->latest = item;
            return &c->writers.items[item];
        }
    }
    return fetch(c, key, err);
}

const struct writer *catalog_find(struct catalog *c, const struct schema_key *key, struct error *err)
{
    const struct writer *w = look_up(c, key, err);
    if (!w || !w->fault)
        return w;
    error_reject(err, REJECT_MALFORMED, "schema %s cannot be used: %s", schema_key_text(key).text, w->fault);
    return NULL;
}
