/* worker/cli/ledger_flags.h: the keys and checkpoints that a command's flags name. */
#ifndef WORKER_CLI_LEDGER_FLAGS_H
#define WORKER_CLI_LEDGER_FLAGS_H

#include "core/merkle/checkpoint.h"
#include "worker/cli/args.h"
#include "worker/run/ledger/ledger_writer.h"

extern const struct option verifier_options[]; /* --key */

extern const struct option ledger_options[]; /* --signing-key */

/* Sets all but the topic. The key is in `arena`. */
MUST_CHECK bool flags_ledger(const struct args *args, struct arena *arena, struct ledger_settings *out,
                             struct error *err);

MUST_CHECK bool keys_read_signer(const char *path, struct signer *out, struct error *err);
/* Reads each --key, which is a verifier key or a file with one on each line. The list is in `arena`. */
MUST_CHECK bool keys_read_verifiers(const struct args *args, struct arena *arena, struct verifiers *out,
                                    struct error *err);

/* Reads a checkpoint that someone kept in a file, into `arena`. Checks no signature. */
MUST_CHECK bool keys_read_checkpoint(const char *path, struct arena *arena, struct checkpoint *out,
                                     struct error *err);

#endif
