#include "worker/os/file.h"

#include <errno.h>
#include <stdio.h>

void file_print(struct buf *text)
{
    if (text->len)
        (void)fwrite(text->data, 1, text->len, stdout);
    text->len = 0;
}

bool file_read(const char *path, size_t max, struct buf *out, struct error *err)
{
    enum {
        CHUNK = 65536
    };
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
    if (!file)
        return error_set(err, ERROR_FATAL, "cannot open %s: %s", path, strerror(errno));
    size_t start = out->len;
    while (out->len - start <= max && !feof(file) && !ferror(file))
        out->len += fread(buf_reserve(out, CHUNK), 1, CHUNK, file);
    bool ok = !ferror(file) || error_set(err, ERROR_FATAL, "cannot read %s: %s", path, strerror(errno));
    if (file != stdin)
        (void)fclose(file);
    return ok && (out->len - start <= max ||
                  error_set(err, ERROR_FATAL, "%s is larger than the %zu bytes expected at most", path, max));
}
