# Alerts for fairshared, scraped as the job "fairshared". Name this file under rule_files.
groups:
  - name: fairshared
    rules:
      - alert: FairsharedDown
        expr: up{job="fairshared"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The daemon gives no metrics. Check it, and that Prometheus's token is in force.

      - alert: FairsharedRefusesChanges
        expr: fairshared_writable == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The database cannot be written. fsctl status says why.

      - alert: FairsharedDoubtsClock
        expr: fairshared_clock_step_seconds != 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The system's clock has stepped by over a day. fsctl status says what to do.

      - alert: FairsharedClusterSilent
        expr: >-
          (fairshared_time_seconds - on (job, instance) group_right ()
          (fairshared_cluster_heard_time_seconds > 0)) > 3600
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cluster }} has not reported for an hour. Check its resource manager."

      - alert: FairsharedClosingOverdue
        expr: fairshared_closing_overdue == 1
        labels: {severity: warning}
        annotations:
          summary: "A month is still open in {{ $labels.domain }}. Run fsctl jeopardy run."

      - alert: FairsharedConfigRejected
        expr: fairshared_config_accepted == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The config file was rejected, and a restart may fail. fsctl status says why.

      - alert: FairsharedCertificateExpiring
        expr: fairshared_certificate_expiry_time_seconds - time() < 14 * 86400
        labels: {severity: warning}
        annotations:
          summary: The daemon's certificate has under 14 days left. Replace it, and reload.

      - alert: FairsharedSlowCommits
        expr: histogram_quantile(0.9, rate(fairshared_commit_duration_seconds_bucket[10m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One commit in ten takes over 250 ms. Check the database's disk.

      - alert: FairsharedEventsRefused
        expr: increase(fairshared_events_total{outcome="refused"}[15m]) > 100
        labels: {severity: warning}
        annotations:
          summary: Many job events are refused. The resource manager's log says why.

      - alert: FairsharedLogGrowing
        expr: fairshared_wal_bytes > 2 ^ 30
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The write-ahead log is over 1 GiB. Look for a long reader of the database.

      # The rest are for a group. Give each group a job of its own.
      - alert: FairsharedNoLeader
        expr: max by (job) (fairshared_group_leads) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No member leads, so changes are refused. fsctl status on each says why.

      - alert: FairsharedNoStandby
        expr: fairshared_group_standbys == 0 and fairshared_group_leads == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No member could take over. See fsctl group list.

      - alert: FairsharedCutOff
        expr: fairshared_group_has_quorum == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The member cannot reach a quorum of etcd. Check etcd, and the way to it.

      - alert: FairsharedStandbyLagging
        expr: fairshared_group_lag_writes > 10000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The member is far behind, so a takeover would be slow. Check its disk.

      - alert: FairsharedMemberProblem
        expr: fairshared_group_has_problem == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The member needs an operator. fsctl group list says why.
