#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include <throng/error.hpp>

#include "engine/schema/layout.hpp"

namespace throng::schema {

/// Passes the classes of actor that are or extend a struct and a class. Either may be none.
class ClassFilter {
 public:
  /// `layout` is this side's own. Throws Error, which names `function`, if it has no such class.
  ClassFilter(const Layout& layout, detail::TypeKey type, ClassId base, const char* function)
      : layout_(layout), type_(type), base_(base) {
    bool any = type == nullptr && !base;
    for (std::uint32_t index = 0; !any && index < layout.classes.size(); ++index) {
      any = passes(index);
    }
    if (!any) {
      throw Error(std::string(function) + ": the schema has no such class of actor");
    }
  }

  [[nodiscard]] bool passes(std::uint32_t class_index) const {
    const ClassLayout& entry = layout_.classes[class_index];
    std::optional above = std::optional(class_index);
    while (base_ && above && *above + 1 != base_.number) {
      above = layout_.classes[*above].base;
    }
    return above && !entry.is_subobject &&
           (type_ == nullptr ||
            std::ranges::count(entry.object.views, type_, &detail::TypeView::key) != 0);
  }

 private:
  const Layout& layout_;
  detail::TypeKey type_;
  ClassId base_;
};

}  // namespace throng::schema
