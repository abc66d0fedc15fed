// Describes a game's structs to Throng. Server and client build the same Schema.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <throng/codecs.hpp>
#include <throng/detail/describe.hpp>
#include <throng/named_value.hpp>
#include <throng/schema_options.hpp>
#include <throng/types.hpp>

namespace throng {

/// The codec of a struct that is a field, an argument or an item of an array. It travels whole, so
/// of the options only `max_items` applies to its parts.
template <class T>
class Struct {
 public:
  template <class V, class Holder>
  Struct& field(std::string name, V Holder::* member, Codec codec = {}, FieldOptions options = {}) {
    fields_.push_back(
        detail::describe_member<T>(std::move(name), member, std::move(codec), options));
    return *this;
  }

  operator Codec() const {  // NOLINT(*-explicit-*): it is written wherever a codec is.
    return detail::Nested{.key = detail::type_key<T>(),
                          .fields = std::make_shared<const std::vector<detail::FieldInfo>>(fields_),
                          .defaults = std::make_shared<const T>()};
  }

 private:
  std::vector<detail::FieldInfo> fields_;
};

/// Adds fields to one class. Valid while its Schema stays where it is.
template <class T>
class ClassBuilder {
 public:
  /// Inherits the fields and the policy of an earlier class, whose struct is T or a base of T.
  /// `base` is needed only when that struct backs several classes.
  template <class Base>
  ClassBuilder& extends(ClassId base = {}) {
    static_assert(std::is_base_of_v<Base, T>, "A class extends one whose struct is its own base");
    const auto sample = std::make_unique<const T>();
    info().base = base;
    info().base_view = {.key = detail::type_key<Base>(),
                        .offset = detail::offset_in<Base>(*sample, *sample)};
    return *this;
  }

  /// The field that places the actor for relevancy. It is named "position".
  template <class V, class Holder>
  ClassBuilder& position(V Holder::* member, Position codec = {}, FieldOptions options = {}) {
    return field("position", member, codec, options);
  }

  /// The field that turns what is attached to the actor: a quaternion, or with an Angle a yaw
  /// about z. It is named "rotation".
  template <class V, class Holder>
  ClassBuilder& rotation(V Holder::* member, Codec codec = Rotation{}, FieldOptions options = {}) {
    return field("rotation", member, std::move(codec), options);
  }

  template <class V, class Holder>
  ClassBuilder& field(std::string name, V Holder::* member, Codec codec = {},
                      FieldOptions options = {}) {
    info().state.fields.push_back(
        detail::describe_member<T>(std::move(name), member, std::move(codec), options));
    return *this;
  }

  /// With the default codec.
  template <class V, class Holder>
  ClassBuilder& field(std::string name, V Holder::* member, FieldOptions options) {
    return field(std::move(name), member, Exact{}, options);
  }
  template <class V, class Holder>
  ClassBuilder& field(std::string name, V Holder::* member, detail::EmptyBraces /*codec*/) {
    return field(std::move(name), member);
  }

  /// Lets clients show its position, Angle fields and quaternions between updates: see
  /// Client::interpolated(). Like the next three, it holds for the classes that extend this one.
  ClassBuilder& interpolated(InterpolationOptions options = {}) {
    info().interpolation = options;
    return *this;
  }

  /// The player who possesses such an actor can steer it with Client::send_input().
  ClassBuilder& takes_input() {
    info().takes_input = true;
    return *this;
  }

  /// A client may show such an actor before the server has spawned it: see SpawnPredictor.
  ClassBuilder& predictable() {
    info().predictable = true;
    return *this;
  }

  /// The server remembers where it was, for Server::rewind(). It needs a position.
  ClassBuilder& rewindable(RewindOptions options = {}) {
    info().rewind = options;
    return *this;
  }

  /// Declares a preset. A spawn that names it sends only the fields that differ.
  ArchetypeId archetype(const std::string& name, const T& state) {
    info().archetypes.push_back({.name = name, .state = std::make_shared<const T>(state)});
    return {.class_id = id(), .number = static_cast<std::uint32_t>(info().archetypes.size())};
  }

  [[nodiscard]] ClassId id() const { return {static_cast<std::uint32_t>(index_ + 1)}; }

 private:
  friend class Schema;
  ClassBuilder(detail::SchemaInfo& schema, std::size_t index) : schema_(&schema), index_(index) {}
  detail::ClassInfo& info() { return schema_->classes[index_]; }

  detail::SchemaInfo* schema_;
  std::size_t index_;
};

/// Adds fields to a class that has no struct. Valid while its Schema stays where it is.
class DynamicClassBuilder {
 public:
  /// Inherits the fields, their defaults and the policy of an earlier class. If a struct backs
  /// that, get() and edit() reach the same struct in this class.
  DynamicClassBuilder& extends(ClassId base) {
    info().base = base;
    return *this;
  }

  DynamicClassBuilder& position(Position codec = {}, FieldOptions options = {}) {
    return field<Vec3>("position", codec, options);
  }

  /// Its default is `V{}`.
  template <class V>
  DynamicClassBuilder& field(std::string name, Codec codec = {}, FieldOptions options = {}) {
    info().state.fields.push_back(
        detail::describe_value<V>(std::move(name), std::move(codec), options));
    return *this;
  }

  template <class V>
  DynamicClassBuilder& field(std::string name, FieldOptions options) {
    return field<V>(std::move(name), Exact{}, options);
  }
  template <class V>
  DynamicClassBuilder& field(std::string name, detail::EmptyBraces /*codec*/) {
    return field<V>(std::move(name));
  }

  /// These four are as for ClassBuilder.
  DynamicClassBuilder& interpolated(InterpolationOptions options = {}) {
    info().interpolation = options;
    return *this;
  }

  DynamicClassBuilder& takes_input() {
    info().takes_input = true;
    return *this;
  }

  DynamicClassBuilder& predictable() {
    info().predictable = true;
    return *this;
  }

  DynamicClassBuilder& rewindable(RewindOptions options = {}) {
    info().rewind = options;
    return *this;
  }

  /// Gives fields other defaults. They may be inherited ones.
  DynamicClassBuilder& defaults(const std::vector<NamedValue>& values) {
    info().state.defaults.insert(info().state.defaults.end(), values.begin(), values.end());
    return *this;
  }

  /// Declares a preset, by the fields in which it differs from the defaults.
  ArchetypeId archetype(const std::string& name, const std::vector<NamedValue>& values) {
    info().archetypes.push_back({.name = name, .values = values});
    return {.class_id = id(), .number = static_cast<std::uint32_t>(info().archetypes.size())};
  }

  [[nodiscard]] ClassId id() const { return {static_cast<std::uint32_t>(index_ + 1)}; }

 private:
  friend class Schema;
  DynamicClassBuilder(detail::SchemaInfo& schema, std::size_t index)
      : schema_(&schema), index_(index) {}
  detail::ClassInfo& info() { return schema_->classes[index_]; }

  detail::SchemaInfo* schema_;
  std::size_t index_;
};

/// Adds arguments to one call. Valid while its Schema stays where it is.
template <class T>
class CallBuilder {
 public:
  /// Makes it a call on the actors or subobjects that are a Target, or extend one. The server drops
  /// a client's call on anything else, so its game may edit<Target>() without a check. Use it again
  /// to allow another.
  template <class Target>
  CallBuilder& on() {
    info().on_structs.push_back(detail::type_key<Target>());
    return *this;
  }
  CallBuilder& on(ClassId target) {
    info().on_classes.push_back(target);
    return *this;
  }

  /// The server drops a client's call that has an infinity or a NaN anywhere in its arguments. Only
  /// Exact floats can. A Quantized one is safer still, since it has bounds.
  CallBuilder& finite() {
    info().finite = true;
    return *this;
  }

  /// Lets any player who is sent the actor make this To::server call, and not only its owner. The
  /// game must check that they may, as by their distance.
  CallBuilder& from_viewers() {
    info().from_viewers = true;
    return *this;
  }

  /// Lets a from_viewers() call reach the game when its actor is a copy of another server's. The
  /// game must then check Server::is_copy(). Without this, such a call is dropped.
  CallBuilder& on_copies() {
    info().on_copies = true;
    return *this;
  }

  /// Of the options only `max_items` applies.
  template <class V, class Holder>
  CallBuilder& field(std::string name, V Holder::* member, Codec codec = {},
                     FieldOptions options = {}) {
    info().arguments.fields.push_back(
        detail::describe_member<T>(std::move(name), member, std::move(codec), options));
    return *this;
  }

 private:
  friend class Schema;
  /// For the last of `calls`.
  explicit CallBuilder(std::vector<detail::CallInfo>& calls)
      : calls_(&calls), index_(calls.size() - 1) {}
  detail::CallInfo& info() { return (*calls_)[index_]; }

  std::vector<detail::CallInfo>* calls_;
  std::size_t index_;
};

/// Adds arguments to a call that has no struct. Valid while its Schema stays where it is.
class DynamicCallBuilder {
 public:
  /// These three are as for CallBuilder.
  DynamicCallBuilder& on(ClassId target) {
    schema_->calls[index_].on_classes.push_back(target);
    return *this;
  }

  DynamicCallBuilder& from_viewers() {
    schema_->calls[index_].from_viewers = true;
    return *this;
  }

  DynamicCallBuilder& finite() {
    schema_->calls[index_].finite = true;
    return *this;
  }

  /// Its default is `V{}`. Of the options only `max_items` applies.
  template <class V>
  DynamicCallBuilder& field(std::string name, Codec codec = {}, FieldOptions options = {}) {
    schema_->calls[index_].arguments.fields.push_back(
        detail::describe_value<V>(std::move(name), std::move(codec), options));
    return *this;
  }

 private:
  friend class Schema;
  DynamicCallBuilder(detail::SchemaInfo& schema, std::size_t index)
      : schema_(&schema), index_(index) {}

  detail::SchemaInfo* schema_;
  std::size_t index_;
};

/// The classes, calls and message channels of one game. Server and Client copy it, and throw Error
/// if it has a fault such as a duplicate name. Two builds whose schemas differ are matched by name.
class Schema {
 public:
  explicit Schema(std::string game) { info_.game = std::move(game); }

  /// Declares a class of actor. One struct may back several classes.
  template <class T>
  ClassBuilder<T> actor(std::string name) {
    return {info_, add_class(std::move(name), detail::describe_type<T>(), false)};
  }

  /// Declares a class of actor whose fields are known only at run time, and are reached by name.
  DynamicClassBuilder dynamic_actor(std::string name) {
    return {info_, add_class(std::move(name), {}, false)};
  }

  /// Declares a class of subobject.
  template <class T>
  ClassBuilder<T> subobject(std::string name) {
    return {info_, add_class(std::move(name), detail::describe_type<T>(), true)};
  }

  /// Declares a call, which can be made on any actor or subobject unless on() says which. Each
  /// needs a struct of its own.
  template <class T>
  CallBuilder<T> call(const std::string& name, CallOptions options = {}) {
    info_.calls.push_back(
        {.arguments = {.name = name, .type = detail::describe_type<T>()}, .options = options});
    return CallBuilder<T>(info_.calls);
  }

  /// Declares a call whose arguments are known only at run time. See Client::call_named().
  DynamicCallBuilder dynamic_call(const std::string& name, CallOptions options = {}) {
    info_.calls.push_back({.arguments = {.name = name}, .options = options});
    return {info_, info_.calls.size() - 1};
  }

  /// Declares what a player sends in each tick with Client::send_input(). The server's game gets it
  /// as a call on the possessed actor.
  template <class T>
  CallBuilder<T> input(const std::string& name) {
    const CallBuilder<T> builder = call<T>(name);
    make_last_call_input();
    return builder;
  }

  /// The same for arguments that are known only at run time. Client::call_named() sends it.
  DynamicCallBuilder dynamic_input(const std::string& name) {
    const DynamicCallBuilder builder = dynamic_call(name);
    make_last_call_input();
    return builder;
  }

  /// Declares what the servers of a cluster may send each other. Clients hear nothing of it. See
  /// docs/cluster.md.
  template <class T>
  CallBuilder<T> cluster_message(const std::string& name) {
    info_.cluster_messages.push_back(
        {.arguments = {.name = name, .type = detail::describe_type<T>()}});
    return CallBuilder<T>(info_.cluster_messages);
  }

  /// Declares a channel that carries the game's own bytes, both ways.
  ChannelId channel(std::string name, ChannelOptions options = {}) {
    info_.channels.push_back({.name = std::move(name), .options = options});
    return {static_cast<std::uint32_t>(info_.channels.size())};
  }

 private:
  friend detail::Access;
  explicit Schema(detail::SchemaInfo info) : info_(std::move(info)) {}

  void make_last_call_input() {
    info_.calls.back().options.reliable = false;
    info_.calls.back().is_input = true;
  }

  std::size_t add_class(std::string name, const detail::TypeInfo& type, bool is_subobject) {
    info_.classes.push_back(
        {.state = {.name = std::move(name), .type = type}, .is_subobject = is_subobject});
    return info_.classes.size() - 1;
  }

  detail::SchemaInfo info_;
};

}  // namespace throng
