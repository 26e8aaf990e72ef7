! Two lines make the same call through the same binding, at the same depth of the stack.
program sites
    use MODULE
    implicit none
    integer :: step, error
    call MPI_Init(error)
    do step = 1, 700
        call MPI_Barrier(MPI_COMM_WORLD, error) ! every step
        if (mod(step, 7) == 0) then
            call MPI_Barrier(MPI_COMM_WORLD, error) ! some steps
        end if
    end do
    call MPI_Finalize(error)
end program
