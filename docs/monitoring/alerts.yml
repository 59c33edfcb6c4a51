# Prometheus alert rules for the metrics of resilprom. Add this file to rule_files.
# Severity "warning" means look; "critical" means act.
groups:
  - name: resil
    rules:
      # Retries wanted are those sent and those that the budget refused. The sent
      # ones alone would level off at the budget just when things get worse.
      - record: job_client:retries_wanted:ratio_rate5m
        expr: |
          sum by (job, client) (rate(resil_retries_total[5m]) + rate(resil_retries_denied_total[5m]))
          /
          (sum by (job, client) (rate(resil_calls_total[5m])) > 0.1)

      - alert: ResilRetriesElevated
        expr: job_client:retries_wanted:ratio_rate5m > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.client }} wants retries for {{ $value | humanizePercentage }} of its calls"

      - alert: ResilRetriesHigh
        expr: job_client:retries_wanted:ratio_rate5m > 0.2
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.client }} wants retries for {{ $value | humanizePercentage }} of its calls"

      # A breaker that keeps probing and reopening is never open for long at a
      # stretch, so half-open counts too. Asking for refusals leaves out one that
      # is idle, or that only observes.
      - alert: ResilBreakerOpen
        expr: |
          max by (job, breaker) (
            sum without (state) (resil_breaker_state{state=~"open|half-open"})
            unless resil_breaker_keys > 0
          ) > 0
          and sum by (job, breaker) (rate(resil_breaker_refused_total[5m])) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Breaker {{ $labels.breaker }} is open and refusing calls"

      # With per=, an open key is one tenant's or one host's trouble.
      - alert: ResilBreakerKeysOpen
        expr: max by (job, breaker) (resil_breaker_open_keys) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Breaker {{ $labels.breaker }} is open for {{ $value }} of its keys"

      - alert: ResilPoolNearFull
        expr: max by (job, pool) (avg_over_time(resil_pool_in_flight[5m]) / avg_over_time(resil_pool_limit[5m])) > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Pool {{ $labels.pool }} is {{ $value | humanizePercentage }} full"

      # Bursts between two scrapes show here and not in the gauge.
      - alert: ResilPoolRefusing
        expr: sum by (job, pool) (rate(resil_pool_refused_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Pool {{ $labels.pool }} keeps refusing calls"

      - alert: ResilRateLimited
        expr: sum by (job, limit) (rate(resil_limit_refused_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Limit {{ $labels.limit }} keeps refusing calls"

      - alert: ResilSharedLimitDegraded
        expr: max by (job, limit) (resil_limit_degraded) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Limit {{ $labels.limit }} cannot reach its store, so each process keeps to its own share"

      - alert: ResilFallbacksFailing
        expr: |
          sum by (job, client, method) (rate(resil_fallbacks_failed_total[5m]))
          /
          sum by (job, client, method) (rate(resil_fallbacks_total[5m])) > 0.1
        for: 6m # longer than the window, which one failure alone would fill
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the fallbacks of {{ $labels.client }}.{{ $labels.method }} fail"

      - alert: ResilOverruns
        expr: |
          sum by (job, client, method) (rate(resil_overruns_total[5m]))
          /
          sum by (job, client, method) (rate(resil_attempt_duration_seconds_count[5m])) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.client }}.{{ $labels.method }} answers after its deadline: it probably ignores its context"
