#ifndef REEF_DEMANGLE_H
#define REEF_DEMANGLE_H

// The C++ or Fortran name behind a symbol, or a copy of anything else. Free it with g_free.
char *reef_demangle(const char *symbol);

#endif
