#include "base/tabular/records.h"

#include "base/buf.h"
#include "base/file.h"
#include "tests/support/test.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum {
    EMAIL,
    NAME
};

static const struct heading people[] = {
    [EMAIL] = {"email|email address", .required = true},
    [NAME] = {.names = "full name|name"},
};

static char *save(const char *mode, const char *bytes, size_t length)
{
    char *path = path_join(test_folder(), "people.csv");
    gzFile file = gzopen(path, mode);
    assert_int_equal(gzwrite(file, bytes, (unsigned)length), length);
    assert_int_equal(gzclose(file), Z_OK);
    return path;
}

/* "line:email:name " for each row, and then the cause of an error. */
static char *read_path(const char *path)
{
    static const struct layout layout = {people, COUNT(people)};
    AUTO_ERROR struct error err = {0};
    struct buf seen = {0};
    struct input *input = input_open(path, &err);
    struct records *records = input ? records_open(input, &layout, 1, &err) : NULL;
    while (records && records_next(records, &err) == RECORD_READ)
        buf_printf(&seen, "%" PRId64 ":%s:%s ", records_line(records), records_cell(records, EMAIL),
                   records_cell(records, NAME));
    if (err.code)
        buf_add(&seen, strstr(err.cause, "people.csv"));
    records_close(records);
    input_close(input);
    return buf_take(&seen);
}

static char *read_bytes(const char *bytes, size_t length)
{
    AUTO_FREE char *path = save("wT", bytes, length);
    return read_path(path);
}

#define READ(literal) read_bytes(literal, sizeof(literal) - 1)

static void every_way_of_saving_gives_the_same_cells(UNUSED void **state)
{
    assert_made(READ("email,name\na@x,Ann\n"), "2:a@x:Ann ");
    assert_made(READ("\xef\xbb\xbf\"Name\";\"E-Mail Address\"\r\nAnn;a@x"), "2:a@x:Ann ");
    assert_made(READ("EMAIL (work)\tx\tNAME\ra@x\t\t Ann\xc2\xa0\r"), "2:a@x:Ann ");
    assert_made(READ("email,name,,\na@x,Ann,,\n,,,\n"), "2:a@x:Ann ");
    assert_made(READ("\xff\xfe"
                     "e\0m\0a\0i\0l\0\n\0\xb1\x03"),
                "2:α: ");
    assert_made(READ("\xfe\xff\0e\0m\0a\0i\0l\0\n\x03\xb1"), "2:α: ");
}

static void lines_are_counted_through_titles_gaps_and_quotes(UNUSED void **state)
{
    assert_made(READ("sep=;\r\nStaff, \"all\", 2026\r\n\r\nemail;name\r\n\r\na@x;\"A\r\nB\"\r\n"
                     "email;name\r\nb@x;Roe, 13\" Air\r\n"),
                "6:a@x:A\r\nB 9:b@x:Roe, 13\" Air ");
}

static void the_best_spelling_wins_and_twins_are_refused(UNUSED void **state)
{
    assert_made(READ("name,email,full_name\nA,a@x,Ann\n"), "2:a@x:Ann ");
    assert_made(READ("email,name,Email\n"), "people.csv, line 1: columns 1 and 3 are both 'email'");
}

static void a_fault_is_named_with_its_line(UNUSED void **state)
{
    assert_made(READ(""), "people.csv is empty");
    assert_made(READ("a@x,Ann\n"), "people.csv has no header row with columns that are known");
    assert_made(READ("Staff\nname,team\n"), "people.csv, line 2: the header has no column 'email'");
    assert_made(READ("email,name\na@x,Roe, Ann\n"),
                "people.csv, line 2: the row has 3 cells, but the header names 2");
    assert_made(READ("email,name\na@x,\"Ann\nb@x,\"Bo\"\n"),
                "people.csv, line 2: a cell opens a quote and does not end with one");
    assert_made(READ("email,name\na@x,\"Ann\n"),
                "people.csv, line 2: a cell opens a quote and does not end with one");
    assert_made(READ("email,name\na@x,Ren\xe9\n"), "people.csv, line 2: 'Ren\xe9' is not UTF-8");
    assert_made(READ("email\na\0b\n"),
                "people.csv, line 2: this is not text: it holds a zero byte");
    assert_made(READ("PK\3\4"), "people.csv is a workbook or a zip archive, not text");
}

static void a_long_gzip_file_is_read_whole_or_refused(UNUSED void **state)
{
    AUTO_BUF struct buf text = {0};
    buf_add_bytes(&text,
                  "\xff\xfe"
                  "e\0m\0a\0i\0l\0\n\0",
                  14);
    AUTO_BUF struct buf expected = {0};
    for (int line = 2; line < 40000; line++) {
        /* Six bytes a row, so that blocks end inside the surrogate pair too. */
        buf_add_bytes(&text, "\x3d\xd8\x00\xde\n\0", 6);
        buf_printf(&expected, "%d:😀: ", line);
    }
    AUTO_FREE char *path = save("w", text.data, text.length);
    assert_made(read_path(path), expected.data);

    assert_int_equal(truncate(path, 200), 0);
    AUTO_FREE char *seen = read_path(path);
    assert_contains(seen, "people.csv is a gzip file that is cut short or damaged");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_gives_the_same_cells),
        cmocka_unit_test(lines_are_counted_through_titles_gaps_and_quotes),
        cmocka_unit_test(the_best_spelling_wins_and_twins_are_refused),
        cmocka_unit_test(a_fault_is_named_with_its_line),
        cmocka_unit_test(a_long_gzip_file_is_read_whole_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
