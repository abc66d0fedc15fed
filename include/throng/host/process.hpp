#pragma once

#include "host/process.hpp"
