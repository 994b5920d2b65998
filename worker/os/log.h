/* worker/os/log.h: diagnostics on standard error, one line each. Thread-safe.
 *
 * Every line is made safe for a terminal. Keep secrets and prose out of it. */
#ifndef WORKER_OS_LOG_H
#define WORKER_OS_LOG_H

#include "worker/cli/args.h"

enum log_level {
    LOG_LEVEL_DEBUG,
    LOG_LEVEL_INFO,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_ERROR,
};

/* --log-format and --log-level, for commands that keep running. Their lines carry the time; those of other
 * commands are plain "loopseal: ..." lines. */
extern const struct option log_options[];
MUST_CHECK bool log_configure(const struct args *args, struct error *err);

__attribute__((format(printf, 2, 3))) void log_at(enum log_level level, const char *format, ...);
#define log_debug(...) log_at(LOG_LEVEL_DEBUG, __VA_ARGS__)
#define log_info(...) log_at(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_warning(...) log_at(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_error(...) log_at(LOG_LEVEL_ERROR, __VA_ARGS__)

#endif
