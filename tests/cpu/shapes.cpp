// Spends its time in a member of a class template.
#include "burn.h"

namespace geometry
{
template <typename Number> struct Grid {
    NOT_INLINED void relax(Number milliseconds) const // relax is declared
    {
        BURN(milliseconds);
    }
};
} // namespace geometry

int main(int argc, char **)
{
    geometry::Grid<long>().relax(argc * 100L);
}
