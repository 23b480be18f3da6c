// Computing a lazy array.
kernel void elementwise(INPUTS, global Element *out) {
    int i = get_global_id(0);
    out[i] = element(i, PASSED);
}
