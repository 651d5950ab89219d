// The collectives that take counts. The including file defines COLLSIM_COUNT, COLLSIM_DISPLACEMENT
// and COLLSIM_SUFFIX, once for the int variants and once for the large-count variants.

COLLSIM_SERVE(Bcast, bcast,
              (void* data, COLLSIM_COUNT count, MPI_Datatype type, int root, MPI_Comm comm),
              (data, count, type, root, comm), {}, {data, count, type}, root)

#define COLLSIM_SERVE_ROOTED(Name, name)                                                   \
  COLLSIM_SERVE(Name, name,                                                                \
                (const void* in, COLLSIM_COUNT in_count, MPI_Datatype in_type, void* out,  \
                 COLLSIM_COUNT out_count, MPI_Datatype out_type, int root, MPI_Comm comm), \
                (in, in_count, in_type, out, out_count, out_type, root, comm),             \
                {in, in_count, in_type}, {out, out_count, out_type}, root)
COLLSIM_SERVE_ROOTED(Gather, gather)
COLLSIM_SERVE_ROOTED(Scatter, scatter)

COLLSIM_SERVE(Gatherv, gatherv,
              (const void* in, COLLSIM_COUNT in_count, MPI_Datatype in_type, void* out,
               const COLLSIM_COUNT* counts, const COLLSIM_DISPLACEMENT* displacements,
               MPI_Datatype out_type, int root, MPI_Comm comm),
              (in, in_count, in_type, out, counts, displacements, out_type, root, comm),
              {in, in_count, in_type}, {out, 0, out_type, counts, displacements}, root)

COLLSIM_SERVE(Scatterv, scatterv,
              (const void* in, const COLLSIM_COUNT* counts,
               const COLLSIM_DISPLACEMENT* displacements, MPI_Datatype in_type, void* out,
               COLLSIM_COUNT out_count, MPI_Datatype out_type, int root, MPI_Comm comm),
              (in, counts, displacements, in_type, out, out_count, out_type, root, comm),
              {in, 0, in_type, counts, displacements}, {out, out_count, out_type}, root)

#define COLLSIM_SERVE_ROOTLESS(Name, name)                                              \
  COLLSIM_SERVE_WITH_NEIGHBORS(                                                         \
      Name, name,                                                                       \
      (const void* in, COLLSIM_COUNT in_count, MPI_Datatype in_type, void* out,         \
       COLLSIM_COUNT out_count, MPI_Datatype out_type, MPI_Comm comm),                  \
      (in, in_count, in_type, out, out_count, out_type, comm), {in, in_count, in_type}, \
      {out, out_count, out_type})
COLLSIM_SERVE_ROOTLESS(Allgather, allgather)
COLLSIM_SERVE_ROOTLESS(Alltoall, alltoall)

COLLSIM_SERVE_WITH_NEIGHBORS(Allgatherv, allgatherv,
                             (const void* in, COLLSIM_COUNT in_count, MPI_Datatype in_type,
                              void* out, const COLLSIM_COUNT* counts,
                              const COLLSIM_DISPLACEMENT* displacements, MPI_Datatype out_type,
                              MPI_Comm comm),
                             (in, in_count, in_type, out, counts, displacements, out_type, comm),
                             {in, in_count, in_type}, {out, 0, out_type, counts, displacements})

COLLSIM_SERVE_WITH_NEIGHBORS(
    Alltoallv, alltoallv,
    (const void* in, const COLLSIM_COUNT* in_counts, const COLLSIM_DISPLACEMENT* in_displacements,
     MPI_Datatype in_type, void* out, const COLLSIM_COUNT* out_counts,
     const COLLSIM_DISPLACEMENT* out_displacements, MPI_Datatype out_type, MPI_Comm comm),
    (in, in_counts, in_displacements, in_type, out, out_counts, out_displacements, out_type, comm),
    {in, 0, in_type, in_counts, in_displacements},
    {out, 0, out_type, out_counts, out_displacements})

COLLSIM_SERVE(Alltoallw, alltoallw,
              (const void* in, const COLLSIM_COUNT* in_counts,
               const COLLSIM_DISPLACEMENT* in_displacements, const MPI_Datatype* in_types,
               void* out, const COLLSIM_COUNT* out_counts,
               const COLLSIM_DISPLACEMENT* out_displacements, const MPI_Datatype* out_types,
               MPI_Comm comm),
              (in, in_counts, in_displacements, in_types, out, out_counts, out_displacements,
               out_types, comm),
              {in, 0, MPI_DATATYPE_NULL, in_counts, in_displacements, in_types},
              {out, 0, MPI_DATATYPE_NULL, out_counts, out_displacements, out_types})

// Unlike MPI_Alltoallw, it has MPI_Aint displacements in both variants.
COLLSIM_SERVE_NEIGHBORS(alltoallw,
                        (const void* in, const COLLSIM_COUNT* in_counts,
                         const MPI_Aint* in_displacements, const MPI_Datatype* in_types, void* out,
                         const COLLSIM_COUNT* out_counts, const MPI_Aint* out_displacements,
                         const MPI_Datatype* out_types, MPI_Comm comm),
                        (in, in_counts, in_displacements, in_types, out, out_counts,
                         out_displacements, out_types, comm),
                        {in, 0, MPI_DATATYPE_NULL, in_counts, in_displacements, in_types},
                        {out, 0, MPI_DATATYPE_NULL, out_counts, out_displacements, out_types})

COLLSIM_SERVE(Reduce, reduce,
              (const void* in, void* out, COLLSIM_COUNT count, MPI_Datatype type, MPI_Op op,
               int root, MPI_Comm comm),
              (in, out, count, type, op, root, comm), {in}, {out, count, type}, root, op)

#define COLLSIM_SERVE_REDUCTION(Name, name)                                                    \
  COLLSIM_SERVE(Name, name,                                                                    \
                (const void* in, void* out, COLLSIM_COUNT count, MPI_Datatype type, MPI_Op op, \
                 MPI_Comm comm),                                                               \
                (in, out, count, type, op, comm), {in}, {out, count, type}, 0, op)
COLLSIM_SERVE_REDUCTION(Allreduce, allreduce)
COLLSIM_SERVE_REDUCTION(Reduce_scatter_block, reduce_scatter_block)
COLLSIM_SERVE_REDUCTION(Scan, scan)
COLLSIM_SERVE_REDUCTION(Exscan, exscan)

COLLSIM_SERVE(Reduce_scatter, reduce_scatter,
              (const void* in, void* out, const COLLSIM_COUNT* counts, MPI_Datatype type, MPI_Op op,
               MPI_Comm comm),
              (in, out, counts, type, op, comm), {in}, {out, 0, type, counts}, 0, op)
