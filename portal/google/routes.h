/* The routes of Google Cloud. */
#pragma once

#include "portal/dispatch/call.h"

route_handler provision_start, provision_plan, provision_show;
route_handler google_sources, model_calls_import;
route_handler google_check_prepare, google_check_run, google_check_answer;
