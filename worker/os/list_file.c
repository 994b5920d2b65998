#include "worker/os/list_file.h"

#include "core/base/text.h"
#include "worker/os/file.h"

enum {
    MAX_BYTES = 64 * 1024 * 1024,
};

#define BOM SLICE("\xef\xbb\xbf")

bool list_file_read(const char *path, struct arena *arena, struct list_file *out, struct error *err)
{
    SCOPED_BUF(bytes);
    if (!file_read(path, MAX_BYTES, &bytes, err))
        return false;
    if (!text_is_storable(buf_slice(&bytes)))
        return error_set(err, ERROR_INPUT, "%s is not UTF-8 text; save it in that encoding", path);
    size_t most = 1;
    for (size_t i = 0; i < bytes.len; i++)
        most += bytes.data[i] == '\n' || bytes.data[i] == '\r';
    struct list_line *lines = arena_alloc(arena, most, sizeof *lines);
    *out = (struct list_file){.lines = lines, .digest = hash_of(buf_string(&bytes), bytes.len)};

    char *at = memcpy(arena_alloc(arena, bytes.len + 1, 1), bytes.data, bytes.len + 1);
    for (size_t number = 1; *at; number++) {
        /* Files that were joined have one at the start of any line. */
        at += strncmp(at, BOM.ptr, BOM.len) == 0 ? BOM.len : 0;
        char *start = at + strspn(at, " \t"), *end = start + strcspn(start, "\r\n");
        at = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
        while (end > start && (end[-1] == ' ' || end[-1] == '\t'))
            end--;
        *end = '\0';
        if (end > start)
            lines[out->count++] = (struct list_line){{start, (size_t)(end - start)}, number, *start == '#'};
    }
    return true;
}
