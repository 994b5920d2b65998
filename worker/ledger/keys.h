/* worker/ledger/keys.h: the keys that a command's flags name. */
#ifndef WORKER_LEDGER_KEYS_H
#define WORKER_LEDGER_KEYS_H

#include "core/note.h"
#include "worker/cli/args.h"

extern const struct option verifier_options[]; /* --key */

MUST_CHECK bool keys_read_signer(const char *path, struct signer *out, struct error *err);
/* Reads each --key, which is a verifier key or a file with one on each line. The list is in `arena`. */
MUST_CHECK bool keys_read_verifiers(const struct args *args, struct arena *arena, struct verifiers *out,
                                    struct error *err);

#endif
