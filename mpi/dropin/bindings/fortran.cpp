#include "collsim/mpi/dropin/bindings/fortran.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <dlfcn.h>
#include <link.h>
#include <mpi.h>
#include <sys/mman.h>
#include <unistd.h>

namespace collsim::dropin {
namespace {

constexpr auto fortran_library_names = std::to_array<std::string_view>(
    {"/libmpi_mpifh", "/libmpi_usempif08", "/libmpichfort", "/libmpifort"});

template <class Value>
Value* to_pointer(std::uintptr_t address) {
  return reinterpret_cast<Value*>(address);  // NOLINT(performance-no-int-to-ptr): ELF addresses.
}

/// From version 5, Open MPI's bindings for the non-blocking and persistent collectives with count
/// arrays write to private fields of the request, which the drop-in's requests do not have.
bool must_bypass_dropin([[maybe_unused]] std::string_view name) {
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION >= 5
  const bool is_persistent = name.ends_with("_init");
  if (is_persistent) name.remove_suffix(std::string_view{"_init"}.size());
  const bool has_arrays = name.ends_with("erv") || name.ends_with("allv") ||
                          name.ends_with("allw") || name.ends_with("educe_scatter");
  return has_arrays && (is_persistent || name.starts_with("PMPI_I"));
#else
  return false;
#endif
}

/// The drop-in's definition of the function that `import_name` is the `PMPI_` name of, or null.
void* find_replacement(const char* import_name) {
  const std::string_view name = import_name;
  if (!name.starts_with("PMPI") || must_bypass_dropin(name)) return nullptr;
  Dl_info own{};
  Dl_info definition{};
  dladdr(reinterpret_cast<void*>(&redirect_fortran_bindings), &own);
  void* const address = dlsym(RTLD_DEFAULT, import_name + 1);
  return address != nullptr && dladdr(address, &definition) != 0 &&
                 definition.dli_fbase == own.dli_fbase
             ? address
             : nullptr;
}

/// The parts of a loaded ELF object that describe its imports.
class LoadedObject {
 public:
  explicit LoadedObject(const dl_phdr_info& info) : base_{info.dlpi_addr} {
    for (const ElfW(Phdr) & segment : std::span{info.dlpi_phdr, info.dlpi_phnum}) {
      if (segment.p_type == PT_DYNAMIC)
        dynamic_ = to_pointer<const ElfW(Dyn)>(base_ + segment.p_vaddr);
      if (segment.p_type != PT_GNU_RELRO) continue;
      read_only_start_ = round_down_to_page(base_ + segment.p_vaddr);
      read_only_size_ =
          round_down_to_page(base_ + segment.p_vaddr + segment.p_memsz) - read_only_start_;
    }
  }

  void redirect_imports() const {
    if (dynamic_ == nullptr || find_value(DT_PLTREL) == DT_REL) return;
    void* const read_only = to_pointer<void>(read_only_start_);
    if (mprotect(read_only, read_only_size_, PROT_READ | PROT_WRITE) != 0) return;
    redirect_relocations(DT_JMPREL, DT_PLTRELSZ);
    redirect_relocations(DT_RELA, DT_RELASZ);  // Objects built with -fno-plt.
    mprotect(read_only, read_only_size_, PROT_READ);
  }

 private:
  static std::uintptr_t round_down_to_page(std::uintptr_t address) {
    return address - address % static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  }

  std::uintptr_t find_value(int tag) const {
    for (const ElfW(Dyn)* entry = dynamic_; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  }

  /// glibc relocates the dynamic section's addresses on most architectures, but not on all.
  template <class Value>
  const Value* find_table(int tag) const {
    const std::uintptr_t address = find_value(tag);
    return to_pointer<const Value>(address < base_ ? base_ + address : address);
  }

  void redirect_relocations(int table_tag, int size_tag) const {
    const auto* const symbols = find_table<ElfW(Sym)>(DT_SYMTAB);
    const char* const names = find_table<char>(DT_STRTAB);
    const std::span relocations{find_table<ElfW(Rela)>(table_tag),
                                find_value(size_tag) / sizeof(ElfW(Rela))};
    for (const ElfW(Rela) & relocation : relocations) {
      const ElfW(Sym) & symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      if (symbol.st_shndx != SHN_UNDEF) continue;
      if (void* const replacement = find_replacement(names + symbol.st_name))
        *to_pointer<void*>(base_ + relocation.r_offset) = replacement;
    }
  }

  std::uintptr_t base_;
  const ElfW(Dyn) * dynamic_ = nullptr;
  std::uintptr_t read_only_start_ = 0;
  std::size_t read_only_size_ = 0;
};

int collect_fortran_library(dl_phdr_info* info, std::size_t /*size*/, void* libraries) {
  const std::string_view path = info->dlpi_name;
  if (std::ranges::any_of(fortran_library_names, [&](auto name) { return path.contains(name); }))
    static_cast<std::vector<LoadedObject>*>(libraries)->emplace_back(*info);
  return 0;
}

}  // namespace

void redirect_fortran_bindings() {
  std::vector<LoadedObject> libraries;
  dl_iterate_phdr(collect_fortran_library, &libraries);
  for (const LoadedObject& library : libraries) library.redirect_imports();
}

}  // namespace collsim::dropin
