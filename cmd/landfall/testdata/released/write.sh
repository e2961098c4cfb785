#!/usr/bin/env bash
# Writes the fixtures in this folder with the landfall that is on the PATH. See README.md.
set -euo pipefail
cd "$(dirname "$0")"
work=$(mktemp -d /tmp/landfall.XXXXXX)
export LANDFALL_SERVER=127.0.0.1:27461

poll() { until landfall "${@:2}" 2>&1 | grep -E "$1" > /dev/null; do sleep 0.2; done; }
submit() { landfall submit --from workflowtemplate/library -o name --name "$1" --entrypoint "${@:2}"; }
pack() { tar -C "$work/data" --owner=0 --group=0 --numeric-owner -cf - "${@:2}" | gzip -9n > "$1"; }

# fill starts a server with these flags, gives it work, and kills it and the step that still runs.
fill() {
  rm -rf "$work/data"
  landfall server --runtime process --data-dir "$work/data" --listen $LANDFALL_SERVER "$@" 2> "$work/log" &
  local server=$!
  until landfall list &> /dev/null; do sleep 0.2; done

  landfall template create manifests/library.yaml -o name
  landfall cron create manifests/leap-day.yaml -o name
  landfall cron backfill leap-day --start 2020-01-01 --end 2025-01-01
  poll '^2020.*Failed' cron history leap-day
  poll '^2024.*Succeeded' cron history leap-day
  curl -fsS --noproxy '*' --json @manifests/keyed.json -o /dev/null http://$LANDFALL_SERVER/v1/namespaces/default/workflows
  submit ended memoized --wait
  submit failed failing --wait || true
  submit survey survey
  submit large large -p "text=$(printf '0123456789%.0s' {1..10000})"
  submit holder locked
  for name in survey large holder; do poll gate get $name; done
  submit waiter locked
  poll berth why waiter
  submit lost lost
  poll 'try 0' logs lost

  kill -KILL $server
  wait $server || true
  labels=$(grep -l '"lost"' "$work"/data/pods/*/labels.json)
  pod=$(dirname "$labels")
  touch "$pod/kill" "$pod/stop"
  flock "$pod/lock" true
  rm -r "$pod"
}

fill
pack data.tar.gz .
landfall backup - --data-dir "$work/data" | gzip -9n > backup.db.gz

fill --database "$POSTGRES"
pack postgres-data.tar.gz .
pg_dump --no-owner --no-privileges --format=custom --file=postgres.dump "$POSTGRES"
rm -r "$work"
