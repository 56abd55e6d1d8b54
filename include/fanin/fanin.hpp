#pragma once

// Everything that a program on fanin needs.

#include <functional>
#include <iostream>

#include "fanin/base/exact_sum.hpp"
#include "fanin/dataset/context.hpp"
#include "fanin/io/words.hpp"
#include "fanin/table.hpp"
#include "fanin/wording.hpp"
