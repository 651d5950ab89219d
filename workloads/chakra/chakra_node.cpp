#include "collsim/workloads/chakra/chakra_node.hpp"

#include <memory>
#include <system_error>

#include <fmt/core.h>
#include <protozero/pbf_reader.hpp>
#include <zlib.h>

#include "collsim/support/error.hpp"

namespace collsim::workloads {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;
using protozero::tag_and_type;

constexpr std::uint32_t varint_field(std::uint32_t number) {
  return tag_and_type(number, pbf_wire_type::varint);
}
constexpr std::uint32_t bytes_field(std::uint32_t number) {
  return tag_and_type(number, pbf_wire_type::length_delimited);
}

std::string_view read_text(pbf_reader& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

struct Attribute {
  std::string_view name;
  Count integer = 0;
  std::string_view text;
};

Attribute decode_attribute(pbf_reader message) {
  Attribute attribute;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case bytes_field(1):
        attribute.name = read_text(message);
        break;
      case varint_field(7):   // int32
      case varint_field(9):   // int64
      case varint_field(11):  // uint32
      case varint_field(13):  // uint64
      case varint_field(27):  // bool
        attribute.integer = message.get_int64();
        break;
      case varint_field(15):  // sint32
      case varint_field(17):  // sint64
        attribute.integer = message.get_sint64();
        break;
      case tag_and_type(19U, pbf_wire_type::fixed32):
      case tag_and_type(23U, pbf_wire_type::fixed32):
        attribute.integer = message.get_sfixed32();
        break;
      case tag_and_type(21U, pbf_wire_type::fixed64):
      case tag_and_type(25U, pbf_wire_type::fixed64):
        attribute.integer = message.get_sfixed64();
        break;
      case bytes_field(29):
        attribute.text = read_text(message);
        break;
      default:
        message.skip();
    }
  }
  return attribute;
}

void apply_attribute(const Attribute& attribute, ChakraNode& node) {
  const auto& [name, integer, text] = attribute;
  if (name == "is_cpu_op") node.is_cpu_op = integer != 0;
  if (name == "rf_id") node.is_from_pytorch = true;
  if (name == "comm_type") node.comm_type = integer;
  if (name == "comm_src") node.comm_source = integer;
  if (name == "comm_dst") node.comm_destination = integer;
  if (name == "comm_size") node.comm_size = integer;
  if (name == "comm_tag") node.comm_tag = integer;
  if (name == "num_ops") node.flop_count = integer;
  if (name == "tensor_size") node.tensor_size = integer;
  if (name == "pg_name")
    node.group_name = text.empty() && integer != 0 ? std::to_string(integer) : std::string{text};
}

ChakraNode::Type decode_type(std::uint64_t number) {
  using enum ChakraNode::Type;
  constexpr std::array types{other, metadata, other, other, compute, send, receive, collective};
  return number < types.size() ? types[number] : other;
}

void append_ids(pbf_reader& message, std::vector<std::uint64_t>& ids) {
  if (message.wire_type() == pbf_wire_type::varint) return ids.push_back(message.get_uint64());
  for (const std::uint64_t id : message.get_packed_uint64()) ids.push_back(id);
}

ChakraNode decode_node(pbf_reader message) {
  ChakraNode node;
  bool defines_groups = false;
  pbf_reader inputs;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case varint_field(1):
        node.id = message.get_uint64();
        break;
      case bytes_field(2):
        defines_groups = read_text(message).contains("process_group:init");
        break;
      case varint_field(3):
        node.type = decode_type(message.get_uint64());
        break;
      case varint_field(4):
      case bytes_field(4):
        append_ids(message, node.control_dependencies);
        break;
      case varint_field(5):
      case bytes_field(5):
        append_ids(message, node.data_dependencies);
        break;
      case varint_field(7):
        node.duration_microseconds = message.get_uint64();
        break;
      case bytes_field(8):
        inputs = message.get_message();
        break;
      case bytes_field(10):
        apply_attribute(decode_attribute(message.get_message()), node);
        break;
      default:
        message.skip();
    }
  }
  if (defines_groups && inputs.next(1, pbf_wire_type::length_delimited)) {
    node.group_definitions = inputs.get_string();
  }
  return node;
}

/// Early traces lack the GlobalMetadata record, which has only the length-delimited fields 1 and 2.
bool is_global_metadata(pbf_reader message) {
  for (; message.next(); message.skip()) {
    if (message.tag() > 2 || message.wire_type() != pbf_wire_type::length_delimited) return false;
  }
  return true;
}

/// Splits a file into records, each of which follows its length as a varint.
class RecordReader {
 public:
  explicit RecordReader(const std::string& path) : path_{path}, file_{gzopen(path.c_str(), "rbe")} {
    if (file_) return;
    throw InputError{
        fmt::format("cannot read {}: {}", path, std::generic_category().message(errno))};
  }

  /// False at the end of the file.
  bool read_record(std::string& record) {
    constexpr std::uint64_t max_record_size = 1 << 26;
    constexpr int payload_bits = 7;
    constexpr int continuation_bit = 1 << payload_bits;
    record_offset_ = gztell(file_.get());
    std::uint64_t size = 0;
    for (int shift = 0, byte = continuation_bit; byte >= continuation_bit; shift += payload_bits) {
      byte = gzgetc(file_.get());
      if (byte < 0) check_stream();
      if (byte < 0 && shift == 0) return false;
      if (byte < 0) fail("the file ends inside a record's length; it is truncated");
      size |= static_cast<std::uint64_t>(byte % continuation_bit) << shift;
      if (size > max_record_size || shift > 4 * payload_bits) {
        fail("a record's length exceeds the limit of 64 MiB; this is not a Chakra trace");
      }
    }
    record.resize(size);
    if (std::cmp_not_equal(gzread(file_.get(), record.data(), static_cast<unsigned>(size)), size)) {
      check_stream();
      fail(fmt::format("the file ends inside a record of {} bytes; it is truncated", size));
    }
    return true;
  }

  [[noreturn]] void fail(std::string_view problem) const {
    throw InputError{fmt::format("{}: byte {}: {}", path_, record_offset_, problem)};
  }

 private:
  struct FileCloser {
    void operator()(gzFile file) const { gzclose(file); }
  };

  void check_stream() const {
    int code = Z_OK;
    gzerror(file_.get(), &code);
    if (code == Z_BUF_ERROR) fail("the gzip stream ends early; the file is truncated");
    if (code != Z_OK) fail("the file cannot be read, or its gzip stream is damaged");
  }

  std::string path_;
  std::unique_ptr<gzFile_s, FileCloser> file_;
  Count record_offset_ = 0;  ///< In the decompressed data.
};

}  // namespace

void for_each_chakra_node(const std::string& path,
                          const std::function<void(const ChakraNode&)>& visit) {
  RecordReader reader{path};
  bool has_node = false;
  bool is_first = true;
  for (std::string record; reader.read_record(record); is_first = false) {
    try {
      if (is_first && is_global_metadata(pbf_reader{record})) continue;
      if (record.empty()) reader.fail("a record is empty; the file is damaged");
      visit(decode_node(pbf_reader{record}));
      has_node = true;
    } catch (const protozero::exception& error) {
      reader.fail(fmt::format("the record is not a protobuf message ({})", error.what()));
    }
  }
  if (!has_node) reader.fail("the file has no nodes");
}

}  // namespace collsim::workloads
