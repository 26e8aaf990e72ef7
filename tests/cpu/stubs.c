// Calls a library's shortest function over and over, so that much of the time goes to the linker's stub for
// it.
#include <stdlib.h>
#include <time.h>

int main(void)
{
    long sum = 0;
    while (clock() < CLOCKS_PER_SEC / 2)
        for (int i = 0; i < 100000; i++) // the calls
            sum += abs(i);
    return sum == 0;
}
