# promtool test rules prometheus/alerts_test.yml
rule_files:
  - alerts.yml

tests:
  - name: a source that stays down alerts, and one that comes back does not
    interval: 1m
    input_series:
      - {series: 'tgcview_source_up{source="gone"}', values: 1 0x10}
      - {series: 'tgcview_source_up{source="late"}', values: 0 0 0 1x8}
    alert_rule_test:
      - {eval_time: 4m, alertname: TgcviewSourceDown}
      - eval_time: 8m
        alertname: TgcviewSourceDown
        exp_alerts:
          - exp_labels: {source: gone, severity: warning}
            exp_annotations:
              summary: tgcview no longer reads gone
              description: The JVM has exited, or its log cannot be read. The standard error of tgcview serve says which.

  - name: a finding alerts with its own severity, unless it is only info or long past
    interval: 1m
    input_series:
      - {series: 'tgcview_finding{source="a",id="leak",severity="critical"}', values: 1x30}
      - {series: 'tgcview_finding_age_seconds{source="a",id="leak",severity="critical"}', values: 0x30}
      - {series: 'tgcview_finding{source="a",id="long-pause",severity="warning"}', values: 1x30}
      - {series: 'tgcview_finding_age_seconds{source="a",id="long-pause",severity="warning"}', values: 0+60x30}
      - {series: 'tgcview_finding{source="a",id="container-limit",severity="warning"}', values: 1x30}
      - {series: 'tgcview_finding{source="a",id="percolation",severity="info"}', values: 1x30}
    alert_rule_test:
      - eval_time: 20m
        alertname: JvmGcFinding
        exp_alerts:
          - exp_labels: {source: a, id: leak, severity: critical}
            exp_annotations:
              summary: "a has a critical finding: leak"
              description: "For the evidence and the advice, run: tgcview report a"
          - exp_labels: {source: a, id: container-limit, severity: warning}
            exp_annotations:
              summary: "a has a warning finding: container-limit"
              description: "For the evidence and the advice, run: tgcview report a"

  - name: a new OutOfMemoryError alerts for a while, and an old one or a dump does not
    interval: 1m
    input_series:
      - {series: 'tgcview_incidents_total{source="new",kind="out-of-memory"}', values: 0 0 0 1x30}
      - {series: 'tgcview_incidents_total{source="new",kind="dump"}', values: 0 0 0 4x30}
      - {series: 'tgcview_incidents_total{source="old",kind="out-of-memory"}', values: 2x33}
    alert_rule_test:
      - eval_time: 5m
        alertname: JvmOutOfMemoryOrCrash
        exp_alerts:
          - exp_labels: {source: new, kind: out-of-memory, severity: critical}
            exp_annotations:
              summary: "new had an incident: out-of-memory"
              description: "For its time and its dumps, run: tgcview report new"
      - {eval_time: 25m, alertname: JvmOutOfMemoryOrCrash}

  - name: lasting overhead alerts, and a restart of tgcview on fewer rotated files does not
    interval: 1m
    input_series:
      - {series: 'tgcview_gc_paused_seconds_total{source="busy"}', values: 0+12x30}
      - {series: 'tgcview_gc_paused_seconds_total{source="calm"}', values: 0+3x30}
      - {series: 'tgcview_gc_paused_seconds_total{source="restarted"}', values: 9000+1x12 4000+1x17}
    alert_rule_test:
      - eval_time: 16m
        alertname: JvmGcOverheadHigh
        exp_alerts:
          - exp_labels: {source: busy, severity: warning}
            exp_annotations:
              summary: busy is paused 20% of the time
              description: "For the cause, run: tgcview report busy --since 15m"

  - name: long pauses alert while they go on, and a single one does not
    interval: 1m
    input_series:
      - {series: 'tgcview_gc_pause_duration_seconds_bucket{source="slow",le="1.0"}', values: 0+9x40}
      - {series: 'tgcview_gc_pause_duration_seconds_bucket{source="slow",le="2.5"}', values: 0+10x40}
      - {series: 'tgcview_gc_pause_duration_seconds_bucket{source="slow",le="+Inf"}', values: 0+10x40}
      - {series: 'tgcview_gc_pause_duration_seconds_bucket{source="once",le="1.0"}', values: 0+1x40}
      - {series: 'tgcview_gc_pause_duration_seconds_bucket{source="once",le="2.5"}', values: 0+1x14 16+1x25}
      - {series: 'tgcview_gc_pause_duration_seconds_bucket{source="once",le="+Inf"}', values: 0+1x14 16+1x25}
    alert_rule_test:
      - eval_time: 20m
        alertname: JvmGcPausesLong
        exp_alerts:
          - exp_labels: {source: slow, severity: warning}
            exp_annotations:
              summary: The p99 pause of slow is over a second
              description: "For the longest pauses, run: tgcview report slow --since 30m"

  - name: a crash loop alerts, and neither a deployment nor a restart of tgcview does
    interval: 5m
    input_series:
      - {series: 'tgcview_runs_total{source="loop"}', values: 1+1x8}
      - {series: 'tgcview_runs_total{source="deployed"}', values: 1 1 1 1 2 2 2 2 2}
      - {series: 'tgcview_runs_total{source="restarted"}', values: 9 9 9 9 5 5 5 5 5}
    alert_rule_test:
      - eval_time: 35m
        alertname: JvmRestarting
        exp_alerts:
          - exp_labels: {source: loop, severity: warning}
            exp_annotations:
              summary: The JVM of loop keeps restarting
              description: "For each run and how it ended, run: tgcview report loop"

  - name: classes that stay alert, and neither a start-up nor classes that are unloaded do
    interval: 20m
    input_series:
      - {series: 'tgcview_classes{source="leak"}', values: 10000+1000x10}
      - {series: 'tgcview_classes{source="started"}', values: 1000 9000 9500 9600+10x7}
      - {series: 'tgcview_classes{source="scripts"}', values: 9000 15000 9000 16000 9000 17000 9000 18000 9000 19000}
    alert_rule_test:
      - eval_time: 170m
        alertname: JvmClassesPileUp
        exp_alerts:
          - exp_labels: {source: leak, severity: warning}
            exp_annotations:
              summary: The JVM of leak loads classes and keeps them
              description: For the class of the loaders, run tgcview diagnose on its pid.
