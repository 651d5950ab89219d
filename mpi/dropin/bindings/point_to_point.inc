// The point-to-point functions that take counts. The including file defines COLLSIM_COUNT,
// COLLSIM_SUFFIX and COLLSIM_POLLING, once for the int variants and once for the large-count ones.

#define COLLSIM_DEFINE_SEND(function, trace_name, implementation)                                 \
  int COLLSIM_VARIANT(function)(const void* data, COLLSIM_COUNT count, MPI_Datatype type,         \
                                int peer, int tag, MPI_Comm comm) {                               \
    return call_traced(                                                                           \
        comm, Mode::blocking, nullptr,                                                            \
        [=] { return implementation(data, count, type, peer, tag, comm); },                       \
        [=](TracedCall& trace) { trace.record_transfer(trace_name, {count, type, peer, tag}); }); \
  }
COLLSIM_DEFINE_SEND(MPI_Send, "send", COLLSIM_POLLING(send_standard, PMPI_Send))
COLLSIM_DEFINE_SEND(MPI_Ssend, "ssend", COLLSIM_POLLING(send_synchronous, PMPI_Ssend))
COLLSIM_DEFINE_SEND(MPI_Rsend, "send", COLLSIM_POLLING(send_standard, PMPI_Rsend))
COLLSIM_DEFINE_SEND(MPI_Bsend, "bsend", COLLSIM_VARIANT(PMPI_Bsend))

#define COLLSIM_DEFINE_REQUEST(function, mode, trace_name, qualifier)                              \
  int COLLSIM_VARIANT(function)(qualifier void* data, COLLSIM_COUNT count, MPI_Datatype type,      \
                                int peer, int tag, MPI_Comm comm, MPI_Request* request) {          \
    return call_traced(                                                                            \
        comm, Mode::mode, request,                                                                 \
        [=] { return COLLSIM_VARIANT(P##function)(data, count, type, peer, tag, comm, request); }, \
        [=](TracedCall& trace) { trace.record_transfer(trace_name, {count, type, peer, tag}); });  \
  }
COLLSIM_DEFINE_REQUEST(MPI_Isend, nonblocking, "isend", const)
COLLSIM_DEFINE_REQUEST(MPI_Issend, nonblocking, "issend", const)
COLLSIM_DEFINE_REQUEST(MPI_Irsend, nonblocking, "isend", const)
COLLSIM_DEFINE_REQUEST(MPI_Ibsend, nonblocking, "ibsend", const)
COLLSIM_DEFINE_REQUEST(MPI_Irecv, nonblocking, "irecv", )
COLLSIM_DEFINE_REQUEST(MPI_Send_init, persistent, "isend", const)
COLLSIM_DEFINE_REQUEST(MPI_Ssend_init, persistent, "issend", const)
COLLSIM_DEFINE_REQUEST(MPI_Rsend_init, persistent, "isend", const)
COLLSIM_DEFINE_REQUEST(MPI_Bsend_init, persistent, "ibsend", const)
COLLSIM_DEFINE_REQUEST(MPI_Recv_init, persistent, "irecv", )

int COLLSIM_VARIANT(MPI_Recv)(void* data, COLLSIM_COUNT count, MPI_Datatype type, int source,
                              int tag, MPI_Comm comm, MPI_Status* status) {
  return call_traced(
      comm, status,
      [=](MPI_Status* result) {
        return COLLSIM_POLLING(receive_and_poll, PMPI_Recv)(data, count, type, source, tag, comm,
                                                            result);
      },
      [](TracedCall& trace, const MPI_Status& result) {
        trace.record_transfer("recv", describe_received(result));
      });
}

int COLLSIM_VARIANT(MPI_Sendrecv)(const void* in, COLLSIM_COUNT in_count, MPI_Datatype in_type,
                                  int destination, int in_tag, void* out, COLLSIM_COUNT out_count,
                                  MPI_Datatype out_type, int source, int out_tag, MPI_Comm comm,
                                  MPI_Status* status) {
  return call_traced(
      comm, status,
      [=](MPI_Status* result) {
        return COLLSIM_POLLING(exchange_and_poll, PMPI_Sendrecv)(in, in_count, in_type, destination,
                                                                 in_tag, out, out_count, out_type,
                                                                 source, out_tag, comm, result);
      },
      [=](TracedCall& trace, const MPI_Status& result) {
        trace.record_exchange({in_count, in_type, destination, in_tag}, describe_received(result));
      });
}

int COLLSIM_VARIANT(MPI_Sendrecv_replace)(void* data, COLLSIM_COUNT count, MPI_Datatype type,
                                          int destination, int in_tag, int source, int out_tag,
                                          MPI_Comm comm, MPI_Status* status) {
  return call_traced(
      comm, status,
      [=](MPI_Status* result) {
        return COLLSIM_POLLING(replace_and_poll, PMPI_Sendrecv_replace)(
            data, count, type, destination, in_tag, source, out_tag, comm, result);
      },
      [=](TracedCall& trace, const MPI_Status& result) {
        trace.record_exchange({count, type, destination, in_tag}, describe_received(result));
      });
}

#if MPI_VERSION >= 4
int COLLSIM_VARIANT(MPI_Isendrecv)(const void* in, COLLSIM_COUNT in_count, MPI_Datatype in_type,
                                   int destination, int in_tag, void* out, COLLSIM_COUNT out_count,
                                   MPI_Datatype out_type, int source, int out_tag, MPI_Comm comm,
                                   MPI_Request* request) {
  return call_traced(
      comm, Mode::nonblocking, request,
      [=] {
        return COLLSIM_VARIANT(PMPI_Isendrecv)(in, in_count, in_type, destination, in_tag, out,
                                               out_count, out_type, source, out_tag, comm, request);
      },
      [=](TracedCall& trace) {
        trace.record_exchange({in_count, in_type, destination, in_tag},
                              {out_count, out_type, source, out_tag});
      });
}

int COLLSIM_VARIANT(MPI_Isendrecv_replace)(void* data, COLLSIM_COUNT count, MPI_Datatype type,
                                           int destination, int in_tag, int source, int out_tag,
                                           MPI_Comm comm, MPI_Request* request) {
  return call_traced(
      comm, Mode::nonblocking, request,
      [=] {
        return COLLSIM_VARIANT(PMPI_Isendrecv_replace)(data, count, type, destination, in_tag,
                                                       source, out_tag, comm, request);
      },
      [=](TracedCall& trace) {
        trace.record_exchange({count, type, destination, in_tag}, {count, type, source, out_tag});
      });
}
#endif
