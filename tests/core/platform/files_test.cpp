#include <sys/stat.h>

#include "platform/folders.h"
#include "support/compiling.h"

namespace cubind {
namespace {

namespace fs = std::filesystem;

class WritingFiles : public Compiling {
 protected:
  void save(std::string_view name) { write_file(path(name), as_bytes("new")); }
  std::string contents(std::string_view name) { return std::string(as_text(read_file(path(name)))); }
};

TEST_F(WritingFiles, LinksAreWrittenThroughEvenToAFileThatIsNotThereYet) {
  write("deep/real", "old");
  fs::create_symlink("real", path("deep/near"));
  fs::create_symlink(path("deep/near"), path("far"));
  fs::create_symlink("deep/absent", path("dangling"));
  save("far");
  save("dangling");
  EXPECT_EQ(contents("deep/real"), "new");
  EXPECT_EQ(contents("deep/absent"), "new");
  for (const char* link : {"deep/near", "far", "dangling"}) EXPECT_TRUE(fs::is_symlink(path(link))) << link;
}

TEST_F(WritingFiles, WhatIsNoRegularFileIsLeftAlone) {
  ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
  fs::create_directory(path("folder"));
  fs::create_symlink("pipe", path("link"));
  fs::create_symlink("loop", path("loop"));
  for (const char* name : {"pipe", "folder", "link"})
    EXPECT_TRUE(refused([&] { save(name); }, Status::FileError, {path(name), "not a regular file"}));
  EXPECT_TRUE(refused([&] { save("loop"); }, Status::FileError, {path("loop")}));
  EXPECT_TRUE(fs::is_fifo(path("link")));
  EXPECT_EQ(join(list_folder(path(""))), "folder, link, loop, pipe");
}

TEST_F(WritingFiles, ANameMayBeAsLongAsTheSystemAllows) {
  const std::string longest(255, 'n');
  save(longest);
  EXPECT_TRUE(refused([&] { save(longest + "n"); }, Status::FileError));
  EXPECT_EQ(join(list_folder(path(""))), longest);
}

}  // namespace
}  // namespace cubind
