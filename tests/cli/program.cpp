#include "tests/cli/program.hpp"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <functional>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <thread>

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace throng::test {
namespace {

using namespace std::chrono_literals;

void await(const std::string& what, const std::function<bool()>& happened) {
  const auto deadline = std::chrono::steady_clock::now() + 100s;
  while (!happened()) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error("gave up waiting for " + what);
    }
    std::this_thread::sleep_for(5ms);
  }
}

template <class Word>
std::vector<Word> words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<Word>(stream), std::istream_iterator<Word>()};
}

void flatten(const nlohmann::json& object, const std::string& prefix, Json& flat) {
  for (const auto& [key, value] : object.items()) {
    if (value.is_object()) {
      flatten(value, prefix + key + ".", flat);
    } else if (value.is_number()) {
      flat.numbers[prefix + key] = value.get<double>();
    } else {
      flat.texts[prefix + key] = value.is_string() ? value.get<std::string>() : value.dump();
    }
  }
}

std::vector<std::string> harmless_variables() {
  std::vector<std::string> variables;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!text.starts_with("THRONG_") && !text.starts_with("AGONES_") &&
        !text.starts_with("NOTIFY_SOCKET=")) {
      variables.emplace_back(text);
    }
  }
  return variables;
}

/// With a null at the end.
std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

void redirect(int stream, const std::string& path) {
  dup2(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), stream);
}

}  // namespace

double Json::operator[](const std::string& key) const {
  if (!numbers.contains(key)) {
    throw std::runtime_error("the report has no number named " + key);
  }
  return numbers.at(key);
}

Json Outcome::json() const {
  const nlohmann::json object = nlohmann::json::parse(out, nullptr, false);
  if (!object.is_object()) {
    throw std::runtime_error("no JSON object in: " + out + err);
  }
  Json flat;
  flatten(object, "", flat);
  return flat;
}

Program::Program(const std::string& arguments, std::optional<std::uint64_t> open_files)
    : Program(THRONG_PROGRAM, arguments, open_files) {}

Program::Program(const std::string& path, const std::string& arguments,
                 std::optional<std::uint64_t> open_files) {
  std::vector<std::string> words = words_of<std::string>(arguments);
  std::vector<std::string> variables = harmless_variables();
  while (!words.empty() && words[0][0] != '-' && words[0].find('=') != std::string::npos) {
    variables.push_back(words[0]);
    words.erase(words.begin());
  }
  words.insert(words.begin(), path);
  const std::vector<char*> pointers = pointers_to(words);
  const std::vector<char*> environment = pointers_to(variables);

  id_ = fork();
  if (id_ < 0) {
    throw std::runtime_error("cannot fork");
  }
  if (id_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    redirect(STDOUT_FILENO, folder_.path("out"));
    redirect(STDERR_FILENO, folder_.path("err"));
    if (open_files) {
      const rlimit limit{.rlim_cur = *open_files, .rlim_max = *open_files};
      setrlimit(RLIMIT_NOFILE, &limit);
    }
    execve(pointers[0], pointers.data(), environment.data());
    _exit(127);
  }
}

Program::~Program() {
  if (!status_) {
    signal(SIGKILL);
    waitpid(id_, nullptr, 0);
  }
}

std::string Program::await_message(const std::string& text) {
  std::string rest;
  await(text, [&] {
    const bool ended = has_ended();
    const std::string err = contents_of(folder_.path("err"));
    const std::size_t start = err.find(text);
    const std::size_t end = err.find('\n', start);
    if (end != std::string::npos) {
      rest = err.substr(start + text.size(), end - start - text.size());
    } else if (ended) {
      throw std::runtime_error("the program ended, saying: " + err);
    }
    return end != std::string::npos;
  });
  return rest;
}

std::vector<pid_t> Program::children(std::size_t count) const {
  const std::string id = std::to_string(id_);
  std::vector<pid_t> found;
  await("child processes", [&] {
    found = words_of<pid_t>(contents_of("/proc/" + id + "/task/" + id + "/children"));
    return found.size() == count;
  });
  return found;
}

void Program::signal(int number) const {
  kill(id_, number);
}

Outcome Program::wait() {
  await("the program to end", [&] { return has_ended(); });
  return {.status = *status_,
          .out = contents_of(folder_.path("out")),
          .err = contents_of(folder_.path("err"))};
}

bool Program::has_ended() {
  int word = 0;
  if (!status_ && waitpid(id_, &word, WNOHANG) == id_) {
    status_ = WIFEXITED(word) ? WEXITSTATUS(word) : -WTERMSIG(word);
  }
  return status_.has_value();
}

Outcome run(const std::string& arguments) {
  return Program(arguments).wait();
}

void await_end_of(pid_t process) {
  await("a process to end", [&] {
    // In a container, nobody may be there to reap it.
    const std::string state = contents_of("/proc/" + std::to_string(process) + "/stat");
    return state.empty() || state.find(") Z ") != std::string::npos;
  });
}

}  // namespace throng::test
