#include "manifests/match_spec.hpp"
#include "testing.hpp"

#include <random>

using namespace envrun;

namespace {

bool matches(const char* spec, const char* version, const char* build = "0", std::uint64_t number = 0) {
    const MatchSpec parsed(spec);
    return parsed.versions().contains(Version(version)) && parsed.matches_build(build, number);
}

} // namespace

TEST_CASE("versions follow conda's order") {
    const Strings ascending = words("0.3 0.4.1.rc 0.4.1+local 0.4.1 0.4.1+1.local 0.5a1 0.5b3 0.5C1 0.5 1.0.1_ 1.0.1a "
                                    "1.1dev1 1.1a1 1.1.0rc1 1.1 1.1.post1 1.1post1 3.1 3.9 3.10 2024.1 1!0.1");
    for (std::size_t i = 1; i < ascending.size(); ++i) {
        CHECK_MESSAGE(Version(ascending[i - 1]) < Version(ascending[i]), ascending[i]);
    }
    CHECK(Version("1.1") == Version("1.1.0.0"));
    CHECK(Version("1.1.RC") == Version("1.1.0rc"));
    CHECK(Version("12.4.131").release() == "12.4");
}

TEST_CASE("text that is no version is refused") {
    for (const char* text : {"", "1..2", ".1", "1.", "1 2", "a!1", "1+", "1,2", "1.*"}) {
        CHECK_MESSAGE(!failure_of([&] { return Version(text); }).empty(), text);
    }
}

TEST_CASE("the order of versions is transitive") {
    std::mt19937 random(7); // NOLINT(cert-msc32-c,cert-msc51-cpp)
    const Strings parts = words("0 1 2 10 a rc1 dev post 1a");
    const auto any_version = [&] {
        Strings segments(1 + random() % 3);
        std::ranges::generate(segments, [&] { return parts[random() % parts.size()]; });
        return Version(join(segments, "."));
    };
    for (int round = 0; round < 3000; ++round) {
        const Version a = any_version();
        const Version b = any_version();
        const Version c = any_version();
        REQUIRE((a < b) == (b > a));
        REQUIRE((!(a <= b && b <= c) || a <= c));
    }
}

TEST_CASE("fuzzy and exact spellings") {
    for (const char* spec : {"p=1.8", "p =1.8", "p 1.8.*", "p 1.8*", "p=1.8.*=*", "p ==1.8.* *", "p =1.8 *",
                             "p[version=1.8.*]", "p[version='>=1.8,<1.9']", "P >= 1.8 , < 1.9", "c::p~=1.8.0"}) {
        CAPTURE(std::string(spec));
        CHECK(matches(spec, "1.8.3"));
        CHECK_FALSE(matches(spec, "1.80"));
        CHECK(MatchSpec(spec).name() == "p");
    }
    for (const char* spec : {"p 1.8", "p==1.8", "p=1.8=*", "p ==1.8 *", "p[version=\"1.8\"]"}) {
        CAPTURE(std::string(spec));
        CHECK(matches(spec, "1.8.0"));
        CHECK_FALSE(matches(spec, "1.8.3"));
    }
}

TEST_CASE("ranges, builds and channels") {
    CHECK(matches("p <6.5|>=6.7,!=6.8", "6.7"));
    CHECK_FALSE(matches("p <6.5|>=6.7,!=6.8", "6.8"));
    CHECK(matches("p !=1.*.3", "1.2.4"));
    CHECK_FALSE(matches("p !=1.*.3", "1.2.3"));
    CHECK(matches("p[build=py* version=1.8]", "1.8", "py310_0"));
    CHECK_FALSE(matches("p[build=py* version=1.8]", "1.9", "py310_0"));
    CHECK(MatchSpec("*/linux-64::p").channel().empty());
    CHECK_FALSE(matches("p (<2|>3),!=1.*", "1.5"));
    CHECK_FALSE(matches("p >=3.10,<3.11.0a0", "3.11.0rc1"));
    CHECK(matches("p 1.*.3", "1.7.3"));
    CHECK(matches("p * cuda*", "1", "CUDA120_py311"));
    CHECK_FALSE(matches("p=*=cuda*", "1", "cpu_0"));
    CHECK_FALSE(matches("p[build='^((a*)*)*b$']", "1", std::string(60, 'a').c_str(), 2));
    CHECK(matches("p[build='^py3\\d+_0$', build_number='>=2']", "1", "py310_0", 2));
    CHECK_FALSE(matches("p[build_number=1]", "1", "0", 2));
    CHECK(MatchSpec("conda-forge/label/old::p >1").channel() == "conda-forge/label/old");
}

TEST_CASE("the rarer forms of CEP 29") {
    for (const char* spec : {"c:ns:p 1.7",
                             "c/linux-64:ns:p",
                             ":ns:p",
                             "p=>=1.7",
                             "p=<=2",
                             "p=!=2.0",
                             "p ~=1.7_0",
                             "p[name=x]",
                             R"(p ^1\.7$|2.0)",
                             R"(p >=1,^1\.7$)",
                             R"(p=^1\.7$)",
                             "p ^(1.7$|2$)$",
                             "p * ^py_[0-9]+$[version=1.7]",
                             R"(p[build='^py_\\d$'])",
                             R"(p[build='^py_\d{1,10}$'])",
                             "p[build_number=1*]",
                             "p=(1.7|1.0)",
                             "p===1.7",
                             "^c.*$::p[build='^py.*$']",
                             "p ^1.7$ [build='^py.*$']",
                             "p[version=1.7  build=py_0]",
                             R"(p[version='^1\.7$|9$'])",
                             "p ^1.[0-9]$ ^py_[0-9]$[subdir=noarch]",
                             "c/osx-64::p[subdir=no*]",
                             "c/NOARCH::p",
                             "http://h/linux-tools::p"}) {
        CHECK_MESSAGE(matches(spec, "1.7", "py_0", 12), std::string(spec));
    }
    CHECK_FALSE(matches("p ~=1.2_3", "1.5"));
    CHECK_FALSE(matches("p 1.7 py?0", "1.7", "py_0"));
    CHECK_FALSE(matches("p 1.*.*", "1.5"));
    CHECK_FALSE(matches("p *.*", "2024"));
    CHECK(matches("p ~=1.0.1_", "1.0.2"));
    CHECK(MatchSpec("Conda-*::p").matches_channel("https://h/conda-forge"));
    CHECK(MatchSpec("https://h/c/::p").matches_channel("https://h/c"));
    CHECK_FALSE(MatchSpec("old::p").matches_channel("conda-forge/label/old"));
    CHECK(matches("p 1!*", "1!2"));
    CHECK(matches("p 1.0+*", "1.0+a"));
    CHECK(matches("p ==1.0-", "1.0_"));
    CHECK(package_name_in("other::dep >1") == "dep");
}

TEST_CASE("a requirement that cannot be honoured is refused") {
    for (const char* spec : {"", ">=1", "p >=", "p =>1", "p >=1 <2", "p (1", "p[when=x]", "p/q", "c/osx-64::p", "c:p",
                             "p[build='py0]", "p=>1=0", "p 1,,2"}) {
        CHECK_MESSAGE(!failure_of([&] { return MatchSpec(spec); }).empty(), std::string(spec));
    }
}
