! The Fortran module. Without an argument it checks itself; with one it fails as the argument says.
program module_test
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use, intrinsic :: ieee_arithmetic, only: ieee_is_nan
  use mpi_f08
  use fanin
  implicit none

  type :: particle
    integer(int16) :: kind
    real(real64) :: mass, position(3)
    character(5) :: name
    logical :: alive
  end type

  type(fanin_context) :: ctx
  character(16) :: failure
  integer :: checks = 0

  call MPI_Init()
  call get_command_argument(1, failure)
  if (failure == "") then
    call ctx%create(MPI_COMM_WORLD%MPI_VAL, fanin_list("memory=16M", "scratch=."))
    call numbers_of_each_kind()
    call what_compilers_make_temporaries_of()
    call matrices()
    call pointers()
    call text_and_missing_values()
    call operations()
    call files()
    call handles()
    call statuses()
    if (ctx%rank() == 0) print "(i0, a)", checks, " checks passed"
    call ctx%close()
  else
    call fail()
  end if
  call MPI_Finalize()

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what//" is wrong. The last error was: "//fanin_last_error()
    checks = checks + 1
  end subroutine

  subroutine expect_failure(stat, expected, words)
    integer, intent(in) :: stat, expected
    character(*), intent(in) :: words
    call expect(stat == expected .and. index(fanin_last_error(), words) > 0, 'The failure "'//words//'"')
  end subroutine

  subroutine expect_column(rows, name, expected)
    type(fanin_rows), intent(in) :: rows
    character(*), intent(in) :: name
    real(real64), intent(in) :: expected(:)
    real(real64), allocatable :: values(:)
    call rows%get(name, values)
    call expect(size(values) == size(expected), "The size of "//name)
    call expect(all(abs(values - expected) <= 0), name)
  end subroutine

  ! This rank's rows of `arrays`, after the heap and the stack have been used for other things.
  subroutine read_back(arrays, rows)
    type(fanin_arrays), intent(inout) :: arrays
    type(fanin_rows), intent(inout) :: rows
    type(fanin_table) :: table
    integer(int8), allocatable, volatile :: litter(:)
    integer :: bytes
    call ctx%from_arrays(arrays, table)
    do bytes = 8, 512, 8
      allocate (litter(bytes), source=-1_int8)
      deallocate (litter)
    end do
    call table%collect_local(rows)
  end subroutine

  function some_particles(n) result(particles)
    integer, intent(in) :: n
    type(particle) :: particles(n)
    integer :: i
    do i = 1, n
      particles(i) = particle(int(mod(i, 2), int16), i + ctx%rank(), [10*i, 20*i, 30*i], repeat("p", mod(i, 6)), i > 2)
    end do
  end function

  ! Rank 0 has k = 1, 2, 1, 2, 1 and v = 1 to 5, and the others have no rows.
  subroutine make_small(table)
    type(fanin_table), intent(inout) :: table
    type(fanin_arrays) :: arrays
    integer :: i, n
    n = merge(5, 0, ctx%rank() == 0)
    call arrays%add("k", [(2 - mod(i, 2), i=1, n)])
    call arrays%add("v", [(real(i), i=1, n)], units="kg")
    call ctx%from_arrays(arrays, table)
  end subroutine

  subroutine numbers_of_each_kind()
    type(fanin_arrays) :: arrays
    type(fanin_rows) :: rows
    integer(int8), allocatable :: a(:)
    integer(int16), allocatable :: b(:)
    integer(int32), allocatable :: c(:)
    integer(int64), allocatable :: d(:)
    real(real32), allocatable :: e(:)
    call arrays%add("a", [-huge(a), huge(a)])
    call arrays%add("b", [-huge(b), huge(b)])
    call arrays%add("c", [-huge(c), huge(c)])
    call arrays%add("d", [-huge(d), huge(d)])
    call arrays%add("e", [0.1, huge(e)])
    call arrays%add("f", [0.1d0, tiny(0d0)])
    call read_back(arrays, rows)
    call rows%get("a", a)
    call rows%get("b", b)
    call rows%get("c", c)
    call rows%get("d", d)
    call rows%get("e", e)
    call expect(all(a == [-huge(a), huge(a)]) .and. all(b == [-huge(b), huge(b)]), "A short integer")
    call expect(all(c == [-huge(c), huge(c)]) .and. all(d == [-huge(d), huge(d)]), "A long integer")
    call expect(all(abs(e - [0.1, huge(e)]) <= 0), "A real32")
    call expect_column(rows, "f", [0.1d0, tiny(0d0)])
  end subroutine

  subroutine what_compilers_make_temporaries_of()
    type(fanin_arrays) :: arrays
    type(fanin_rows) :: rows
    type(particle) :: particles(8)
    real(real64) :: x(-2:13), field(0:3, 0:3, 0:3)
    complex(real64) :: z(8)
    integer :: i
    particles = some_particles(8)
    x = [(i, i=1, 16)]
    z = cmplx(x(1:8), x(2:9), real64)
    field = reshape([(i, i=1, 64)], shape(field))
    call arrays%add("mass", particles%mass)
    call arrays%add("y", particles%position(2))
    call arrays%add("alive", particles%alive)
    call arrays%add("strided", x(::2))
    call arrays%add("reversed", particles(8:1:-1)%mass)
    call arrays%add("picked", x([3, 1, 4, 1, 5, 9, 2, 6]))
    call arrays%add("computed", 2*particles%mass)
    call arrays%add("imaginary", aimag(z))
    call arrays%add("inner", field(1:2, 1:2, 1:2))
    call arrays%add("face", field(:, 1, 2:))
    x = 0
    call read_back(arrays, rows)
    call expect_column(rows, "mass", particles%mass)
    call expect_column(rows, "y", [(20d0*i, i=1, 8)])
    call expect_column(rows, "alive", [0d0, 0d0, (1d0, i=3, 8)])
    call expect_column(rows, "strided", [(1d0*i, i=1, 15, 2)])
    call expect_column(rows, "reversed", [(1d0*i + ctx%rank(), i=8, 1, -1)])
    call expect_column(rows, "picked", 3d0 + [3, 1, 4, 1, 5, 9, 2, 6])
    call expect_column(rows, "computed", 2*particles%mass)
    call expect_column(rows, "imaginary", [(4d0 + i, i=1, 8)])
    call expect_column(rows, "inner", pack(field(1:2, 1:2, 1:2), .true.))
    call expect_column(rows, "face", pack(field(:, 1, 2:), .true.))
  end subroutine

  ! With three rows, only row_dim tells the two layouts apart.
  subroutine matrices()
    type(fanin_arrays) :: arrays
    type(fanin_rows) :: rows
    integer, allocatable :: x(:, :), back(:, :)
    integer :: n, i
    do n = 0, 4
      allocate (x(n, 3), source=reshape([(i, i=1, 3*n)], [n, 3]))
      call arrays%add("x", x, row_dim=1)
      call arrays%add("x2", transpose(x), row_dim=2)
      call arrays%add("ends", x(:, ::2), row_dim=1)
      call read_back(arrays, rows)
      call expect_column(rows, "x[1]", 1d0*x(:, 2))
      call expect_column(rows, "x2[2]", 1d0*x(:, 3))
      call expect_column(rows, "ends[1]", 1d0*x(:, 3))
      call rows%get("x", back, row_dim=2)
      call expect(all(shape(back) == [3, n]) .and. all(back == transpose(x)), "A result of 3 x N")
      call rows%get("x2", back, row_dim=1)
      call expect(all(shape(back) == [n, 3]) .and. all(back == x), "A result of N x 3")
      deallocate (x)
    end do
  end subroutine

  subroutine pointers()
    type(fanin_arrays) :: arrays
    type(fanin_table) :: table
    type(fanin_rows) :: rows
    type(particle), target :: particles(-1:6)
    real(real32), target :: x(0:3, 0:8)
    real(real64), pointer :: mass(:), reversed(:)
    integer(int16), pointer :: kind(:)
    real(real32), pointer :: inner(:, :), tall(:, :)
    integer :: step, i
    mass => particles%mass
    reversed => particles(6:-1:-1)%position(3)
    kind(5:) => particles%kind
    inner => x(1:, 1:)
    tall(1:8, 1:2) => x
    call arrays%add_pointer("mass", mass)
    call arrays%add_pointer("reversed", reversed)
    call arrays%add_pointer("kind", kind, fill=1_int16)
    call arrays%add_pointer("inner", inner, row_dim=2)
    call arrays%add_pointer("tall", tall, row_dim=1)
    call ctx%from_arrays(arrays, table)
    call table%let("kind", "if(missing(kind),7,kind)")
    do step = 1, 2
      particles = some_particles(8)
      particles%mass = step*particles%mass
      x = reshape([(step*i, i=1, size(x))], shape(x))
      call table%collect_local(rows)
      call expect_column(rows, "mass", [(1d0*step*(i + ctx%rank()), i=1, 8)])
      call expect_column(rows, "reversed", [(30d0*i, i=8, 1, -1)])
      call expect_column(rows, "kind", [(7d0*mod(i, 2), i=1, 8)])
      call expect_column(rows, "inner[2]", 1d0*x(3, 1:))
      call expect_column(rows, "tall[1]", [(1d0*step*i, i=9, 16)])
    end do
    mass => particles(1:0)%mass
    inner => x(:, 1:0)
    call arrays%add_pointer("mass", mass)
    call arrays%add_pointer("inner", inner, row_dim=2)
    call read_back(arrays, rows)
    call expect(rows%size() == 0 .and. rows%column_count() == 5, "A pointer to no rows")
  end subroutine

  subroutine text_and_missing_values()
    type(fanin_arrays) :: arrays
    type(fanin_rows) :: rows
    type(particle) :: particles(6)
    type :: texts
      character(:), allocatable :: values(:)
    end type
    type(texts) :: names
    integer, allocatable :: whole(:)
    real, allocatable :: reals(:)
    integer :: stat
    particles = some_particles(6)
    call arrays%add("name   ", particles%name)
    call arrays%add("n", [1, -99, 3, 4, 5, 6], fill=-99)
    call arrays%add("t", [0, 1, 2, 3, 4, 5], units="days since 2000-01-01", calendar="noleap")
    call read_back(arrays, rows)
    call rows%get("name", names%values)
    call expect(len(names%values) == 5 .and. all(names%values == particles%name), "Text")
    call rows%get("n", reals)
    call expect(ieee_is_nan(reals(2)), "A missing real")
    call rows%get("n", whole, fill=-1)
    call expect(all(whole == [1, -1, 3, 4, 5, 6]), "A filled integer")
    call rows%get("n", whole, stat=stat)
    call expect(stat /= fanin_ok .and. .not. allocated(whole), "A missing integer")
    call expect(rows%column_name(1) == "name" .and. rows%column_units(1) == "", "A column's name")
    call expect(rows%column_calendar(3) == "noleap", "A calendar")
  end subroutine

  subroutine operations()
    type(fanin_table) :: small, table, totals
    type(fanin_rows) :: rows
    character(:), allocatable :: plan
    character(20) :: aggregates(3) = [character(20) :: "count", "", "top=max:v"]
    integer(int64) :: count
    call make_small(small)
    call small%cache()
    totals = small
    call totals%group_by("k", "total=sum:v")

    table = small
    call table%join(totals, fanin_list("on=k", "how=inner"))
    call table%where("v>1")
    call table%select("v, share=total/v")
    call table%order_by("v:desc")
    call table%limit(3)
    call table%collect(rows)
    call expect_column(rows, "share", [9/5d0, 6/4d0, 9/3d0])
    call table%explain(plan)
    call expect(index(plan, "join") > 0, "The plan")

    table = small
    call table%union_with(small)
    call table%transform("", fanin_list(fanin_list(aggregates), "mean:k"), "weight=v")
    call table%limit(9_int64)
    call table%count(count)
    call expect(count == 9, "The count")
    call table%schema(rows)
    call expect(rows%column_count() == 5 .and. rows%column_name(4) == "top", "The schema")
    call expect(rows%column_units(2) == "kg" .and. rows%size() == 0, "The units")

    table = small
    call table%stats("columns=v")
    call table%collect(rows)
    call expect_column(rows, "mean", [3d0])
    totals = small
    call totals%kmeans(fanin_list("clusters=2", "features=k"))
    table = small
    call table%kmeans(fanin_list("clusters=2", "features=k"), init=totals)
    call table%order_by("size")
    call table%collect(rows)
    call expect_column(rows, "size", [2d0, 3d0])
    table = small
    call table%let("y", "k-1")
    call table%logreg(fanin_list("label=y", "features=v"))
    call table%count(count)
    call expect(count == 2, "The terms")
  end subroutine

  subroutine files()
    type(fanin_table) :: table
    type(fanin_rows) :: rows
    character(40) :: paths(2) = ["a, b.csv", "c.csv   "]
    integer(int64) :: saved
    integer :: stat
    call make_small(table)
    call table%save(paths(1), rows=saved)
    call table%save(paths(2))
    call table%save(paths(2), stat=stat)
    call expect_failure(stat, fanin_usage_error, '"overwrite=true"')
    call table%save(paths(2), "overwrite=true")
    call ctx%read_table(fanin_list(paths), table, fanin_list("delimiter=,", "missing=5"))
    call table%group_by("", "sum:v")
    call table%collect(rows)
    call expect(saved == 5, "The number of saved rows")
    call expect_column(rows, "sum_v", [20d0])
  end subroutine

  subroutine handles()
    type(fanin_context) :: own
    type(fanin_arrays) :: arrays
    type(fanin_table) :: tables(40), table
    type(fanin_table), allocatable :: unassigned
    integer(int64) :: count
    integer :: i, stat
    call make_small(table)
    tables = table
    table = table
    do i = 1, size(tables)
      call tables(i)%limit(i)
    end do
    call table%free()
    call table%free()
    call tables(4)%count(count)
    call expect(count == 4, "A table that outlives its source")

    allocate (unassigned, source=tables(4))
    call tables%free()
    call make_small(table)
    call unassigned%count(count, stat)
    call expect_failure(stat, fanin_usage_error, "was freed")
    deallocate (unassigned)
    call table%count(count)
    call expect(count == 5, "The table in a slot that is used again")

    call own%create(MPI_COMM_SELF)
    call arrays%add("a", [1, 2])
    call own%from_arrays(arrays, table)
    call own%free()
    call table%count(count)
    call expect(count == 2, "A table that outlives its context's handle")
  end subroutine

  subroutine statuses()
    type(fanin_context) :: other
    type(fanin_arrays) :: arrays
    type(fanin_table) :: table, never_made
    type(fanin_rows) :: rows
    real, pointer :: nothing(:) => null()
    real, allocatable :: values(:), matrix(:, :)
    integer :: stat
    call other%create(MPI_COMM_NULL, stat=stat)
    call expect_failure(stat, fanin_usage_error, "MPI_COMM_NULL")
    call other%create(MPI_COMM_WORLD, "memroy=1G", stat)
    call expect_failure(stat, fanin_usage_error, "memroy")
    call other%read_table("a.csv", table, stat=stat)
    call expect_failure(stat, fanin_usage_error, "the context was never made")

    call arrays%add_pointer("p", nothing, stat=stat)
    call expect_failure(stat, fanin_usage_error, "not associated")
    call arrays%add("x", reshape([1, 2], [1, 2]), row_dim=3, stat=stat)
    call expect_failure(stat, fanin_usage_error, "row_dim")
    call ctx%from_arrays(arrays, table, stat)
    call expect_failure(stat, fanin_usage_error, "at least one column")
    call arrays%add("a", [1, 2], stat=stat)
    call expect(stat == fanin_ok, "The status of a success")
    call arrays%add("b", [1, 2, 3])
    call ctx%from_arrays(arrays, table, stat)
    if (stat == fanin_ok) call table%collect(rows, stat)
    call expect_failure(stat, fanin_usage_error, '"a" has 2 rows')

    call make_small(table)
    call table%collect(rows)
    call rows%get("w", values, stat=stat)
    call expect_failure(stat, fanin_input_error, '"w"')
    call rows%get("v", matrix, 1, stat=stat)
    call expect_failure(stat, fanin_input_error, '"v[0]"')
    call table%join(never_made, stat=stat)
    call expect_failure(stat, fanin_usage_error, "the other table")
    call table%collect(rows, stat)
    call expect_failure(stat, fanin_usage_error, "has failed")
    call rows%get("v", values, stat=stat)
    call expect(stat /= fanin_ok, "The rows of an earlier collect")

    call make_small(table)
    call table%limit(-1, stat)
    call expect(stat == fanin_usage_error, "A negative limit")
    call table%collect(rows, stat)
    call expect_failure(stat, fanin_usage_error, "has failed")
  end subroutine

  ! Rank 0 stays outside the context, and would wait for ever if the others merely stopped.
  subroutine fail()
    type(MPI_Comm) :: most
    type(fanin_table) :: table
    type(fanin_rows) :: rows
    integer :: rank
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_split(MPI_COMM_WORLD, min(rank, 1), rank, most)
    if (rank > 0) then
      call ctx%create(most)
      call make_small(table)
      if (failure == "everywhere") call table%where("w>1")
      if (failure == "alone" .and. ctx%rank() == 1) call table%free()
      call table%collect(rows)
    end if
    call MPI_Barrier(MPI_COMM_WORLD)
    print *, "It went on."
  end subroutine

end program
