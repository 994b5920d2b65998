#include "worker/cli/policy_flags.h"

#include "core/base/mem.h"
#include "core/base/text.h"

const struct cli_option policy_options[] = {
    {.name = "cycles-per-edge",
     .value = "N",
     .fallback = "1",
     .help = "the most cycles that one new edge reports"},
    {.name = "max-advisories",
     .value = "N",
     .fallback = "100",
     .help = "the most advisories for each check in a session"},
    {.name = "chain-is-citation", .help = "count a record's prev_hash as its last ref"},
    {.name = "action-types",
     .value = "TYPE,...",
     .fallback = "decision",
     .help = "the types of record that reachability starts from"},
    {.name = "action-depth",
     .value = "N",
     .help = "how many edges an action reaches; no limit if not given, or 'none'"},
    {.name = "unreachable-by-design",
     .value = "TYPE,...",
     .fallback = "reflection",
     .help = "the types that never count as unreachable"},
    {.name = "loops", .help = "report an agent that repeats its tool calls or messages"},
    {.name = "loop-repeats",
     .value = "N",
     .fallback = "4",
     .help = "with --loops, how many repeats among the last 10 steps make a loop; 2 to 10"},
    {.name = "loop-exempt",
     .value = "TOOL,...",
     .help = "with --loops, the tools that may repeat, such as one that polls"},
    {0},
};

static bool read_number(const struct args *args, const char *name, int32_t min, int32_t max, int32_t *value,
                        struct error *err)
{
    int64_t number = *value;
    if (args_given(args, name) && !args_int(args, name, min, max, &number, err))
        return false;
    *value = (int32_t)number;
    return true;
}

static bool read_list(const struct args *args, const char *name, struct arena *arena, struct slices *list,
                      struct error *err)
{
    if (!args_given(args, name))
        return true;
    if (!text_is_utf8(slice_of(args_text(args, name))))
        return error_set(err, ERROR_FATAL, "--%s is not UTF-8", name);
    struct slices given = args_list(args, name, arena);
    struct slice *sorted = arena_alloc(arena, given.count, sizeof *sorted);
    memcpy(sorted, given.items, given.count * sizeof *sorted);
    *list = slices_sort_unique(sorted, given.count);
    return true;
}

static bool read_loops(const struct args *args, struct arena *arena, struct policy *policy, struct error *err)
{
    if (args_switch(args, "loops") && !policy->loop_repeats)
        policy->loop_repeats = POLICY_DEFAULT_LOOP_REPEATS;
    if (!policy->loop_repeats && (args_given(args, "loop-repeats") || args_given(args, "loop-exempt")))
        return error_set(err, ERROR_FATAL, "--loop-repeats and --loop-exempt need --loops");
    return read_number(args, "loop-repeats", POLICY_MIN_LOOP_REPEATS, LOOP_WINDOW_STEPS,
                       &policy->loop_repeats, err) &&
           read_list(args, "loop-exempt", arena, &policy->loop_exempt, err);
}

bool flags_policy(const struct args *args, struct arena *arena, struct policy *policy, struct error *err)
{
    policy->chain_is_citation |= args_switch(args, "chain-is-citation");
    if (slice_equal(slice_of(args_text(args, "action-depth")), SLICE("none")))
        policy->action_depth = POLICY_NO_DEPTH_LIMIT;
    else if (!read_number(args, "action-depth", 0, INT32_MAX, &policy->action_depth, err))
        return false;
    return read_number(args, "cycles-per-edge", 1, INT32_MAX, &policy->cycles_per_edge, err) &&
           read_number(args, "max-advisories", 1, INT32_MAX, &policy->max_advisories, err) &&
           read_list(args, "action-types", arena, &policy->action_types, err) &&
           read_list(args, "unreachable-by-design", arena, &policy->unreachable_by_design, err) &&
           read_loops(args, arena, policy, err);
}
