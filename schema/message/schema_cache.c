#include "schema/message/schema_cache.h"

#include <endian.h>
#include <errno.h>
#include <fts.h>
#include <inttypes.h>
#include <stdio.h>
#include <uuid/uuid.h>

void schema_cache_free(struct schema_cache *c)
{
    free(c->writers.items);
    table_free(&c->by_key);
    arena_free(&c->arena);
}

struct schema_key_text schema_key_text(const struct schema_key *key)
{
    struct schema_key_text out = {{0}};
    if (key->by == SCHEMA_BY_GUID)
        uuid_unparse_lower(key->bytes, out.text);
    else
        (void)snprintf(out.text, sizeof out.text, key->by == SCHEMA_BY_ID ? "%" PRIu64 : "%016" PRIx64,
                       be64toh(slice_load64((const char *)key->bytes)) >> (key->by == SCHEMA_BY_ID ? 32 : 0));
    return out;
}

static uint64_t key_hash(const struct schema_key *key)
{
    return table_hash(key->by, (struct slice){(const char *)key->bytes, sizeof key->bytes});
}

static const struct writer_schema *add_writer(struct schema_cache *c, struct writer_schema w)
{
    table_add(&c->by_key, key_hash(&w.key), (uint32_t)c->writers.count);
    VEC_PUSH(c->writers, w);
    return &c->writers.items[c->writers.count - 1];
}

static void add_fingerprint(struct schema_cache *c, const struct plan *plan, uint64_t fingerprint)
{
    struct writer_schema w = {.key.by = SCHEMA_BY_FINGERPRINT, .plan = plan};
    for (int i = 0; i < 8; i++)
        w.key.bytes[i] = (uint8_t)(fingerprint >> 8 * i);
    add_writer(c, w);
}

bool schema_cache_add(struct schema_cache *c, struct slice schema, struct error *err)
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

static bool add_file(struct schema_cache *c, const char *path, struct error *err)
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
    return schema_cache_add(c, buf_slice(&text), err) ||
           error_set(err, ERROR_FATAL, "%s is not a whole Avro schema: %s", path, err->message);
}

static bool add_entry(struct schema_cache *c, FTS *walk, FTSENT *entry, struct error *err)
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

/* Schemas that differ only in logical types share a fingerprint, and the first must win on every machine. */
static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

bool schema_cache_add_folder(struct schema_cache *c, const char *path, struct error *err)
{
    char *roots[] = {(char *)path, NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!walk)
        return error_set(err, ERROR_FATAL, "--schema-dir: cannot read %s: %s", path, strerror(errno));
    bool ok = true;
    for (FTSENT *entry; ok && (entry = fts_read(walk));)
        ok = add_entry(c, walk, entry, err);
    fts_close(walk);
    return ok;
}

static const struct writer_schema *fetch(struct schema_cache *c, const struct schema_key *key,
                                         struct error *err)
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
    struct writer_schema w = {.key = *key};
    if (text.language == SCHEMA_OTHER)
        w.fault = "it is neither Avro nor JSON Schema";
    if (text.language == SCHEMA_AVRO) {
        w.plan = plan_compile(text.texts, &c->arena, err);
        if (!w.plan)
            w.fault = arena_copy(&c->arena, (struct slice){err->message, strlen(err->message) + 1}).ptr;
    }
    return add_writer(c, w);
}

static const struct writer_schema *look_up(struct schema_cache *c, const struct schema_key *key,
                                           struct error *err)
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

const struct writer_schema *schema_cache_find(struct schema_cache *c, const struct schema_key *key,
                                              struct error *err)
{
    const struct writer_schema *w = look_up(c, key, err);
    if (!w || !w->fault)
        return w;
    error_reject(err, REJECT_MALFORMED, "schema %s cannot be used: %s", schema_key_text(key).text, w->fault);
    return NULL;
}
