add_subdirectory(language)
allot_library(allot_cli_sacctmgr allot_cli_sreport allot_model_licenses allot_sacctmgr_language allot_cli_json
              allot_api_accounts)
