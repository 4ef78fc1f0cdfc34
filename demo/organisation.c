#include "demo/organisation.h"

#include <stdlib.h>

const struct staff staff[STAFF_COUNT] = {
    [STAFF_SECURITY] = {"adm_5ec7r1ty0k2m", "r.lindqvist@example.com", ROLE_SECURITY, "192.0.2.11"},
    [STAFF_HELPDESK] = {"adm_he1pde5k7q4x", "t.okonkwo@example.com", ROLE_HELPDESK, "192.0.2.12"},
    [STAFF_LOG_READER] = {"adm_10gread3r9vb", "siem@example.com", ROLE_AUDITOR, "192.0.2.13"},
    [STAFF_MANAGER] = {"adm_manager8w5td", "d.ferreira@example.com", ROLE_MANAGER, "192.0.2.14"},
    [STAFF_ON_LEAVE] = {"adm_0n1eave6h2zc", "k.brandt@example.com", ROLE_SECURITY, "192.0.2.15"},
};

static const struct person known_people[] = {
    {"m.papadopoulou@example.com", "Μαρία Παπαδοπούλου", .given = "maria"},
    {"n.papadopoulos@example.com", "Νίκος Παπαδόπουλος", .given = "nikos", .family = "p"},
};

static const struct machine marias_machines[] = {
    [MARIA_MBP] = {"maria-mbp", "MacBook Pro", "macOS 15.6", "C02XK1JHJG"},
    [MARIA_AIR] = {"maria-air", "MacBook Air", "macOS 14.7", "C02VD0AAHV"},
};

/* How long ago a laptop of each fate last renewed its certificate. */
static const struct outlook {
    size_t per_thousand;
    enum fate fate;
    int64_t least, most;
} outlooks[] = {
    {885, FATE_ACTIVE, MINUTE, 11 * HOUR},
    {80, FATE_EXPIRED, 3 * DAY, 50 * DAY},
    {13, FATE_HELD, 6 * HOUR, 6 * DAY},
    {22, FATE_REVOKED, 2 * DAY, 60 * DAY},
};

static void decide_life(struct device *device, int64_t now, struct rng *rng)
{
    const struct outlook *outlook = outlooks;
    for (size_t left = rng_index(rng, 1000); left >= outlook->per_thousand; outlook++)
        left -= outlook->per_thousand;
    device->fate = outlook->fate;
    device->last_renewed = now - rng_between(rng, outlook->least, outlook->most);
    device->enrolled = rng_between(rng, now - HISTORY_SPAN + 2 * DAY, device->last_renewed - DAY);
    if (device->fate != FATE_ACTIVE) {
        device->last_seen = device->last_renewed + rng_between(rng, MINUTE, 2 * HOUR);
        return;
    }
    /* About as many were seen minutes ago as hours ago. */
    const int64_t longest = (now - device->last_renewed) >> rng_index(rng, 8);
    device->last_seen = now - rng_between(rng, 15 * SECOND, longest);
}

static void add_marias_laptops(struct organisation *organisation)
{
    const int64_t now = organisation->now;
    struct device *mbp = &organisation->devices[MARIA_MBP];
    mbp->machine = marias_machines[MARIA_MBP];
    mbp->fate = FATE_ACTIVE;
    mbp->enrolled = now - 43 * DAY;
    mbp->last_renewed = now - 4 * HOUR - 20 * MINUTE;
    mbp->last_seen = now - 2 * SECOND;

    struct device *air = &organisation->devices[MARIA_AIR];
    air->machine = marias_machines[MARIA_AIR];
    air->fate = FATE_EXPIRED;
    air->enrolled = now - 86 * DAY;
    air->last_renewed = now - 41 * DAY - HOUR - organisation->certificate_life;
    air->last_seen = now - 41 * DAY - 15 * HOUR;
}

struct organisation organisation_invent(size_t device_count, size_t person_count, int64_t now,
                                        int64_t certificate_life)
{
    person_count = GREATER(person_count, COUNT(known_people));
    struct organisation organisation = {
        .now = now,
        .certificate_life = certificate_life,
        .inventor = inventor_new(),
        .people = xcalloc(person_count, sizeof(struct person)),
        .person_count = person_count,
        .devices = xcalloc(device_count, sizeof(struct device)),
        .device_count = device_count,
    };
    for (size_t i = 0; i < COUNT(known_people); i++) {
        organisation.people[i] = known_people[i];
        organisation.people[i].team = invent_team(organisation.inventor);
    }
    for (size_t i = COUNT(known_people); i < person_count; i++)
        organisation.people[i] = invent_person(organisation.inventor);

    struct rng rng = {1};
    for (size_t i = 0; i < device_count; i++) {
        struct device *device = &organisation.devices[i];
        *device = (struct device){.id = "dev_"};
        rng_spell(&rng, "0123456789abcdefghjkmnpqrstvwxyz", device->id + 4, sizeof device->id - 4);
        if (i < FEWEST_DEVICES)
            continue;
        /* Everyone after Maria gets one laptop, and then some of them get more. */
        const size_t next = i - FEWEST_DEVICES + 1;
        device->owner = next < person_count ? next : 1 + rng_index(&rng, person_count - 1);
        device->machine =
            invent_machine(organisation.inventor, &organisation.people[device->owner]);
        decide_life(device, now, &rng);
    }
    add_marias_laptops(&organisation);
    return organisation;
}

void organisation_free(struct organisation *organisation)
{
    inventor_free(organisation->inventor);
    free(organisation->people);
    free(organisation->devices);
    *organisation = (struct organisation){0};
}
