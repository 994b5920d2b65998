/* worker/cli/ledger_flags.h: the keys and checkpoints that a command's flags name. */
#ifndef WORKER_CLI_LEDGER_FLAGS_H
#define WORKER_CLI_LEDGER_FLAGS_H

#include "core/merkle/checkpoint.h"
#include "worker/cli/args.h"
#include "worker/run/ledger/ledger_writer.h"

extern const struct cli_option ledger_options[];   /* --signing-key */
extern const struct cli_option origin_options[];   /* --origin and --witness. A replay must not share them. */
extern const struct cli_option verifier_options[]; /* --key and --origin */
extern const struct cli_option quorum_options[];   /* --witness-key and --witness-quorum */

/* Sets all but the topic. The keys are in `arena`. */
MUST_CHECK bool flags_ledger(const struct args *args, struct arena *arena, struct ledger_settings *out,
                             struct error *err);
/* Checks --origin as the name of a new ledger. *origin is NULL without it. */
MUST_CHECK bool flags_origin(const struct args *args, const char **origin, struct error *err);
/* Reads verifier_options and quorum_options, with the lists in `arena`. */
MUST_CHECK bool flags_trust(const struct args *args, struct arena *arena, struct trust *out,
                            struct error *err);

MUST_CHECK bool keys_read_signer(const char *path, struct signer *out, struct error *err);
/* Reads a checkpoint that someone kept in a file, into `arena`. Checks no signature. */
MUST_CHECK bool keys_read_checkpoint(const char *path, struct arena *arena, struct checkpoint *out,
                                     struct error *err);

#endif
