/* worker/run/pipeline.h: the worker itself, as `run` and `replay` start it. */
#ifndef WORKER_RUN_PIPELINE_H
#define WORKER_RUN_PIPELINE_H

#include "worker/run/shared/settings.h"

/* Works until it is done, or until SIGTERM or SIGINT; *finished says which. */
MUST_CHECK bool pipeline_run(const struct run_settings *settings, bool *finished, struct error *err);

#endif
