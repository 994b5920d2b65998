#include "worker/cli/display/words.h"

#include <inttypes.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "core/base/instant.h"
#include "core/base/text.h"
#include "worker/os/system.h"

size_t words_line_width(void)
{
    static size_t width;
    if (!width) {
        struct winsize size = {0};
        width = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col >= 40 ? size.ws_col : 120;
    }
    return width < WORDS_MAX_LINE ? width : WORDS_MAX_LINE;
}

/* Takes the first character off a non-empty text, and gives its width. */
static struct slice take_character(struct slice *text, size_t *width)
{
    uint32_t point;
    size_t bytes = text_decode(*text, &point);
    struct slice character = {text->ptr, bytes ? bytes : 1};
    *text = slice_from(*text, character.len);
    *width = 1;
    if (bytes > 1) {
        locale_t before = uselocale(system_utf8_locale());
        int columns = wcwidth((wchar_t)point);
        uselocale(before);
        *width = columns < 0 ? 1 : (size_t)columns;
    }
    return character;
}

bool words_flatten(struct buf *out, struct slice text, size_t max)
{
    bool gap = false;
    for (size_t count = 0, width; text.len && count < max;) {
        struct slice character = take_character(&text, &width);
        char c = character.ptr[0];
        if (c == ' ' || c == '\n' || c == '\t' || c == '\r') {
            gap = count > 0;
            continue;
        }
        buf_text(out, gap ? " " : "");
        text_add_visible(out, character);
        count += 1 + gap;
        gap = false;
    }
    return text.len == 0;
}

size_t words_width(struct slice visible)
{
    size_t total = 0;
    for (size_t width; visible.len; total += width)
        take_character(&visible, &width);
    return total;
}

/* The length of the longest prefix that fits. */
static size_t fitting(struct slice visible, size_t room)
{
    size_t len = 0;
    for (size_t width; visible.len; room -= width) {
        size_t bytes = take_character(&visible, &width).len;
        if (width > room)
            break;
        len += bytes;
    }
    return len;
}

void words_cut(struct buf *out, struct slice visible, size_t width)
{
    bool fits = fitting(visible, width) == visible.len;
    buf_bytes(out, visible.ptr, fits ? visible.len : fitting(visible, width - 1));
    buf_text(out, fits ? "" : "…");
}

static void wrap(struct buf *out, struct slice visible, const char *margin)
{
    size_t room = words_line_width() - words_width(slice_of(margin));
    do {
        size_t len = fitting(visible, room);
        const char *space = len < visible.len ? memrchr(visible.ptr, ' ', len + 1) : NULL;
        if (space)
            len = (size_t)(space - visible.ptr);
        buf_printf(out, "%s%.*s\n", margin, (int)len, visible.ptr);
        visible = slice_from(visible, len + (space != NULL));
    } while (visible.len);
}

void words_quote(struct buf *out, struct slice text, const char *margin, size_t max)
{
    SCOPED_BUF(line);
    if (max) {
        if (!words_flatten(&line, text, max))
            buf_text(&line, "…");
        wrap(out, buf_slice(&line), margin);
        return;
    }
    while (text.len) {
        const char *end = memchr(text.ptr, '\n', text.len);
        size_t len = end ? (size_t)(end - text.ptr) : text.len;
        line.len = 0;
        text_add_visible(&line, (struct slice){text.ptr, len});
        wrap(out, buf_slice(&line), margin);
        text = slice_from(text, len + (end != NULL));
    }
}

void words_list(struct buf *out, struct slices items, size_t max)
{
    for (size_t i = 0; i < items.count && i < max; i++) {
        buf_text(out, i ? ", " : "");
        text_add_visible(out, items.items[i]);
    }
    if (items.count > max)
        buf_printf(out, " and %zu more", items.count - max);
}

void words_count(struct buf *out, int64_t count, const char *one, const char *many)
{
    buf_printf(out, "%" PRId64 " %s", count, count == 1 ? one : many);
}

void words_instant(struct buf *out, int64_t instant)
{
    buf_printf(out, "%.19sZ", instant_text(instant).text);
}
