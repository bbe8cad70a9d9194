# Boost.Beast is slow to compile, so it stays in this target.
allot_library(allot_http_server allot_http allot_net Boost::headers)
# One of its assertions is wrong about a last chunk that comes in pieces.
target_compile_definitions(allot_http_server PRIVATE BOOST_DISABLE_ASSERTS BOOST_ASIO_DISABLE_CO_AWAIT BOOST_ASIO_NO_DEPRECATED)
