// collsim audit and its programs, on the real library.

#include <filesystem>
#include <fstream>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "collsim/audit/program.hpp"
#include "mpi/launch/support.hpp"

namespace collsim::audit {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;
using Words = std::vector<std::string>;

class AuditCommand : public ::testing::Test {
 protected:
  std::string path(const std::string& name) const { return scratch_.path() / name; }

  mpi::Finished audit(Words words) const {
    words.insert(words.begin(),
                 {BUILD_DIRECTORY "/collsim", "audit", "--json", path("result.json")});
    return mpi::run_to_end({.words = words,
                            .environment = {{"TMPDIR", scratch_.path()}},
                            .directory = scratch_.path()});
  }

  json findings() const { return json::parse(std::ifstream{path("result.json")})["findings"]; }

  json finding_with(std::string_view text) const {
    for (const json& finding : findings()) {
      if (finding["case"].get<std::string>().contains(text)) return finding;
    }
    throw std::runtime_error{std::string{text} + " is not among " + findings().dump(1)};
  }

  void compile(const Words& arguments) const {
    Words words{MPICC,    "-std=c11", "-Wall", "-Wextra", "-Wno-missing-field-initializers",
                "-Werror"};
    words.append_range(arguments);
    const mpi::Finished compiled = mpi::run_to_end({.words = words, .directory = scratch_.path()});
    ASSERT_EQ(compiled.status, 0) << compiled.printed;
  }

  mpi::Finished run_program(const std::string& source, const std::string& test,
                            const Words& more_sources = {}) const {
    Words arguments{"-o", "program", source};
    arguments.append_range(more_sources);
    compile(arguments);
    mpi::Command command =
        mpi::mpirun_command(verify::parse_case(test).spec.ranks(), {.is_in_background = true});
    command.words.push_back(path("program"));
    return mpi::run_to_end(command);
  }

  mpi::Finished run_program(const json& finding, const Words& more_sources = {}) const {
    return run_program(finding["program"], finding["case"], more_sources);
  }

  /// Gives the one finding.
  json audit_faulty(const std::string& collective, const std::string& ranks = "2") const {
    compile({"-shared", "-fPIC", "-o", "faulty.so", FAULTY_SOURCE});
    const mpi::Finished finished = audit({"--collective", collective, "--mode", "blocking",
                                          "--ranks", ranks, "--preload", "faulty.so"});
    EXPECT_EQ(finished.status, 1) << finished.printed;
    EXPECT_EQ(scratch_.processes(), 0);
    for (const json& finding : findings()) {
      if (finding["note"] == "it passes under the library's defaults") return finding;
    }
    throw std::runtime_error{"the preloaded fault is not in " + finished.printed};
  }

  mpi::Scratch scratch_;
};

TEST_F(AuditCommand, FindsTheKnownFaultsOfOpenMpiWithProgramsThatShowThem) {
  if (!mpi::run_to_end({{MPICC, "--showme:version"}}).printed.contains("Open MPI 4.1.4")) {
    GTEST_SKIP() << "the library is not Open MPI 4.1.4";
  }
  EXPECT_EQ(
      audit({"--collective", "allreduce,scatterv", "--mode", "blocking", "--ranks", "2"}).status,
      1);
  for (const char* known :
       {"count=512 type=indexed", "mpi_type=MPI_UNSIGNED_LONG op=min",
        "scatterv ranks=1+1 count=1 type=contiguous(2,uint32) other_type=uint32"}) {
    EXPECT_NE(run_program(finding_with(known)).status, 0) << known;
  }
}

TEST_F(AuditCommand, ShrinksAPreloadedWrongResultToItsThreshold) {
  const json finding = audit_faulty("allreduce", "1");
  EXPECT_EQ(finding["kind"], "wrong_data");
  EXPECT_THAT(finding["case"], HasSubstr("count=100 type=int32 op=sum"));
  EXPECT_THAT(run_program(finding, {FAULTY_SOURCE}).printed, HasSubstr("wrong at value 99"));
  EXPECT_EQ(run_program(finding).status, 0);
  std::string program;
  std::getline(std::ifstream{path(finding["program"])}, program, '\0');
  EXPECT_THAT(program, HasSubstr("LD_PRELOAD=" + path("faulty.so")));
  EXPECT_EQ(
      mpi::run_to_end({.words = {"sh", "-c", finding["reproduce"]}, .directory = scratch_.path()})
          .status,
      1);
}

TEST_F(AuditCommand, OutlastsACrash) {
  const json finding = audit_faulty("bcast");
  EXPECT_EQ(finding["kind"], "crash");
  EXPECT_THAT(finding["case"], HasSubstr("bcast ranks=2 root=1"));
}

TEST_F(AuditCommand, OutlastsAHang) {
  compile({"-shared", "-fPIC", "-o", "faulty.so", FAULTY_SOURCE});
  EXPECT_EQ(audit({"--case", "scatter ranks=2 count=0", "--case", "scatter ranks=2 count=1",
                   "--preload", "faulty.so", "--timeout", "2"})
                .status,
            1);
  ASSERT_EQ(findings().size(), 1);
  EXPECT_EQ(findings()[0]["kind"], "never_ends");
  EXPECT_EQ(scratch_.processes(), 0);
}

TEST_F(AuditCommand, CatchesABarrierThatDoesNotWait) {
  const json finding = audit_faulty("barrier");
  EXPECT_EQ(finding["kind"], "early_exit");
  EXPECT_THAT(run_program(finding, {FAULTY_SOURCE}).printed, HasSubstr("has left the barrier"));
}

TEST_F(AuditCommand, RefusesALibraryThatCannotBePreloaded) {
  std::ofstream{path("text.so")} << "not a library";
  const mpi::Finished finished = audit({"--collective", "barrier", "--preload", "text.so"});
  EXPECT_EQ(finished.status, 2);
  EXPECT_THAT(finished.printed, HasSubstr("text.so cannot be preloaded"));
}

TEST_F(AuditCommand, RefusesALibraryThatLacksTheAuditedFunction) {
  compile({"-shared", "-fPIC", "-o", "faulty.so", FAULTY_SOURCE});
  const mpi::Finished finished =
      audit({"--collective", "barrier,exscan", "--preload", "faulty.so"});
  EXPECT_EQ(finished.status, 2);
  EXPECT_THAT(finished.printed, HasSubstr("does not define MPI_Exscan"));
}

TEST_F(AuditCommand, TellsAnErrorReturnFromACrashAndGatesOnNewFindingsOnly) {
  compile({"-shared", "-fPIC", "-o", "faulty.so", FAULTY_SOURCE});
  const auto audit_with = [&](const Words& more) {
    Words words{"--ranks", "1", "--requires", "contiguous_types", "--preload", "faulty.so"};
    words.append_range(more);
    return audit(words).status;
  };
  EXPECT_EQ(audit_with({"--collective", "scan"}), 1);
  EXPECT_EQ(finding_with("scan ranks=1")["kind"], "error_return");
  std::filesystem::rename(path("result.json"), path("known.json"));
  EXPECT_EQ(audit_with({"--collective", "scan", "--baseline", "known.json"}), 0);
  EXPECT_EQ(
      audit_with({"--collective", "allreduce,scan", "--baseline", "known.json", "--jobs", "2"}), 1);
  EXPECT_TRUE(finding_with("scan ranks=1").contains("known"));
  EXPECT_FALSE(finding_with("allreduce ranks=1").contains("known"));
}

TEST_F(AuditCommand, KeepsItsFindingsWhenInterruptedAndResumes) {
  compile({"-shared", "-fPIC", "-o", "faulty.so", FAULTY_SOURCE});
  const std::string command = BUILD_DIRECTORY
      "/collsim audit --collective barrier,bcast --ranks 2 --requires contiguous_types "
      "--preload faulty.so --jobs 1 --json result.json";
  const auto run_shell = [this](const std::string& text) {
    return mpi::run_to_end({.words = {"sh", "-c", text}, .directory = scratch_.path()});
  };
  run_shell(command +
            " & until grep -qs causes result.json.partial || ! kill -0 $!; do sleep 0.05; done; "
            "kill $!; wait");
  EXPECT_EQ(run_shell("ls audit-findings/barrier-*.c && test ! -e result.json").status, 0);
  EXPECT_THAT(run_shell(command).printed, HasSubstr("Resuming: 1 of 2"));
  EXPECT_EQ(finding_with("barrier")["kind"], "early_exit");
  EXPECT_EQ(finding_with("bcast")["kind"], "crash");
  EXPECT_FALSE(std::filesystem::exists(path("result.json.partial")));
}

TEST_F(AuditCommand, WritesProgramsThatPassWhereTheLibraryIsRight) {
  for (const std::string test :
       {"barrier ranks=1+2 root=2 mode=nonblocking",
        "gatherv ranks=3 root=1 count=2 spread=uneven scattered=yes type=short_int in_place=yes "
        "sequel=yes",
        "alltoallw ranks=2+1 count=2 type=vector(2,1,3,uint32) other_type=uint32 mode=nonblocking",
        "neighbor_alltoall ranks=2 topology=cart(1p,2) count=2",
        "neighbor_allgatherv ranks=2 topology=graph([0,0,0],[]) count=2 scattered=yes",
        "neighbor_alltoallw ranks=2 topology=dist_graph([1,1,1],[]) count=2 type=int32",
        "reduce_scatter ranks=3 count=3 spread=uneven type=complex64 op=prod",
        "exscan ranks=3 count=2 type=struct([1,1],[4,0],[uint32,uint32]) op=affine",
        "scan ranks=1 count=2 type=contiguous(2,uint32) op=user_sum mode=nonblocking frees=types",
        "allreduce ranks=2 count=5 type=double_int op=maxloc mode=persistent"}) {
    std::ofstream{path("right.c")} << program_for({verify::parse_case(test), {}});
    const mpi::Finished finished = run_program("right.c", test);
    EXPECT_EQ(finished.status, 0) << test << '\n' << finished.printed;
  }
}

}  // namespace
}  // namespace collsim::audit
