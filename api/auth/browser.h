#pragma once

/* Starts $BROWSER, or else the system's opener, on an https address, and does not wait for it.
 * Whether a browser came up cannot be known, so print the address as well. */
void browser_open(const char *url);
