/* Text, and the JSON that is written from it. */
#include <jansson.h>

#include "core/base/byte_scan.h"
#include "core/base/canonical_json.h"
#include "core/base/instant.h"
#include "core/base/text.h"
#include "tests/unit/support/draw.h"
#include "tests/unit/support/trial.h"

static void the_vector_scan_stops_where_the_portable_one_does(void **state)
{
    (void)state;
    for (size_t len = 1; len <= 50; len++) {
        char *text = mem_new(len, 1); /* Exactly as long, so that a sanitizer sees any read beyond it. */
        for (size_t at = 0; at < len; at++) {
            for (int byte = 0; byte < 256; byte++) {
                memset(text, 'a', len);
                text[at] = (char)byte;
                bool plain = byte >= 0x20 && byte <= 0x7e && byte != '"' && byte != '\\';
                assert_int_equal(text_plain_prefix((struct slice){text, len}), plain ? len : at);
                assert_int_equal(block_all_plain((struct slice){text, len}), plain);
                if (len == BLOCK_SIZE)
                    assert_int_equal(block_special(text), block_special_portable(text));
            }
        }
        free(text);
    }
}

static void a_label_of_any_length_is_written_as_a_text_is(void **state)
{
    (void)state;
    for (size_t len = 0; len <= 70; len++) {
        char *text = mem_new(len, 1);
        for (size_t quote_at = 0; quote_at <= len; quote_at++) {
            for (size_t at = 0; at < len; at++)
                text[at] = (char)(at == quote_at ? '"' : '#' + at % 53);
            SCOPED_BUF(label);
            SCOPED_BUF(expected);
            canonical_label(&label, "key", (struct slice){text, len});
            canonical_text(&expected, "key", (struct slice){text, len});
            assert_string_equal(buf_string(&label), buf_string(&expected));
        }
        free(text);
    }
}

static void every_character_decodes_to_what_was_encoded(void **state)
{
    (void)state;
    for (uint32_t point = 0; point <= 0x10ffff; point++) {
        char bytes[4];
        uint32_t decoded;
        size_t width = text_encode(point, bytes);
        assert_int_equal(text_decode((struct slice){bytes, width}, &decoded), width);
        assert_int_equal(decoded, point);
        assert_int_equal(text_is_utf8((struct slice){bytes, width}), !text_is_surrogate(point));
        if (width > 1)
            assert_int_equal(text_decode((struct slice){bytes, width - 1}, &decoded), 0);
    }
}

/* Mostly ASCII, with runs of the bytes at the edges of UTF-8's ranges. */
static struct slice random_bytes(uint64_t *seed, char text[static 64])
{
    static const char edges[] =
        "\x00\x1f\"\\\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5";
    size_t len = draw_below(seed, 64);
    memset(text, 'a', len);
    for (size_t at = draw_below(seed, 60), run = draw_below(seed, 5); at < len && run > 0; at++, run--)
        text[at] = edges[draw_below(seed, sizeof edges - 1)];
    return (struct slice){text, len};
}

static void utf8_is_what_jansson_accepts_and_its_quoted_form_reads_back(void **state)
{
    (void)state;
    SCOPED_BUF(quoted);
    for (uint64_t round = 0, seed = 1; round < 200000; round++) {
        char bytes[64];
        struct slice text = random_bytes(&seed, bytes);
        json_t *expected = json_stringn(text.ptr, text.len);
        assert_int_equal(text_is_utf8(text), expected != NULL);
        if (!expected)
            continue;
        quoted.len = 0;
        canonical_quote(&quoted, text);
        json_t *read = json_loadb(quoted.data, quoted.len, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
        assert_true(json_equal(read, expected));
        json_decref(read);
        json_decref(expected);
    }
}

/* Long texts are escaped in blocks and pieces, whose seams must not show. */
static void a_text_is_quoted_as_its_characters_are_one_by_one(void **state)
{
    (void)state;
    static const char *const characters[] = {"\"", "\n", "\x01", "\x7f", "é", "\xed\xa0\xbd", "😀", "\xff"};
    for (uint64_t round = 0, seed = 1; round < 3000; round++) {
        SCOPED_BUF(text);
        SCOPED_BUF(expected);
        SCOPED_BUF(quoted);
        uint32_t rarity = 1U << draw_below(&seed, 8);
        buf_char(&expected, '"');
        for (uint32_t left = draw_below(&seed, round % 20 ? 80 : 13000); left > 0; left--) {
            const char *one =
                draw_below(&seed, rarity) ? "a" : characters[draw_below(&seed, COUNT_OF(characters))];
            buf_text(&text, one);
            quoted.len = 0;
            canonical_quote(&quoted, slice_of(one));
            buf_bytes(&expected, quoted.data + 1, quoted.len - 2);
        }
        buf_char(&expected, '"');
        buf_free(&quoted);
        text.data = mem_resize(text.data, text.len, 1); /* So that a sanitizer sees any read beyond it. */
        canonical_quote(&quoted, buf_slice(&text));
        assert_true(slice_equal(buf_slice(&quoted), buf_slice(&expected)));
    }
}

static void each_form_of_a_text_treats_awkward_bytes_its_own_way(void **state)
{
    (void)state;
    const struct {
        struct slice text;
        const char *json, *visible, *storable;
    } cases[] = {
        {SLICE(""), "\"\"", "", ""},
        {SLICE("é\"\\/"), "\"é\\\"\\\\/\"", "é\"\\/", "é\"\\/"},
        {SLICE("\b\f\n\r\t"), "\"\\b\\f\\n\\r\\t\"", "\\x08\\x0c\\n\\r\\t", "\b\f\n\r\t"},
        {SLICE("\0\x1b\x7f"), "\"\\u0000\\u001b\x7f\"", "\\x00\\x1b\\x7f", "\xef\xbf\xbd\x1b\x7f"},
        {SLICE("\xed\xa0\xbd"), "\"\\ud83d\"", "\\ud83d", "\xef\xbf\xbd"},
        {SLICE("\xff"), "\"\xef\xbf\xbd\"", "\\xff", "\xef\xbf\xbd"},
        {SLICE("\xc2\x9b\xe2\x80\xa8"), "\"\xc2\x9b\xe2\x80\xa8\"", "\\u009b\\u2028", "\xc2\x9b\xe2\x80\xa8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_BUF(json);
        SCOPED_BUF(visible);
        SCOPED_BUF(storable);
        canonical_quote(&json, cases[i].text);
        text_add_visible(&visible, cases[i].text);
        text_add_storable(&storable, cases[i].text);
        assert_string_equal(buf_string(&json), cases[i].json);
        assert_string_equal(buf_string(&visible), cases[i].visible);
        assert_string_equal(buf_string(&storable), cases[i].storable);
        assert_int_equal(text_is_storable(cases[i].text), slice_equal(cases[i].text, buf_slice(&storable)));
    }
}

static void a_long_text_is_quoted_cut_between_characters(void **state)
{
    (void)state;
    static const char *const characters[] = {"a", "é", "😀", "\xed\xa0\xbd"};
    for (size_t i = 0; i < COUNT_OF(characters); i++) {
        SCOPED_BUF(text);
        for (int n = 0; n < 120; n++) {
            buf_text(&text, characters[i]);
            assert_true(text_is_utf8(slice_of(text_quote(buf_slice(&text)).text)));
        }
        assert_non_null(strstr(text_quote(buf_slice(&text)).text, "…\""));
    }
    assert_string_equal(text_quote(SLICE("a\nb")).text, "\"a\\nb\"");
}

static void integers_are_read_to_their_limits_and_no_further(void **state)
{
    (void)state;
    int64_t value;
    assert_true(text_to_int(SLICE("9223372036854775807"), &value) && value == INT64_MAX);
    assert_true(text_to_int(SLICE("-9223372036854775808"), &value) && value == INT64_MIN);
    static const char *const bad[] = {
        "", "-", "+1", " 1", "1 ", "1.0", "0x1", "9223372036854775808", "-9223372036854775809"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(text_to_int(slice_of(bad[i]), &value));
}

static void commas_place_themselves(void **state)
{
    (void)state;
    SCOPED_BUF(out);
    canonical_open(&out, NULL, '{');
    canonical_text(&out, "a", SLICE("{[:"));
    canonical_list(&out, "b", (struct slices){(struct slice[]){SLICE(""), {0}}, 2});
    canonical_list(&out, "c", (struct slices){0});
    canonical_int(&out, "d", INT64_MIN);
    canonical_int(&out, "e", 0);
    canonical_bool(&out, "f", true);
    canonical_instant(&out, "g", INSTANT_MAX + 1);
    buf_text(&out, "}\n");
    canonical_instant(&out, NULL, 1);
    assert_string_equal(buf_string(&out),
                        "{\"a\":\"{[:\",\"b\":[\"\",null],\"c\":[],\"d\":-9223372036854775808,"
                        "\"e\":0,\"f\":true,\"g\":null}\n\"1970-01-01T00:00:00.001Z\"");
}

static void a_quoted_text_reads_back_and_is_not_taken_for_a_key(void **state)
{
    (void)state;
    const struct slice texts[] = {SLICE(""), SLICE("\\"), SLICE("\0\x01\b\f\n\r\t\x7f"),
                                  SLICE("é\xed\xa0\xbd😀"),
                                  SLICE("a plain run of more than a block,\"k\":\"x\"")};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        SCOPED_BUF(map);
        SCOPED_BUF(read);
        buf_char(&map, '{');
        canonical_text(&map, "a\\\"k", texts[i]);
        assert_null(canonical_find(buf_slice(&map), SLICE("\"k\":\"")).ptr);
        canonical_text(&map, "k", texts[i]);
        struct slice rest = canonical_find(buf_slice(&map), SLICE("\"k\":\""));
        canonical_unquote(&read, rest);
        assert_true(slice_equal(buf_slice(&read), texts[i]));
        /* A damaged row can end anywhere. The copy is exactly as long, for a sanitizer. */
        for (size_t len = 0; len < rest.len; len++) {
            char *cut = memcpy(mem_new(len, 1), rest.ptr, len);
            read.len = 0;
            canonical_unquote(&read, (struct slice){cut, len});
            assert_true(read.len <= len);
            free(cut);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_vector_scan_stops_where_the_portable_one_does),
        cmocka_unit_test(a_label_of_any_length_is_written_as_a_text_is),
        cmocka_unit_test(every_character_decodes_to_what_was_encoded),
        cmocka_unit_test(utf8_is_what_jansson_accepts_and_its_quoted_form_reads_back),
        cmocka_unit_test(a_text_is_quoted_as_its_characters_are_one_by_one),
        cmocka_unit_test(each_form_of_a_text_treats_awkward_bytes_its_own_way),
        cmocka_unit_test(a_long_text_is_quoted_cut_between_characters),
        cmocka_unit_test(integers_are_read_to_their_limits_and_no_further),
        cmocka_unit_test(commas_place_themselves),
        cmocka_unit_test(a_quoted_text_reads_back_and_is_not_taken_for_a_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
