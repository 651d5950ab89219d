#include "collsim/audit/preload.hpp"

#include <memory>
#include <string_view>

#include <fcntl.h>
#include <fmt/core.h>
#include <gelf.h>

#include "collsim/support/descriptor.hpp"
#include "collsim/support/error.hpp"

namespace collsim::audit {

std::set<std::string> list_defined_functions(const std::string& path) {
  elf_version(EV_CURRENT);
  const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  const std::unique_ptr<Elf, int (*)(Elf*)> elf{elf_begin(file.get(), ELF_C_READ, nullptr),
                                                elf_end};
  if (GElf_Ehdr header; gelf_getehdr(elf.get(), &header) == nullptr || header.e_type != ET_DYN)
    throw InputError{fmt::format("{} cannot be preloaded; build it with -shared -fPIC", path)};

  std::set<std::string> names;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* table = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(table, index, &symbol) != nullptr; ++index) {
      const char* text = elf_strptr(elf.get(), header.sh_link, symbol.st_name);
      if (symbol.st_shndx == SHN_UNDEF || text == nullptr) continue;
      std::string name = text;
      if (name.starts_with("MPIX_")) name.erase(3, 1);
      if (name.starts_with("MPI_")) names.insert(std::move(name));
    }
  }
  return names;
}

}  // namespace collsim::audit
