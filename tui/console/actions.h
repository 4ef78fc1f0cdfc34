/* What keys do. bindings.c says which key does which. */
#pragma once

#include "tui/console/bindings.h"

typedef void key_action(struct console *console, const struct binding *binding, int32_t key);

/* The first three move by binding->amount: rows, pages, or to that end. */
key_action act_step, act_page, act_jump;
key_action act_open, act_back, act_quit, act_help, act_prompt, act_copy;
key_action act_choose_screen, act_next_screen;
key_action act_sort, act_reverse, act_pause;
key_action act_mark, act_mark_all;

/* Runs binding->command on the marked rows, or else on the selected one or its laptop. */
key_action act_on_selection;

/* Runs it on the VMs that a receipt offers to stop. */
key_action act_on_offer;
key_action act_on_alert;
