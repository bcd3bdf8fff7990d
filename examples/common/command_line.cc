#include "common/command_line.h"

#include <strings.h>

#include <csignal>
#include <cstdio>
#include <iostream>
#include <new>
#include <sstream>
#include <stdexcept>

#include "ceres/version.h"
#include "gflags/gflags.h"
#include "glog/logging.h"
#include "platform/wrap.h"

DEFINE_bool(h, false, "Short for --help.");

namespace ceres_gpu::examples {
namespace {

void PrintFlag(const std::string& name) {
  const auto flag = gflags::GetCommandLineFlagInfoOrDie(name.c_str());
  std::cout << "  --" << name;
  if (flag.type == "double") {
    std::cout << '=' << std::stod(flag.default_value);
  } else if (flag.default_value != "false") {
    std::cout << '=' << flag.default_value;
  }
  std::cout << '\n' << internal::Wrap("     ", flag.description);
}

void PrintHelp(const Usage& usage) {
  std::cout << usage.synopsis << '\n';
  for (const FlagGroup& group : usage.groups) {
    std::cout << '\n' << group.title << ":\n";
    for (const std::string& flag : group.flags) PrintFlag(flag);
  }
}

}  // namespace

int RunProgram(
    int argc, char** argv, const Usage& usage,
    const std::function<int(const std::vector<std::string>&)>& body) {
  // A write past the file size limit then fails as one to a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  FLAGS_logtostderr = true;
  gflags::ParseCommandLineNonHelpFlags(&argc, &argv, /*remove_flags=*/true);
  google::InitGoogleLogging(argv[0]);
  const std::string program = gflags::ProgramInvocationShortName();
  try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    int status = 0;
    if (FLAGS_h || FlagIsGiven("help") || FlagIsGiven("helpshort") ||
        FlagIsGiven("helpfull")) {
      PrintHelp(usage);
    } else if (FlagIsGiven("version")) {
      std::cout << program << " " CERES_GPU_VERSION ", with Ceres "
                << CERES_VERSION_STRING << '\n';
    } else if (!arguments.empty() && !usage.takes_arguments) {
      throw std::invalid_argument("unexpected argument '" + arguments[0] +
                                  "'; see --help");
    } else {
      status = body(arguments);
    }
    if (!std::cout.flush() || std::fflush(stdout) != 0 || std::ferror(stdout))
      throw std::runtime_error("cannot write to standard output");
    return status;
  } catch (const std::bad_alloc&) {
    std::cerr << program << ": out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << program << ": " << error.what() << '\n';
  }
  return 1;
}

void SetFlagDefault(const char* flag, const char* value) {
  gflags::SetCommandLineOptionWithMode(flag, value, gflags::SET_FLAGS_DEFAULT);
}

bool FlagIsGiven(const char* flag) {
  return !gflags::GetCommandLineFlagInfoOrDie(flag).is_default;
}

void RefuseFlags(const std::vector<std::string>& flags,
                 const std::string& context) {
  for (const std::string& flag : flags) {
    if (FlagIsGiven(flag.c_str()))
      throw std::invalid_argument("--" + flag + " does not go with " + context);
  }
}

std::vector<std::string> Split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);)
    parts.push_back(part);
  return parts;
}

int FindChoice(std::string_view flag, const std::string& value,
               const std::vector<const char*>& names) {
  std::string list;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (strcasecmp(value.c_str(), names[i]) == 0) return static_cast<int>(i);
    list += (i == 0 ? "" : "; ") + std::string(names[i]);
  }
  throw std::invalid_argument("--" + std::string(flag) + " cannot be '" +
                              value + "'. It takes: " + list + ".");
}

void ThrowBadFlag(const char* flag, const std::string& value) {
  throw std::invalid_argument(
      "--" + std::string(flag) + " cannot be '" + value + "'. " +
      gflags::GetCommandLineFlagInfoOrDie(flag).description);
}

}  // namespace ceres_gpu::examples
