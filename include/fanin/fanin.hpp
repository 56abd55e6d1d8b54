#pragma once

// Everything that a program on fanin needs.

#include <functional>
#include <iostream>

#include "fanin/context.hpp"
#include "fanin/exact_sum.hpp"
#include "fanin/table.hpp"
#include "fanin/wording.hpp"
#include "fanin/words.hpp"
