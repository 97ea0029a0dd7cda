# Alerts on the metrics of `tgcview serve`. docs/fleets.md explains them.
#
# Each `for` on a rate is longer than the rate's range. A restarted tgcview reads the logs that are
# left, and the step in its totals looks like a burst until it has left the range.
groups:
  - name: tgcview
    rules:
      - alert: TgcviewSourceDown
        expr: tgcview_source_up == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "tgcview no longer reads {{ $labels.source }}"
          description: "The JVM has exited, or its log cannot be read. The standard error of tgcview serve says which."

      - alert: JvmGcFinding
        expr: >-
          tgcview_finding{severity!="info"} == 1
          unless tgcview_finding_age_seconds > 900
        for: 2m
        annotations:
          summary: "{{ $labels.source }} has a {{ $labels.severity }} finding: {{ $labels.id }}"
          description: "For the evidence and the advice, run: tgcview report {{ $labels.source }}"

      - alert: JvmOutOfMemoryOrCrash
        expr: increase(tgcview_incidents_total{kind!="dump"}[15m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.source }} had an incident: {{ $labels.kind }}"
          description: "For its time and its dumps, run: tgcview report {{ $labels.source }}"

      - alert: JvmGcOverheadHigh
        expr: rate(tgcview_gc_paused_seconds_total[5m]) > 0.10
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.source }} is paused {{ $value | humanizePercentage }} of the time"
          description: "For the cause, run: tgcview report {{ $labels.source }} --since 15m"

      - alert: JvmGcPausesLong
        expr: histogram_quantile(0.99, rate(tgcview_gc_pause_duration_seconds_bucket[10m])) > 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The p99 pause of {{ $labels.source }} is over a second"
          description: "For the longest pauses, run: tgcview report {{ $labels.source }} --since 30m"

      - alert: JvmClassesPileUp
        expr: >-
          min_over_time(tgcview_classes[1h]) > 1.1 * min_over_time(tgcview_classes[1h] offset 1h)
          and min_over_time(tgcview_classes[1h] offset 1h) > 1.1 * min_over_time(tgcview_classes[1h] offset 2h)
        labels:
          severity: warning
        annotations:
          summary: "The JVM of {{ $labels.source }} loads classes and keeps them"
          description: "For the class of the loaders, run tgcview diagnose on its pid."

      - alert: JvmRestarting
        expr: delta(tgcview_runs_total[30m]) >= 3
        labels:
          severity: warning
        annotations:
          summary: "The JVM of {{ $labels.source }} keeps restarting"
          description: "For each run and how it ended, run: tgcview report {{ $labels.source }}"
