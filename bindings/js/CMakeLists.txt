# The client and its C API as one WebAssembly module, with no JavaScript of Emscripten's.
# THRONG_SODIUM_SOURCE is an unpacked libsodium. Its randomness is left out, and so imported.
set(sodium "${THRONG_SODIUM_SOURCE}/src/libsodium")
file(GLOB_RECURSE sources "${sodium}/crypto_*/*.c" "${sodium}/sodium/*.c")
list(FILTER sources EXCLUDE REGEX "/(version\\.c$|crypto_sign/|crypto_box/|scryptsalsa)")
add_library(throng_sodium STATIC ${sources})
target_include_directories(throng_sodium PRIVATE "${sodium}/include/sodium")
target_compile_definitions(throng_sodium PRIVATE CONFIGURED NATIVE_LITTLE_ENDIAN _GNU_SOURCE)
target_compile_options(throng_sodium PRIVATE -w -O2)

file(READ "${PROJECT_SOURCE_DIR}/include/throng/throng.h" header)
string(REGEX MATCHALL "throng_(schema|client|transport)_[a-z_]+\\(" names "${header}")
list(TRANSFORM names REPLACE "(.*)\\($" "_\\1")
list(REMOVE_DUPLICATES names)
list(JOIN names "," names)

add_executable(throng_wasm)
set_target_properties(throng_wasm PROPERTIES OUTPUT_NAME throng SUFFIX .wasm)
target_link_libraries(throng_wasm PRIVATE throng_c throng_sodium)
# A higher -O would run a binaryen that is too old for this compiler.
target_link_options(throng_wasm PRIVATE -O1 -g0 --no-entry -sSTANDALONE_WASM -sALLOW_MEMORY_GROWTH
  -sSTACK_SIZE=512KB -sINITIAL_HEAP=2MB -sERROR_ON_UNDEFINED_SYMBOLS=0 -sWARN_ON_UNDEFINED_SYMBOLS=0
  "-sEXPORTED_FUNCTIONS=${names},_throng_last_error,_calloc,_free")
