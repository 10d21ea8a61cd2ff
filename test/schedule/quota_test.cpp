// The CPU quota of control groups, in folders that are laid out as the kernel's.
#include <doctest/doctest.h>

#include <cstddef>
#include <filesystem>
#include <string>

#include <samebits/detail/platform/cpu_quota.hpp>

#include "support/scratch.hpp"

namespace schedule_quota_test {
namespace {

constexpr std::size_t no_quota = 4096;

const std::string other_mounts =
    "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
    "25 22 0:22 / /sys/fs/cgroup/cpuset rw shared:7 - cgroup cgroup rw,cpuset\n";
const std::string version_2 = "30 22 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n";

struct machine {
  test::scratch_folder root;

  machine(const std::string& mounts, const std::string& groups) {
    write("proc/self", "mountinfo", other_mounts + mounts);
    write("proc/self", "cgroup", groups);
  }

  void write(const std::string& folder, const std::string& name, const std::string& text) const {
    std::filesystem::create_directories(root / folder);
    static_cast<void>(root.with(folder + '/' + name, text));
  }

  void limit_2(const std::string& group, const std::string& text) const {
    write("sys/fs/cgroup" + group, "cpu.max", text + '\n');
  }

  void limit_1(const std::string& folder, const std::string& quota) const {
    write(folder, "cpu.cfs_quota_us", quota + '\n');
    write(folder, "cpu.cfs_period_us", "50000\n");
  }

  [[nodiscard]] std::size_t quota() const {
    return samebits::detail::cpu_quota(no_quota, root / ".");
  }
};

}  // namespace

TEST_CASE("a quota counts in whole processors, rounded up") {
  const machine container{version_2, "0::/\n"};
  CHECK(container.quota() == no_quota);
  const auto with = [&](const std::string& text) {
    container.limit_2("", text);
    return container.quota();
  };
  CHECK(with("200000 100000") == 2);
  CHECK(with("200001 100000") == 3);
  CHECK(with("1000 100000") == 1);
  CHECK(with("30000 10000") == 3);
  for (const char* text : {"max 100000", "", "100000", "100000 0", "99999999999999999999999 1"}) {
    CAPTURE(text);
    CHECK(with(text) == no_quota);
  }
}

TEST_CASE("the least quota of a group and of those above it holds") {
  const machine node{version_2, "0::/jobs/job:7/step\n"};
  node.limit_2("/jobs/job:7/step/below", "100000 100000");
  node.limit_2("/jobs/other", "100000 100000");
  node.limit_2("/jobs/job:7/step", "max 100000");
  CHECK(node.quota() == no_quota);
  node.limit_2("/jobs", "800000 100000");
  CHECK(node.quota() == 8);
  node.limit_2("/jobs/job:7", "1600000 100000");
  CHECK(node.quota() == 8);
  node.limit_2("/jobs/job:7/step", "300000 100000");
  CHECK(node.quota() == 3);
}

TEST_CASE("a quota of version 1 is found beside other hierarchies") {
  const machine node{
      "26 22 0:23 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
      "27 22 0:24 / /sys/fs/cgroup/unified rw shared:5 master:2 - cgroup2 cgroup2 rw\n",
      "5:cpuset:/elsewhere\n4:cpu,cpuacct:/pod/box\n1:name=systemd:/\n0::/\n"};
  node.limit_1("sys/fs/cgroup/cpuset/pod/box", "50000");
  node.limit_1("sys/fs/cgroup/cpu,cpuacct/elsewhere", "50000");
  node.limit_1("sys/fs/cgroup/cpu,cpuacct/pod/box", "-1");
  CHECK(node.quota() == no_quota);
  node.limit_1("sys/fs/cgroup/cpu,cpuacct/pod", "175000");
  CHECK(node.quota() == 4);
}

TEST_CASE("a mount that shows a part of the groups counts only if ours is among them") {
  const auto quota_in = [](const std::string& group) {
    const machine container{
        "26 22 0:23 /box\\134x2d1 /cpu\\040time ro - cgroup cgroup rw,cpuacct,cpu\n",
        "4:cpuacct,cpu:" + group + '\n'};
    container.limit_1("cpu time", "250000");
    container.limit_1("cpu time/inner", "100000");
    return container.quota();
  };
  CHECK(quota_in("/box\\x2d1") == 5);
  CHECK(quota_in("/box\\x2d1/inner") == 2);
  CHECK(quota_in("/box\\x2d12") == no_quota);
  CHECK(quota_in("/") == no_quota);

  const machine moved_out{version_2, "0::/../other\n"};
  moved_out.limit_2("", "100000 100000");
  CHECK(moved_out.quota() == no_quota);
}

TEST_CASE("a system without control groups has no quota") {
  const test::scratch_folder empty;
  CHECK(samebits::detail::cpu_quota(no_quota, empty / ".") == no_quota);
  CHECK(machine{"cut short\n" + version_2, ""}.quota() == no_quota);
}

}  // namespace schedule_quota_test
