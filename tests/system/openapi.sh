#!/usr/bin/env bash
# A client that a generator makes from the OpenAPI description compiles, and runs a job.
# SQLite only: the store plays no part.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/http.bash
source "$SOURCE_DIR/tests/system/http.bash"

tools=$ALLOT_BUILD/rest-client/node_modules/.bin
[[ -d $tools ]] || skip 'scripts/build --tests installs the generator of clients'
start_http_cluster <<<'NodeName=n1 CPUs=1
PartitionName=main Nodes=ALL Default=YES'

TOKEN='' call GET /openapi.json --fail-with-body >openapi.json
TOKEN='' call GET /openapi/v3 | cmp - openapi.json

# A key occurs twice if two shapes have one name, or if the rows of a nested object are apart.
expect "$(jq -c . openapi.json | jq -c --stream . | wc -l)" eval 'jq -c --stream . openapi.json | wc -l'
expect true jq '[.paths[][].operationId] | length == (unique | length)' openapi.json

"$tools/swagger-typescript-api" generate --path openapi.json --output . --name api.ts --silent
cp "$SOURCE_DIR/tests/rest-client/session.ts" .
"$tools/tsc" --strict --skipLibCheck --target es2022 --module commonjs session.ts
SLURM_JWT=$TOKEN timeout 60 node session.js "$URL"
expect hello cat generated.out
