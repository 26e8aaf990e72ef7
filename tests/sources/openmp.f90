program summing
  implicit none
  integer :: i, round, total
  total = 0
  do round = 1, 5
    !$omp parallel do reduction(+:total) num_threads(2)
    do i = 1, 100
      total = total + i
    end do
  end do
  print '(i0)', total
end program
