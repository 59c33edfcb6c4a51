# Prometheus alert rules for the metrics of resilprom. Add this file to rule_files.
# Severity "warning" means look; "critical" means act.
# Gauges are read with last_over_time, so that a missed scrape does not resolve an alert.
groups:
  - name: resil
    rules:
      # A wide client's method has no series until its first call, and rate() cannot see
      # what a series began with. So these count all that a new series holds.
      - record: job_client_method:calls:rate5m
        expr: |
          sum by (job, client, method, outcome) (
            (resil_calls_total unless last_over_time(resil_calls_total[5m] offset 5m)) / 300
            or rate(resil_calls_total[5m])
          )
      - record: job_client_method:attempts:rate5m
        expr: |
          sum by (job, client, method) (
            (resil_attempt_duration_seconds_count unless last_over_time(resil_attempt_duration_seconds_count[5m] offset 5m)) / 300
            or rate(resil_attempt_duration_seconds_count[5m])
          )
      - record: job_client_method:retries:rate5m
        expr: |
          sum by (job, client, method) (
            (resil_retries_total unless last_over_time(resil_retries_total[5m] offset 5m)) / 300
            or rate(resil_retries_total[5m])
          )
      - record: job_client_method:retries_given_up:rate5m
        expr: |
          sum by (job, client, method, reason) (
            (resil_retries_given_up_total unless last_over_time(resil_retries_given_up_total[5m] offset 5m)) / 300
            or rate(resil_retries_given_up_total[5m])
          )
      - record: job_client_method:overruns:rate5m
        expr: |
          sum by (job, client, method) (
            (resil_overruns_total unless last_over_time(resil_overruns_total[5m] offset 5m)) / 300
            or rate(resil_overruns_total[5m])
          )
      - record: job_client_method:fallbacks:rate5m
        expr: |
          sum by (job, client, method) (
            (resil_fallbacks_total unless last_over_time(resil_fallbacks_total[5m] offset 5m)) / 300
            or rate(resil_fallbacks_total[5m])
          )
      - record: job_client_method:fallbacks_failed:rate5m
        expr: |
          sum by (job, client, method) (
            (resil_fallbacks_failed_total unless last_over_time(resil_fallbacks_failed_total[5m] offset 5m)) / 300
            or rate(resil_fallbacks_failed_total[5m])
          )

      # Retries wanted are those sent and those given up. The sent ones alone
      # would level off at the budget just when things get worse.
      - record: job_client:retries_wanted:ratio_rate5m
        expr: |
          (sum by (job, client) (job_client_method:retries:rate5m) + sum by (job, client) (job_client_method:retries_given_up:rate5m))
          /
          (sum by (job, client) (job_client_method:calls:rate5m) > 0.1)

      - alert: ResilCallsFailing
        expr: |
          sum by (job, client, method) (job_client_method:calls:rate5m{outcome!~"ok|expected|stale|fallback|canceled"})
          /
          sum by (job, client, method) (job_client_method:calls:rate5m) > 0.2
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the calls of {{ $labels.client }}.{{ $labels.method }} get no answer"

      # Callers see no error, so nothing else shows this outage until the answers run out.
      - alert: ResilServingStale
        expr: |
          sum by (job, client, method) (job_client_method:calls:rate5m{outcome="stale"})
          /
          sum by (job, client, method) (job_client_method:calls:rate5m) > 0.1
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the answers of {{ $labels.client }}.{{ $labels.method }} are stale"

      - alert: ResilRetriesRefused
        expr: |
          sum by (job, client, reason) (job_client_method:retries_given_up:rate5m{reason=~"rate_limited|pool_full|deadline"})
          > on (job, client) group_left sum by (job, client) (job_client_method:retries:rate5m)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Most retries of {{ $labels.client }} are given up: {{ $labels.reason }}"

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
            sum without (state) (last_over_time(resil_breaker_state{state=~"open|half-open"}[3m]))
            unless last_over_time(resil_breaker_keys[3m]) > 1
          ) > 0
          and sum by (job, breaker) (rate(resil_breaker_refused_total[5m])) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Breaker {{ $labels.breaker }} is open and refusing calls"

      # An automatic breaker that serves some methods and not others stays closed as a whole.
      - alert: ResilBreakerMethodsOpen
        expr: |
          max by (job, breaker) (last_over_time(resil_breaker_open_methods[3m]) unless last_over_time(resil_breaker_keys[3m]) > 1) > 0
          and sum by (job, breaker) (rate(resil_breaker_refused_total[5m])) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Breaker {{ $labels.breaker }} is open for {{ $value }} of its methods"

      - alert: ResilDependencyOverloaded
        expr: min by (job, breaker) (last_over_time(resil_breaker_limit[3m]) > 0)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Breaker {{ $labels.breaker }} is holding an overloaded dependency to {{ $value | humanize }} calls at once"

      # With per=, an open key is one tenant's or one host's trouble.
      - alert: ResilBreakerKeysOpen
        expr: max by (job, breaker) (last_over_time(resil_breaker_open_keys[3m])) > 0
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
        expr: max by (job, limit) (last_over_time(resil_limit_degraded[3m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Limit {{ $labels.limit }} cannot reach its store, so each process keeps to its own share"

      - alert: ResilFallbacksFailing
        expr: |
          job_client_method:fallbacks_failed:rate5m / job_client_method:fallbacks:rate5m > 0.1
        for: 6m # longer than the window, which one failure alone would fill
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the fallbacks of {{ $labels.client }}.{{ $labels.method }} fail"

      - alert: ResilOverruns
        expr: |
          job_client_method:overruns:rate5m / job_client_method:attempts:rate5m > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.client }}.{{ $labels.method }} answers after its deadline: it probably ignores its context"

      - alert: ResilKeysShare
        expr: |
          sum by (job, breaker) (rate(resil_breaker_key_overflows_total[5m])) > 0
          or sum by (job, limit) (rate(resil_limit_key_overflows_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.breaker }}{{ $labels.limit }} has more keys than keys= allows, so some share"

      - alert: ResilSettingsRefused
        expr: max by (job) (last_over_time(resil_settings_refused[3m])) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} has refused its live settings, so earlier ones are in force"
