/* Once old events have been archived, the log starts after its anchor: a checkpoint that ends at
 * the last event that was taken out, and whose `until` is the latest time among them. */
#pragma once

/* The `filter` of an anchor and of an archive. It does not parse, so no client can have the portal
 * sign it for events that someone has simply deleted. */
#define ARCHIVE_FILTER "seq:archived"
