#include "agent/process/group_record.h"

#include "agent/process/cgroup.h"
#include "agent/process/fd.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

char *record_boot(struct error *err)
{
    return file_read("/proc/sys/kernel/random/boot_id", err);
}

bool record_write(const struct cell *cell, struct error *err)
{
    AUTO_JSON json_t *record =
        json_pack("{ssss*ss*sisI}", "boot", cell->cells->boot, "device", cell->device, "cgroup",
                  cell->cgroup, "pid", cell->init.pid, "started", (json_int_t)cell->init.started);
    AUTO_FREE char *text = json_encode(record);
    return file_swap_in(cell->cells->folder, cell->id, text, err);
}

static bool lose_track(const struct cell *cell, struct error *err)
{
    error_set(err, ERROR_FAILED, "cannot find the processes of %s/%s: %s", cell->cells->folder,
              cell->id, strerror(errno));
    return advise(err, "They could not be cut. Mend the cause, or restart the machine.");
}

bool record_read(struct cell *cell, struct error *err)
{
    AUTO_FREE char *path = path_join(cell->cells->folder, cell->id);
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return lose_track(cell, err);
    AUTO_FREE char *text = fd_read_all(fd);
    AUTO_JSON json_t *record = json_loads(text, 0, NULL);
    if (!text_equal(json_text(record, "boot"), cell->cells->boot))
        return true;

    string_set(&cell->device, json_string_value(json_object_get(record, "device")));
    string_set(&cell->cgroup, json_string_value(json_object_get(record, "cgroup")));
    cell->init.pid = (pid_t)json_number(record, "pid");
    cell->init.started = json_number(record, "started");
    if (cell->init.pid > 0 && !init_reopen(&cell->init))
        return lose_track(cell, err);
    cell->events = cell->cgroup ? cgroup_open_events(cell->cgroup) : -1;
    return !cell->cgroup || cell->events >= 0 || errno == ENOENT || lose_track(cell, err);
}

void record_remove(const struct cell *cell)
{
    AUTO_FREE char *path = path_join(cell->cells->folder, cell->id);
    unlink(path);
}
