/* The limit that PostgreSQL sets: one binary COPY of the worker's rows, all made beforehand. They come in the
 * order of the table's index, which is the fastest there is, and which no stream can have. */
#include "pg/tables/entry.h"
#include "tests/bench/tool/load.h"
#include "tests/bench/tool/tool.h"
#include "worker/os/system.h"

enum {
    CHUNK_ROWS = 256,
    CHUNKS_A_REPORT = 32,
};

void command_copy(char **words)
{
    VEC(struct buf) chunks = {0};
    SCOPED_BUF(scratch);
    struct load *load = load_new((struct load_plan){number_of(words[2]), 1, USUAL_CYCLE_EVERY, 0});
    int64_t now = system_now(), rows = 0;
    for (struct load_item *item; (item = load_next(load)); rows++) {
        if (rows % CHUNK_ROWS == 0)
            VEC_PUSH(chunks, (struct buf){0});
        item->event.leaf = event_leaf(&item->event, &scratch);
        struct entry place = {
            .session = item->session + 1, .position = item->position, .origin = {0, rows, now}};
        entry_write(&chunks.items[chunks.count - 1], &place, &item->event, true);
    }
    load_free(load);

    struct error err;
    struct db *db = db_new(words[0], words[1], "bench", &err);
    bool ok = db && db_begin(db, DB_WRITE, &err) && entry_copy_start(db, &err);
    for (size_t i = 0; ok && i < chunks.count; i++) {
        if (i % CHUNKS_A_REPORT == 0)
            report_progress(i * CHUNK_ROWS);
        ok = db_copy_send(db, &chunks.items[i], &err);
    }
    if (!ok || !db_copy_finish(db, &err) || !db_commit(db, &err))
        die("%s", err.message);
    report_progress((uint64_t)rows);

    db_free(db);
    for (size_t i = 0; i < chunks.count; i++)
        buf_free(&chunks.items[i]);
    free(chunks.items);
}
