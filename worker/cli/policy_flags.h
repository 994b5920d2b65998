/* worker/cli/policy_flags.h: the flags that set an audit's policy. */
#ifndef WORKER_CLI_POLICY_FLAGS_H
#define WORKER_CLI_POLICY_FLAGS_H

#include "core/session/policy.h"
#include "worker/cli/args.h"

extern const struct cli_option policy_options[];

/* Replaces the settings in *policy that were given, and leaves the others. The lists are in `arena`. */
MUST_CHECK bool flags_policy(const struct args *args, struct arena *arena, struct policy *policy,
                             struct error *err);

#endif
