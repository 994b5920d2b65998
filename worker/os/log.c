#include "worker/os/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/base/canonical_json.h"
#include "core/base/instant.h"
#include "core/base/text.h"
#include "worker/os/system.h"

const struct option log_options[] = {
    {.name = "log-format", .value = "text|json", .fallback = "text", .help = "the form of log lines"},
    {.name = "log-level", .value = "LEVEL", .fallback = "info", .help = "debug, info, warning or error"},
    {0},
};

enum format {
    FORMAT_PLAIN = -1,
    FORMAT_TEXT,
    FORMAT_JSON,
};

static const char *const format_names[] = {"text", "json", NULL};
static const char *const level_names[] = {"debug", "info", "warning", "error", NULL};

/* Written before any thread starts. */
static int line_format = FORMAT_PLAIN;
static int lowest_level = LOG_LEVEL_INFO;

bool log_configure(const struct args *args, struct error *err)
{
    return args_choice(args, "log-level", level_names, &lowest_level, err) &&
           args_choice(args, "log-format", format_names, &line_format, err);
}

static void add_line(struct buf *line, enum log_level level, struct slice message)
{
    if (line_format == FORMAT_JSON) {
        canonical_open(line, NULL, '{');
        canonical_instant(line, "time", system_now());
        canonical_text(line, "level", slice_of(level_names[level]));
        canonical_text(line, "message", message);
        buf_char(line, '}');
    } else {
        if (line_format == FORMAT_TEXT)
            buf_printf(line, "%s %s: ", instant_text(system_now()).text, level_names[level]);
        else
            buf_text(line, level == LOG_LEVEL_WARNING ? "loopseal: warning: " : "loopseal: ");
        buf_add(line, message);
    }
    buf_char(line, '\n');
}

void log_at(enum log_level level, const char *format, ...)
{
    if ((int)level < lowest_level)
        return;
    char message[2048];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(message, sizeof message, format, args);
    va_end(args);

    SCOPED_BUF(visible);
    SCOPED_BUF(line);
    text_add_visible(&visible, slice_of(message));
    add_line(&line, level, buf_slice(&visible));
    (void)fwrite(line.data, 1, line.len, stderr);
}
