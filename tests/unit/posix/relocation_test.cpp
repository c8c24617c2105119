#include "assemble/entry_points.hpp"
#include "assemble/relocation.hpp"
#include "testing.hpp"

using namespace envrun;
using namespace std::string_literals;

namespace {

std::string moved(const std::string& content, const std::string& prefix, bool is_binary = false,
                  const char* path = "bin/x") {
    const File copy = File::create_temporary(fs::temp_directory_path());
    const File original = File::create_temporary(fs::temp_directory_path());
    original.write_at(0, content);
    relocate(original, {path, path, PackageFile::Kind::file, "/placeholder", is_binary, false}, prefix, copy);
    return copy.read_all();
}

} // namespace

TEST_CASE("a binary keeps its length and its strings' ends") {
    CHECK(moved("a/placeholder/x:/placeholder\0b"s, "/ten-bytes", true) == "a/ten-bytes/x:/ten-bytes\0\0\0\0\0b"s);
    CHECK_HAS(failure_of([] { return moved("/placeholder", "/far-too-long-a-prefix", true); }), "shorter path");
}

TEST_CASE("a string in a large binary is found wherever it lies, and however long it is") {
    for (const char filler : {'\0', 'x'}) {
        for (std::size_t before = (256U << 10U) - 20; before < (256U << 10U) + 2; ++before) {
            const std::string start(before, filler);
            CHECK(moved(start + "/placeholder/x\0b"s, "/ten-bytes", true) == start + "/ten-bytes/x\0\0\0b"s);
        }
    }
}

TEST_CASE("a #! line that the kernel could not read is rewritten") {
    CHECK(moved("#!/placeholder/bin/perl -w\n/placeholder", "/p") == "#!/p/bin/perl -w\n/p");
    CHECK(moved("#!/placeholder/bin/perl -w\n", "/a b") == "#!/usr/bin/env -S perl -w\n");
    CHECK(moved("#! /placeholder/bin/perl\n", "/" + std::string(130, 'p')) == "#!/usr/bin/env perl\n");
    CHECK(moved("#!/placeholder/bin/python3\n", "/a b") ==
          "#!/bin/sh\n\f# 2>/dev/null; exec \"/a b/bin/python3\" \"$0\" \"$@\"\n");
}

TEST_CASE("spaces are escaped for the files that would split at them") {
    CHECK(moved("-rpath /placeholder/lib", "/a b", false, "lib/gcc/x/12/specs") == "-rpath /a\\ b/lib");
    CHECK(moved("'/placeholder'", "/a b", false, "lib/config.py") == "'/a b'");
}

TEST_CASE("an entry point cannot carry code or leave bin") {
    CHECK_HAS(entry_point_script("tool = a.b:C.main [extra]", "/p/python").second, "from a.b import C\n");
    for (const char* text : {"../x = a:b", "x = a:b(); evil", "x = a", "= a:b"}) {
        CHECK_HAS(failure_of([&] { return entry_point_script(text, "/p/python"); }), "entry point");
    }
}
