#include "shims/guard/elf.hpp"

#include "shims/slices.hpp"

#include <elf.h>
#include <span>

namespace envrun::guard {
namespace {

template <class T, std::size_t Most>
std::span<const T> read_array(const File& file, std::size_t offset, std::size_t count, T (&into)[Most]) {
    return {&into[0], file.read_at(offset, into, (count < Most ? count : Most) * sizeof(T)) / sizeof(T)};
}

std::size_t file_offset_of(Elf64_Addr address, std::span<const Elf64_Phdr> segments) {
    for (const Elf64_Phdr& segment : segments) {
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz) {
            return address - segment.p_vaddr + segment.p_offset;
        }
    }
    return 0;
}

} // namespace

SharedLibrary::SharedLibrary(const char* path) : file_(path) {
    Elf64_Ehdr header{};
    if (!file_.is_open() || file_.read_at(0, &header, sizeof header) != sizeof header ||
        std::string_view(reinterpret_cast<const char*>(header.e_ident), SELFMAG) != ELFMAG ||
        header.e_ident[EI_CLASS] != ELFCLASS64) {
        return;
    }
    is_for_this_machine_ = header.e_machine == EM_X86_64;
    static Elf64_Phdr segment_buffer[32];
    static Elf64_Dyn entry_buffer[256];
    const auto segments = read_array(file_, header.e_phoff, header.e_phnum, segment_buffer);
    for (const Elf64_Phdr& segment : segments) {
        if (segment.p_type != PT_DYNAMIC) {
            continue;
        }
        for (const Elf64_Dyn& entry :
             read_array(file_, segment.p_offset, segment.p_filesz / sizeof(Elf64_Dyn), entry_buffer)) {
            switch (entry.d_tag) {
            case DT_NULL: return;
            case DT_STRTAB: strings_offset_ = file_offset_of(entry.d_un.d_ptr, segments); break;
            case DT_STRSZ: strings_size_ = entry.d_un.d_val; break;
            case DT_SONAME: soname_index_ = entry.d_un.d_val; break;
            case DT_RPATH: search_path_index_ = search_path_index_ != 0 ? search_path_index_ : entry.d_un.d_val; break;
            case DT_RUNPATH:
                search_path_index_ = entry.d_un.d_val;
                has_runpath_ = true;
                break;
            case DT_NEEDED:
            case DT_JMPREL: imports_ = true; break;
            default: break;
            }
        }
    }
}

std::string_view SharedLibrary::string_at(std::size_t index, char* buffer, std::size_t size) const {
    if (index == 0 || strings_offset_ == 0) {
        return {};
    }
    std::string_view bytes(buffer, file_.read_at(strings_offset_ + index, buffer, size));
    return take_field(bytes, '\0');
}

std::string_view SharedLibrary::soname() const {
    static char buffer[128];
    return string_at(soname_index_, buffer, sizeof buffer);
}

std::string_view SharedLibrary::search_path() const {
    static char buffer[16384];
    return string_at(search_path_index_, buffer, sizeof buffer);
}

bool SharedLibrary::looks_like_driver_stub() const {
    constexpr std::size_t hundreds_of_names = 4096;
    return !imports_ && strings_size_ > hundreds_of_names;
}

} // namespace envrun::guard
