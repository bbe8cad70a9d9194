allot_library(allot_emulator allot_net allot_config absl::flat_hash_map)

allot_program(allot-emulate allot_emulator)
