/* The `host` of a sandbox's two rows that count the tries of hosts which have no row of their own.
 * No real host can have these names. */
#pragma once

#define UNLISTED_REFUSED_HOSTS "(more refused hosts)"
#define UNLISTED_REACHED_HOSTS "(more reached hosts)"
