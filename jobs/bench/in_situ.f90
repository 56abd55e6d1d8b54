! A sum of masses by cell in each time step of a simulation, from an array of particles to arrays on all ranks.
!   in_situ HOW STEPS ROWS CELLS     HOW is fanin, sorted (with order_by) or allreduce (a hand-written loop)
! It prints the seconds of a step, and the most that a rank's resident memory grew after the first steps.
program in_situ
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use mpi_f08
  use fanin
  implicit none

  type :: particle
    real(real64) :: position(3), mass
    integer :: cell
  end type

  ! The metrics keep the first 1,000 stages, and a step has at least two.
  integer, parameter :: first_steps = 600
  character(16) :: how
  type(fanin_context) :: ctx
  type(particle), allocatable :: particles(:)
  integer :: steps, cells, step, i
  integer(int64) :: seed, grown
  real(real64) :: start, seconds, answer

  call MPI_Init()
  call ctx%create(MPI_COMM_WORLD)
  call get_command_argument(1, how)
  steps = argument(2)
  cells = argument(4)
  allocate (particles(argument(3)))
  seed = 1 + ctx%rank()
  do i = 1, size(particles)
    seed = mod(48271*seed, 2147483647_int64)
    particles(i) = particle(0, mod(seed, 1000_int64)/1024d0, int(mod(seed/1000, int(cells, int64))))
  end do

  answer = 0
  do step = 1, first_steps
    call analyse()
  end do
  grown = resident_bytes()
  call MPI_Barrier(MPI_COMM_WORLD)
  start = MPI_Wtime()
  do step = 1, steps
    call analyse()
  end do
  seconds = (MPI_Wtime() - start)/steps
  grown = resident_bytes() - grown
  call MPI_Allreduce(MPI_IN_PLACE, grown, 1, MPI_INTEGER8, MPI_MAX, MPI_COMM_WORLD)
  if (ctx%rank() == 0) print '(a, es15.8, a, i0, a, i0, a)', '{"seconds": ', seconds, ', "answer": ', &
    nint(1024*answer, int64), ', "grown": ', grown, '}'
  call ctx%close()
  call MPI_Finalize()

contains

  subroutine analyse()
    integer, allocatable :: cell(:)
    real(real64), allocatable :: mass(:)
    associate (moved => particles(1 + mod(step, size(particles))))
      moved%cell = mod(moved%cell + 1, cells)
    end associate
    if (how == "allreduce") then
      call by_hand(cell, mass)
    else
      call by_fanin(cell, mass)
    end if
    answer = answer + sum(mass*mod(cell, 7))
  end subroutine

  subroutine by_fanin(cell, mass)
    integer, allocatable, intent(out) :: cell(:)
    real(real64), allocatable, intent(out) :: mass(:)
    type(fanin_arrays) :: arrays
    type(fanin_table) :: table
    type(fanin_rows) :: rows
    call arrays%add("cell", particles%cell)
    call arrays%add("m", particles%mass)
    call ctx%from_arrays(arrays, table)
    call table%group_by("cell", "m=sum:m")
    if (how == "sorted") call table%order_by("cell")
    call table%collect(rows)
    call rows%get("cell", cell)
    call rows%get("m", mass)
  end subroutine

  subroutine by_hand(cell, mass)
    integer, allocatable, intent(out) :: cell(:)
    real(real64), allocatable, intent(out) :: mass(:)
    integer :: i
    allocate (cell, source=[(i, i=0, cells - 1)])
    allocate (mass(cells), source=0d0)
    do i = 1, size(particles)
      mass(1 + particles(i)%cell) = mass(1 + particles(i)%cell) + particles(i)%mass
    end do
    call MPI_Allreduce(MPI_IN_PLACE, mass, cells, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
  end subroutine

  integer function argument(number)
    integer, intent(in) :: number
    character(32) :: text
    call get_command_argument(number, text)
    read (text, *) argument
  end function

  integer(int64) function resident_bytes()
    character(64) :: line
    integer :: unit
    open (newunit=unit, file="/proc/self/status", action="read")
    line = ""
    do while (line(:8) /= "RssAnon:")
      read (unit, "(a)") line
    end do
    close (unit)
    read (line(9:), *) resident_bytes
    resident_bytes = 1024*resident_bytes
  end function

end program
