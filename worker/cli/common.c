#include "worker/cli/common.h"
#include "worker/os/log.h"

const struct cli_option database_options[] = {
    {.name = "database",
     .letter = 'd',
     .value = "CONNINFO",
     .help = "a libpq connection string, URI or database name; the PG* variables work too"},
    {.name = "audit",
     .letter = 'G',
     .value = "NAME",
     .fallback = "loopseal",
     .help = "the audit: its consumer group and its PostgreSQL schema"},
    {0},
};

const struct cli_option json_options[] = {
    {.name = "json", .help = "print JSON Lines"},
    {0},
};

const struct cli_option tenant_options[] = {
    {.name = "tenant", .value = "NAME", .fallback = "default", .help = "the tenant"},
    {0},
};

const struct cli_option log_options[] = {
    {.name = "log-format", .value = "text|json", .fallback = "text", .help = "the form of log lines"},
    {.name = "log-level", .value = "LEVEL", .fallback = "info", .help = "debug, info, warning or error"},
    {0},
};

bool flags_log(const struct args *args, struct error *err)
{
    static const char *const formats[] = {"text", "json", NULL};
    int level = LOG_LEVEL_INFO, format = LOG_FORMAT_TEXT;
    if (!args_choice(args, "log-level", log_level_names, &level, err) ||
        !args_choice(args, "log-format", formats, &format, err))
        return false;
    log_configure(level, format);
    return true;
}

struct db_settings flags_database(const struct args *args)
{
    return (struct db_settings){args_text(args, "database"), args_text(args, "audit"), DB_DEFAULT_TIMEOUT_MS};
}

struct db *common_open_audit(const struct args *args, struct arena *arena, struct audit *audit,
                             struct error *err)
{
    return audit_connect(args_text(args, "database"), args_text(args, "audit"), arena, audit, err);
}
