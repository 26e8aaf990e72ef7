! One program for all three Fortran bindings: define MPIF_H, USE_MPI or USE_MPI_F08.
#ifdef USE_MPI_F08
#define HANDLE(kind) type(kind)
#define ERROR
#else
#define HANDLE(kind) integer
#define ERROR , error
#endif

program ring
#if defined(USE_MPI_F08)
    use mpi_f08
#elif defined(USE_MPI)
    use mpi
#endif
    implicit none
#ifdef MPIF_H
    include 'mpif.h'
#endif
    integer :: error, rank, next, previous, i, which
    integer, asynchronous :: outgoing(8), incoming(8), exposed(8)
    integer(kind=MPI_ADDRESS_KIND) :: window_size = 32, start = 0
    integer(kind=MPI_OFFSET_KIND) :: place
    logical :: found
    HANDLE(MPI_Comm) :: comm
    HANDLE(MPI_Request) :: requests(4)
    HANDLE(MPI_Message) :: message
    HANDLE(MPI_Win) :: window
    HANDLE(MPI_File) :: file

    call MPI_Init(error)
    call MPI_Comm_dup(MPI_COMM_WORLD, comm ERROR)
    call MPI_Comm_set_name(comm, 'ring' ERROR)
    call MPI_Comm_rank(comm, rank ERROR)
    next = mod(rank + 1, 3)
    previous = mod(rank + 2, 3)
    outgoing = rank

    call MPI_Irecv(incoming(1:1), 1, MPI_INTEGER, previous, 1, comm, requests(1) ERROR)
    call MPI_Irecv(incoming(2:3), 2, MPI_INTEGER, MPI_ANY_SOURCE, 2, comm, requests(2) ERROR)
    do i = 1, 5
        call MPI_Test(requests(1), found, MPI_STATUS_IGNORE ERROR)
        call MPI_Iprobe(previous, 9, comm, found, MPI_STATUS_IGNORE ERROR)
    end do
    call MPI_Barrier(comm ERROR)
    call MPI_Isend(outgoing, 1, MPI_INTEGER, next, 1, comm, requests(3) ERROR)
    call MPI_Isend(outgoing, 2, MPI_INTEGER, next, 2, comm, requests(4) ERROR)
    call MPI_Waitany(4, requests, which, MPI_STATUS_IGNORE ERROR)
    call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE ERROR)

    call MPI_Send_init(outgoing, 3, MPI_INTEGER, next, 3, comm, requests(1) ERROR)
    call MPI_Start(requests(1) ERROR)
    call MPI_Mprobe(previous, 3, comm, message, MPI_STATUS_IGNORE ERROR)
    call MPI_Mrecv(incoming, 8, MPI_INTEGER, message, MPI_STATUS_IGNORE ERROR)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE ERROR)
    call MPI_Request_free(requests(1) ERROR)

    call MPI_Send(outgoing, 4, MPI_INTEGER, next, 4, comm ERROR)
    call MPI_Recv(incoming, 8, MPI_INTEGER, previous, 4, comm, MPI_STATUS_IGNORE ERROR)
    call MPI_Sendrecv_replace(incoming, 5, MPI_INTEGER, next, 5, previous, 5, comm, MPI_STATUS_IGNORE ERROR)

    call MPI_Gatherv(outgoing, rank + 1, MPI_INTEGER, incoming, [1, 2, 3], [0, 1, 3], MPI_INTEGER, 0, comm ERROR)
    call MPI_Allreduce(MPI_IN_PLACE, outgoing, 2, MPI_INTEGER, MPI_SUM, comm ERROR)
    if (outgoing(2) /= 3) error stop 'wrong sum'

    call MPI_Win_create(exposed, window_size, 4, MPI_INFO_NULL, comm, window ERROR)
    call MPI_Win_fence(0, window ERROR)
    call MPI_Put(outgoing, 6, MPI_INTEGER, next, start, 6, MPI_INTEGER, window ERROR)
    call MPI_Win_fence(0, window ERROR)
    call MPI_Win_free(window ERROR)

    place = 28 * rank
    call MPI_File_open(comm, 'ring', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file ERROR)
    call MPI_File_write_at_all(file, place, outgoing, 7, MPI_INTEGER, MPI_STATUS_IGNORE ERROR)
    call MPI_File_close(file ERROR)

    call MPI_Comm_free(comm ERROR)
    call MPI_Finalize(error)
end program
