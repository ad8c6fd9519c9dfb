/* Marks three frames of 30 ms and two counters through Intel's ITT library, then crashes inside a task. */
#include <ittnotify.h>
#include <stdlib.h>
#include <unistd.h>

int main(void) {
    __itt_counter sprites = __itt_counter_create("sprites", "game");
    __itt_counter load = __itt_counter_create_typed("load", "game", __itt_metadata_double);
    __itt_domain *game = __itt_domain_create("game");
    for (double level = -0.5; level < 2; level++) {
        __itt_frame_begin_v3(game, NULL);
        __itt_counter_inc_delta(sprites, 2);
        __itt_counter_set_value(load, &level);
        usleep(30000);
        __itt_frame_end_v3(game, NULL);
    }
    __itt_task_begin(game, __itt_null, __itt_null, __itt_string_handle_create("doomed"));
    abort();
}
