// Stencils and dense convolutions, of one to three axes. They are plain loops, for the optimiser to
// unroll and tile.
ELEMENT_OF_A element_near(TYPE_OF_A A_IS, int z, int y, int x) {
#if EDGE == ZERO
    ELEMENT_OF_A element = {0};
    if (is_within(z, DEPTH_OF_A) && is_within(y, HEIGHT_OF_A) && is_within(x, WIDTH_OF_A))
        element = READ_A(z, y, x);
    return element;
#else
    return READ_A(place_for(z, DEPTH_OF_A), place_for(y, HEIGHT_OF_A), sample_for(x, WIDTH_OF_A));
#endif
}

#define CENTRE TYPE_OF_A source, int z, int y, int x
#if AXES == 1
ELEMENT_OF_A __at(CENTRE, int dx) { return element_near(source, z, y, x + dx); }
#elif AXES == 2
ELEMENT_OF_A __at(CENTRE, int dy, int dx) { return element_near(source, z, y + dy, x + dx * STEP); }
#else
ELEMENT_OF_A __at(CENTRE, int dz, int dy, int dx) { return element_near(source, z + dz, y + dy, x + dx); }
#endif

#define NEAR(dz, dy, dx) FROM_A(element_near(A_IS, z + (dz), y + (dy), x + (dx) * STEP))

#if defined(BODY)
#elif EIGHT

Item filtered(PARAMETERS, int z, int y, int x) {
    Item c = NEAR(0, 0, 0);
    Item S = NEAR(0, -1, -1) + NEAR(0, -1, 0) + NEAR(0, -1, 1) + NEAR(0, 0, -1) + NEAR(0, 0, 1) +
             NEAR(0, 1, -1) + NEAR(0, 1, 0) + NEAR(0, 1, 1);
    return OP;
}

#else

Item filtered(PARAMETERS, int z, int y, int x) {
#ifdef RADIUS
    assert(RADIUS >= 0 && "the radius must not be negative");
    // A neighbour's place is an int too, even beyond an edge. Tests of a sign are made before the launch.
    assert(INT_MAX / 2 - RADIUS >= 0 && "the radius must be under 2^30");
    int room = INT_MAX - RADIUS;
    assert(room - WIDTH_OF_A >= 0 && room - HEIGHT_OF_A >= 0 && room - DEPTH_OF_A >= 0 &&
           "each axis must end a radius short of 2^31 elements");
    int width = 2 * RADIUS + 1, height = AXES > 1 ? width : 1, depth = AXES > 2 ? width : 1;
    int left = RADIUS, top = AXES > 1 ? RADIUS : 0, front = AXES > 2 ? RADIUS : 0;
#define WEIGHT READ_B(0, 0, (dz * height + dy) * width + dx)
#else
    int width = WIDTH_OF_B, height = HEIGHT_OF_B, depth = DEPTH_OF_B;
    int left = width >> 1, top = height >> 1, front = depth >> 1;
#define WEIGHT READ_B(dz, dy, dx)
#endif
    Item a = COMPARES ? NEAR(0, 0, 0) : (Item)0;
    for (int dz = 0; dz < depth; dz++)
        for (int dy = 0; dy < height; dy++)
            for (int dx = 0; dx < width; dx++) {
                Item b = NEAR(dz - front, dy - top, dx - left);
#ifdef READ_B
                Number weight = WEIGHT;
#endif
                a = OP;
            }
    return a;
}

#endif

NAMED kernel void stencil(PARAMETERS) {
    OWN_PLACE;
    if (IN_DOMAIN) {
#if !defined(BODY)
        WRITE_RESULT(z, y, x, TO_RESULT(filtered(PASSED, z, y, x)));
#elif BODY_GIVES
        WRITE_RESULT(z, y, x, BODY(z, y, x, INDEX));
#else
        BODY(z, y, x, INDEX);
#endif
    }
}
