file(GLOB schemas CONFIGURE_DEPENDS *.proto)
foreach(schema ${schemas})
  cmake_path(GET schema STEM stem)
  set(outputs ${CMAKE_CURRENT_BINARY_DIR}/${stem}.pb.cc ${CMAKE_CURRENT_BINARY_DIR}/${stem}.pb.h)
  add_custom_command(
    OUTPUT ${outputs}
    COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${CMAKE_CURRENT_BINARY_DIR} ${schema}
    DEPENDS ${schema})
  list(APPEND generated ${outputs})
endforeach()

add_library(allot_proto STATIC ${generated})
target_include_directories(allot_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(allot_proto PUBLIC protobuf::libprotobuf-lite)
# A debug build of the generated code logs every string that is not UTF-8, and ours need not be.
target_compile_definitions(allot_proto PRIVATE NDEBUG)
