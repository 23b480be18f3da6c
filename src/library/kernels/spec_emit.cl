// geometry_emit. An item that finds the buffer full brings the counter back to its length. The
// counter is never below that again, so no place is given twice, and it ends as a count that is
// safe to draw.
void __emit(TYPE_OF_RESULT vertices, TYPE_OF_TALLY count, ELEMENT_OF_RESULT vertex) {
    uint room = __motif_length(vertices, 0), place = atomic_inc(count);
    if (place < room)
        vertices[place] = vertex;
    else
        atomic_min(count, room);
    assert(place < room && "emit() found '" NAME_OF_RESULT "' full");
}

#ifdef STARTS_EMPTY
LABEL("start count") kernel void start_count(LABEL(NAME_OF_TALLY) TYPE_OF_TALLY count) { count[0] = 0; }
#endif

NAMED kernel void geometry_emit(PARAMETERS) {
    OWN_PLACE;
#ifdef READ_DOMAIN
    if (IN_DOMAIN)
#endif
        BODY(z, y, x, INDEX);
}
