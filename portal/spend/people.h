/* Whose a project's or a person's spend is on a given day. People, teams and projects are numbers
 * here. Zero-initialised means nobody. */
#pragma once

#include "base/names.h"
#include "portal/users/assignments.h"

enum {
    NOBODY = -1
};

struct people {
    struct names emails, teams, projects; /* the last two folded */
    struct strlist team_names;

    struct stint *stints;
    size_t stint_count, stint_capacity;
    struct person *persons;
    size_t person_capacity;
    size_t *latest_stints; /* by project: an index plus one */
    size_t project_capacity;
};

/* Any of the first three may be NOBODY. It holds until the day before `until`. */
struct share {
    int person, team, project;
    int until;
};

bool people_load(struct people *people, struct store *store, struct error *err);
void people_free(struct people *people);

/* Each adds one that it does not know. The project "" is NOBODY. */
int people_person(struct people *people, const char *email);
int people_project(struct people *people, const char *folded);
int people_team(struct people *people, const char *folded, const char *name);

struct share share_of_project(const struct people *people, int project, int day);
struct share share_of_person(const struct people *people, int person, int day);

/* Adds the projects that the person has ever had. */
void people_projects_of(const struct people *people, int person, struct strlist *projects);
