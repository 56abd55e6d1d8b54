#pragma once

// Everything that a program on fanin needs.

#include <functional>
#include <iostream>

#include "fanin/dataset/context.hpp"
#include "fanin/io/words.hpp"
