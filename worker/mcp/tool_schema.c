#include "worker/mcp/tool_schema.h"

#include <assert.h>

#include "core/base/embed.h"
#include "core/base/text.h"
#include "core/session/event.h"

EMBED(mcp_tools, "worker/mcp/tools.json");

json_t *tool_schema_load(void)
{
    json_t *tools = json_loads(EMBEDDED(mcp_tools).ptr, 0, NULL);
    assert(tools);
    return tools;
}

json_t *tool_schema_find(const json_t *tools, struct slice name)
{
    for (size_t i = 0; i < json_array_size(tools); i++) {
        const json_t *tool = json_array_get(tools, i);
        if (slice_equal(name, slice_of(json_string_value(json_object_get(tool, "name")))))
            return json_object_get(tool, "inputSchema");
    }
    return NULL;
}

static const char *type_of(struct slice value)
{
    switch (value.ptr[0]) {
    case '"':
        return "string";
    case '[':
        return "array";
    case '{':
        return "object";
    case 't':
    case 'f':
        return "boolean";
    case 'n':
        return "null";
    default:
        return text_to_int(value, &(int64_t){0}) ? "integer" : "number";
    }
}

static bool check_argument(json_t *properties, const struct json_member *m, struct error *err)
{
    const json_t *property = json_object_getn(properties, m->key.ptr, m->key.len);
    if (!property) {
        SCOPED_BUF(known);
        for (void *at = json_object_iter(properties); at; at = json_object_iter_next(properties, at))
            buf_printf(&known, "%s%s", known.len ? ", " : "", json_object_iter_key(at));
        return error_reject(err, REJECT_INVALID_FIELD, "there is no argument %s; the tool takes %s",
                            text_quote(m->key).text, buf_string(&known));
    }
    const char *wanted = json_string_value(json_object_get(property, "type")), *found = type_of(m->value);
    return strcmp(found, wanted) == 0 || strcmp(found, "null") == 0 ||
           error_reject(err, REJECT_INVALID_FIELD, "%.*s has the type %s, and must have the type %s",
                        SLICE_ARG(m->key), found, wanted);
}

/* These two are used in look-ups before any event is validated. */
static bool check_name(const struct json_members *arguments, const char *name, struct arena *arena,
                       struct error *err)
{
    struct slice text = json_members_text(arguments, name, arena);
    return (text.len <= EVENT_MAX_TEXT && text_is_storable(text)) ||
           error_reject(err, REJECT_INVALID_FIELD,
                        "%s must be at most %d bytes of UTF-8 without control characters", name,
                        EVENT_MAX_TEXT);
}

bool tool_schema_check(json_t *schema, const struct json_members *arguments, struct arena *arena,
                       struct error *err)
{
    for (size_t i = 0; i < arguments->count; i++)
        if (!check_argument(json_object_get(schema, "properties"), &arguments->items[i], err))
            return false;
    const json_t *required = json_object_get(schema, "required");
    for (size_t i = 0; i < json_array_size(required); i++) {
        const char *name = json_string_value(json_array_get(required, i));
        if (!json_members_get(arguments, name).ptr)
            return error_reject(err, REJECT_INVALID_FIELD, "%s is missing", name);
    }
    return check_name(arguments, "session_id", arena, err) && check_name(arguments, "task_id", arena, err);
}
