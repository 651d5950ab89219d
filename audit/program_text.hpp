#pragma once

// The parts of a finding's C program that are the same for every case. Those with a name in braces
// are format strings.

#include <array>
#include <string_view>

namespace collsim::audit::c_text {

inline constexpr std::string_view head = R"(/* {trigger}
 * Seen: {failure}
 *
 *   mpicc -o bug {name} && mpirun -n {ranks} {launch}./bug
 *
 * The calls are legal, and it exits with 0 only if their results are right.
 * Written by collsim audit for the case: {test} */
#define _POSIX_C_SOURCE 200809L
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
{extension}
enum {{ RANKS = {ranks}, FIRST_GROUP = {first_group}, BLOCKS = {blocks} }};

)";

inline constexpr std::string_view persistent_extension =
    R"(#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
#include <mpi-ext.h>
#define MPI_{name} MPIX_{name}
#endif
)";

inline constexpr std::string_view main_function = R"(
int main(int argc, char **argv) {{
  int rank, size, errors = 0;
  MPI_Comm comm;
  alarm(30); /* Ends a hang. */
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (size != RANKS) {{
    fprintf(stderr, "run it on %d ranks\n", RANKS);
    MPI_Abort(MPI_COMM_WORLD, 2);
  }}
  MPI_Comm_split(MPI_COMM_WORLD, rank >= FIRST_GROUP, rank, &comm);
{body}  MPI_Finalize();
  return errors != 0;
}}
)";

inline constexpr std::string_view inter_communicator =
    "  MPI_Intercomm_create(comm, 0, MPI_COMM_WORLD, rank < FIRST_GROUP ? FIRST_GROUP : 0, 0, "
    "&comm);\n";

inline constexpr std::string_view barrier =
    R"(  /* Rank {late} comes late. Ranks {first} to {last} must wait for it, and tell it when they leave. */
  if (rank == {late}) {{
    sleep(1);
    for (int i = 0; i < 100 && !errors; ++i) MPI_Iprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &errors, MPI_STATUS_IGNORE);
    if (errors) puts("a rank has left the barrier before the last one entered");
  }}
  {call}
  for (int other = {first}; other <= {last}; ++other) {{
    if (other == {late}) continue;
    if (rank == other) MPI_Send(NULL, 0, MPI_BYTE, {late}, 1, MPI_COMM_WORLD);
    if (rank == {late}) MPI_Recv(NULL, 0, MPI_BYTE, other, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }}
)";

inline constexpr std::string_view declarations = R"(
/* A type's extent, and the byte at which each of its values lies. Without `at` they are consecutive. */
struct layout { long extent, values; const long *at; };
/* The byte at which value `i` of an array of that type lies. */
#define OFFSET(type, i) \
  ((i) / (type).values * (type).extent + ((type).at ? (type).at[(i) % (type).values] : (i) % (type).values * (long)sizeof(value)))
/* `count` elements, from `start` bytes into a buffer. */
struct block { long start, count; const struct layout *layout; };
/* `length` values of the inputs of `ranks` ranks from `first` on, combined. */
struct segment { int first, ranks; long offset, length; };
/* One rank's part in a call. Its input is at value `input_at` of the receive buffer, or if that is
 * -1 in the send buffer. */
struct part {
  struct block send[BLOCKS], receive[BLOCKS];
  long input_length, input_at;
  struct segment result[BLOCKS];
};
)";

inline constexpr std::string_view user_op = R"(
static MPI_Op op;
static void apply(void *in, void *inout, int *count, MPI_Datatype *type) {
  (void)type;
  for (long i = 0; i < *count * layout0.values; ++i) {
    long at = OFFSET(layout0, i);
    *(value *)((char *)inout + at) = combine(*(value *)((char *)in + at), *(value *)((char *)inout + at));
  }
}
)";

inline constexpr std::string_view decoys = R"(
/* New objects reuse the memory of those that the library has wrongly released. */
static void apply_nothing(void *in, void *inout, int *count, MPI_Datatype *type) {
  (void)in, (void)inout, (void)count, (void)type;
}
static void create_decoys(void) {
  MPI_Datatype decoy_type;
  MPI_Op decoy_op;
  for (int i = 0; i < 8; ++i) {
    MPI_Type_contiguous(7, MPI_BYTE, &decoy_type);
    MPI_Type_commit(&decoy_type);
  }
  MPI_Op_create(apply_nothing, 1, &decoy_op);
}
)";

inline constexpr std::string_view checker = R"(
/* The rest only fills and checks buffers. Guard bytes lie around every value. */
enum { MARGIN = 64 };
struct buffer { char *address, guard; long values, *at; };
#define VALUE(buffer, i) (*(value *)((buffer).address + (buffer).at[i]))

static struct buffer allocate(const struct block *blocks, int guard) {
  struct buffer b = {NULL, (char)guard, 0, NULL};
  long low = 0, high = 0;
  for (const struct block *k = blocks; k < blocks + BLOCKS && k->layout; ++k) {
    b.at = realloc(b.at, (b.values + k->count * k->layout->values + 1) * sizeof(long));
    for (long i = 0; i < k->count * k->layout->values; ++i) {
      long at = k->start + OFFSET(*k->layout, i);
      b.at[b.values++] = at;
      low = at < low ? at : low;
      high = at > high ? at : high;
    }
  }
  low = (low / MARGIN - 2) * MARGIN;
  if (b.values > 0) b.address = (char *)malloc(high - low + 2 * MARGIN) - low;
  return b;
}

static void fill(const struct part *part, struct buffer *b, int round, int rank) {
  for (int side = 0; side < 2; ++side)
    for (long i = 0; i < b[side].values; ++i)
      memset(b[side].address + b[side].at[i] - MARGIN, b[side].guard, 2 * MARGIN);
  for (long i = 0; i < part->input_length; ++i) {
    if (part->input_at < 0) VALUE(b[0], i) = input(round, rank, i);
    else VALUE(b[1], part->input_at + i) = input(round, rank, i);
  }
}

static int wrong(int rank, const char *what, long index) {
  printf("rank %d: %s %ld\n", rank, what, index);
  fflush(stdout);
  return 1;
}

static int check(const struct part *part, struct buffer *b, int round, int rank) {
  long next = 0;
  for (const struct segment *s = part->result; s < part->result + BLOCKS; ++s) {
    for (long i = s->offset; i < s->offset + s->length; ++i, ++next) {
      value right = input(round, s->first, i);
      for (int r = 1; r < s->ranks; ++r) right = combine(right, input(round, s->first + r, i));
      if (!same(VALUE(b[1], next), right)) return wrong(rank, "the result is wrong at value", next);
    }
  }
  for (long i = 0; i < b[0].values; ++i)
    if (!same(VALUE(b[0], i), input(round, rank, i))) return wrong(rank, "the input has changed at value", i);
  for (int side = 0; side < 2; ++side) {
    for (long i = 0; i < b[side].values; ++i) memset(&VALUE(b[side], i), b[side].guard, sizeof(value));
    for (long i = 0; i < b[side].values; ++i)
      for (long at = b[side].at[i] - MARGIN; at < b[side].at[i] + MARGIN; ++at)
        if (b[side].address[at] != b[side].guard) return wrong(rank, "it wrote outside the data, at byte", at);
  }
  return 0;
}
)";

inline constexpr std::string_view bit_comparison = R"(
/* MPI requires identical results of an allreduce on all ranks of a group. */
static int compare_with_neighbour(struct buffer result, int rank) {
  int errors = 0;
  for (long i = 0; i < result.values; ++i) {
    value other = VALUE(result, i);
    if (rank != 0 && rank != FIRST_GROUP)
      MPI_Recv(&other, sizeof other, MPI_BYTE, rank - 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank + 1 != RANKS && rank + 1 != FIRST_GROUP)
      MPI_Send(&VALUE(result, i), sizeof other, MPI_BYTE, rank + 1, 1, MPI_COMM_WORLD);
    if (!errors && other != VALUE(result, i)) errors = wrong(rank, "the rank before has other bits at value", i);
  }
  return errors;
}
)";

inline constexpr std::string_view calls = R"(  for (int call = 0; call < {calls}; ++call) {{
    const struct part *part = &parts[call][rank];
    struct buffer b[{at_once}][2];
    MPI_Request requests[{at_once}];
    for (int i = 0; i < {at_once}; ++i) {{
      b[i][0] = allocate(part->send, 0xa4);
      b[i][1] = allocate(part->receive, 0x5a);
{spare}    }}
{rounds}  }}
)";

/// For an exscan.
inline constexpr std::string_view undefined_result =
    "      if (!b[i][1].address) b[i][1].address = allocate(part->send, 0).address;\n";

/// In the order of Mode.
inline constexpr std::array<std::string_view, 3> rounds{
    R"(    fill(part, b[0], call, rank);
    collective(call, rank, b[0][0].address, b[0][1].address, comm, requests);
{compare}    errors += check(part, b[0], call, rank);
)",
    R"(    for (int i = 0; i < 2; ++i) {{ /* Two calls are in flight at once. */
      fill(part, b[i], 2 * call + i, rank);
      collective(call, rank, b[i][0].address, b[i][1].address, comm, &requests[i]);
    }}
    for (int i = 0; i < 2; ++i) MPI_Wait(&requests[(i + rank) % 2], MPI_STATUS_IGNORE);
{compare}    for (int i = 0; i < 2; ++i) errors += check(part, b[i], 2 * call + i, rank);
)",
    R"(    collective(call, rank, b[0][0].address, b[0][1].address, comm, requests);
    for (int i = 0; i < 2; ++i) {{ /* The request is started again on new data. */
      fill(part, b[0], 2 * call + i, rank);
      MPI_Start(requests);
      MPI_Wait(requests, MPI_STATUS_IGNORE);
{compare}      errors += check(part, b[0], 2 * call + i, rank);
    }}
    MPI_Request_free(requests);
)"};

}  // namespace collsim::audit::c_text
