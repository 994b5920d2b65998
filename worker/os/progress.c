#include "worker/os/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/base/buf.h"
#include "worker/os/system.h"

enum {
    FIRST_DRAW_MS = 500,
    REDRAW_MS = 100,
    BAR_WIDTH = 24,
};

static struct {
    bool active, visible;
    const char *noun;
    uint64_t total;
    int64_t started, next_draw;
} bar;

void progress_start(const char *noun, uint64_t total)
{
    const char *terminal = getenv("TERM");
    bar.active = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    bar.noun = noun;
    bar.total = total;
    bar.started = system_ms();
    bar.next_draw = bar.started + FIRST_DRAW_MS;
}

static void draw(uint64_t done, uint64_t count, double seconds)
{
    SCOPED_BUF(line);
    double part = done < bar.total ? (double)done / (double)bar.total : 1;
    if (bar.total) {
        buf_char(&line, '[');
        for (int i = 0; i < BAR_WIDTH; i++)
            buf_char(&line, i < (int)(part * BAR_WIDTH) ? '#' : '.');
        buf_printf(&line, "] %3d%%  ", (int)(part * 100));
    }
    buf_printf(&line, "%" PRIu64 " %s, %.0f/s", count, bar.noun, (double)count / seconds);
    if (part > 0 && part < 1)
        buf_printf(&line, ", %.0f s left", seconds / part - seconds);

    /* A line that wraps cannot be erased. */
    struct winsize size;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 && line.len >= size.ws_col)
        line.len = size.ws_col - 1U;
    (void)fprintf(stderr, "\r%s\033[K\r", buf_string(&line));
    bar.visible = true;
}

void progress_update(uint64_t done, uint64_t count)
{
    if (!bar.active)
        return;
    int64_t now = system_ms();
    if (now < bar.next_draw)
        return;
    bar.next_draw = now + REDRAW_MS;
    draw(done, count, (double)(now - bar.started) / 1000);
}

void progress_hide(void)
{
    if (!bar.visible)
        return;
    (void)fputs("\033[K", stderr);
    bar.visible = false;
}

void progress_stop(void)
{
    progress_hide();
    bar.active = false;
}
