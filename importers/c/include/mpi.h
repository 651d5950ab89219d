/* The part of MPI that collsim-cc gives to a collective algorithm. A function that is not declared
 * here is not supported, and the compiler names it. */
#ifndef COLLSIM_MPI_H
#define COLLSIM_MPI_H

/* NOLINTBEGIN: this is a C header, and MPI fixes its names. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MPI_VERSION 3
#define MPI_SUBVERSION 1
#define COLLSIM_MPI 1

typedef ptrdiff_t MPI_Aint;
typedef long long MPI_Count;
typedef long long MPI_Offset;
typedef struct collsim_comm* MPI_Comm;
typedef struct collsim_group* MPI_Group;
typedef struct collsim_datatype* MPI_Datatype;
typedef struct collsim_op* MPI_Op;
typedef struct collsim_request* MPI_Request;
typedef struct collsim_info* MPI_Info;
typedef struct collsim_errhandler* MPI_Errhandler;
typedef int MPI_Fint;
typedef struct MPI_Status {
  int MPI_SOURCE;
  int MPI_TAG;
  int MPI_ERROR;
  MPI_Count collsim_byte_count;
} MPI_Status;
typedef void MPI_User_function(void* in, void* inout, int* count, MPI_Datatype* type);
typedef int MPI_Comm_copy_attr_function(MPI_Comm, int, void*, void*, void*, int*);
typedef int MPI_Comm_delete_attr_function(MPI_Comm, int, void*, void*);

#define MPI_SUCCESS 0
#define COLLSIM_MPI_ERRORS(ERROR)                                                             \
  ERROR(BUFFER) ERROR(COUNT) ERROR(TYPE) ERROR(TAG) ERROR(COMM) ERROR(RANK) ERROR(REQUEST)    \
  ERROR(ROOT) ERROR(GROUP) ERROR(OP) ERROR(TOPOLOGY) ERROR(DIMS) ERROR(ARG) ERROR(UNKNOWN)    \
  ERROR(TRUNCATE) ERROR(OTHER) ERROR(INTERN) ERROR(IN_STATUS) ERROR(PENDING) ERROR(ACCESS)    \
  ERROR(AMODE) ERROR(ASSERT) ERROR(BAD_FILE) ERROR(BASE) ERROR(CONVERSION) ERROR(DISP)        \
  ERROR(FILE) ERROR(INFO) ERROR(IO) ERROR(KEYVAL) ERROR(NAME) ERROR(NO_MEM) ERROR(NOT_SAME)   \
  ERROR(NO_SPACE) ERROR(SIZE) ERROR(UNSUPPORTED_DATAREP) ERROR(UNSUPPORTED_OPERATION)         \
  ERROR(WIN) ERROR(LASTCODE)
#define COLLSIM_DECLARE_ERROR(name) MPI_ERR_##name,
enum { COLLSIM_NO_ERROR, COLLSIM_MPI_ERRORS(COLLSIM_DECLARE_ERROR) COLLSIM_ERROR_CODE_COUNT };

/* None is -1, so that a rank that is off by one is reported. */
#define MPI_PROC_NULL (-1000000001)
#define MPI_ANY_SOURCE (-1000000002)
#define MPI_ANY_TAG (-1000000003)
#define MPI_ROOT (-1000000004)
#define MPI_UNDEFINED (-32766)
#define MPI_COMM_TYPE_SHARED 1
#define MPI_MAX_ERROR_STRING 256
#define MPI_MAX_PROCESSOR_NAME 256
#define MPI_KEYVAL_INVALID 0
#define MPI_TAG_UB 1
enum { MPI_IDENT, MPI_CONGRUENT, MPI_SIMILAR, MPI_UNEQUAL };
enum { MPI_ORDER_C, MPI_ORDER_FORTRAN };
enum { MPI_CART = 1, MPI_GRAPH, MPI_DIST_GRAPH };
enum { MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED, MPI_THREAD_MULTIPLE };

#define MPI_IN_PLACE ((void*)1)
#define MPI_BOTTOM ((void*)0)
#define MPI_UNWEIGHTED ((int*)0)
#define MPI_WEIGHTS_EMPTY ((int*)0)
#define MPI_STATUS_IGNORE ((MPI_Status*)0)
#define MPI_STATUSES_IGNORE ((MPI_Status*)0)
#define MPI_REQUEST_NULL ((MPI_Request)0)
#define MPI_INFO_NULL ((MPI_Info)0)
#define MPI_GROUP_NULL ((MPI_Group)0)
#define MPI_GROUP_EMPTY ((MPI_Group)1)
#define MPI_ERRORS_ARE_FATAL ((MPI_Errhandler)1)
#define MPI_ERRORS_RETURN ((MPI_Errhandler)2)
#define MPI_COMM_NULL_COPY_FN ((MPI_Comm_copy_attr_function*)0)
#define MPI_COMM_NULL_DELETE_FN ((MPI_Comm_delete_attr_function*)0)
#define MPI_COMM_NULL ((MPI_Comm)0)
#define MPI_COMM_WORLD ((MPI_Comm)1)
#define MPI_COMM_SELF ((MPI_Comm)2)

/* One more than the value of collsim::PredefinedOp. */
#define MPI_OP_NULL ((MPI_Op)0)
#define MPI_SUM ((MPI_Op)1)
#define MPI_PROD ((MPI_Op)2)
#define MPI_MIN ((MPI_Op)3)
#define MPI_MAX ((MPI_Op)4)
#define MPI_LAND ((MPI_Op)5)
#define MPI_LOR ((MPI_Op)6)
#define MPI_LXOR ((MPI_Op)7)
#define MPI_BAND ((MPI_Op)8)
#define MPI_BOR ((MPI_Op)9)
#define MPI_BXOR ((MPI_Op)10)
#define MPI_MINLOC ((MPI_Op)11)
#define MPI_MAXLOC ((MPI_Op)12)

/* One more than the value of collsim::Primitive. Names of the same C type have the same handle. */
#define MPI_DATATYPE_NULL ((MPI_Datatype)0)
#define MPI_BYTE ((MPI_Datatype)1)
#define MPI_C_BOOL ((MPI_Datatype)2)
#define MPI_INT8_T ((MPI_Datatype)3)
#define MPI_INT16_T ((MPI_Datatype)4)
#define MPI_INT32_T ((MPI_Datatype)5)
#define MPI_INT64_T ((MPI_Datatype)6)
#define MPI_UINT8_T ((MPI_Datatype)7)
#define MPI_UINT16_T ((MPI_Datatype)8)
#define MPI_UINT32_T ((MPI_Datatype)9)
#define MPI_UINT64_T ((MPI_Datatype)10)
#define MPI_FLOAT ((MPI_Datatype)13)
#define MPI_DOUBLE ((MPI_Datatype)14)
#define MPI_LONG_DOUBLE ((MPI_Datatype)15)
#define MPI_C_FLOAT_COMPLEX ((MPI_Datatype)16)
#define MPI_C_DOUBLE_COMPLEX ((MPI_Datatype)17)
#define MPI_C_LONG_DOUBLE_COMPLEX ((MPI_Datatype)18)
#define MPI_SHORT_INT ((MPI_Datatype)19)
#define MPI_2INT ((MPI_Datatype)20)
#define MPI_LONG_INT ((MPI_Datatype)21)
#define MPI_FLOAT_INT ((MPI_Datatype)22)
#define MPI_DOUBLE_INT ((MPI_Datatype)23)
#define MPI_LONG_DOUBLE_INT ((MPI_Datatype)24)
#define MPI_PACKED MPI_BYTE
#define MPI_CXX_BOOL MPI_C_BOOL
#define MPI_CHAR MPI_INT8_T
#define MPI_SIGNED_CHAR MPI_INT8_T
#define MPI_SHORT MPI_INT16_T
#define MPI_INT MPI_INT32_T
#define MPI_WCHAR MPI_INT32_T
#define MPI_LONG MPI_INT64_T
#define MPI_LONG_LONG MPI_INT64_T
#define MPI_LONG_LONG_INT MPI_INT64_T
#define MPI_AINT MPI_INT64_T
#define MPI_COUNT MPI_INT64_T
#define MPI_OFFSET MPI_INT64_T
#define MPI_UNSIGNED_CHAR MPI_UINT8_T
#define MPI_UNSIGNED_SHORT MPI_UINT16_T
#define MPI_UNSIGNED MPI_UINT32_T
#define MPI_UNSIGNED_LONG MPI_UINT64_T
#define MPI_UNSIGNED_LONG_LONG MPI_UINT64_T
#define MPI_C_COMPLEX MPI_C_FLOAT_COMPLEX
#define MPI_CXX_FLOAT_COMPLEX MPI_C_FLOAT_COMPLEX
#define MPI_CXX_DOUBLE_COMPLEX MPI_C_DOUBLE_COMPLEX
#define MPI_CXX_LONG_DOUBLE_COMPLEX MPI_C_LONG_DOUBLE_COMPLEX
#define MPI_INTEGER MPI_INT32_T
#define MPI_REAL MPI_FLOAT
#define MPI_DOUBLE_PRECISION MPI_DOUBLE
#define MPI_COMPLEX MPI_C_FLOAT_COMPLEX
#define MPI_DOUBLE_COMPLEX MPI_C_DOUBLE_COMPLEX

#define MPI_Aint_add(base, displacement) ((MPI_Aint)(base) + (MPI_Aint)(displacement))
#define MPI_Aint_diff(first, second) ((MPI_Aint)(first) - (MPI_Aint)(second))

/* The symbols have a prefix, since the process may also have loaded a real MPI library. */
#define COLLSIM_MPI_DECLARE(result, name, parameters)                                         \
  __attribute__((visibility("default"))) result MPI_##name parameters                         \
      __asm__("collsim_MPI_" #name);                                                          \
  __attribute__((visibility("default"))) result PMPI_##name parameters                        \
      __asm__("collsim_PMPI_" #name)
#define COLLSIM_MPI_FUNCTION(name, parameters) COLLSIM_MPI_DECLARE(int, name, parameters)

/* clang-format off */
COLLSIM_MPI_FUNCTION(Send, (const void*, int, MPI_Datatype, int, int, MPI_Comm));
COLLSIM_MPI_FUNCTION(Ssend, (const void*, int, MPI_Datatype, int, int, MPI_Comm));
COLLSIM_MPI_FUNCTION(Rsend, (const void*, int, MPI_Datatype, int, int, MPI_Comm));
COLLSIM_MPI_FUNCTION(Send_c, (const void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm));
COLLSIM_MPI_FUNCTION(Recv, (void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Status*));
COLLSIM_MPI_FUNCTION(Recv_c, (void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Status*));
COLLSIM_MPI_FUNCTION(Isend, (const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*));
COLLSIM_MPI_FUNCTION(Issend, (const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*));
COLLSIM_MPI_FUNCTION(Irsend, (const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*));
COLLSIM_MPI_FUNCTION(Isend_c, (const void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Request*));
COLLSIM_MPI_FUNCTION(Irecv, (void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*));
COLLSIM_MPI_FUNCTION(Irecv_c, (void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Request*));
COLLSIM_MPI_FUNCTION(Sendrecv, (const void*, int, MPI_Datatype, int, int, void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Status*));
COLLSIM_MPI_FUNCTION(Sendrecv_c, (const void*, MPI_Count, MPI_Datatype, int, int, void*, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Status*));
COLLSIM_MPI_FUNCTION(Sendrecv_replace, (void*, int, MPI_Datatype, int, int, int, int, MPI_Comm, MPI_Status*));
COLLSIM_MPI_FUNCTION(Send_init, (const void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*));
COLLSIM_MPI_FUNCTION(Recv_init, (void*, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request*));
COLLSIM_MPI_FUNCTION(Start, (MPI_Request*));
COLLSIM_MPI_FUNCTION(Startall, (int, MPI_Request*));
COLLSIM_MPI_FUNCTION(Wait, (MPI_Request*, MPI_Status*));
COLLSIM_MPI_FUNCTION(Waitall, (int, MPI_Request*, MPI_Status*));
COLLSIM_MPI_FUNCTION(Waitany, (int, MPI_Request*, int*, MPI_Status*));
COLLSIM_MPI_FUNCTION(Waitsome, (int, MPI_Request*, int*, int*, MPI_Status*));
COLLSIM_MPI_FUNCTION(Test, (MPI_Request*, int*, MPI_Status*));
COLLSIM_MPI_FUNCTION(Testall, (int, MPI_Request*, int*, MPI_Status*));
COLLSIM_MPI_FUNCTION(Testany, (int, MPI_Request*, int*, int*, MPI_Status*));
COLLSIM_MPI_FUNCTION(Testsome, (int, MPI_Request*, int*, int*, MPI_Status*));
COLLSIM_MPI_FUNCTION(Request_free, (MPI_Request*));
COLLSIM_MPI_FUNCTION(Get_count, (const MPI_Status*, MPI_Datatype, int*));

COLLSIM_MPI_FUNCTION(Reduce_local, (const void*, void*, int, MPI_Datatype, MPI_Op));
COLLSIM_MPI_FUNCTION(Reduce_local_c, (const void*, void*, MPI_Count, MPI_Datatype, MPI_Op));
COLLSIM_MPI_FUNCTION(Op_commutative, (MPI_Op, int*));
COLLSIM_MPI_FUNCTION(Pack, (const void*, int, MPI_Datatype, void*, int, int*, MPI_Comm));
COLLSIM_MPI_FUNCTION(Unpack, (const void*, int, int*, void*, int, MPI_Datatype, MPI_Comm));
COLLSIM_MPI_FUNCTION(Pack_size, (int, MPI_Datatype, MPI_Comm, int*));

COLLSIM_MPI_FUNCTION(Type_size, (MPI_Datatype, int*));
COLLSIM_MPI_FUNCTION(Type_size_x, (MPI_Datatype, MPI_Count*));
COLLSIM_MPI_FUNCTION(Type_get_extent, (MPI_Datatype, MPI_Aint*, MPI_Aint*));
COLLSIM_MPI_FUNCTION(Type_get_true_extent, (MPI_Datatype, MPI_Aint*, MPI_Aint*));
COLLSIM_MPI_FUNCTION(Type_get_extent_x, (MPI_Datatype, MPI_Count*, MPI_Count*));
COLLSIM_MPI_FUNCTION(Type_get_true_extent_x, (MPI_Datatype, MPI_Count*, MPI_Count*));
COLLSIM_MPI_FUNCTION(Type_contiguous, (int, MPI_Datatype, MPI_Datatype*));
COLLSIM_MPI_FUNCTION(Type_vector, (int, int, int, MPI_Datatype, MPI_Datatype*));
COLLSIM_MPI_FUNCTION(Type_create_hvector, (int, int, MPI_Aint, MPI_Datatype, MPI_Datatype*));
COLLSIM_MPI_FUNCTION(Type_indexed, (int, const int*, const int*, MPI_Datatype, MPI_Datatype*));
COLLSIM_MPI_FUNCTION(Type_create_indexed_block, (int, int, const int*, MPI_Datatype, MPI_Datatype*));
COLLSIM_MPI_FUNCTION(Type_create_hindexed, (int, const int*, const MPI_Aint*, MPI_Datatype, MPI_Datatype*));
COLLSIM_MPI_FUNCTION(Type_create_hindexed_block, (int, int, const MPI_Aint*, MPI_Datatype, MPI_Datatype*));
COLLSIM_MPI_FUNCTION(Type_create_subarray, (int, const int*, const int*, const int*, int, MPI_Datatype, MPI_Datatype*));
COLLSIM_MPI_FUNCTION(Type_create_struct, (int, const int*, const MPI_Aint*, const MPI_Datatype*, MPI_Datatype*));
COLLSIM_MPI_FUNCTION(Type_create_resized, (MPI_Datatype, MPI_Aint, MPI_Aint, MPI_Datatype*));
COLLSIM_MPI_FUNCTION(Type_dup, (MPI_Datatype, MPI_Datatype*));
COLLSIM_MPI_FUNCTION(Type_commit, (MPI_Datatype*));
COLLSIM_MPI_FUNCTION(Type_free, (MPI_Datatype*));
COLLSIM_MPI_FUNCTION(Get_address, (const void*, MPI_Aint*));

COLLSIM_MPI_FUNCTION(Comm_rank, (MPI_Comm, int*));
COLLSIM_MPI_FUNCTION(Comm_size, (MPI_Comm, int*));
COLLSIM_MPI_FUNCTION(Comm_test_inter, (MPI_Comm, int*));
COLLSIM_MPI_FUNCTION(Comm_dup, (MPI_Comm, MPI_Comm*));
COLLSIM_MPI_FUNCTION(Comm_split, (MPI_Comm, int, int, MPI_Comm*));
COLLSIM_MPI_FUNCTION(Comm_split_type, (MPI_Comm, int, int, MPI_Info, MPI_Comm*));
COLLSIM_MPI_FUNCTION(Comm_create, (MPI_Comm, MPI_Group, MPI_Comm*));
COLLSIM_MPI_FUNCTION(Comm_create_group, (MPI_Comm, MPI_Group, int, MPI_Comm*));
COLLSIM_MPI_FUNCTION(Comm_compare, (MPI_Comm, MPI_Comm, int*));
COLLSIM_MPI_FUNCTION(Comm_free, (MPI_Comm*));
COLLSIM_MPI_FUNCTION(Comm_create_keyval, (MPI_Comm_copy_attr_function*, MPI_Comm_delete_attr_function*, int*, void*));
COLLSIM_MPI_FUNCTION(Comm_free_keyval, (int*));
COLLSIM_MPI_FUNCTION(Comm_set_attr, (MPI_Comm, int, void*));
COLLSIM_MPI_FUNCTION(Comm_get_attr, (MPI_Comm, int, void*, int*));
COLLSIM_MPI_FUNCTION(Comm_delete_attr, (MPI_Comm, int));

COLLSIM_MPI_FUNCTION(Comm_group, (MPI_Comm, MPI_Group*));
COLLSIM_MPI_FUNCTION(Group_size, (MPI_Group, int*));
COLLSIM_MPI_FUNCTION(Group_rank, (MPI_Group, int*));
COLLSIM_MPI_FUNCTION(Group_incl, (MPI_Group, int, const int*, MPI_Group*));
COLLSIM_MPI_FUNCTION(Group_excl, (MPI_Group, int, const int*, MPI_Group*));
COLLSIM_MPI_FUNCTION(Group_range_incl, (MPI_Group, int, int[][3], MPI_Group*));
COLLSIM_MPI_FUNCTION(Group_translate_ranks, (MPI_Group, int, const int*, MPI_Group, int*));
COLLSIM_MPI_FUNCTION(Group_free, (MPI_Group*));

COLLSIM_MPI_FUNCTION(Dims_create, (int, int, int*));
COLLSIM_MPI_FUNCTION(Cart_create, (MPI_Comm, int, const int*, const int*, int, MPI_Comm*));
COLLSIM_MPI_FUNCTION(Cart_sub, (MPI_Comm, const int*, MPI_Comm*));
COLLSIM_MPI_FUNCTION(Cart_coords, (MPI_Comm, int, int, int*));
COLLSIM_MPI_FUNCTION(Cart_rank, (MPI_Comm, const int*, int*));
COLLSIM_MPI_FUNCTION(Cart_shift, (MPI_Comm, int, int, int*, int*));
COLLSIM_MPI_FUNCTION(Cartdim_get, (MPI_Comm, int*));
COLLSIM_MPI_FUNCTION(Cart_get, (MPI_Comm, int, int*, int*, int*));
COLLSIM_MPI_FUNCTION(Topo_test, (MPI_Comm, int*));
COLLSIM_MPI_FUNCTION(Graph_neighbors_count, (MPI_Comm, int, int*));
COLLSIM_MPI_FUNCTION(Graph_neighbors, (MPI_Comm, int, int, int*));
COLLSIM_MPI_FUNCTION(Dist_graph_neighbors_count, (MPI_Comm, int*, int*, int*));
COLLSIM_MPI_FUNCTION(Dist_graph_neighbors, (MPI_Comm, int, int*, int*, int, int*, int*));

COLLSIM_MPI_FUNCTION(Barrier, (MPI_Comm));
COLLSIM_MPI_FUNCTION(Bcast, (void*, int, MPI_Datatype, int, MPI_Comm));
COLLSIM_MPI_FUNCTION(Gather, (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, int, MPI_Comm));
COLLSIM_MPI_FUNCTION(Gatherv, (const void*, int, MPI_Datatype, void*, const int*, const int*, MPI_Datatype, int, MPI_Comm));
COLLSIM_MPI_FUNCTION(Scatter, (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, int, MPI_Comm));
COLLSIM_MPI_FUNCTION(Scatterv, (const void*, const int*, const int*, MPI_Datatype, void*, int, MPI_Datatype, int, MPI_Comm));
COLLSIM_MPI_FUNCTION(Allgather, (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, MPI_Comm));
COLLSIM_MPI_FUNCTION(Allgatherv, (const void*, int, MPI_Datatype, void*, const int*, const int*, MPI_Datatype, MPI_Comm));
COLLSIM_MPI_FUNCTION(Alltoall, (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, MPI_Comm));
COLLSIM_MPI_FUNCTION(Alltoallv, (const void*, const int*, const int*, MPI_Datatype, void*, const int*, const int*, MPI_Datatype, MPI_Comm));
COLLSIM_MPI_FUNCTION(Alltoallw, (const void*, const int*, const int*, const MPI_Datatype*, void*, const int*, const int*, const MPI_Datatype*, MPI_Comm));
COLLSIM_MPI_FUNCTION(Reduce, (const void*, void*, int, MPI_Datatype, MPI_Op, int, MPI_Comm));
COLLSIM_MPI_FUNCTION(Allreduce, (const void*, void*, int, MPI_Datatype, MPI_Op, MPI_Comm));
COLLSIM_MPI_FUNCTION(Reduce_scatter, (const void*, void*, const int*, MPI_Datatype, MPI_Op, MPI_Comm));
COLLSIM_MPI_FUNCTION(Reduce_scatter_block, (const void*, void*, int, MPI_Datatype, MPI_Op, MPI_Comm));
COLLSIM_MPI_FUNCTION(Scan, (const void*, void*, int, MPI_Datatype, MPI_Op, MPI_Comm));
COLLSIM_MPI_FUNCTION(Exscan, (const void*, void*, int, MPI_Datatype, MPI_Op, MPI_Comm));

/* A plug-in may define these five. collsim does not. */
COLLSIM_MPI_FUNCTION(Neighbor_allgather, (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, MPI_Comm));
COLLSIM_MPI_FUNCTION(Neighbor_allgatherv, (const void*, int, MPI_Datatype, void*, const int*, const int*, MPI_Datatype, MPI_Comm));
COLLSIM_MPI_FUNCTION(Neighbor_alltoall, (const void*, int, MPI_Datatype, void*, int, MPI_Datatype, MPI_Comm));
COLLSIM_MPI_FUNCTION(Neighbor_alltoallv, (const void*, const int*, const int*, MPI_Datatype, void*, const int*, const int*, MPI_Datatype, MPI_Comm));
COLLSIM_MPI_FUNCTION(Neighbor_alltoallw, (const void*, const int*, const MPI_Aint*, const MPI_Datatype*, void*, const int*, const MPI_Aint*, const MPI_Datatype*, MPI_Comm));

COLLSIM_MPI_FUNCTION(Alloc_mem, (MPI_Aint, MPI_Info, void*));
COLLSIM_MPI_FUNCTION(Free_mem, (void*));
COLLSIM_MPI_FUNCTION(Error_string, (int, char*, int*));
COLLSIM_MPI_FUNCTION(Error_class, (int, int*));
COLLSIM_MPI_FUNCTION(Comm_set_errhandler, (MPI_Comm, MPI_Errhandler));
COLLSIM_MPI_FUNCTION(Get_processor_name, (char*, int*));
COLLSIM_MPI_FUNCTION(Initialized, (int*));
COLLSIM_MPI_FUNCTION(Finalized, (int*));
COLLSIM_MPI_FUNCTION(Query_thread, (int*));
COLLSIM_MPI_FUNCTION(Abort, (MPI_Comm, int));
/* For a file that also has a main function, which is never called. */
COLLSIM_MPI_FUNCTION(Init, (int*, char***));
COLLSIM_MPI_FUNCTION(Init_thread, (int*, char***, int, int*));
COLLSIM_MPI_FUNCTION(Finalize, (void));
/* Always 0: an algorithm's steps must not depend on the time. */
COLLSIM_MPI_DECLARE(double, Wtime, (void));
COLLSIM_MPI_DECLARE(double, Wtick, (void));
/* clang-format on */

#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
