/* worker/cli/commands/keygen.c: makes the key that signs checkpoints. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/canonical_json.h"
#include "core/merkle/note.h"
#include "worker/cli/common.h"
#include "worker/os/system.h"

static const struct cli_option options[] = {
    {.name = "output", .letter = 'o', .value = "FILE", .help = "the new file for the private key; required"},
    {0},
};

static bool write_secret(const char *path, struct slice secret, struct error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 && errno == EEXIST)
        return error_set(err, ERROR_FATAL, "%s exists, and a key is never written over a file", path);
    if (fd < 0)
        return error_set(err, ERROR_FATAL, "cannot create %s: %s", path, strerror(errno));

    errno = ENOSPC; /* What a short write means. */
    bool ok =
        fchmod(fd, 0600) == 0 && write(fd, secret.ptr, secret.len) == (ssize_t)secret.len && fsync(fd) == 0;
    if (!ok) {
        error_set(err, ERROR_FATAL, "cannot write %s: %s", path, strerror(errno));
        unlink(path);
    }
    close(fd);
    return ok;
}

static void print_verifier(const struct verifier *v, bool json)
{
    SCOPED_BUF(key);
    SCOPED_BUF(out);
    verifier_add(&key, v);
    if (json) {
        buf_char(&out, '{');
        canonical_text(&out, "verifier_key", buf_slice(&key));
        buf_char(&out, '}');
    } else {
        buf_add(&out, buf_slice(&key));
    }
    buf_char(&out, '\n');
    file_print(&out);
}

static enum status run(const struct args *args, struct error *err)
{
    const char *path = args_text(args, "output");
    if (!path || strcmp(path, "-") == 0) {
        error_set(err, ERROR_INPUT, "name a file for the private key with -o FILE");
        return STATUS_FAILED;
    }
    struct signer signer;
    system_random(signer.seed, sizeof signer.seed);
    SCOPED_BUF(secret);
    buf_reserve(&secret, 1024); /* So that growing leaves no copy behind. */
    bool ok = signer_make(slice_of(args_operand(args, 0)), signer.seed, &signer, err);
    if (ok) {
        signer_add(&secret, &signer);
        buf_char(&secret, '\n');
        ok = write_secret(path, buf_slice(&secret), err);
    }
    if (ok)
        print_verifier(&signer.verifier, args_switch(args, "json"));
    explicit_bzero(secret.data, secret.capacity);
    explicit_bzero(&signer, sizeof signer);
    return ok ? STATUS_CLEAN : STATUS_FAILED;
}

const struct command command_keygen = {
    .name = "keygen",
    .group = GROUP_PROVE,
    .operands = "NAME",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "make a key for signing checkpoints",
    .description =
        "Writes a new Ed25519 private key to a file that only its owner can read, and prints the "
        "verifier key. Give the file to workers as --signing-key, and the verifier key to auditors. "
        "NAME appears in every signature, and has no spaces or plus signs. An existing file is "
        "never replaced.",
    .example = "loopseal keygen example.com/audit -o signing.key > verifier.key",
    .options = {options, json_options},
    .run = run,
};
