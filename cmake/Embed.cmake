# Run as a script: writes OUTPUT, the C file behind src/base/embedded.h, from the files under
# FOLDER of the tree at ROOT.
file(GLOB_RECURSE files RELATIVE ${ROOT}/src ${ROOT}/${FOLDER}/*)
list(SORT files)
set(digests "")
set(arrays "")
set(entries "")
foreach(file IN LISTS files)
  file(SHA256 ${ROOT}/src/${file} digest)
  string(APPEND digests ${digest})
  if(file MATCHES "\\.(cl|in)$|^android/")
    string(MAKE_C_IDENTIFIER ${file} name)
    file(READ ${ROOT}/src/${file} hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
    string(APPEND arrays "static const char ${name}[] = \"${bytes}\";\n")
    string(APPEND entries "    {\"${file}\", ${name}},\n")
  endif()
endforeach()
string(SHA256 build_id "${digests}")
file(WRITE ${OUTPUT} "#include \"base/embedded.h\"\n${arrays}
const EmbeddedFile embedded_files[] = {\n${entries}    {0, 0}};
const char embedded_build_id[] = \"${build_id}\";\n")
