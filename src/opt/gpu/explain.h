// A schedule in words, for the unit's explanation.
#pragma once

#include "opt/gpu/profile.h"

void explain_schedule(const Profile *p, const Schedule *s);
void explain_footprint(const IrFunction *f, const Footprint *print);
