#include "fx.h"

#include <stdio.h>

int main(int count, char **words) {
    float x[] = {1, 2, 3}, y[] = {10, 20, 30}, line[3] = {0};
    motif_launch_config config = {.grid_rank = 1, .grid = {3}};
    if (count != 2 || motif_device_get(words[1], &config.device) ||
        fx_saxpy_host(x, 3, y, 3, 2, 3, &config) ||
        fx_draw_host(line, 3, &(fx_Line){.step = 2, .origin = {0, 5}}, (float[]){0, 0.5f},
                     &config)) {
        fprintf(stderr, "%s\n", motif_last_error()->message);
        return 1;
    }
    printf("%g %g %g, %g %g %g\n", y[0], y[1], y[2], line[0], line[1], line[2]);
    return 0;
}
