# Prometheus rules. They take one job to be one audit. docs/operations.md says what to do about each.
groups:
  - name: loopseal
    rules:
      - alert: LoopsealNoWorker
        expr: absent(loopseal_ready) or max by (job) (loopseal_ready) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker is ready, so nothing is being audited. /readyz and the log say why.

      - alert: LoopsealPartFailing
        expr: max by (job, part) (loopseal_failing) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A worker has been retrying its part {{ $labels.part }} for 10 minutes."

      # Lag matters when it does not shrink: what retention removes unread is never audited.
      - alert: LoopsealFallingBehind
        expr: |
          sum by (job) (loopseal_lag_messages) > 100000
          and sum by (job) (loopseal_lag_messages) >= sum by (job) (loopseal_lag_messages offset 10m)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The lag is large and is not shrinking.

      - alert: LoopsealStalled
        expr: |
          sum by (job) (loopseal_lag_messages) > 0
          and sum by (job) (rate(loopseal_commit_seconds_count[5m])) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Events are waiting and no batch is being committed.

      - alert: LoopsealOutputsDelayed
        expr: max by (job) (loopseal_outbox_age_seconds) > 120
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Advisories, seals or rejections are stored but have not reached their topic.

      - alert: LoopsealLedgerDiverged
        expr: max by (job) (loopseal_ledger_diverged) == 1
        labels: {severity: critical}
        annotations:
          summary: The ledger does not extend a published checkpoint. The database was restored, or changed.

      - alert: LoopsealLedgerFailing
        expr: max by (job) (loopseal_ledger_failing) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: New seals are not getting a checkpoint.

      # The counter may rise before its first scrape, so this looks at its value, until that worker restarts.
      - alert: LoopsealGapAccepted
        expr: sum by (job) (loopseal_gaps_accepted_total) > 0
        labels: {severity: warning}
        annotations:
          summary: A worker went on past missing events. Restart it without --accept-gap.

      - alert: LoopsealManyRejections
        expr: |
          sum by (job) (rate(loopseal_events_total{outcome="rejected"}[10m]))
          / sum by (job) (rate(loopseal_events_total[10m])) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of events are rejected. `loopseal rejections` says why.

      - alert: LoopsealRebalancing
        expr: max by (job) (increase(loopseal_rebalances_total[15m])) > 10
        labels: {severity: warning}
        annotations:
          summary: The consumer group keeps rebalancing.

      - alert: LoopsealRecordsAltered
        expr: sum by (job, check) (increase(loopseal_advisories_total{check=~"hash_mismatch|id_conflict"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Records raised {{ $labels.check }}: a producer has a bug, or they were rewritten."
