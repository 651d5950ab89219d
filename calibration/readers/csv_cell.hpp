#pragma once

#include <string>
#include <string_view>

// Numbers as spreadsheets write them in any country, such as `1,024`, `1 024`, `8.0` or `1.400,5`.
// All throw InputError.
namespace collsim::calibration {

/// In the form that `parse_count` takes, if it is a whole number.
std::string plain_whole_number(std::string_view cell);

/// Reads the decimal numbers of one file, which must agree on their decimal mark.
class DecimalReader {
 public:
  /// `separator` is the one between the file's cells.
  double read(std::string_view cell, char separator);

 private:
  std::string example_;  ///< The first number that had a decimal mark.
  char mark_ = 0;
};

}  // namespace collsim::calibration
