// Built several times with another NAME, which gives libraries that differ in nothing else.
#include "burn.h"

NOT_INLINED static void NAME(long microseconds)
{
    BURN_MICROSECONDS(microseconds);
}

long run(long microseconds)
{
    NAME(microseconds);
    return microseconds;
}
