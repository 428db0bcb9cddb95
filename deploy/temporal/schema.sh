#!/bin/sh
# Creates Temporal's two databases, or brings them up to this image's version. It runs at every start.
set -eu

migrate() {
  database=$1 schema=$2
  set -- --plugin postgres12 --endpoint postgres --port 5432 --user temporal --database "$database"
  temporal-sql-tool "$@" create
  temporal-sql-tool "$@" setup-schema --version 0.0
  temporal-sql-tool "$@" update-schema --schema-dir "/etc/temporal/schema/postgresql/v12/$schema/versioned"
}

migrate temporal temporal
migrate temporal_visibility visibility
