#include "schema/event/field.h"

const char *field_name(enum field field)
{
#define NAME(constant, name, folded) name,
    static const char *const names[] = {FIELDS(NAME)};
#undef NAME
    return names[field];
}

static bool is_separator(char c)
{
    return c == '_' || c == '-' || c == ' ';
}

struct slice field_fold(struct slice name, char out[static FIELD_FOLDED_MAX])
{
    if (name.len == 0 || is_separator(name.ptr[0]) || is_separator(name.ptr[name.len - 1]))
        return SLICE("");
    size_t len = 0;
    for (size_t i = 0; i < name.len; i++) {
        char c = name.ptr[i];
        if (is_separator(c))
            continue;
        if (len == FIELD_FOLDED_MAX)
            return SLICE("");
        out[len++] = (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
    }
    return (struct slice){out, len};
}

/* With constant lengths, the compiler makes each chain a jump on the length and a few word comparisons. */
#define RETURN_IF(text, literal, constant)                                                                   \
    if ((text).len == sizeof(literal) - 1 && memcmp((text).ptr, literal, sizeof(literal) - 1) == 0)          \
        return constant;

static enum field find_folded(struct slice name)
{
    char room[FIELD_FOLDED_MAX] = {0};
    struct slice text = field_fold(name, room);
#define FOLDED(constant, usual, folded) RETURN_IF(text, folded, constant)
    FIELDS(FOLDED)
    return FIELD_UNKNOWN;
}

enum field field_find(struct slice name)
{
#define USUAL(constant, usual, folded) RETURN_IF(name, usual, constant)
    FIELDS(USUAL)
    return find_folded(name);
}
