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

static void touch(struct waiting_room *room, const char *topic)
{
    AUTO_STRLIST struct strlist topics = {0};
    strlist_add(&topics, topic);
    waiting_room_wake(room, &topics);
}

static void a_change_between_the_reading_and_the_wait_ends_it_at_once(UNUSED void **state)
{
    struct event_base *base = event_base_new();
    struct waiting_room *room = waiting_room_new(base);
    enum ending overtaken = WAITING;
    enum ending of_another = WAITING;
    enum ending later = WAITING;
    const uint64_t ticket = waiting_room_ticket(room);
    touch(room, "vm_a");
    waiting_room_add(room, (struct wait){"vm_a", ticket, HOUR, note_ending, &overtaken});
    waiting_room_add(room, (struct wait){"vm_b", ticket, 1, note_ending, &of_another});
    waiting_room_add(room,
                     (struct wait){"vm_a", waiting_room_ticket(room), HOUR, note_ending, &later});
    assert_int_equal(overtaken, TOUCHED);
    assert_int_equal(later, WAITING);

    touch(room, "vm_a");
    event_base_dispatch(base);
    assert_int_equal(later, TOUCHED);
    assert_int_equal(of_another, TIMED_OUT);
    waiting_room_close(room);
    event_base_free(base);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_between_the_reading_and_the_wait_ends_it_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
