#include "worker/serve/assets.h"

#include "core/base/embed.h"

/* mk/web.mk lists each file of the page as ASSET(identifier, "path"). */
#define ASSET(name, path) EMBED(asset_##name, "worker/serve/page/" path);
#include "assets.inc"
#undef ASSET

static const struct {
    const char *path, *start, *end;
} assets[] = {
#define ASSET(name, path) {"/" path, asset_##name##_start, asset_##name##_end},
#include "assets.inc"
#undef ASSET
};

static const char *type_of(const char *path)
{
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < COUNT_OF(types); i++)
        if (strcmp(ending, types[i][0]) == 0)
            return types[i][1];
    return "text/plain; charset=utf-8";
}

struct slice asset_find(const char *path, const char **content_type)
{
    if (strcmp(path, "/") == 0)
        path = "/index.html";
    for (size_t i = 0; i < COUNT_OF(assets); i++)
        if (strcmp(path, assets[i].path) == 0) {
            *content_type = type_of(path);
            return (struct slice){assets[i].start, (size_t)(assets[i].end - assets[i].start)};
        }
    return (struct slice){0};
}
