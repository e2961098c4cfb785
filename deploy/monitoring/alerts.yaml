# Prometheus rules for one installation of Landfall. See docs/operate/observability.md.
# Gauges are read from the database, so every replica gives the same value: take the max, not the sum.
groups:
  - name: landfall
    rules:
      - alert: LandfallNotReporting
        expr: absent(landfall_workflows_open)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No orchestrator reports on its workflows
          description: None is running, none is scraped, or none can read the database.

      - alert: LandfallMessagesUndelivered
        expr: max by (outbox) (landfall_outbox_oldest_seconds) > 60
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Messages in {{ $labels.outbox }} are not being delivered
          description: Their receiver is down or refuses them, so workflows stand still. The sender's log says which.

      - alert: LandfallStepsNotStarting
        expr: max by (reason) (landfall_wait_oldest_seconds{reason=~"launch|pod_blocked|lookup"}) > 600
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A step has waited over ten minutes, for the reason {{ $labels.reason }}
          description: Find its workflow with `landfall list`, and ask `landfall why`.

      - alert: LandfallOutOfCapacity
        expr: max(landfall_wait_oldest_seconds{reason="capacity"}) > 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A step has waited over an hour for room in the cluster or in a quota
          description: It waits for ever unless its template has a pendingTimeout.

      - alert: LandfallAttemptsLost
        expr: sum by (cause) (increase(landfall_attempts_ended_total{cause=~"node_lost|collector_unreachable|executor_lost"}[15m])) > 3
        labels: {severity: warning}
        annotations:
          summary: Attempts keep ending as {{ $labels.cause }}
          description: Check the nodes, and that pods can reach the collector.

      - alert: LandfallSlowHandOver
        expr: histogram_quantile(0.5, sum by (le) (rate(landfall_handover_duration_seconds_bucket[10m]))) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Most steps wait over a second for Landfall itself
          description: Look at the database's latency, and the services' CPU limits.

      - alert: LandfallCronMissed
        expr: sum(increase(landfall_cron_slots_total{fate="missed"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A cron slot should have run, and did not
          description: '`landfall cron history` gives the reason, and `landfall cron backfill` runs it.'

      - alert: LandfallCronLate
        expr: histogram_quantile(0.9, sum by (le) (rate(landfall_cron_lateness_seconds_bucket[30m]))) > 60
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of cron runs start more than a minute late
          description: The scheduler was down, or the slots wait for earlier runs to end.

      - alert: LandfallPodsLeftOver
        expr: max(landfall_pods_leftover) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Deleted pods will not go
          description: The pod-manager's log names them, and says why.

      - alert: LandfallAPIFailing
        expr: sum(rate(landfall_api_calls_total{code=~"Unavailable|Internal|Unknown"}[5m])) / sum(rate(landfall_api_calls_total[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of API calls fail with a server error
          description: A service behind the gateway, the database or the source of tokens is down.

      - alert: LandfallBug
        expr: sum(increase(landfall_sweep_repairs_total[1h])) > 0 or sum(increase(landfall_workflows_ended_total{cause="internal"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: Landfall has had an internal error
          description: Please report it, with the orchestrator's log lines at level ERROR.
