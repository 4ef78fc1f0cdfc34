#include "tests/bench/fleet/stage.h"

struct terminal *stage_console(const struct caller *caller, const char *screen)
{
    return console_open((struct seat){caller, WORDS("--screen", screen), WIDE, .rows = TALL});
}

json_t *stage_call(const struct caller *caller, const char *path, json_t *body)
{
    AUTO_ERROR struct error err = {0};
    json_t *reply =
        api_wait(caller->api, (struct api_request){path, body, .timeout = WAIT_TIMEOUT}, &err);
    json_decref(body);
    assert_done(reply != NULL, &err);
    return reply;
}

json_t *stage_spare_laptops(const struct stage *stage, int count)
{
    struct site *site = stage->site;
    const json_t *rows = json_object_get(
        call_get(site->admin, "/v1/devices?q=status:active&sort=-user&limit=%d", count), "rows");
    json_t *ids = site_keep(site, json_array());
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_append(ids, json_object_get(json_array_get(rows, i), "id"));
    assert_int_equal(json_array_size(ids), count);
    return ids;
}

double stage_time_keys(struct terminal *terminal, const char *keys, const char *text)
{
    const double began = timing_now();
    console_press(terminal, keys, text);
    return timing_now() - began;
}
