! Spends its time in a module's procedure and in an external one.
module physics
contains
  subroutine advance(total) ! advance is declared
    real(8), volatile :: total
    real(8) :: start, now
    call cpu_time(start)
    now = start
    do while (now < start + 0.1)
      do i = 1, 1000000
        total = total * 0.5 + i
      end do
      call cpu_time(now)
    end do
  end subroutine
end module

subroutine drive(total)
  use physics
  real(8) :: total
  call advance(total)
  total = total + 1
end subroutine

program solver
  real(8) :: total = 0
  call drive(total)
  if (total < 0) print *, total
end program
