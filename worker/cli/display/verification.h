/* worker/cli/display/verification.h: a verification as the command line shows it. */
#ifndef WORKER_CLI_DISPLAY_VERIFICATION_H
#define WORKER_CLI_DISPLAY_VERIFICATION_H

#include "worker/audit/verify/verify.h"
#include "worker/cli/args.h"

/* Runs verify_stored with a progress bar, and prints each remark and then the totals. The plan's own
 * callbacks are not used. */
enum status display_verification(struct db *db, const struct audit *audit, const struct verify_plan *plan,
                                 bool json, struct error *err);

/* Checks the proof in a file, where "-" is standard input, and prints the result likewise. */
enum status display_proof_check(const char *path, const struct verify_plan *plan, bool json,
                                struct error *err);

#endif
