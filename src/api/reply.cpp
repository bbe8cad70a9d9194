#include "api/reply.h"

#include "base/text.h"
#include "base/version.h"

namespace allot::api {
namespace {

constexpr Field<Problem> kErrorFields[] = {
    {"description", kText, "What went wrong, in full",
     [](const Problem& it, Out out) { out(it.error.message); }},
    {"error_number", kInteger, "Slurm's number for it",
     [](const Problem& it, Out out) { out(error_number(it.error.fault)); }},
    {"error", kText, "Slurm's words for it",
     [](const Problem& it, Out out) { out(error_words(it.error.fault)); }},
    {"source", kText, "What it concerns", [](const Problem& it, Out out) { out(it.source); }},
};
constexpr Shape<Problem> kError{"openapi_error", kErrorFields};
constexpr Schema kErrors = list_of(kError);

constexpr Field<std::string> kWarningFields[] = {
    {"description", kText, "What to be aware of", [](const std::string& text, Out out) { out(text); }},
    {"source", kText, "Empty", [](const std::string&, Out out) { out(""); }},
};
constexpr Shape<std::string> kWarning{"openapi_warning", kWarningFields};
constexpr Schema kWarnings = list_of(kWarning);

// 5 of 26.05.0.
std::string release_part(std::size_t place) {
  return std::to_string(parse_number<int>(split(kSlurmVersion, '.').at(place)).value_or(0));
}

constexpr Field<Envelope> kMetaFields[] = {
    {"plugin/type", kText, "What answered", [](const Envelope&, Out out) { out("allot"); }},
    {"plugin/name", kText, "Its name and version",
     [](const Envelope&, Out out) { out(fmt::format("Allot {}", kVersion)); }},
    {"plugin/data_parser", kText, "The version of the shapes",
     [](const Envelope&, Out out) { out(fmt::format("data_parser/{}", kApiVersion)); }},
    {"plugin/accounting_storage", kText, "Accounting is always on",
     [](const Envelope&, Out out) { out("accounting_storage/slurmdbd"); }},
    {"client/source", kText, "Where the request came from",
     [](const Envelope& it, Out out) { out(it.source); }},
    {"client/user", kText, "Who asked", [](const Envelope& it, Out out) { out(it.user); }},
    {"client/group", kText, "Their group", [](const Envelope& it, Out out) { out(it.group); }},
    {"command", kTexts, "The command line, for --json",
     [](const Envelope& it, Out out) { out.each(it.command); }},
    {"slurm/version/major", kText, "Of the release", [](const Envelope&, Out out) { out(release_part(0)); }},
    {"slurm/version/micro", kText, "Of the release", [](const Envelope&, Out out) { out(release_part(2)); }},
    {"slurm/version/minor", kText, "Of the release", [](const Envelope&, Out out) { out(release_part(1)); }},
    {"slurm/release", kText, "The release of Slurm that Allot follows",
     [](const Envelope&, Out out) { out(kSlurmVersion); }},
    {"slurm/cluster", kText, "The cluster's name", [](const Envelope& it, Out out) { out(it.cluster); }},
};
constexpr Shape<Envelope> kMeta{"openapi_meta", kMetaFields};

constexpr Field<Envelope> kEnvelopeFields[] = {
    {"meta", kMeta, "Who asked, and what answered", [](const Envelope& it, Out out) { out(kMeta, it); }},
    {"errors", kErrors, "Empty if all went well",
     [](const Envelope& it, Out out) { out.each(kError, it.errors); }},
    {"warnings", kWarnings, "What was not done quite as asked",
     [](const Envelope& it, Out out) { out.each(kWarning, it.warnings); }},
};

constexpr Field<Problem> kFailureFields[] = {
    {"errors", kErrors, "The one", [](const Problem& it, Out out) { out.list().next()(kError, it); }},
    {"warnings", kWarnings, "None", blank},
};
constexpr Shape<Problem> kFailure{"", kFailureFields};

}  // namespace

constinit const Shape<Envelope> kEnvelope{"openapi_resp", kEnvelopeFields};

Result<> write_reply(Writer& writer, const Envelope& envelope) {
  Out(writer, kEnvelope)(kEnvelope, envelope);
  return writer.finish();
}

std::string_view error_words(Fault fault) {
  return fault == Fault::other ? "Unspecified error" : words_for(fault);
}

std::string failure_text(const Problem& problem) {
  return json_text([&](Writer& writer) { Out(writer, kFailure)(kFailure, problem); });
}

}  // namespace allot::api
