#include "runtime/hazards.h"

#include <string.h>

// Past this many ranges a barrier costs less than searching them.
enum { WORTH_TRACKING = MAX_HAZARDS - MAX_TOUCHES };

static uint32_t dispatch_touches(const Command *command, const Loaded *code, Touch *touches) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < code->artifact.bindings.count; i++) {
        const Binding *binding = &code->artifact.bindings.items[i];
        const Range *range = &command->dispatch.bindings[i];
        if ((binding->kind == BINDING_PARAMETER || binding->kind == BINDING_TEXTURE) &&
            range->memory)
            touches[count++] = (Touch){*range, binding->written};
    }
    return count;
}

uint32_t command_touches(const Command *command, const Loaded *code, Touch *touches) {
    switch (command->kind) {
    case COMMAND_DISPATCH: return dispatch_touches(command, code, touches);
    case COMMAND_COPY:
        touches[0] = (Touch){command->copy.from, false};
        touches[1] = (Touch){command->copy.to, true};
        return 2;
    case COMMAND_FILL: touches[0] = (Touch){command->fill.to, true}; return 1;
    case COMMAND_UPLOAD:
    case COMMAND_DOWNLOAD:
        touches[0] = (Touch){command->transfer.range, command->kind == COMMAND_UPLOAD};
        return 1;
    default: return 0;
    }
}

// Ranges are compared in whole words, since a device without byte stores rewrites the word.
static bool conflict(const Touch *a, const Touch *b) {
    return a->range.memory == b->range.memory && (a->written || b->written) &&
           (a->range.address & ~(uint64_t)3) < b->range.address + b->range.bytes &&
           (b->range.address & ~(uint64_t)3) < a->range.address + a->range.bytes;
}

static bool any_conflict(const Hazards *hazards, const Touch *touches, uint32_t count) {
    for (uint32_t earlier = hazards->count; earlier-- > 0;)
        for (uint32_t i = 0; i < count; i++)
            if (conflict(&hazards->touches[earlier], &touches[i]))
                return true;
    return false;
}

bool hazards_add(Hazards *hazards, const Touch *touches, uint32_t count) {
    if (count == 0)
        return false;
    bool barrier = hazards->count > WORTH_TRACKING || any_conflict(hazards, touches, count);
    if (barrier)
        hazards->count = 0;
    memcpy(hazards->touches + hazards->count, touches, count * sizeof *touches);
    hazards->count += count;
    return barrier;
}

void hazards_forget(Hazards *hazards) {
    hazards->count = MAX_HAZARDS;
}
