/* A drawing as DOT, Mermaid or JSON. In the first two, nodes are numbered and ids are only labels. */
#include "core/base/canonical_json.h"
#include "core/base/text.h"
#include "worker/view/drawing.h"

enum {
    LABEL_MAX_IDS = 3,
};

#define CYCLE_LINE "#c62828"
#define CYCLE_FILL "#fdecea"
#define FAINT_LINE "#9e9e9e"
#define FAINT_FILL "#f2f2f2"
#define FAINT_TEXT "#616161"

const char *const drawing_formats[] = {"dot", "mermaid", "json", NULL};

const char *drawing_reach_name(enum reach reach)
{
    static const char *const names[] = {"action", "by_design", "profile_delivered", "dead"};
    return names[reach];
}

static bool is_claim(const struct drawn_node *node)
{
    return slice_starts(node->id, CLAIM_PREFIX);
}

static bool is_rule(const struct drawn_node *node)
{
    return slice_starts(node->id, RULE_PREFIX);
}

typedef void escape_fn(struct buf *out, struct slice visible);

/* Graphviz reads backslash sequences and HTML entities within a quoted label. */
static void dot_escape(struct buf *out, struct slice visible)
{
    for (size_t i = 0; i < visible.len; i++) {
        char c = visible.ptr[i];
        if (c == '"' || c == '\\')
            buf_char(out, '\\');
        buf_char(out, c);
        if (c == '&')
            buf_text(out, "amp;");
    }
}

static bool is_word_byte(char c)
{
    return (unsigned char)c >= 0x80 || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* Even within quotes, Mermaid reads HTML, Markdown, "fa:fa-" icons and "direction LR". Only words and the
 * marks that join them are written as they are; the rest become entity codes. */
static void mermaid_escape(struct buf *out, struct slice visible)
{
    static const char keyword[] = "direction";
    const size_t keyword_len = sizeof keyword - 1;
    for (size_t i = 0; i < visible.len; i++) {
        char c = visible.ptr[i];
        bool joins = i > 0 && i + 1 < visible.len && is_word_byte(visible.ptr[i - 1]) &&
                     is_word_byte(visible.ptr[i + 1]) && strchr(" -_.:/", c);
        bool acts = slice_starts(slice_from(visible, i), SLICE(":fa-")) ||
                    (i >= keyword_len && memcmp(visible.ptr + i - keyword_len, keyword, keyword_len) == 0);
        if (is_word_byte(c) || (joins && !acts))
            buf_char(out, c);
        else
            buf_printf(out, "#%d;", c);
    }
}

static void add_id(struct buf *out, struct slice id, escape_fn *escape)
{
    SCOPED_BUF(visible);
    text_add_visible(&visible, id);
    escape(out, buf_slice(&visible));
}

static void add_ids(struct buf *out, const struct drawing *d, const uint32_t *members, size_t count,
                    escape_fn *escape)
{
    for (size_t i = 0; i < count && i < LABEL_MAX_IDS; i++) {
        buf_text(out, i ? ", " : "");
        add_id(out, d->members[members[i]].id, escape);
    }
    if (count > LABEL_MAX_IDS)
        buf_printf(out, " and %zu more", count - LABEL_MAX_IDS);
}

/* Words as well as colours say what a node is, for those who cannot tell the colours apart. */
static void add_label(struct buf *out, const struct drawing *d, const struct drawn_node *node,
                      escape_fn *escape, const char *line_break)
{
    add_id(out, node->id, escape);
    if (is_claim(node)) {
        buf_text(out, line_break);
        add_ids(out, d, node->members, node->member_count, escape);
    }
    if (node->reach == REACH_DEAD || node->reach == REACH_PROFILE)
        buf_printf(out, "%s(%s)", line_break, node->reach == REACH_DEAD ? "dead" : "profile");
}

/* Where the citing node has one member, it is plain who made the edge. */
static bool needs_makers(const struct drawing *d, const struct drawn_edge *e)
{
    return d->nodes[e->from].member_count > 1;
}

static void dot_node(struct buf *out, const struct drawing *d, size_t number)
{
    const struct drawn_node *node = &d->nodes[number];
    buf_printf(out, "  n%zu [label=\"", number);
    add_label(out, d, node, dot_escape, "\\n");
    buf_text(out, is_claim(node) ? "\", shape=ellipse" : is_rule(node) ? "\", shape=hexagon" : "\"");
    if (node->cyclic)
        buf_text(out, ", color=\"" CYCLE_LINE "\", fillcolor=\"" CYCLE_FILL "\", penwidth=2");
    else if (node->reach == REACH_DEAD)
        buf_text(out,
                 ", color=\"" FAINT_LINE "\", fillcolor=\"" FAINT_FILL "\", fontcolor=\"" FAINT_TEXT "\"");
    buf_text(out, "];\n");
}

static void dot_edge(struct buf *out, const struct drawing *d, const struct drawn_edge *e)
{
    const char *colour = e->cyclic ? CYCLE_LINE : e->graph == GRAPH_CHAIN ? FAINT_LINE : "black";
    buf_printf(out, "  n%u -> n%u [color=\"%s\"", e->from, e->to, colour);
    if (e->cyclic)
        buf_text(out, ", penwidth=2");
    if (e->graph == GRAPH_CHAIN)
        buf_text(out, ", style=dashed");
    if (needs_makers(d, e)) {
        buf_text(out, ", label=\" ");
        add_ids(out, d, e->makers, e->maker_count, dot_escape);
        buf_char(out, '"');
    }
    buf_text(out, "];\n");
}

static void render_dot(struct buf *out, const struct drawing *d)
{
    buf_text(out, "digraph session {\n  label=\"");
    add_id(out, d->session_id, dot_escape);
    if (d->omitted_nodes)
        buf_printf(out, " (%zu of %zu nodes)", d->node_count, d->node_count + d->omitted_nodes);
    buf_text(out, "\";\n  labelloc=t;\n  fontname=\"Helvetica\";\n"
                  "  node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=\"Helvetica\"];\n"
                  "  edge [fontname=\"Helvetica\", fontsize=10];\n");
    for (size_t i = 0; i < d->node_count; i++)
        dot_node(out, d, i);
    for (size_t i = 0; i < d->edge_count; i++)
        dot_edge(out, d, &d->edges[i]);
    buf_text(out, "}\n");
}

static void mermaid_node(struct buf *out, const struct drawing *d, size_t number)
{
    const struct drawn_node *node = &d->nodes[number];
    buf_printf(out, "  n%zu%s\"", number, is_claim(node) ? "([" : is_rule(node) ? "{{" : "[");
    add_label(out, d, node, mermaid_escape, "<br>");
    buf_printf(out, "\"%s%s\n",
               is_claim(node)  ? "])"
               : is_rule(node) ? "}}"
                               : "]",
               node->cyclic                ? ":::cyclic"
               : node->reach == REACH_DEAD ? ":::dead"
                                           : "");
}

static void mermaid_edge(struct buf *out, const struct drawing *d, size_t number)
{
    const struct drawn_edge *e = &d->edges[number];
    buf_printf(out, "  n%u %s", e->from, e->graph == GRAPH_CHAIN ? "-.->" : e->cyclic ? "==>" : "-->");
    if (needs_makers(d, e)) {
        buf_text(out, "|\"");
        add_ids(out, d, e->makers, e->maker_count, mermaid_escape);
        buf_text(out, "\"|");
    }
    buf_printf(out, " n%u\n", e->to);
    if (e->cyclic)
        buf_printf(out, "  linkStyle %zu stroke:" CYCLE_LINE "\n", number);
}

static void render_mermaid(struct buf *out, const struct drawing *d)
{
    buf_text(out, "flowchart TD\n");
    if (d->omitted_nodes)
        buf_printf(out, "  %%%% %zu of %zu nodes\n", d->node_count, d->node_count + d->omitted_nodes);
    for (size_t i = 0; i < d->node_count; i++)
        mermaid_node(out, d, i);
    for (size_t i = 0; i < d->edge_count; i++)
        mermaid_edge(out, d, i);
    buf_text(out, "  classDef cyclic fill:" CYCLE_FILL ",stroke:" CYCLE_LINE ",stroke-width:2px,color:#000\n"
                  "  classDef dead fill:" FAINT_FILL ",stroke:" FAINT_LINE ",color:" FAINT_TEXT "\n");
}

static void json_member(struct buf *out, const struct member *m, bool with_reach)
{
    canonical_open(out, NULL, '{');
    canonical_text(out, "id", m->id);
    canonical_int(out, "position", m->position);
    canonical_text(out, "layer", m->layer);
    if (with_reach)
        canonical_text(out, "reach", slice_of(drawing_reach_name(m->reach)));
    buf_char(out, '}');
}

static void json_node(struct buf *out, const struct drawing *d, const struct drawn_node *node)
{
    const char *kind = is_claim(node) ? "claim" : is_rule(node) ? "rule" : "record";
    canonical_open(out, NULL, '{');
    canonical_text(out, "id", node->id);
    canonical_text(out, "kind", slice_of(kind));
    canonical_text(out, "reach", slice_of(drawing_reach_name(node->reach)));
    canonical_bool(out, "cyclic", node->cyclic);
    canonical_open(out, "entries", '[');
    for (size_t i = 0; i < node->member_count; i++)
        json_member(out, &d->members[node->members[i]], true);
    buf_text(out, "]}");
}

static void json_edge(struct buf *out, const struct drawing *d, const struct drawn_edge *e)
{
    canonical_open(out, NULL, '{');
    canonical_text(out, "from", d->nodes[e->from].id);
    canonical_text(out, "to", d->nodes[e->to].id);
    canonical_text(out, "graph", slice_of(graph_kind_name(e->graph)));
    canonical_bool(out, "cyclic", e->cyclic);
    canonical_open(out, "entries", '[');
    for (size_t i = 0; i < e->maker_count; i++)
        canonical_text(out, NULL, d->members[e->makers[i]].id);
    buf_text(out, "]}");
}

static void render_json(struct buf *out, const struct drawing *d)
{
    canonical_open(out, NULL, '{');
    canonical_text(out, "tenant", d->tenant);
    canonical_text(out, "session_id", d->session_id);
    canonical_open(out, "nodes", '[');
    for (size_t i = 0; i < d->node_count; i++)
        json_node(out, d, &d->nodes[i]);
    buf_char(out, ']');
    canonical_open(out, "edges", '[');
    for (size_t i = 0; i < d->edge_count; i++)
        json_edge(out, d, &d->edges[i]);
    buf_char(out, ']');
    canonical_int(out, "omitted_nodes", (int64_t)d->omitted_nodes);
    buf_text(out, "}\n");
}

void drawing_render(struct buf *out, const struct drawing *d, enum drawing_format format)
{
    (format == DRAWING_DOT ? render_dot : format == DRAWING_MERMAID ? render_mermaid : render_json)(out, d);
}

static void json_reach_list(struct buf *out, const struct drawing *d, enum reach reach)
{
    canonical_open(out, drawing_reach_name(reach), '[');
    for (size_t i = 0; i < d->member_count; i++)
        if (d->members[i].reach == reach)
            json_member(out, &d->members[i], false);
    buf_char(out, ']');
}

void drawing_reach_members(struct buf *out, const struct drawing *d)
{
    canonical_text(out, "tenant", d->tenant);
    canonical_text(out, "session_id", d->session_id);
    json_reach_list(out, d, REACH_DEAD);
    json_reach_list(out, d, REACH_PROFILE);
}
