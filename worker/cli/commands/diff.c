/* worker/cli/commands/diff.c: what two audits say differently. */
#include "worker/audit/diff/compare.h"
#include "worker/cli/common.h"

static enum status run(const struct args *args, struct error *err)
{
    const struct compare_options options = {.conninfo = args_text(args, "database"),
                                            .first = args_operand(args, 0),
                                            .second = args_operand(args, 1),
                                            .json = args_switch(args, "json")};
    return compare_audits(&options, err);
}

const struct command command_diff = {
    .name = "diff",
    .group = GROUP_PROVE,
    .operands = "A B",
    .min_operands = 2,
    .max_operands = 2,
    .summary = "compare two audits",
    .description =
        "Lists the sessions that one audit is missing, those whose entries or seals differ, and the advisories "
        "that B gained or lost. Both audits are in the database of -d; -G is not used.\n\n"
        "A session cut by retention, compaction or a replay's start is listed as incomplete, and a split one "
        "with the same root as reordered. Neither counts as a difference. The exit status is 1 if there is one.",
    .example = "loopseal diff loopseal recheck",
    .options = {database_options, json_options},
    .run = run,
};
