/* Registers C functions as collective algorithms. See docs/c-algorithms.md.
 *
 *     COLLSIM_REGISTER(allreduce, "my_ring", my_ring, COLLSIM_COMMUTATIVE_OP)
 *     COLLSIM_SIZE_PARAMETER(allreduce, "my_ring", "segment", my_segment_size, 8192)
 */
#ifndef COLLSIM_REGISTER_H
#define COLLSIM_REGISTER_H

/* NOLINTBEGIN: this is a C header. */
#include "../mpi.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A call that breaks one of these is not applicable. */
#define COLLSIM_COMMUTATIVE_OP (1ULL << 0)
#define COLLSIM_POWER_OF_TWO_RANKS (1ULL << 1)
#define COLLSIM_EVEN_RANKS (1ULL << 2)
#define COLLSIM_ROOT_ZERO (1ULL << 3)
#define COLLSIM_COUNT_AT_LEAST_RANKS (1ULL << 4)
#define COLLSIM_COUNT_MULTIPLE_OF_RANKS (1ULL << 5)
#define COLLSIM_BUFFERS_BELOW_2_GIB (1ULL << 11)
#define COLLSIM_MIN_RANKS(count) COLLSIM_BOUND(count, 16)
#define COLLSIM_MAX_RANKS(count) COLLSIM_BOUND(count, 32)
#define COLLSIM_MIN_COUNT(count) COLLSIM_BOUND(count, 48)
/* collsim converts a call that breaks one of these before the function sees it. */
#define COLLSIM_CONTIGUOUS_TYPES (1ULL << 6)
#define COLLSIM_EQUAL_TYPES (1ULL << 7)
#define COLLSIM_NOT_IN_PLACE (1ULL << 8)
/* Promises, which verify checks. */
#define COLLSIM_SAME_BITS (1ULL << 9)
#define COLLSIM_LARGE_COUNTS (1ULL << 10)

/* The array's size is negative, which does not compile, unless count is from 1 to 65535. */
#define COLLSIM_BOUND(count, shift) \
  ((unsigned long long)(count) * sizeof(char[(count) > 0 && (count) < 65536 ? 1 : -1]) << (shift))

struct collsim_buffer_arguments {
  void* buffer;
  MPI_Count count;
  MPI_Datatype type;
  int* counts;
  int* displacements; /* In neighbor_alltoallw it points to MPI_Aint. */
  MPI_Datatype* types;
};

/* Where MPI has one count and one type, they are in `receive`. */
struct collsim_arguments {
  struct collsim_buffer_arguments send;
  struct collsim_buffer_arguments receive;
  MPI_Op op;
  int root;
  MPI_Comm comm;
};

typedef int collsim_adapter(const struct collsim_arguments*);
typedef void collsim_function(void);

void collsim_declare_algorithm(const char* collective, const char* name, collsim_adapter* adapter,
                               collsim_function* function, unsigned long long flags);
void collsim_declare_parameter(const char* collective, const char* algorithm, const char* name,
                               void* variable, size_t variable_size, int is_size,
                               long long default_value, long long minimum, long long maximum);
/* Registers what the plug-in that holds `address` has declared. collsim-cc adds this call. */
void collsim_register_plugin(const void* address);

#define COLLSIM_BLOCK(side) COLLSIM_BUFFER(side), side.count, side.type
#define COLLSIM_BLOCKS(side) COLLSIM_BUFFER(side), side.counts, side.displacements, side.type
#define COLLSIM_TYPED_BLOCKS(side) \
  COLLSIM_BUFFER(side), side.counts, side.displacements, side.types
#define COLLSIM_NEIGHBOR_BLOCKS(side) \
  COLLSIM_BUFFER(side), side.counts, (MPI_Aint*)(void*)side.displacements, side.types
#define COLLSIM_OPERANDS(a) COLLSIM_BUFFER(a->send), COLLSIM_BLOCK(a->receive), a->op

#define COLLSIM_ARGUMENTS_barrier(a) a->comm
#define COLLSIM_ARGUMENTS_bcast(a) COLLSIM_BLOCK(a->receive), a->root, a->comm
#define COLLSIM_ARGUMENTS_gather(a) \
  COLLSIM_BLOCK(a->send), COLLSIM_BLOCK(a->receive), a->root, a->comm
#define COLLSIM_ARGUMENTS_gatherv(a) \
  COLLSIM_BLOCK(a->send), COLLSIM_BLOCKS(a->receive), a->root, a->comm
#define COLLSIM_ARGUMENTS_scatter(a) COLLSIM_ARGUMENTS_gather(a)
#define COLLSIM_ARGUMENTS_scatterv(a) \
  COLLSIM_BLOCKS(a->send), COLLSIM_BLOCK(a->receive), a->root, a->comm
#define COLLSIM_ARGUMENTS_allgather(a) COLLSIM_BLOCK(a->send), COLLSIM_BLOCK(a->receive), a->comm
#define COLLSIM_ARGUMENTS_allgatherv(a) COLLSIM_BLOCK(a->send), COLLSIM_BLOCKS(a->receive), a->comm
#define COLLSIM_ARGUMENTS_alltoall(a) COLLSIM_ARGUMENTS_allgather(a)
#define COLLSIM_ARGUMENTS_alltoallv(a) COLLSIM_BLOCKS(a->send), COLLSIM_BLOCKS(a->receive), a->comm
#define COLLSIM_ARGUMENTS_alltoallw(a) \
  COLLSIM_TYPED_BLOCKS(a->send), COLLSIM_TYPED_BLOCKS(a->receive), a->comm
#define COLLSIM_ARGUMENTS_reduce(a) COLLSIM_OPERANDS(a), a->root, a->comm
#define COLLSIM_ARGUMENTS_allreduce(a) COLLSIM_OPERANDS(a), a->comm
#define COLLSIM_ARGUMENTS_reduce_scatter(a) \
  COLLSIM_BUFFER(a->send), COLLSIM_BUFFER(a->receive), a->receive.counts, a->receive.type, \
      a->op, a->comm
#define COLLSIM_ARGUMENTS_reduce_scatter_block(a) COLLSIM_ARGUMENTS_allreduce(a)
#define COLLSIM_ARGUMENTS_scan(a) COLLSIM_ARGUMENTS_allreduce(a)
#define COLLSIM_ARGUMENTS_exscan(a) COLLSIM_ARGUMENTS_allreduce(a)
#define COLLSIM_ARGUMENTS_neighbor_allgather(a) COLLSIM_ARGUMENTS_allgather(a)
#define COLLSIM_ARGUMENTS_neighbor_allgatherv(a) COLLSIM_ARGUMENTS_allgatherv(a)
#define COLLSIM_ARGUMENTS_neighbor_alltoall(a) COLLSIM_ARGUMENTS_alltoall(a)
#define COLLSIM_ARGUMENTS_neighbor_alltoallv(a) COLLSIM_ARGUMENTS_alltoallv(a)
#define COLLSIM_ARGUMENTS_neighbor_alltoallw(a) \
  COLLSIM_NEIGHBOR_BLOCKS(a->send), COLLSIM_NEIGHBOR_BLOCKS(a->receive), a->comm

/* The adapter is not part of the algorithm, so no finding may name its line. */
#ifdef __clang__
#define COLLSIM_UNINSTRUMENTED \
  __attribute__((disable_sanitizer_instrumentation, no_sanitize("coverage")))
#else
#define COLLSIM_UNINSTRUMENTED __attribute__((no_sanitize("thread"), no_sanitize_coverage))
#endif

/* The function's buffers may be pointers to any type, and it may return void. */
#ifdef __cplusplus
extern "C++" {
struct collsim_any_pointer {
  void* address;
  template <class Value>
  COLLSIM_UNINSTRUMENTED operator Value*() const {
    return static_cast<Value*>(address);
  }
};
struct collsim_result {
  int code;
};
/* After a void expression the built-in comma operator applies. */
COLLSIM_UNINSTRUMENTED inline collsim_result operator,(int code, collsim_result) { return {code}; }
}
#define COLLSIM_BUFFER(side) collsim_any_pointer{side.buffer}
#define COLLSIM_RESULT(call) (call, collsim_result{MPI_SUCCESS}).code
#else
#define COLLSIM_BUFFER(side) side.buffer
#define COLLSIM_RESULT(call) \
  __builtin_choose_expr(__builtin_types_compatible_p(__typeof__(call), void), (call, 0), call)
#endif

#define COLLSIM_PASTE(prefix, number) prefix##number
#define COLLSIM_SYMBOL(prefix, number) COLLSIM_PASTE(prefix, number)

/* `function` has the arguments of the MPI function. Its counts may be of any integer type. */
#define COLLSIM_REGISTER(collective, name, function, flags) \
  COLLSIM_REGISTER_AS(__COUNTER__, collective, name, function, flags)
#define COLLSIM_REGISTER_AS(id, collective, name, function, flags)                            \
  COLLSIM_UNINSTRUMENTED static int COLLSIM_SYMBOL(collsim_adapter_, id)(                     \
      const struct collsim_arguments* collsim_call) {                                         \
    return COLLSIM_RESULT(function(COLLSIM_ARGUMENTS_##collective(collsim_call)));            \
  }                                                                                           \
  __attribute__((constructor)) static void COLLSIM_SYMBOL(collsim_declare_, id)(void) {       \
    collsim_declare_algorithm(#collective, name, COLLSIM_SYMBOL(collsim_adapter_, id),        \
                              (collsim_function*)function, flags);                            \
  }

/* These bind a parameter of an algorithm to a global variable of any integer type. */
#define COLLSIM_PARAMETER(collective, algorithm, name, variable, default_value, minimum, maximum) \
  COLLSIM_BIND(collective, algorithm, name, variable, 0, default_value, minimum, maximum)
/* In bytes. 0 means no limit, as for the catalogue's segments. */
#define COLLSIM_SIZE_PARAMETER(collective, algorithm, name, variable, default_value) \
  COLLSIM_BIND(collective, algorithm, name, variable, 1, default_value, 0, INT32_MAX)
#define COLLSIM_BIND(collective, algorithm, name, variable, is_size, default_value, minimum,     \
                     maximum)                                                                    \
  __attribute__((constructor)) static void COLLSIM_SYMBOL(collsim_bind_, __COUNTER__)(void) {    \
    collsim_declare_parameter(#collective, algorithm, name, &(variable), sizeof((variable)) +    \
                              0 * sizeof((variable) % 2), is_size, default_value, minimum,       \
                              maximum);                                                          \
  }

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
