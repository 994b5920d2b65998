#include "worker/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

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

bool file_sync_name(const char *path, struct error *err)
{
    char *copy = mem_string(slice_of(path));
    int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = (fd >= 0 && fsync(fd) == 0) ||
              error_set(err, ERROR_FATAL, "cannot sync the folder of %s: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    free(copy);
    return ok;
}
