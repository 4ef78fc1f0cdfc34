/* A long poll is read on one thread while changes commit on another, and must miss none. */
#include "portal/server/long_polls.h"

#include "base/clock.h"
#include "tests/support/test.h"

#include <event2/event.h>

enum ending {
    WAITING,
    TIMED_OUT,
    TOUCHED,
};

static void note_ending(void *ending, bool touched)
{
    *(enum ending *)ending = touched ? TOUCHED : TIMED_OUT;
}

static void touch(struct long_polls *polls, const char *topic)
{
    AUTO_STRLIST struct strlist topics = {0};
    strlist_add(&topics, topic);
    long_polls_wake(polls, &topics);
}

static void a_change_between_the_reading_and_the_wait_ends_it_at_once(UNUSED void **state)
{
    struct event_base *base = event_base_new();
    struct long_polls *polls = long_polls_new(base);
    enum ending overtaken = WAITING;
    enum ending of_another = WAITING;
    enum ending later = WAITING;
    const uint64_t wake_count = long_polls_wake_count(polls);
    touch(polls, "vm_a");
    long_polls_add(polls, (struct wait){"vm_a", wake_count, HOUR, note_ending, &overtaken});
    long_polls_add(polls, (struct wait){"vm_b", wake_count, 1, note_ending, &of_another});
    long_polls_add(polls,
                   (struct wait){"vm_a", long_polls_wake_count(polls), HOUR, note_ending, &later});
    assert_int_equal(overtaken, TOUCHED);
    assert_int_equal(later, WAITING);

    touch(polls, "vm_a");
    event_base_dispatch(base);
    assert_int_equal(later, TOUCHED);
    assert_int_equal(of_another, TIMED_OUT);
    long_polls_close(polls);
    event_base_free(base);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_between_the_reading_and_the_wait_ends_it_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
