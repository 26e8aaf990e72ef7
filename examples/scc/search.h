#pragma once

#include "backend.h"

/* Runs on all ranks, until each knows every vertex's component. Returns the number of sweeps. */
int search(struct part *part, struct share share);
