// cec2022 and the differential evolution example, run as a user runs them.

#include "support/program_test.h"

#include <csignal>
#include <sstream>

#include "cec2022/oracle.h"
#include "gmock/gmock-matchers.h"
#include "support/test_support.h"

namespace ceres_gpu::cec2022 {
namespace {

using testing::HasSubstr;

class Cec2022Program : public test::ProgramTest {
 protected:
  Cec2022Program() {
    directory_.Write("x", "1 2 3 4 5 6 7 8 9 10\r\n0,0,0,0,0,0,0,0,0,0\n");
  }

  std::string Output(const std::string& arguments) {
    EXPECT_EQ(Run("cec2022 " + arguments), 0) << arguments << ": " << Err();
    return Out();
  }

  std::string Error(const std::string& arguments) {
    EXPECT_EQ(Run("cec2022 " + arguments), 1) << arguments;
    EXPECT_EQ(Out(), "");
    return Err();
  }

  // The numbers that follow `label` in the output.
  std::vector<double> NumbersAfter(const std::string& label) const {
    std::istringstream text(Out().substr(Out().find(label) + label.size()));
    return {std::istream_iterator<double>(text), {}};
  }
};

TEST_F(Cec2022Program, EvaluatesSeededAndGeneratedDataAlike) {
  Output("generate --dimension 10 --seed 3 --output_dir data");
  Output("generate --dimension 20 --seed 3 --output_dir data --function 7");
  Output("generate --dimension 10 --seed 3 --output_dir data --format binary");
  for (const int function : {7, 12}) {
    const std::string f = std::to_string(function);
    const std::string evaluate = "evaluate --dimension 10 --function " + f;
    const std::string seeded = Output(evaluate + " --seed 3 --device cpu < x");
    Instance instance;
    ASSERT_TRUE(MakeSeededInstance(function, 10, 3, &instance, nullptr));
    const double expected = OracleValues(instance, std::vector<double>(10))[0];
    ASSERT_EQ(NumbersAfter("").size(), 2);
    EXPECT_NEAR(NumbersAfter("")[1], expected, 1e-12 * expected);

    EXPECT_EQ(Output(evaluate + " --input x --data_dir data"), seeded);
    EXPECT_EQ(
        Output(evaluate + " --input x --matrix_file data/M_" + f +
               "_D10_double.bin --shift_file data/shift_data_" + f +
               "_D10_double.bin --shuffle_file data/shuffle_data_7_D10.bin"),
        seeded);
    EXPECT_NE(Output(evaluate + " --seed 3 --precision float < x"), seeded);
    EXPECT_NEAR(NumbersAfter("")[1], expected, 1e-5 * expected);
    EXPECT_EQ(Output(evaluate + " --seed 3 --definition gpu-benchmarks < x") ==
                  seeded,
              function == 12);
  }
}

TEST_F(Cec2022Program, GenerateReplacesFilesOnlyWhenTold) {
  const std::string generate = "generate --dimension 2 --output_dir . ";
  Output(generate + "--function 2");
  const std::string before = Read("M_2_D2.txt");
  EXPECT_THAT(Error(generate + "--function 1,2 --seed 9"),
              HasSubstr("--overwrite"));
  EXPECT_FALSE(std::filesystem::exists(directory_.Path("M_1_D2.txt")));
  EXPECT_EQ(Read("M_2_D2.txt"), before);
  Output(generate + "--seed 9 --overwrite");
  EXPECT_THAT(Err(), HasSubstr("Skipped. Invalid dimension 2 for F6"));
  EXPECT_NE(Read("M_2_D2.txt"), before);
}

TEST_F(Cec2022Program, SolveNeverReplacesItsData) {
  Output("generate --dimension 2 --function 2 --output_dir .");
  const std::string before = Read("M_2_D2.txt");
  EXPECT_THAT(
      Error(
          "solve --dimension 2 --function 2 --data_dir . --output M_2_D2.txt"),
      HasSubstr("would replace"));
  EXPECT_EQ(Read("M_2_D2.txt"), before);
}

TEST_F(Cec2022Program, NamesBadInput) {
  const std::string evaluate = "evaluate --input x --function 7 --dimension ";
  EXPECT_THAT(Error(evaluate + "20"), HasSubstr("x:1: the row has 10 numbers"));
  EXPECT_THAT(Error(evaluate + "11"), HasSubstr("Invalid dimension 11"));
  EXPECT_THAT(Error(evaluate + "10 --data_dir none"),
              HasSubstr("none/M_7_D10.txt"));
  EXPECT_THAT(Error(evaluate + "10 --starts 2"),
              HasSubstr("does not go with evaluate"));
  EXPECT_THAT(Error("bench --function 13"), HasSubstr("no function 13"));
  EXPECT_THAT(Error("solve --dimension 80 --linear_solver dense_schur "
                    "--first_block_size 33"),
              HasSubstr("at most 32"));
  EXPECT_THAT(Error("solve --starts 0"), HasSubstr("--starts"));
  EXPECT_THAT(Error("solve --precision float"), HasSubstr("in double"));
  directory_.Write("large", "1 2\n3 1e39\n");
  EXPECT_THAT(Error("evaluate --input large --function 1 --dimension 2 "
                    "--precision float"),
              HasSubstr("Point 2 holds 1e+39"));
  EXPECT_THAT(Error(""), HasSubstr("Name one command"));
  if (!test::WhyNoGpu().empty()) {
    EXPECT_THAT(Error(evaluate + "10 --device cuda"),
                HasSubstr(test::WhyNoGpu() + "\nTo run on the CPU"));
  }
}

TEST_F(Cec2022Program, SolvePrintsErrorsAndTheThreeSchurPhases) {
  EXPECT_THAT(Output("solve --function 2 --starts 3 --start_radius 1 "
                     "--linear_solver dense_schur --device cpu"),
              HasSubstr("Schur eliminate  reduced solve  backsubstitute"));
  const std::vector<double> row = NumbersAfter("\nF2");
  ASSERT_EQ(row.size(), 11);
  EXPECT_LE(row[0], row[1]);
  EXPECT_LE(row[1], row[2]);
  EXPECT_LT(row[2], 1e-8);
}

TEST_F(Cec2022Program, AnInterruptedSolveWritesTheBestPointsSoFar) {
  std::string functions = "4";
  for (int i = 0; i < 10'000; ++i) functions += ",3";
  ASSERT_EQ(
      RunAndInterrupt(
          "cec2022 solve --starts 5 --device cpu --output best --function " +
              functions,
          [&] { return Out().find("\nF4") != std::string::npos; }),
      -SIGTERM);
  const double error = NumbersAfter("\nF4").at(0);
  Output("evaluate --function 4 --dimension 20 --input best");
  EXPECT_NEAR(NumbersAfter("").at(0) - Optimum(4), error, 1e-3 * error);
}

TEST_F(Cec2022Program, BenchPrintsRates) {
  Output("bench --function 9 --population 50 --milliseconds 0");
  EXPECT_EQ(NumbersAfter("\nF9").size(), test::WhyNoGpu().empty() ? 2 : 1);
}

TEST_F(Cec2022Program, DifferentialEvolutionThenPolishingSolvesF1) {
  SKIP_WITHOUT_GPU();
  ASSERT_EQ(Run("cec2022_differential_evolution 1 10 300"), 0) << Err();
  EXPECT_LT(NumbersAfter(": ").at(0), 100) << Out();
  EXPECT_LT(NumbersAfter("generations, ").at(0), 1e-8) << Out();
}

}  // namespace
}  // namespace ceres_gpu::cec2022
