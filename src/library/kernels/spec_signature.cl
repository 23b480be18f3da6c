// Stands for a sequence: it has the spec's parameters, and calls its body. It never runs.
#ifdef READ_TALLY
void __emit(TYPE_OF_RESULT vertices, TYPE_OF_TALLY count, ELEMENT_OF_RESULT vertex) {}
#endif

NAMED kernel void signature(PARAMETERS) {
#ifdef BODY
    OWN_PLACE;
    BODY(z, y, x, INDEX);
#endif
}
