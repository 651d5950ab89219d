#include "collsim/mpi/executor/tagged_messages.hpp"

#include "collsim/mpi/executor/tags.hpp"
#include "collsim/support/mix.hpp"

namespace collsim::mpi {
namespace {

Count get_tagged_range_size() {
  static const Count size = spare_tag() / 2;
  return size;
}

Count get_tag_offset(const TaggedEnvelope& envelope, int call_tag) {
  return static_cast<Count>(mix(call_tag, envelope.context) % get_tagged_range_size());
}

}  // namespace

Envelope get_tagged_envelope(const TransferDescriptor& descriptor, int call_tag, MPI_Comm comm) {
  const TaggedEnvelope& envelope = *descriptor.envelope;
  const Count range_size = get_tagged_range_size();
  const Count tag = range_size + (get_tag_offset(envelope, call_tag) + envelope.tag) % range_size;
  return {envelope.has_any_source ? MPI_ANY_SOURCE : descriptor.peer,
          envelope.has_any_tag ? MPI_ANY_TAG : static_cast<int>(tag), comm};
}

void record_tagged_delivery(const TransferDescriptor& descriptor, int call_tag, int error,
                            const MPI_Status& status) {
  if (error != MPI_SUCCESS) throw_library_error(descriptor, error);
  if (descriptor.direction == Direction::send) return;
  TaggedEnvelope& envelope = *descriptor.envelope;
  int size = 0;
  PMPI_Get_count(&status, MPI_BYTE, &size);
  envelope.size += Bytes{size};
  envelope.source = status.MPI_SOURCE;
  if (!envelope.has_any_tag) return;
  // The library's wildcard cannot be limited to one call, so it is checked afterwards.
  constexpr Count max_wildcard_tag = 32767;
  const Count range_size = get_tagged_range_size();
  const Count tag = (status.MPI_TAG - get_tag_offset(envelope, call_tag)) % range_size;
  if (status.MPI_TAG < range_size || tag > max_wildcard_tag) {
    throw Fault{FaultKind::misuse,
                "MPI_ANY_TAG has matched a message of another call or communicator, or a tag above "
                "32767; on an MPI library, give the receive a tag",
                descriptor.where};
  }
  envelope.tag = static_cast<int>(tag);
}

}  // namespace collsim::mpi
