// The OpenAPI 3 description of every route that has an id.

#include <algorithm>
#include <map>

#include "api/reply.h"
#include "base/text.h"
#include "base/version.h"
#include "web/slurm/routes.h"

namespace allot::web {
namespace {

using api::Schema;

class Description {
 public:
  explicit Description(api::Writer& writer) : json_(writer) {}

  void write(std::span<const Route* const> routes) {
    json_.open('{');
    pair("openapi", "3.0.3");
    object("info", [&] {
      pair("title", "Allot");
      pair("description", "Slurm's REST API, as far as Allot serves it, and Allot's own routes.");
      pair("version", kVersion);
    });
    list("servers", [&] { object("", [&] { pair("url", "/"); }); });
    list("security", [&] {
      for (const char* scheme : {"token", "bearerAuth"}) object("", [&] { list(scheme, [] {}); });
    });
    object("paths", [&] { paths(routes); });
    object("components", [&] {
      object("securitySchemes", [&] { security_schemes(); });
      object("schemas", [&] { components(); });
    });
    json_.close('}');
  }

 private:
  using Body = std::function<void()>;

  void pair(std::string_view key, std::string_view value) {
    json_.key(key);
    json_.text(value);
  }

  void is_true(std::string_view key) {
    json_.key(key);
    json_.boolean(true);
  }

  // Without a key, it is an item of a list.
  void enclose(std::string_view key, std::string_view brackets, const Body& body) {
    if (!key.empty()) json_.key(key);
    json_.open(brackets[0]);
    body();
    json_.close(brackets[1]);
  }
  void object(std::string_view key, const Body& body) { enclose(key, "{}", body); }
  void list(std::string_view key, const Body& body) { enclose(key, "[]", body); }

  void security_schemes() {
    object("token", [&] {
      pair("type", "apiKey");
      pair("in", "header");
      pair("name", "X-SLURM-USER-TOKEN");
    });
    object("bearerAuth", [&] {
      pair("type", "http");
      pair("scheme", "bearer");
    });
  }

  void paths(std::span<const Route* const> routes) {
    std::map<std::string_view, std::vector<const Route*>> by_path;
    for (const Route* route : routes) {
      if (!route->id.empty()) by_path[route->path].push_back(route);
    }
    for (const auto& entry : by_path) {
      object(entry.first, [&] {
        for (const Route* route : entry.second) object(to_lower(route->method), [&] { operation(*route); });
      });
    }
  }

  void operation(const Route& route) {
    pair("operationId", route.id);
    pair("summary", route.summary);
    list("tags", [&] { json_.text(split(route.path, '/').at(1)); });
    if (route.access == Access::public_) list("security", [] {});
    list("parameters", [&] {
      for (const std::string_view part : split(route.path, '/')) {
        if (part.starts_with('{')) parameter({part.substr(1, part.size() - 2)}, /*is_in_path=*/true);
      }
      for (const Parameter& each : route.parameters) parameter(each, /*is_in_path=*/false);
    });
    if (route.takes != nullptr) {
      object("requestBody", [&] {
        is_true("required");
        content(*route.takes);
      });
    }
    object("responses", [&] {
      response("200", "It was done", route.gives);
      response("default", "It failed, and `errors` says why", &api::kEnvelope);
    });
  }

  void parameter(const Parameter& each, bool is_in_path) {
    object("", [&] {
      pair("name", each.name);
      pair("in", is_in_path ? "path" : "query");
      is_in_path ? is_true("required") : pair("description", each.help);
      object("schema", [&] { use(api::kText); });
    });
  }

  void response(std::string_view status, std::string_view words, const Schema* schema) {
    object(status, [&] {
      pair("description", words);
      if (schema != nullptr) content(*schema);
    });
  }

  void content(const Schema& schema) {
    object("content", [&] { object(kJsonType, [&] { object("schema", [&] { use(schema); }); }); });
  }

  // Generators make the names of classes from these, so they are formed as Slurm's are.
  static std::string component_name(const Schema& schema) {
    return fmt::format("{}_{}", api::kApiVersion, schema.name);
  }

  // A reference if it has a name. OpenAPI lets nothing stand beside one.
  void use(const Schema& schema, std::string_view help = {}) {
    if (schema.name.empty()) {
      if (!help.empty()) pair("description", help);
      return define(schema);
    }
    if (std::ranges::count(named_, &schema) == 0) named_.push_back(&schema);
    pair("$ref", "#/components/schemas/" + component_name(schema));
  }

  void components() {
    // NOLINTNEXTLINE(modernize-loop-convert): one may name more.
    for (std::size_t at = 0; at < named_.size(); ++at) {
      const Schema& schema = *named_[at];
      object(component_name(schema), [&] { define(schema); });
    }
  }

  void define(const Schema& schema) {
    switch (schema.kind) {
      case Schema::Kind::text: return pair("type", "string");
      case Schema::Kind::boolean: return pair("type", "boolean");
      case Schema::Kind::integer: return number("integer", "int64");
      case Schema::Kind::real: return number("number", "double");
      case Schema::Kind::limit: return limit(api::kInteger);
      case Schema::Kind::real_limit: return limit(api::kReal);
      case Schema::Kind::list: return items(schema);
      case Schema::Kind::object: break;
    }
    std::vector<api::Property> all;
    for (const Schema* part :
         {&schema, schema.is_reply ? static_cast<const Schema*>(&api::kEnvelope) : nullptr}) {
      for (std::size_t at = 0; part != nullptr && at < part->size; ++at) {
        if (part->at(*part, at).type != nullptr) all.push_back(part->at(*part, at));
      }
    }
    properties(all);
  }

  void number(std::string_view type, std::string_view format) {
    pair("type", type);
    pair("format", format);
  }

  void limit(const Schema& amount) {
    properties({{"set", &api::kBoolean, "There is a number"},
                {"infinite", &api::kBoolean, "There is no bound"},
                {"number", &amount, "Meaningless unless it is set"}});
  }

  void items(const Schema& schema) {
    pair("type", "array");
    object("items", [&] {
      use(*schema.item);
      if (schema.choices.empty()) return;
      list("enum", [&] {
        for (const std::string_view choice : split(schema.choices, '|')) json_.text(choice);
      });
    });
  }

  void properties(const std::vector<api::Property>& all) {
    pair("type", "object");
    if (all.empty()) return is_true("additionalProperties");
    object("properties", [&] {
      for (auto next = all.begin(); next != all.end();) {
        const api::Property& first = *next;
        const std::string_view group = first.path.substr(0, first.path.find('/') + 1);
        if (group.empty()) {
          object(first.path, [&] { use(*first.type, first.help); });
          ++next;
          continue;
        }
        std::vector<api::Property> within;
        for (; next != all.end() && next->path.starts_with(group); ++next)
          within.push_back({next->path.substr(group.size()), next->type, next->help});
        object(group.substr(0, group.size() - 1), [&] { properties(within); });
      }
    });
  }

  api::Writer& json_;
  std::vector<const Schema*> named_;
};

// Anyone may ask for it, so it is made only once.
Result<> describe_routes(Exchange& exchange) {
  static const std::string text =
      api::json_text([&](api::Writer& writer) { Description(writer).write(exchange.all_routes()); });
  return exchange.send(kJsonType, text);
}

constexpr Route kOpenApiRoutes[] = {
    {.method = "GET", .path = "/openapi/v3", .serve = describe_routes, .access = Access::public_},
    {.method = "GET", .path = "/openapi.json", .serve = describe_routes, .access = Access::public_},
    {.method = "GET", .path = "/openapi", .serve = describe_routes, .access = Access::public_},
};

}  // namespace

Routes openapi_routes() { return kOpenApiRoutes; }

}  // namespace allot::web
