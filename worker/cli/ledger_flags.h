/* worker/cli/files/keys.h: the keys and checkpoints that a command's flags name. */
#ifndef WORKER_CLI_FILES_KEYS_H
#define WORKER_CLI_FILES_KEYS_H

#include "core/merkle/checkpoint.h"
#include "worker/cli/args.h"

extern const struct option verifier_options[]; /* --key */

MUST_CHECK bool keys_read_signer(const char *path, struct signer *out, struct error *err);
/* Reads each --key, which is a verifier key or a file with one on each line. The list is in `arena`. */
MUST_CHECK bool keys_read_verifiers(const struct args *args, struct arena *arena, struct verifiers *out,
                                    struct error *err);

/* Reads a checkpoint that someone kept in a file, into `arena`. Checks no signature. */
MUST_CHECK bool keys_read_checkpoint(const char *path, struct arena *arena, struct checkpoint *out,
                                     struct error *err);

#endif
