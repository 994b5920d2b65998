#include "worker/os/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

bool replace_would_destroy(const char *path, const char *input)
{
    struct stat a, b;
    return stat(path, &a) == 0 &&
           (strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &b) : stat(input, &b)) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static mode_t usual_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

bool replace_begin(struct replacement *r, const char *path, struct error *err)
{
    *r = (struct replacement){0};
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return error_set(err, ERROR_INPUT, "%s is not a regular file, and cannot be replaced", path);
    char *resolved = realpath(path, NULL);
    buf_text(&r->target, resolved ? resolved : path);
    free(resolved);
    buf_printf(&r->draft, "%s.XXXXXX", buf_string(&r->target));
    buf_string(&r->draft);

    int fd = mkostemp(r->draft.data, O_CLOEXEC);
    if (fd >= 0 && fchmod(fd, exists ? old.st_mode & 0777 : usual_mode()) == 0)
        r->file = fdopen(fd, "w");
    if (r->file)
        return true;
    error_set(err, ERROR_FATAL, "cannot write %s: %s", path, strerror(errno));
    if (fd >= 0) {
        close(fd);
        unlink(r->draft.data);
    }
    buf_free(&r->target);
    buf_free(&r->draft);
    return false;
}

bool replace_end(struct replacement *r, bool ok, struct error *err)
{
    if (ok && (fflush(r->file) != 0 || ferror(r->file) || fsync(fileno(r->file)) != 0 ||
               rename(r->draft.data, r->target.data) != 0))
        ok = error_set(err, ERROR_FATAL, "cannot write %s: %s", r->target.data, strerror(errno));
    (void)fclose(r->file);
    if (!ok)
        unlink(r->draft.data);
    buf_free(&r->target);
    buf_free(&r->draft);
    return ok;
}
