#include <strings.h>

#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <memory>
#include <new>
#include <stdexcept>
#include <utility>

#include "ceres_gpu/device_bench_results.h"
#include "nlohmann/json.hpp"

namespace ceres_gpu::device_bench {
namespace {

using Json = nlohmann::json;

constexpr char kFormat[] = "ceres_gpu device_bench";

// Far beyond any run. They bound the summary, which is devices x columns, and
// the parser, which can take 80 bytes for each byte of a file.
constexpr std::size_t kMaxFileBytes = 4 << 20;
constexpr std::size_t kMaxDevices = 64;
constexpr std::size_t kMaxSeries = 256;
constexpr std::size_t kMaxSamples = 256;

// A value, and the path by which an error names it.
class Field {
 public:
  Field(const Json& json, std::string path)
      : json_(json), path_(std::move(path)) {}

  bool Has(const std::string& key) const { return json_.contains(key); }

  Field operator[](const std::string& key) const {
    Expect(json_.is_object(), "an object");
    const std::string path = path_.empty() ? key : path_ + "." + key;
    if (!Has(key)) throw std::invalid_argument(path + " is missing");
    return {json_[key], path};
  }

  std::string Text() const {
    Expect(json_.is_string(), "a string");
    return json_.get<std::string>();
  }

  bool Boolean() const {
    Expect(json_.is_boolean(), "true or false");
    return json_.get<bool>();
  }

  // JSON has no NaN or infinity; both are written as null.
  double Number() const {
    if (json_.is_null()) return std::numeric_limits<double>::quiet_NaN();
    Expect(json_.is_number(), "a number");
    return json_.get<double>();
  }

  std::int64_t Count() const {
    const double value = json_.is_number() ? json_.get<double>() : 0;
    Expect(value >= 1 && value <= 0x1p53 && value == std::floor(value),
           "a positive whole number");
    return static_cast<std::int64_t>(value);
  }

  template <class Enum>
  Enum OneOf(std::initializer_list<Enum> choices) const {
    std::string names;
    for (const Enum choice : choices) {
      if (strcasecmp(Text().c_str(), ToString(choice)) == 0) return choice;
      names += (names.empty() ? "" : ", ") + std::string(ToString(choice));
    }
    Refuse("one of " + names + ", not " +
           json_.dump(-1, ' ', /*ensure_ascii=*/true));
  }

  template <class T>
  std::vector<T> List(std::size_t limit, T (*parse)(const Field&)) const {
    Expect(json_.is_array(), "an array");
    if (json_.size() > limit)
      Refuse("at most " + std::to_string(limit) + " entries long");
    std::vector<T> list;
    for (std::size_t i = 0; i < json_.size(); ++i)
      list.push_back(parse({json_[i], path_ + "[" + std::to_string(i) + "]"}));
    return list;
  }

  std::map<std::string, std::string> Texts() const {
    Expect(json_.is_object(), "an object");
    std::map<std::string, std::string> texts;
    for (const auto& item : json_.items())
      texts[item.key()] = (*this)[item.key()].Text();
    return texts;
  }

  void Expect(bool holds, const char* expected) const {
    if (!holds) Refuse(expected);
  }

 private:
  [[noreturn]] void Refuse(const std::string& expected) const {
    throw std::invalid_argument(path_ + " must be " + expected);
  }

  const Json& json_;
  std::string path_;
};

Sample ParseSample(const Field& field) {
  Sample sample;
  sample.size = field["size"].Count();
  if (field.Has("failure")) sample.failure = field["failure"].Text();
  if (sample.failure.empty()) {
    sample.work = field["work"].Number();
    sample.seconds = field["seconds"].Number();
  }
  return sample;
}

Series ParseSeries(const Field& field) {
  Series series;
  series.function = field["function"].Text();
  series.data_type = field["data_type"].OneOf(
      {DataType::kDouble, DataType::kMixed, DataType::kSingle});
  series.unit =
      field["unit"].OneOf({Unit::kFlop, Unit::kObservation, Unit::kEvaluation});
  if (field.Has("library")) series.library = field["library"].Text();
  series.samples = field["samples"].List(kMaxSamples, ParseSample);
  return series;
}

DeviceResults ParseDevice(const Field& field) {
  DeviceResults device;
  device.name = field["name"].Text();
  device.is_host = field["is_host"].Boolean();
  if (field.Has("startup_seconds")) {
    device.startup_seconds = field["startup_seconds"].Number();
    field["startup_seconds"].Expect(device.startup_seconds >= 0, "0 or more");
  }
  if (field.Has("configuration"))
    device.configuration = field["configuration"].Texts();
  device.series = field["series"].List(kMaxSeries, ParseSeries);
  return device;
}

MachineResults ParseMachine(const Field& field) {
  if (!field.Has("format") || field["format"].Text() != kFormat) {
    throw std::invalid_argument("not a file of results: \"format\" must be \"" +
                                std::string(kFormat) + "\"");
  }
  const std::int64_t version = field["format_version"].Count();
  if (version > kFormatVersion) {
    throw std::invalid_argument(
        "format version " + std::to_string(version) + " is newer than " +
        std::to_string(kFormatVersion) + "; update ceres_gpu to read it");
  }
  MachineResults results;
  if (field.Has("timestamp")) results.timestamp = field["timestamp"].Text();
  if (field.Has("interrupted"))
    results.interrupted = field["interrupted"].Boolean();
  results.devices = field["devices"].List(kMaxDevices, ParseDevice);
  return results;
}

Json SeriesToJson(const Series& series) {
  Json json;
  json["function"] = series.function;
  json["data_type"] = ToString(series.data_type);
  json["unit"] = ToString(series.unit);
  if (!series.library.empty()) json["library"] = series.library;
  Json& samples = json["samples"] = Json::array();
  for (const Sample& sample : series.samples) {
    Json& entry = samples.emplace_back();
    entry["size"] = sample.size;
    if (sample.failure.empty()) {
      entry["work"] = sample.work;
      entry["seconds"] = sample.seconds;
    } else {
      entry["failure"] = sample.failure;
    }
  }
  return json;
}

Json DeviceToJson(const DeviceResults& device) {
  Json json;
  json["name"] = device.name;
  json["is_host"] = device.is_host;
  json["startup_seconds"] = device.startup_seconds;
  json["configuration"] = device.configuration;
  Json& all_series = json["series"] = Json::array();
  for (const Series& series : device.series)
    all_series.push_back(SeriesToJson(series));
  return json;
}

bool Fail(const std::string& cause, std::string* error) {
  if (error != nullptr) *error = cause;
  return false;
}

}  // namespace

std::string ToJson(const MachineResults& results) {
  Json json;
  json["format"] = kFormat;
  json["format_version"] = kFormatVersion;
  json["timestamp"] = results.timestamp;
  json["interrupted"] = results.interrupted;
  Json& devices = json["devices"] = Json::array();
  for (const DeviceResults& device : results.devices)
    devices.push_back(DeviceToJson(device));
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

bool ParseResults(std::string_view json, MachineResults* results,
                  std::string* error) {
  try {
    *results = ParseMachine({Json::parse(json), ""});
    return true;
  } catch (const Json::exception& failure) {
    // The text starts with an identifier in brackets, of no use to a reader.
    const std::string text = failure.what();
    return Fail("not JSON in UTF-8:" + text.substr(text.find(']') + 1), error);
  } catch (const std::invalid_argument& failure) {
    return Fail(failure.what(), error);
  } catch (const std::bad_alloc&) {
    return Fail("out of memory", error);
  }
}

bool ReadResults(const std::string& path, MachineResults* results,
                 std::string* error) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      std::fopen(path.c_str(), "rb"), std::fclose);
  // Pages that the file does not fill are never touched.
  const std::unique_ptr<char[]> text(new char[kMaxFileBytes + 1]);
  const std::size_t size =
      file ? std::fread(text.get(), 1, kMaxFileBytes + 1, file.get()) : 0;
  if (!file || std::ferror(file.get()))
    return Fail("cannot read " + path + ": " + std::strerror(errno), error);
  std::string cause = "larger than the limit of " +
                      std::to_string(kMaxFileBytes >> 20) + " MiB";
  if (size <= kMaxFileBytes &&
      ParseResults({text.get(), size}, results, &cause))
    return true;
  return Fail(path + ": " + cause, error);
}

}  // namespace ceres_gpu::device_bench
