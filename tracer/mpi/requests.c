#include "tracer/mpi/requests.h"

// All zeros, so that only the pages in use cost memory.
struct reef_request_table reef_requests;
