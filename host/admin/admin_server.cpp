#include "host/admin/admin_server.hpp"

#include <algorithm>
#include <utility>

#include "host/admin/api.hpp"
#include "host/admin/guard.hpp"
#include "host/admin/http_server.hpp"
#include "host/admin/page_files.hpp"

namespace throng::host::admin {
namespace {

constexpr std::string_view health_path = "/healthz";
constexpr std::string_view metrics_path = "/metrics";

/// Null if the path names no file of the page.
const PageFile* page_file_at(std::string_view path) {
  for (const PageFile& file : page_files()) {
    if (path == (file.name == "index.html" ? "/" : '/' + std::string(file.name))) {
      return &file;
    }
  }
  return nullptr;
}

std::string media_type_of(std::string_view name) {
  if (name.ends_with(".svg")) {
    return "image/svg+xml";
  }
  const std::string kind = name.ends_with(".js")    ? "javascript"
                           : name.ends_with(".css") ? "css"
                                                    : "html";
  return "text/" + kind + "; charset=utf-8";
}

Access access_to(const std::string& path) {
  if (path == health_path) {
    return Access::probe;
  }
  return page_file_at(path) != nullptr ? Access::page : Access::secret;
}

}  // namespace

struct AdminServer::Parts {
  Parts(Server& server, Options options)
      : guard(options.address, options.token),
        metrics(std::move(options.metrics)),
        health(std::move(options.health)),
        api(server, std::move(options.on_change), options.time_limits.game,
            std::move(options.cluster)),
        http(options.address, Guard::reply_headers(), options.time_limits.transfer,
             {.screen =
                  [this](const Request& head) { return guard.screen(head, access_to(head.path)); },
              .answer = [this](const Request& request) { return answer(request); }}) {}

  Reply answer(const Request& request) {
    if (request.path.starts_with(Api::prefix)) {
      return api.answer(request);
    }
    const PageFile* file = page_file_at(request.path);
    const bool is_health = request.path == health_path && health;
    if (file == nullptr && !is_health && !(request.path == metrics_path && metrics)) {
      return line_reply(404, "there is no such route");
    }
    if (request.method != "GET" && request.method != "HEAD") {
      return wrong_method("GET, HEAD");
    }
    if (file != nullptr) {
      return {.type = media_type_of(file->name), .body = std::string(file->text)};
    }
    if (is_health) {
      const Health state = health();
      return line_reply(state.ok ? 200 : 503, state.text);
    }
    return {.type = "text/plain; version=0.0.4; charset=utf-8", .body = metrics()};
  }

  Guard guard;
  std::function<std::string()> metrics;
  std::function<Health()> health;
  Api api;
  HttpServer http;  ///< Last, since its threads use all the others.
};

AdminServer::AdminServer(Server& server, Options options)
    : parts_(std::make_unique<Parts>(server, std::move(options))) {}

AdminServer::~AdminServer() {
  parts_->api.close();
}

void AdminServer::between_ticks() {
  parts_->api.between_ticks();
}

Address AdminServer::address() const {
  return parts_->http.address();
}

}  // namespace throng::host::admin
