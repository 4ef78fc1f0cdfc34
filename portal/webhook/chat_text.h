/* Text that a chat service shows as it is. */
#pragma once

/* Rewrites the text so that Slack, Teams and Google Chat find no link, mention or markup in it:
 * "@all see evil.com" becomes "(at)all see evil(.)com". The caller frees the result. */
char *chat_text(const char *text);
