#pragma once

#include <vector>

/// Both the program and the shared library have a copy of this, from device.cu. It ends the program
/// with status 77 if there is no device.
float sum_on_device(const std::vector<float>& x);

extern "C" [[gnu::visibility("default")]] bool plugin_sees_the_switches();
[[gnu::visibility("default")]] float sum_on_device_in_plugin(const std::vector<float>& x);
