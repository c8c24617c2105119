// The functions that the compiler and std::string_view expect a libc to supply.

#include <cstddef>

extern "C" {

void* memcpy(void* into, const void* from, std::size_t size) {
    for (std::size_t i = 0; i < size; ++i) {
        static_cast<char*>(into)[i] = static_cast<const char*>(from)[i];
    }
    return into;
}

void* memset(void* into, int value, std::size_t size) {
    for (std::size_t i = 0; i < size; ++i) {
        static_cast<char*>(into)[i] = static_cast<char>(value);
    }
    return into;
}

int memcmp(const void* left, const void* right, std::size_t size) {
    for (std::size_t i = 0; i < size; ++i) {
        const int difference = static_cast<const unsigned char*>(left)[i] - static_cast<const unsigned char*>(right)[i];
        if (difference != 0) {
            return difference;
        }
    }
    return 0;
}

void* memchr(const void* bytes, int value, std::size_t size) {
    auto* first = static_cast<char*>(const_cast<void*>(bytes));
    for (std::size_t i = 0; i < size; ++i) {
        if (first[i] == static_cast<char>(value)) {
            return &first[i];
        }
    }
    return nullptr;
}

std::size_t strlen(const char* text) {
    std::size_t size = 0;
    while (text[size] != '\0') {
        ++size;
    }
    return size;
}
}
