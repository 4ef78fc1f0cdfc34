/* How far a step has come that the agent's loop does not wait for. */
#pragma once

enum progress {
    PROGRESS_FAILED,
    PROGRESS_WAITING, /* ask again when the step's callback has run */
    PROGRESS_DONE,
};
