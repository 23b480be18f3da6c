// Adds two vectors on the best device.
#include <motif/motif.h>
#include <stdio.h>

int main(void) {
    motif_source source = {
        .text = "kernel void vecadd(const float *a, const float *b, float *out, int n) {\n"
                "    int i = get_global_id(0);\n"
                "    if (i < n) out[i] = a[i] + b[i];\n"
                "}"};
    float a[] = {1, 2, 3}, b[] = {10, 20, 30}, out[3] = {0};
    motif_argument arguments[] = {motif_host(a, MOTIF_F32, 3), motif_host(b, MOTIF_F32, 3),
                                  motif_host(out, MOTIF_F32, 3), motif_int(3)};
    motif_program *program = NULL;
    motif_kernel *vecadd;
    if (motif_compile(&source, &program) || motif_program_kernel(program, "vecadd", &vecadd) ||
        motif_launch(vecadd, arguments, 4, NULL)) {
        fprintf(stderr, "%s\n", motif_last_error()->message);
        motif_program_release(program);
        return 1;
    }
    printf("%g %g %g\n", out[0], out[1], out[2]);
    motif_program_release(program);
    return 0;
}
