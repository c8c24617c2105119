#include "launcher/architectures.hpp"
#include "launcher/job_variables.hpp"
#include "launcher/original_state.hpp"
#include "testing.hpp"

using namespace envrun;

namespace {

struct Launch {
    Launch() {
        plan.environment = {{}, "/e", "", "12.4", "8.9", "3.10", "", "gcc", {"75", "86", "87", "90"}, {}, {}, {}};
        facts.compiler = "/e/shims/g++";
        facts.project_folder = "/project";
        facts.uses_guard = true;
        facts.is_rival = [](std::string_view, std::string_view entry) { return entry.starts_with("/rival"); };
        facts.kept_tools_in = [](const std::string&) { return Strings{"nsys"}; };
    }
    [[nodiscard]] Variables job(const Variables& inherited) const { return job_variables(plan, facts, inherited); }

    Plan plan;
    LaunchFacts facts;
};

} // namespace

TEST_CASE_FIXTURE(Launch, "pins come first, rivals go, and the rest keeps its order") {
    Variables result =
        job({{"PATH", "/a:/rival/bin::/b"}, {"LD_PRELOAD", "/rival/x.so /tc.so"}, {"PYTHONPATH", "/rival"}});
    CHECK(result["PATH"] == "/e/shims:/e/toolkit/bin:/e/prefix/bin:/a:/e/host-tools/nsys::/b");
    CHECK(result["LD_LIBRARY_PATH"] == "/e/toolkit/lib64");
    CHECK(result["LD_PRELOAD"] == "/tc.so");
    CHECK_FALSE(result.contains("PYTHONPATH"));
    CHECK(job({{"LD_LIBRARY_PATH", "/a;/rival/lib"}})["LD_LIBRARY_PATH"] == "/e/toolkit/lib64:/a");
}

TEST_CASE_FIXTURE(Launch, "the original state comes back exactly") {
    const Variables original{{"PATH", "/rival/bin"}, {"CC", "a=b:c\n"}, {"PYTHONHOME", ""}, {"SEED", "1"}};
    CHECK(original_state(job(original)) == original);
}

TEST_CASE_FIXTURE(Launch, "the user's tunables, audit modules and flags are kept") {
    Variables result = job({{"GLIBC_TUNABLES", "glibc.rtld.optional_static_tls=0x8000:glibc.malloc.check=1"},
                            {"LD_AUDIT", "/mine.so"},
                            {"CFLAGS", "-O1"},
                            {"NVCC_PREPEND_FLAGS", "-ccbin=/old/g++ -lineinfo"}});
    CHECK(result["GLIBC_TUNABLES"] == "glibc.malloc.check=1:glibc.rtld.optional_static_tls=32768");
    CHECK(result["LD_AUDIT"] == "/e/envrun-guard.so:/mine.so");
    CHECK(result["CFLAGS"] == "-O1");
    CHECK(result["NVCC_PREPEND_FLAGS"] == "-lineinfo");
}

TEST_CASE_FIXTURE(Launch, "the manifest's env") {
    plan.job.env = {"A=${PROJECT}/x $HOME $${B}", "B=${A}|${CUDA_HOME}|${NOPE:-d}",
                    "PYTHONPATH=${PROJECT}:${PYTHONPATH}", "PATH=/mine:${PATH}"};
    plan.job.kept_variables = {"CUDA_PATH", "CC"};
    Variables result = job({{"PATH", "/a"}, {"CUDA_PATH", "/host"}});
    CHECK(result["B"] == "/project/x $HOME ${B}|/e/toolkit|d");
    CHECK(result["PYTHONPATH"] == "/project");
    CHECK(result["PATH"] == "/e/shims:/e/toolkit/bin:/e/prefix/bin:/mine:/a");
    CHECK(result["CUDA_PATH"] == "/host");
    CHECK_FALSE(result.contains("CC"));
    plan.job.env = {"A=${TYPO}"};
    CHECK_HAS(failure_of([&] { return job({}); }), "TYPO is not set");
}

TEST_CASE_FIXTURE(Launch, "the manifest's architectures beat the user's, and the user's beat the default") {
    const Variables inherited{{"TORCH_CUDA_ARCH_LIST", "7.5"}};
    CHECK(job(inherited)["TORCH_CUDA_ARCH_LIST"] == "7.5");
    CHECK(job(inherited)["CUDAARCHS"] == "75;86;90");
    plan.job.cuda_archs = {"9.0a+PTX", "sm_86", "86"};
    CHECK(job(inherited)["TORCH_CUDA_ARCH_LIST"] == "8.6;9.0a+PTX");
    CHECK(job(inherited)["CUDAARCHS"] == "86;90a");
    CHECK(job(inherited)["cuda_archs"] == "86 90");
}

TEST_CASE("a GPU that is newer than nvcc gets PTX") {
    CHECK(default_architectures({"86", "120"}, {"75", "86", "90"}) == Strings{"86", "90+PTX"});
    CHECK(default_architectures({"35"}, {"75", "86"}) == Strings{"75", "86"});
}
