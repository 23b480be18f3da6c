# Run as a script: packs the sources that an Android module builds from, and writes OUTPUT, a C file
# that holds the package (src/export/android.h). ROOT is the top of the tree.
file(GLOB_RECURSE files RELATIVE ${ROOT} ${ROOT}/src/* ${ROOT}/include/*)
list(FILTER files EXCLUDE REGEX "^src/(android|cli|export|graphics|library|backend/(cuda|metal|opencl|vulkan/graphics))/")
list(SORT files)
execute_process(
  COMMAND ${CMAKE_COMMAND} -E tar cjf ${OUTPUT}.tar.bz2 --format=gnutar "--mtime=2000-01-01 UTC"
          LICENSE cmake/Embed.cmake ${files}
  WORKING_DIRECTORY ${ROOT} COMMAND_ERROR_IS_FATAL ANY)
file(READ ${OUTPUT}.tar.bz2 hex HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
file(WRITE ${OUTPUT} "#include \"export/android.h\"
static const char package[] = \"${bytes}\";
const Bytes android_sources = {package, sizeof package - 1};\n")
