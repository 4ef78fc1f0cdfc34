#include "base/fold.h"

#include "tests/support/test.h"

static void case_accents_and_form_fold_away(UNUSED void **state)
{
    assert_made(fold("Παπαδόπουλος"), "παπαδοπουλοσ");
    assert_made(fold("ΠΑΠΑΔΟΠΟΥΛΟΣ"), "παπαδοπουλοσ");
    assert_made(fold("José Jose\u0301"), "jose jose");
    assert_made(fold("Straße Søren Łukasz İpek"), "strasse soren lukasz ipek");
    assert_made(fold("ＭＡＣ ﬁ Maria’s"), "mac fi maria's");
    assert_made(fold("王小明"), "王小明");
    assert_made(fold("A\xff"), "a\ufffd");
    assert_made(fold(""), "");
}

static void words_match_together_and_from_their_start(UNUSED void **state)
{
    assert_true(fold_words_match("device.revoked", "rev"));
    assert_true(fold_words_match("device.revoked", "device rev"));
    assert_false(fold_words_match("device.revoked", "voked"));
    assert_false(fold_words_match("device.revoked", "dev revoked"));
    assert_false(fold_words_match("device.revoked", "device.revoked.twice"));
    assert_false(fold_words_match("device.revoked", "."));
    assert_true(fold_has_words("-王-"));
    assert_false(fold_has_words("*-*"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(case_accents_and_form_fold_away),
        cmocka_unit_test(words_match_together_and_from_their_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
