! Collectives with Fortran's types, through mpi_f08 and the mpi module. On two ranks.
program fortran
  use mpi_f08
  implicit none
  integer :: rank
  integer(8) :: total
  logical :: flags(2)
  complex(8) :: product
  real(8) :: pair(2)
  real(selected_real_kind(12)) :: prefix
  type(MPI_Datatype) :: real_type
  type(MPI_Request) :: request

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  total = rank + 1
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER8, MPI_SUM, MPI_COMM_WORLD)
  if (total /= 3) error stop 'MPI_INTEGER8'
  flags = [.true., rank == 0]
  call MPI_Allreduce(MPI_IN_PLACE, flags, 2, MPI_LOGICAL, MPI_LAND, MPI_COMM_WORLD)
  if (.not. flags(1) .or. flags(2)) error stop 'MPI_LOGICAL'
  product = (0, 2)
  call MPI_Allreduce(MPI_IN_PLACE, product, 1, MPI_DOUBLE_COMPLEX, MPI_PROD, MPI_COMM_WORLD)
  if (product /= (-4, 0)) error stop 'MPI_DOUBLE_COMPLEX'
  pair = [5 - rank, rank]
  call MPI_Allreduce(MPI_IN_PLACE, pair, 1, MPI_2DOUBLE_PRECISION, MPI_MINLOC, MPI_COMM_WORLD)
  if (any(pair /= [4, 1])) error stop 'MPI_2DOUBLE_PRECISION'
  call MPI_Type_create_f90_real(12, MPI_UNDEFINED, real_type)
  prefix = 1.5
  call MPI_Scan(MPI_IN_PLACE, prefix, 1, real_type, MPI_SUM, MPI_COMM_WORLD)
  if (prefix /= 1.5 * (rank + 1)) error stop 'MPI_Type_create_f90_real'
  call MPI_Ibarrier(MPI_COMM_WORLD, request)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  call test_mpi_module(rank)
  call MPI_Finalize()
end program

subroutine test_mpi_module(rank)
  use mpi
  implicit none
  integer, intent(in) :: rank
  integer :: comm, op, request, error, values(2), total(1)
  integer, asynchronous :: gathered(2)
  external add_integers

  call MPI_Comm_dup(MPI_COMM_WORLD, comm, error)
  values = rank + 1
  call MPI_Iallgather(values, 1, MPI_INTEGER, gathered, 1, MPI_INTEGER, comm, request, error)
  call MPI_Op_create(add_integers, .true., op, error)
  call MPI_Reduce_scatter_block(values, total, 1, MPI_INTEGER, op, comm, error)
  call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  if (any(gathered /= [1, 2]) .or. total(1) /= 3) error stop 'the mpi module'
  call MPI_Op_free(op, error)
  call MPI_Comm_free(comm, error)
end subroutine

subroutine add_integers(input, accumulator, length, datatype)
  integer :: length, datatype, input(length), accumulator(length)
  accumulator = accumulator + input
end subroutine
