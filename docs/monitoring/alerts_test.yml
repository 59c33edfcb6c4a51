# Run with: promtool test rules alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: retries count whether sent or refused, unless the client is nearly idle
    interval: 1m
    input_series:
      - {series: 'resil_calls_total{job="shop", client="calm", method="Get", outcome="ok"}', values: 0+600x30}
      - {series: 'resil_retries_total{job="shop", client="calm", method="Get"}', values: 0+24x30}
      - {series: 'resil_retries_given_up_total{job="shop", client="calm", method="Get", reason="budget"}', values: 0+0x30}
      - {series: 'resil_calls_total{job="shop", client="shaky", method="Get", outcome="ok"}', values: 0+600x30}
      - {series: 'resil_retries_total{job="shop", client="shaky", method="Get"}', values: 0+36x30}
      - {series: 'resil_retries_given_up_total{job="shop", client="shaky", method="Get", reason="budget"}', values: 0+0x30}
      - {series: 'resil_calls_total{job="shop", client="failing", method="Get", outcome="ok"}', values: 0+600x30}
      - {series: 'resil_retries_total{job="shop", client="failing", method="Get"}', values: 0+60x30}
      - {series: 'resil_retries_given_up_total{job="shop", client="failing", method="Get", reason="budget"}', values: 0+90x30}
      - {series: 'resil_calls_total{job="shop", client="idle", method="Get", outcome="ok"}', values: 0+1x30}
      - {series: 'resil_retries_total{job="shop", client="idle", method="Get"}', values: 0+1x30}
      - {series: 'resil_retries_given_up_total{job="shop", client="idle", method="Get", reason="budget"}', values: 0+0x30}
    alert_rule_test:
      - {eval_time: 3m, alertname: ResilRetriesElevated, exp_alerts: []}
      - {eval_time: 3m, alertname: ResilRetriesHigh, exp_alerts: []}
      - eval_time: 20m
        alertname: ResilRetriesElevated
        exp_alerts:
          - exp_labels: {job: shop, client: shaky, severity: warning}
            exp_annotations: {summary: "shaky wants retries for 6% of its calls"}
          - exp_labels: {job: shop, client: failing, severity: warning}
            exp_annotations: {summary: "failing wants retries for 25% of its calls"}
      - eval_time: 20m
        alertname: ResilRetriesHigh
        exp_alerts:
          - exp_labels: {job: shop, client: failing, severity: critical}
            exp_annotations: {summary: "failing wants retries for 25% of its calls"}

  - name: a breaker that keeps reopening, but not one that recovers, observes or has keys
    interval: 1m
    input_series:
      - {series: 'resil_breaker_state{job="shop", breaker="down", state="open"}', values: 1 0 1 0 1 0 1 0 1 0 1 1 1}
      - {series: 'resil_breaker_state{job="shop", breaker="down", state="half-open"}', values: 0 1 0 1 0 1 0 1 0 1 0 0 0}
      - {series: 'resil_breaker_keys{job="shop", breaker="down"}', values: 0x12}
      - {series: 'resil_breaker_refused_total{job="shop", breaker="down"}', values: 0+50x12}
      - {series: 'resil_breaker_state{job="shop", breaker="blip", state="open"}', values: 0 0 1 0x9}
      - {series: 'resil_breaker_state{job="shop", breaker="blip", state="half-open"}', values: 0x12}
      - {series: 'resil_breaker_keys{job="shop", breaker="blip"}', values: 0x12}
      - {series: 'resil_breaker_refused_total{job="shop", breaker="blip"}', values: 0 0 50x10}
      - {series: 'resil_breaker_state{job="shop", breaker="observing", state="open"}', values: 1x12}
      - {series: 'resil_breaker_state{job="shop", breaker="observing", state="half-open"}', values: 0x12}
      - {series: 'resil_breaker_keys{job="shop", breaker="observing"}', values: 0x12}
      - {series: 'resil_breaker_refused_total{job="shop", breaker="observing"}', values: 0x12}
      - {series: 'resil_breaker_state{job="shop", breaker="tenants", state="open"}', values: 1x12}
      - {series: 'resil_breaker_state{job="shop", breaker="tenants", state="half-open"}', values: 0x12}
      - {series: 'resil_breaker_keys{job="shop", breaker="tenants"}', values: 40x12}
      - {series: 'resil_breaker_refused_total{job="shop", breaker="tenants"}', values: 0+50x12}
      - {series: 'resil_breaker_open_keys{job="shop", breaker="tenants"}', values: 2x12}
      - {series: 'resil_breaker_open_keys{job="shop", breaker="down"}', values: 0x12}
    alert_rule_test:
      - {eval_time: 2m, alertname: ResilBreakerOpen, exp_alerts: []}
      - eval_time: 5m
        alertname: ResilBreakerOpen
        exp_alerts:
          - exp_labels: {job: shop, breaker: down, severity: critical}
            exp_annotations: {summary: "Breaker down is open and refusing calls"}
      - {eval_time: 5m, alertname: ResilBreakerKeysOpen, exp_alerts: []}
      - eval_time: 11m
        alertname: ResilBreakerKeysOpen
        exp_alerts:
          - exp_labels: {job: shop, breaker: tenants, severity: warning}
            exp_annotations: {summary: "Breaker tenants is open for 2 of its keys"}

  - name: a full pool and one that refuses in bursts, but not one spike
    interval: 1m
    input_series:
      - {series: 'resil_pool_in_flight{job="shop", pool="full"}', values: 18x20}
      - {series: 'resil_pool_limit{job="shop", pool="full"}', values: 20x20}
      - {series: 'resil_pool_refused_total{job="shop", pool="full"}', values: 0x20}
      - {series: 'resil_pool_in_flight{job="shop", pool="bursty"}', values: 2x20}
      - {series: 'resil_pool_limit{job="shop", pool="bursty"}', values: 20x20}
      - {series: 'resil_pool_refused_total{job="shop", pool="bursty"}', values: 0+5x20}
      - {series: 'resil_pool_in_flight{job="shop", pool="spike"}', values: 5x7 20 5x11}
      - {series: 'resil_pool_limit{job="shop", pool="spike"}', values: 20x20}
      - {series: 'resil_pool_refused_total{job="shop", pool="spike"}', values: 0x7 90x12}
    alert_rule_test:
      - {eval_time: 4m, alertname: ResilPoolNearFull, exp_alerts: []}
      - {eval_time: 4m, alertname: ResilPoolRefusing, exp_alerts: []}
      - eval_time: 12m
        alertname: ResilPoolNearFull
        exp_alerts:
          - exp_labels: {job: shop, pool: full, severity: warning}
            exp_annotations: {summary: "Pool full is 90% full"}
      - eval_time: 12m
        alertname: ResilPoolRefusing
        exp_alerts:
          - exp_labels: {job: shop, pool: bursty, severity: warning}
            exp_annotations: {summary: "Pool bursty keeps refusing calls"}

  - name: lasting rate limiting and a lost store, but not a moment of either
    interval: 1m
    input_series:
      - {series: 'resil_limit_refused_total{job="shop", limit="tight"}', values: 0+5x20}
      - {series: 'resil_limit_degraded{job="shop", limit="tight"}', values: 1x20}
      - {series: 'resil_limit_refused_total{job="shop", limit="burst"}', values: 0x13 500x6}
      - {series: 'resil_limit_degraded{job="shop", limit="burst"}', values: 0x15 1 1 0 0 0}
    alert_rule_test:
      - {eval_time: 4m, alertname: ResilRateLimited, exp_alerts: []}
      - {eval_time: 4m, alertname: ResilSharedLimitDegraded, exp_alerts: []}
      - eval_time: 17m
        alertname: ResilRateLimited
        exp_alerts:
          - exp_labels: {job: shop, limit: tight, severity: warning}
            exp_annotations: {summary: "Limit tight keeps refusing calls"}
      - eval_time: 17m
        alertname: ResilSharedLimitDegraded
        exp_alerts:
          - exp_labels: {job: shop, limit: tight, severity: warning}
            exp_annotations: {summary: "Limit tight cannot reach its store, so each process keeps to its own share"}

  - name: fallbacks that keep failing, but not a few
    interval: 1m
    input_series:
      - {series: 'resil_fallbacks_total{job="shop", client="c", method="Broken"}', values: 0+100x20}
      - {series: 'resil_fallbacks_failed_total{job="shop", client="c", method="Broken"}', values: 0+50x20}
      - {series: 'resil_fallbacks_total{job="shop", client="c", method="Good"}', values: 0+100x20}
      - {series: 'resil_fallbacks_failed_total{job="shop", client="c", method="Good"}', values: 0+5x20}
      - {series: 'resil_fallbacks_total{job="shop", client="c", method="Once"}', values: 0x4 1x15}
      - {series: 'resil_fallbacks_failed_total{job="shop", client="c", method="Once"}', values: 0x4 1x15}
    alert_rule_test:
      - {eval_time: 4m, alertname: ResilFallbacksFailing, exp_alerts: []}
      - eval_time: 9m
        alertname: ResilFallbacksFailing
        exp_alerts:
          - exp_labels: {job: shop, client: c, method: Broken, severity: critical}
            exp_annotations: {summary: "50% of the fallbacks of c.Broken fail"}

  - name: overruns, but not the odd answer that races its deadline
    interval: 1m
    input_series:
      - {series: 'resil_attempt_duration_seconds_count{job="shop", client="c", method="Deaf"}', values: 0+1000x20}
      - {series: 'resil_overruns_total{job="shop", client="c", method="Deaf"}', values: 0+50x20}
      - {series: 'resil_attempt_duration_seconds_count{job="shop", client="c", method="Good"}', values: 0+1000x20}
      - {series: 'resil_overruns_total{job="shop", client="c", method="Good"}', values: 0+1x20}
    alert_rule_test:
      - {eval_time: 5m, alertname: ResilOverruns, exp_alerts: []}
      - eval_time: 15m
        alertname: ResilOverruns
        exp_alerts:
          - exp_labels: {job: shop, client: c, method: Deaf, severity: warning}
            exp_annotations: {summary: "c.Deaf answers after its deadline: it probably ignores its context"}

  - name: failures and stale answers, even in a series that begins with them
    interval: 1m
    input_series:
      - {series: 'resil_calls_total{job="shop", client="c", method="New", outcome="failed"}', values: _x10 3x9}
      - {series: 'resil_calls_total{job="shop", client="c", method="New", outcome="ok"}', values: _x10 1x9}
      - {series: 'resil_calls_total{job="shop", client="c", method="Kept", outcome="stale"}', values: 0x4 0+50x15}
      - {series: 'resil_calls_total{job="shop", client="c", method="Kept", outcome="ok"}', values: 0+50x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: ResilCallsFailing, exp_alerts: []}
      - {eval_time: 5m, alertname: ResilServingStale, exp_alerts: []}
      - eval_time: 14m
        alertname: ResilCallsFailing
        exp_alerts:
          - exp_labels: {job: shop, client: c, method: New, severity: warning}
            exp_annotations: {summary: "75% of the calls of c.New get no answer"}
      - eval_time: 14m
        alertname: ResilServingStale
        exp_alerts:
          - exp_labels: {job: shop, client: c, method: Kept, severity: warning}
            exp_annotations: {summary: "50% of the answers of c.Kept are stale"}

  - name: retries that the client's own policies keep refusing, but not a few
    interval: 1m
    input_series:
      - {series: 'resil_retries_total{job="shop", client="tight", method="Get"}', values: 0+1x20}
      - {series: 'resil_retries_given_up_total{job="shop", client="tight", method="Get", reason="pool_full"}', values: 0+9x20}
      - {series: 'resil_retries_total{job="shop", client="fine", method="Get"}', values: 0+9x20}
      - {series: 'resil_retries_given_up_total{job="shop", client="fine", method="Get", reason="pool_full"}', values: 0+1x20}
    alert_rule_test:
      - {eval_time: 10m, alertname: ResilRetriesRefused, exp_alerts: []}
      - eval_time: 19m
        alertname: ResilRetriesRefused
        exp_alerts:
          - exp_labels: {job: shop, client: tight, reason: pool_full, severity: warning}
            exp_annotations: {summary: "Most retries of tight are given up: pool_full"}

  - name: an automatic breaker with a dead method, and one that stays under a limit
    interval: 1m
    input_series:
      - {series: 'resil_breaker_open_methods{job="shop", breaker="part"}', values: 1x12}
      - {series: 'resil_breaker_refused_total{job="shop", breaker="part"}', values: 0+50x12}
      - {series: 'resil_breaker_limit{job="shop", breaker="part"}', values: 0 3 0x10}
      - {series: 'resil_breaker_limit{job="shop", breaker="busy"}', values: 4x12}
    alert_rule_test:
      - {eval_time: 1m, alertname: ResilBreakerMethodsOpen, exp_alerts: []}
      - {eval_time: 3m, alertname: ResilDependencyOverloaded, exp_alerts: []}
      - eval_time: 6m
        alertname: ResilBreakerMethodsOpen
        exp_alerts:
          - exp_labels: {job: shop, breaker: part, severity: critical}
            exp_annotations: {summary: "Breaker part is open for 1 of its methods"}
      - eval_time: 6m
        alertname: ResilDependencyOverloaded
        exp_alerts:
          - exp_labels: {job: shop, breaker: busy, severity: warning}
            exp_annotations: {summary: "Breaker busy is holding an overloaded dependency to 4 calls at once"}

  - name: keys that keep sharing, and refused settings
    interval: 1m
    input_series:
      - {series: 'resil_limit_key_overflows_total{job="shop", limit="users"}', values: 0+5x15}
      - {series: 'resil_breaker_key_overflows_total{job="shop", breaker="hosts"}', values: 0 9x14}
      - {series: 'resil_settings_refused{job="shop"}', values: 0x5 1x9}
    alert_rule_test:
      - {eval_time: 5m, alertname: ResilKeysShare, exp_alerts: []}
      - {eval_time: 5m, alertname: ResilSettingsRefused, exp_alerts: []}
      - eval_time: 12m
        alertname: ResilKeysShare
        exp_alerts:
          - exp_labels: {job: shop, limit: users, severity: warning}
            exp_annotations: {summary: "users has more keys than keys= allows, so some share"}
      - eval_time: 8m
        alertname: ResilSettingsRefused
        exp_alerts:
          - exp_labels: {job: shop, severity: warning}
            exp_annotations: {summary: "shop has refused its live settings, so earlier ones are in force"}

  - name: a missed scrape neither resolves an alert nor raises one
    interval: 1m
    input_series:
      - {series: 'resil_breaker_state{job="shop", breaker="down", state="open"}', values: 1x9 stale 1x9}
      - {series: 'resil_breaker_refused_total{job="shop", breaker="down"}', values: 0+50x9 stale 550+50x9}
      - {series: 'resil_settings_refused{job="shop"}', values: 1x9 stale 1x9}
      - {series: 'resil_calls_total{job="shop", client="calm", method="Get", outcome="ok"}', values: 0+60x9 stale 660+60x9}
    alert_rule_test:
      - eval_time: 10m
        alertname: ResilBreakerOpen
        exp_alerts:
          - exp_labels: {job: shop, breaker: down, severity: critical}
            exp_annotations: {summary: "Breaker down is open and refusing calls"}
      - eval_time: 10m
        alertname: ResilSettingsRefused
        exp_alerts:
          - exp_labels: {job: shop, severity: warning}
            exp_annotations: {summary: "shop has refused its live settings, so earlier ones are in force"}
    promql_expr_test:
      - expr: round(job_client_method:calls:rate5m)
        eval_time: 15m
        exp_samples:
          - {labels: '{job="shop", client="calm", method="Get", outcome="ok"}', value: 1}
