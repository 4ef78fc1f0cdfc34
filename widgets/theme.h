/* Colours. The page keeps the terminal's own background, and every colour on it is a middle tone
 * that reads on both dark and light. */
#pragma once

#include "widgets/tone.h"

void theme_start(void);
void theme_apply(struct style style);
