#include "tests/fuzz/oracle.h"

#include "core/base/text.h"
#include "schema/avro/encode.h"

struct decoder *oracle_decoder(void)
{
    static struct decoder *decoder;
    struct error err;
    if (!decoder)
        decoder = decoder_new(&(struct decoder_options){0}, &err);
    return decoder;
}

static void require_label(struct slice text)
{
    REQUIRE(!text.ptr || (text.len > 0 && text.len <= EVENT_MAX_TEXT && text_is_storable(text)));
}

static void require_same_leaf(const struct event *e, const struct buf *value)
{
    SCOPED_ARENA(arena);
    struct event again;
    struct error err;
    REQUIRE(
        decoder_read(oracle_decoder(), &(struct message){.value = buf_slice(value)}, &arena, &again, &err));
    REQUIRE(hash_equal(&again.leaf, &e->leaf) && slice_equal(again.content, e->content));
}

void oracle_accepted(const struct event *e)
{
    const struct slice labels[] = {e->tenant,  e->session_id, e->id,        e->claim, e->type,
                                   e->task_id, e->agent_id,   e->timestamp, e->layer};
    REQUIRE(e->tenant.ptr && e->session_id.ptr);
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        require_label(labels[i]);
    for (size_t i = 0; i < e->refs.count; i++)
        require_label(e->refs.items[i]);
    for (size_t i = 0; i < e->cited_by.count; i++)
        require_label(e->cited_by.items[i]);

    SCOPED_BUF(value);
    event_json(&value, e);
    require_same_leaf(e, &value);
    value.len = 0;
    encode_single_object_header(&value, builtin_fingerprint(builtin_for_event(e)));
    if (encode_event(&value, e))
        require_same_leaf(e, &value);
}

void oracle_rejected(const struct error *err)
{
    REQUIRE(err->code == ERROR_INPUT && err->reject != REJECT_NONE);
    REQUIRE(err->message[0] && text_is_storable(slice_of(err->message)));
}
