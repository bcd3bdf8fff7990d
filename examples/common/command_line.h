// The frame of every program: flags, --help, --version and errors.

#ifndef CERES_GPU_EXAMPLES_COMMON_COMMAND_LINE_H_
#define CERES_GPU_EXAMPLES_COMMON_COMMAND_LINE_H_

#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ceres_gpu::examples {

// A heading of --help, and the names of the gflags flags below it.
struct FlagGroup {
  std::string title;
  std::vector<std::string> flags;
};

struct Usage {
  std::string synopsis;
  std::vector<FlagGroup> groups;
  // Whether words that are not flags are allowed.
  bool takes_arguments = false;
};

// Parses the command line, and returns what `body` returns for the words that
// are not flags. If it throws, or standard output cannot be written, prints
// "program: reason" and returns 1.
int RunProgram(
    int argc, char** argv, const Usage& usage,
    const std::function<int(const std::vector<std::string>& arguments)>& body);

// Changes a flag's default, in --help too. Call it before RunProgram.
void SetFlagDefault(const char* flag, const char* value);

// Whether the command line names this flag.
bool FlagIsGiven(const char* flag);

// Throws std::invalid_argument if the command line names one of these flags,
// which have no effect with `context`.
void RefuseFlags(const std::vector<std::string>& flags,
                 const std::string& context);

// The parts of `text` between separators; none for an empty text.
std::vector<std::string> Split(const std::string& text, char separator);

// The position of `value` among `names`, in any letter case. Throws
// std::invalid_argument, listing them, if it is none of them.
int FindChoice(std::string_view flag, const std::string& value,
               const std::vector<const char*>& names);

// The choice that `value` names, as in FindChoice.
template <class T>
T ParseChoice(std::string_view flag, const std::string& value,
              std::initializer_list<std::pair<const char*, T>> choices) {
  std::vector<const char*> names;
  for (const auto& choice : choices) names.push_back(choice.first);
  return choices.begin()[FindChoice(flag, value, names)].second;
}

// Converts with one of Ceres's StringTo... functions. Throws
// std::invalid_argument, with the flag's help, if Ceres does not know `value`.
[[noreturn]] void ThrowBadFlag(const char* flag, const std::string& value);
template <class T>
T ParseCeresEnum(const char* flag, const std::string& value,
                 bool (*from_string)(std::string, T*)) {
  T result{};
  if (!from_string(value, &result)) ThrowBadFlag(flag, value);
  return result;
}

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_COMMON_COMMAND_LINE_H_
