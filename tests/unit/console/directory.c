/* Reading people from the files that directories and spreadsheets save. */
#include "base/buf.h"
#include "base/file.h"
#include "import/directory/file.h"
#include "tests/support/test.h"

#include <stdio.h>
#include <string.h>

/* Each person as "email|name|team|project;", with ~ for what the file leaves alone; or the error.
 */
static char *read_bytes(const char *bytes, size_t length)
{
    AUTO_FREE char *path = path_join(test_folder(), "people.csv");
    FILE *file = fopen(path, "w");
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    fclose(file);

    AUTO_ERROR struct error err = {0};
    AUTO(directory_free) struct directory directory = {0};
    if (!directory_read(&directory, path, &err))
        return error_sentence(&err);
    struct buf people = {0};
    const char *email = NULL;
    json_t *person = NULL;
    json_object_foreach (directory.people, email, person) {
        buf_add(&people, email);
        for (const char *const *field = directory_fields; *field; field++)
            buf_printf(&people, "|%s",
                       json_object_get(person, *field) ? json_text(person, *field) : "~");
        buf_add(&people, ";");
    }
    return buf_take(&people);
}

static void each_directorys_form_gives_the_same_people(UNUSED void **state)
{
    static const char *const files[] = {
        "\xef\xbb\xbfStaff list;;\r\n;;\r\nE-MAIL;Full Name;TEAM\r\n"
        " Ann@Example.COM ;Ann Lée;R&D\r\n;;\r\nbo@example.com;Bo Ek;\r\n",

        "userPrincipalName,displayName,surname,mail,givenName,id,department,accountEnabled\n"
        "al@corp.onmicrosoft.com,Ann Lée,Lée,ann@example.com,Ann,1,R&D,True\n"
        "gone@example.com,Gone,,,,2,Sales,False\nbo@example.com,,Ek,,Bo,3,,True\n",

        "version:v1.0\nName [displayName] Required,User name [userPrincipalName] Required,"
        "Block sign in (Yes/No) [accountEnabled] Required,Department [department]\n"
        "Ann Lée,ann@example.com,No,R&D\nGone,gone@example.com,Yes,\nBo Ek,bo@example.com,No,\n",

        "First Name [Required],Last Name [Required],Email Address [Required],"
        "Status [READ ONLY],Recovery Email,Manager Email,Department\n"
        "Ann,Lée,ann@example.com,Active,a@example.org,bo@example.com,R&D\n"
        "Go,Ne,gone@example.com,Suspended,,,\nBo,Ek,bo@example.com,Active,,,\n",

        "Block credential,Department,Display name,User principal name\n"
        "False,R&D,Ann Lée,ann@example.com\nTrue,,Gone,gone@example.com\n"
        "False,,Bo Ek,bo@example.com",

        "Name\tSurname\tEmail\tDept\tStatus\nAnn\tLée\tann@example.com\tR&D\tpart-time\n"
        "Bo\tEk\tbo@example.com\t\t\nAnn\tLée\tANN@example.com\tR&D\t\n",
    };
    for (size_t i = 0; i < COUNT(files); i++)
        assert_made(read_bytes(files[i], strlen(files[i])),
                    "ann@example.com|Ann Lée|R&D|~;bo@example.com|Bo Ek||~;");
}

static void excels_unicode_text_is_read(UNUSED void **state)
{
    AUTO_BUF struct buf wide = {0};
    buf_add(&wide, "\xff\xfe");
    for (const char *c = "Email\tName\r\nzoe@example.com\tZo\xeb\r\n"; *c; c++)
        buf_add_bytes(&wide, (const char[]){*c, 0}, 2);
    assert_made(read_bytes(wide.data, wide.length), "zoe@example.com|Zoë|~|~;");
}

static void a_short_row_clears_nothing_and_a_guarded_cell_is_its_text(UNUSED void **state)
{
    static const char file[] = "email,name,team,project\na@example.com,'=x\n";
    assert_made(read_bytes(file, strlen(file)), "a@example.com|=x|~|~;");
}

static void every_bad_line_is_named_with_its_cause(UNUSED void **state)
{
    AUTO_FREE char *file = xasprintf("Title\n\nemail,name\na@example.com,\"A\nA\"\nnot one,B\n,C\n"
                                     "A@example.com,Other\nd@example.com,%0201d\n",
                                     0);
    AUTO_FREE char *said = read_bytes(file, strlen(file));
    assert_contains(said, "people.csv, line 6: \"not one\" is not an email address");
    assert_contains(said, "line 7: the email is missing");
    assert_contains(said, "line 8: a@example.com is also on line 4, with another name");
    assert_contains(said, "line 9: the name is longer than 200 bytes");

    static const char unclear[] = "mail,accountEnabled\na@example.com,FAUX\n";
    AUTO_FREE char *asked = read_bytes(unclear, strlen(unclear));
    assert_contains(asked, "line 2: accountEnabled is \"FAUX\", and must be true or false");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_directorys_form_gives_the_same_people),
        cmocka_unit_test(excels_unicode_text_is_read),
        cmocka_unit_test(a_short_row_clears_nothing_and_a_guarded_cell_is_its_text),
        cmocka_unit_test(every_bad_line_is_named_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
