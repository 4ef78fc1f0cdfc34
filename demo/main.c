#include "base/program.h"
#include "demo/demo.h"
#include "demo/organisation.h"

enum {
    USUAL_DEVICES = 420,
    USUAL_EVENTS = 4500, /* a few hundred more come on top of what is asked for */
    MOST_DEVICES = 1000000,
    MOST_EVENTS = 20000000,
};

static const struct option_spec option_dir = {"dir", .value = "DIR",
                                              .help = "where to make the portal"};
static const struct option_spec option_listen = {
    "listen", .value = "HOST:PORT", .help = "default 127.0.0.1:8443; port 0 takes any free one"};
static const struct option_spec option_devices = {"devices", .value = "N",
                                                  .help = "how many laptops (default 420)"};
static const struct option_spec option_people = {
    "people", .value = "N", .help = "how many people (default five for seven laptops)"};
static const struct option_spec option_seed_only = {
    "seed-only", .help = "leave the portal for sandbox-portal to serve"};
static const struct option_spec option_events = {
    "events", .value = "N", .help = "at least this many past events (default about 5,000)"};
static const struct option_spec option_temporary = {
    "temporary", .help = "stop when standard input ends, and remove DIR on stopping"};
static const struct option_spec option_fetch_sshd = {
    "fetch-sshd", .help = "where there is no sshd, have apt download one"};

static bool run(const struct arguments *arguments, struct error *err)
{
    const char *listen = arguments_value(arguments, &option_listen);
    struct demo demo = {
        .folder = arguments_require(arguments, &option_dir, err),
        .listen = listen ? listen : "127.0.0.1:8443",
        .devices = USUAL_DEVICES,
        .events = USUAL_EVENTS,
        .temporary = arguments_value(arguments, &option_temporary) != NULL,
        .seed_only = arguments_value(arguments, &option_seed_only) != NULL,
        .fetches_sshd = arguments_value(arguments, &option_fetch_sshd) != NULL,
    };
    return demo.folder && arguments_exclude(arguments, &option_seed_only, &option_temporary, err) &&
           arguments_number(arguments, &option_devices, FEWEST_DEVICES, MOST_DEVICES, &demo.devices,
                            err) &&
           arguments_number(arguments, &option_people, FEWEST_DEVICES, MOST_DEVICES, &demo.people,
                            err) &&
           arguments_number(arguments, &option_events, 0, MOST_EVENTS, &demo.events, err) &&
           demo_run(&demo, err);
}

int main(int argc, char **argv)
{
    const struct verb verb = {
        NULL, "--dir DIR [--listen HOST:PORT] [--devices N] [--events N] [--temporary]",
        "Make a portal, seed it, print \"ready\", and serve until interrupted.",
        OPTIONS(&option_dir, &option_listen, &option_devices, &option_people, &option_events,
                &option_temporary, &option_seed_only, &option_fetch_sshd),
        .run = run};
    const struct program program = {"sandbox-demo", "a portal for a fictional organisation",
                                    OPTIONS(&option_help, &option_version), &verb, 1};
    return program_main(&program, argc, argv);
}
