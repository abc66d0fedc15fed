#pragma once

#include <throng/host/process.hpp>
