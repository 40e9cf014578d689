! What table.c does.
program table
  implicit none
  integer, parameter :: n = 1001
  real(8) :: x(n)
  real(4) :: xf(n)
  open (10, file="input", access="stream", action="read")
  open (11, file="/dev/stdout", access="stream", action="write")
  read (10) x
  xf = real(x, 4)
  call columns(exp(x), exp(xf))
  call columns(log(x), log(xf))
  call columns(sin(x), sin(xf))
  call columns(tanh(x), tanh(xf))
  call columns(x**x, xf**xf)
contains
  subroutine columns(y, yf)
    real(8), intent(in) :: y(n)
    real(4), intent(in) :: yf(n)
    write (11) y, real(yf, 8)
  end subroutine
end program
