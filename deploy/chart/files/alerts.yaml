groups:
  - name: vcm
    rules:
      - alert: VirtualClusterNotRunning
        expr: vcm_cluster_phase{phase=~"Pending|Updating|Failed|Deleting"} == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.tenant }}/{{ $labels.name }} has been {{ $labels.phase }} for 15 minutes. Its conditions say why.'
      - alert: VirtualClusterDegraded
        expr: vcm_cluster_condition{reason="Degraded"}
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'A program of {{ $labels.tenant }}/{{ $labels.name }} is down.'
      - alert: VirtualClusterSyncLags
        expr: histogram_quantile(0.9, sum by (cluster, le) (rate(vcm_sync_queue_wait_seconds_bucket[5m]))) > 5
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'Changes in {{ $labels.cluster }} wait more than 5 seconds to be synced.'
      - alert: VirtualClusterSyncFails
        expr: sum by (cluster, kind) (rate(vcm_sync_errors_total[5m])) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.kind }} of {{ $labels.cluster }} keep failing to sync. The syncer's log has the cause."
      - alert: VirtualClusterEtcdNearlyFull
        expr: vcm_cluster_etcd_fullness_ratio > 0.8
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.tenant }}/{{ $labels.name }} has used four fifths of its etcd.'
      - alert: VirtualClusterCertificateExpires
        expr: vcm_cluster_certificate_expiry_seconds - time() < 14 * 86400
        for: 1h
        labels: { severity: critical }
        annotations:
          summary: 'The certificates of {{ $labels.tenant }}/{{ $labels.name }} end within two weeks.'
      - alert: VirtualClusterSnapshotsFail
        expr: vcm_cluster_condition{type="SnapshotsReady"} == 0
        labels: { severity: critical }
        annotations:
          summary: 'The last scheduled snapshot of {{ $labels.tenant }}/{{ $labels.name }} failed. Its conditions say why.'
      - alert: VcmNetworkOpen
        expr: vcm_network_policy_enforced == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The super cluster is not shown to keep tenants apart. vcm doctor says why.
      - alert: VcmSyncerAbsent
        expr: absent(up{container="syncer"} == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No syncer is running, so no pod of any virtual cluster is being started.
