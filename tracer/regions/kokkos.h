// Has Kokkos load our tool library, unless the user has a tool of their own.
#ifndef REEF_REGIONS_KOKKOS_H
#define REEF_REGIONS_KOKKOS_H

void reef_kokkos_prepare(void);

#endif
