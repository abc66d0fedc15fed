// to_string() for the ids, and for the enums that do not declare one themselves.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace throng {

enum class Audience : std::uint8_t;
enum class ClientState : std::uint8_t;
enum class DespawnReason : std::uint8_t;
enum class IoBackend : std::uint8_t;
enum class ItemChange : std::uint8_t;
enum class LogLevel : std::uint8_t;
enum class NodeKind : std::uint8_t;
enum class OnLeave : std::uint8_t;
enum class Relevance : std::uint8_t;
enum class Role : std::uint8_t;
enum class To : std::uint8_t;
enum class UpAxis : std::uint8_t;
enum class Visibility : std::uint8_t;
struct ActorId;
struct LastingId;
struct PlayerId;
struct SubobjectId;
struct AssetId;
struct ClassId;
struct ArchetypeId;
struct ChannelId;

namespace detail {

[[nodiscard]] std::string_view text_of(Audience value);
[[nodiscard]] std::string_view text_of(ClientState value);
[[nodiscard]] std::string_view text_of(DespawnReason value);
[[nodiscard]] std::string_view text_of(IoBackend value);
[[nodiscard]] std::string_view text_of(ItemChange value);
[[nodiscard]] std::string_view text_of(LogLevel value);
[[nodiscard]] std::string_view text_of(NodeKind value);
[[nodiscard]] std::string_view text_of(OnLeave value);
[[nodiscard]] std::string_view text_of(Relevance value);
[[nodiscard]] std::string_view text_of(Role value);
[[nodiscard]] std::string_view text_of(To value);
[[nodiscard]] std::string_view text_of(UpAxis value);
[[nodiscard]] std::string_view text_of(Visibility value);
[[nodiscard]] std::string text_of(ActorId id);
[[nodiscard]] std::string text_of(LastingId id);
[[nodiscard]] std::string text_of(PlayerId id);
[[nodiscard]] std::string text_of(SubobjectId id);
[[nodiscard]] std::string text_of(AssetId id);
[[nodiscard]] std::string text_of(ClassId id);
[[nodiscard]] std::string text_of(ArchetypeId id);
[[nodiscard]] std::string text_of(ChannelId id);

}  // namespace detail

/// For logs: an enumerator's name, or such as "actor 12.1", which is the slot and then the
/// generation. It is a template so that a game's own overload takes its place.
template <class Value>
[[nodiscard]] auto to_string(const Value& value) -> decltype(detail::text_of(value)) {
  return detail::text_of(value);
}

}  // namespace throng
