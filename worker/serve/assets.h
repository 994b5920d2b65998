/* worker/serve/assets.h: the files of the page, built into the program. They hold nothing of any audit. */
#ifndef WORKER_SERVE_ASSETS_H
#define WORKER_SERVE_ASSETS_H

#include "core/base/slice.h"

/* The file at a URL's path, and its media type. Absent if there is none. */
struct slice asset_find(const char *path, const char **content_type);

#endif
