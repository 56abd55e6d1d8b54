! Analysis inside a simulation. The last rank is kept for other work, and the others move particles.
program in_situ
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08
  use fanin
  implicit none

  type :: particle
    integer :: cell
    real :: mass
  end type

  integer, parameter :: total = 1200
  type(MPI_Comm) :: solvers
  integer :: rank, ranks

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call MPI_Comm_split(MPI_COMM_WORLD, merge(0, MPI_UNDEFINED, rank < max(1, ranks - 1)), rank, solvers)
  if (solvers /= MPI_COMM_NULL) call simulate()
  call MPI_Finalize()

contains

  subroutine simulate()
    type(fanin_context) :: ctx
    type(particle), allocatable :: particles(:)
    real(real64), allocatable :: position(:, :), velocity(:, :)
    integer, allocatable :: ids(:)
    integer :: i, step

    call ctx%create(solvers, "memory=64M")
    allocate (ids, source=[(i, i=ctx%rank(), total - 1, ctx%size())])
    allocate (particles(size(ids)), position(size(ids), 3), velocity(3, size(ids)))
    do i = 1, size(ids)
      particles(i)%mass = real(1 + mod(ids(i), 2))
      position(i, :) = [mod(ids(i), 4), mod(ids(i), 5), mod(ids(i), 7)]
      velocity(:, i) = [mod(ids(i), 3), 1, -1]
    end do

    do step = 1, 3
      position = position + 0.25*transpose(velocity)
      particles%cell = floor(position(:, 1)/2)
      call analyse(ctx, step, particles, position, velocity)
    end do
    call ctx%close()
  end subroutine

  subroutine analyse(ctx, step, particles, position, velocity)
    type(fanin_context), intent(in) :: ctx
    integer, intent(in) :: step
    type(particle), intent(in) :: particles(:)
    real(real64), intent(in) :: position(:, :), velocity(:, :)
    type(fanin_arrays) :: arrays
    type(fanin_table) :: table
    type(fanin_rows) :: cells
    integer, allocatable :: cell(:)
    real(real64), allocatable :: mass(:), energy(:), centre(:, :)
    integer :: i

    call arrays%add("cell", particles%cell)
    call arrays%add("m", particles%mass)
    call arrays%add("x", position, row_dim=1)  ! position(n,3)
    call arrays%add("v", velocity, row_dim=2)  ! velocity(3,n)
    call ctx%from_arrays(arrays, table)
    call table%let("e", "m*(v[0]*v[0]+v[1]*v[1]+v[2]*v[2])/2")
    call table%group_by("cell", fanin_list("M=sum:m", "E=sum:e", "centre=mean:x@m"))
    call table%order_by("cell")
    call table%collect(cells)

    call cells%get("cell", cell)
    call cells%get("M", mass)
    call cells%get("E", energy)
    call cells%get("centre", centre, row_dim=2)

    if (ctx%rank() /= 0) return
    do i = 1, size(cell)
      print "(2i4, 2f10.1, 3f10.4)", step, cell(i), mass(i), energy(i), centre(:, i)
    end do
  end subroutine

end program
