/* The drawing of a layer, against the definition of its edges; and what the renderers make of odd ids. */
#include "tests/unit/support/draw.h"
#include "tests/unit/support/trial.h"
#include "worker/view/drawing.h"

enum {
    RECORDS = 10,
    CLAIMS = 3,
    NAMES = RECORDS + CLAIMS, /* Records are r0 to r9, and the claims after them claim:a to claim:c. */
};

struct model {
    bool in_layer[RECORDS];
    uint32_t node[RECORDS];
    bool cites[RECORDS][NAMES];
};

static struct slice name_of(struct trial *t, uint32_t name)
{
    return name < RECORDS ? trial_text(t, "r%u", name) : trial_text(t, "claim:%c", 'a' + name - RECORDS);
}

static uint32_t number_of(struct slice name)
{
    return name.ptr[0] == 'r' ? (uint32_t)(name.ptr[1] - '0') : RECORDS + (uint32_t)(name.ptr[6] - 'a');
}

static struct model random_session(struct trial *t, uint64_t seed)
{
    struct model m = {0};
    for (uint32_t r = 0; r < RECORDS; r++) {
        SCOPED_BUF(id);
        SCOPED_BUF(refs);
        for (uint32_t n = draw_below(&seed, 4); n > 0; n--) {
            uint32_t cited = draw_below(&seed, NAMES);
            m.cites[r][cited] = true;
            buf_printf(&refs, "%s%.*s", refs.len ? " " : "", SLICE_ARG(name_of(t, cited)));
        }
        buf_add(&id, name_of(t, r));
        struct event e = trial_record(t, buf_string(&id), buf_string(&refs));
        m.in_layer[r] = draw_below(&seed, 3) > 0;
        m.node[r] = draw_below(&seed, 2) ? r : RECORDS + draw_below(&seed, CLAIMS);
        e.layer = m.in_layer[r] ? SLICE("user") : SLICE("agent");
        if (m.node[r] != r)
            e.claim = slice_from(name_of(t, m.node[r]), CLAIM_PREFIX.len);
        trial_apply(t, e);
    }
    return m;
}

/* For each pair of nodes, a bit for each record that makes an edge between them. */
static void expected_edges(const struct model *m, unsigned makers[NAMES][NAMES])
{
    for (uint32_t from = 0; from < RECORDS; from++)
        for (uint32_t to = 0; to < RECORDS; to++) {
            bool cited = m->node[from] == m->node[to] ? from == to && m->cites[from][from]
                                                      : m->cites[from][to] || m->cites[from][m->node[to]];
            if (cited && m->in_layer[from] && m->in_layer[to])
                makers[m->node[from]][m->node[to]] |= 1U << from;
        }
}

static void close_transitively(unsigned reaches[NAMES][NAMES])
{
    for (int via = 0; via < NAMES; via++)
        for (int from = 0; from < NAMES; from++)
            for (int to = 0; to < NAMES; to++)
                reaches[from][to] |= reaches[from][via] && reaches[via][to];
}

static void a_layer_has_exactly_the_edges_and_cycles_between_its_own_entries(void **state)
{
    (void)state;
    size_t cyclic = 0;
    for (unsigned seed = 1; seed <= 2000; seed++) {
        SCOPED_TRIAL(t, policy_default(), seed);
        struct model m = random_session(&t, seed);
        unsigned expected[NAMES][NAMES] = {{0}}, reaches[NAMES][NAMES], drawn[NAMES][NAMES] = {{0}};
        expected_edges(&m, expected);
        memcpy(reaches, expected, sizeof reaches);
        close_transitively(reaches);

        struct drawing d = drawing_of(t.session, SLICE("user"), &t.texts);
        for (const struct drawn_edge *e = d.edges; e < d.edges + d.edge_count; e++) {
            uint32_t from = number_of(d.nodes[e->from].id), to = number_of(d.nodes[e->to].id);
            assert_int_equal(drawn[from][to], 0);
            for (size_t i = 0; i < e->maker_count; i++)
                drawn[from][to] += 1U << number_of(d.members[e->makers[i]].id);
            assert_int_equal(e->cyclic, reaches[to][from] != 0);
            cyclic += e->cyclic;
        }
        if (memcmp(drawn, expected, sizeof drawn) != 0)
            fail_msg("seed %u: the edges differ", seed);
        for (uint32_t r = 0; r < RECORDS; r++)
            assert_int_equal(drawing_find(&d, name_of(&t, r)) != NULL, m.in_layer[r]);
    }
    assert_true(cyclic > 1000);
}

static void a_chain_between_records_of_one_claim_is_no_cycle_but_a_forged_one_is(void **state)
{
    (void)state;
    for (int forged = 0; forged <= 1; forged++) {
        SCOPED_TRIAL(t, policy_default(), 1);
        struct event first = trial_record(&t, "r1", ""), second = trial_record(&t, "r2", "");
        first.claim = second.claim = SLICE("a");
        first.hash = second.prev_hash = hash_of("1", 1);
        second.hash = hash_of("2", 1);
        first.prev_hash = forged ? second.hash : (struct hash){{0}};
        trial_apply(&t, first);
        trial_apply(&t, second);
        struct drawing d = drawing_of(t.session, (struct slice){0}, &t.texts);
        assert_int_equal(d.edge_count, 1);
        assert_int_equal(d.edges[0].graph, GRAPH_CHAIN);
        assert_int_equal(d.nodes[0].cyclic, forged);
        assert_int_equal(drawing_focus(&d, &(struct focus){.no_chain = true}, &t.texts).edge_count, forged);
    }
}

static void no_id_acts_as_syntax(void **state)
{
    (void)state;
    static const struct {
        const char *id, *dot, *mermaid;
    } cases[] = {
        {"step-1.a", "\"step-1.a\"", "\"step-1.a\""},
        {"a\"]\\N", "\"a\\\"]\\\\N\"", "\"a#34;#93;#92;N\""},
        {"<b>&lt;", "\"<b>&amp;lt;\"", "\"#60;b#62;#38;lt#59;\""},
        {"`_x_`", "\"`_x_`\"", "\"#96;#95;x#95;#96;\""},
        {"direction LR", "\"direction LR\"", "\"direction#32;LR\""},
        {"fa:fa-car", "\"fa:fa-car\"", "\"fa#58;fa-car\""},
        {"a\xc2\x9b", "\"a\\\\u009b\"", "\"a#92;u009b\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_TRIAL(t, policy_default(), 1);
        struct event e = trial_record(&t, cases[i].id, "");
        e.type = SLICE("decision");
        trial_apply(&t, e);
        struct drawing d = drawing_of(t.session, (struct slice){0}, &t.texts);
        SCOPED_BUF(dot);
        SCOPED_BUF(mermaid);
        drawing_render(&dot, &d, DRAWING_DOT);
        drawing_render(&mermaid, &d, DRAWING_MERMAID);
        if (!strstr(buf_string(&dot), cases[i].dot) || !strstr(buf_string(&mermaid), cases[i].mermaid))
            fail_msg("case %zu:\n%s%s", i, dot.data, mermaid.data);
    }
}

static void a_layer_without_entries_is_an_empty_drawing(void **state)
{
    (void)state;
    SCOPED_TRIAL(t, policy_default(), 1);
    trial_apply(&t, trial_record(&t, "r1", "r1"));
    struct drawing d = drawing_of(t.session, SLICE("other"), &t.texts);
    d = drawing_focus(&d, &(struct focus){.cycles = true, .radius = 1}, &t.texts);
    SCOPED_BUF(json);
    drawing_render(&json, &d, DRAWING_JSON);
    assert_non_null(strstr(buf_string(&json), "\"nodes\":[],\"edges\":[],\"omitted_nodes\":0}\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_layer_has_exactly_the_edges_and_cycles_between_its_own_entries),
        cmocka_unit_test(a_chain_between_records_of_one_claim_is_no_cycle_but_a_forged_one_is),
        cmocka_unit_test(no_id_acts_as_syntax),
        cmocka_unit_test(a_layer_without_entries_is_an_empty_drawing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
