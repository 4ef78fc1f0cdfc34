# Prometheus alert rules for sandbox-portal, scraped as the job of that name. See monitoring.md.
groups:
  - name: sandbox-portal
    rules:
      - alert: PortalDown
        expr: up{job="sandbox-portal"} == 0 or sandbox_portal_healthy == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: The portal or its store is down. Nobody can revoke, and SSH sessions may be paused.
      - alert: RestoreIsPending
        expr: sandbox_portal_restore_pending == 1
        for: 1m
        labels: {severity: page}
        annotations:
          summary: The portal was restored, and lets nobody in. Run sandbox-portal replay on its host.
      - alert: CutUnconfirmed
        expr: sandbox_portal_unconfirmed_cuts > 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: A VM has not confirmed a cut. See sandbox-admin devices list cut:unconfirmed.
      - alert: AuditLogWentBack
        expr: sandbox_portal_audit_last_seq < max_over_time(sandbox_portal_audit_last_seq[1h])
        labels: {severity: page}
        annotations:
          summary: The audit log is shorter than it was. Run sandbox-admin audit verify.
      - alert: DiskNearlyFull
        expr: sandbox_portal_disk_free_bytes / sandbox_portal_disk_size_bytes < 0.1
        for: 10m
        labels: {severity: page}
        annotations:
          summary: Less than a tenth of the store's disk is free.
      - alert: RequestsFail
        expr: |
          sum by (instance) (rate(sandbox_portal_requests_total{status=~"5.."}[5m]))
            / sum by (instance) (rate(sandbox_portal_requests_total[5m])) > 0.01
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: More than 1% of requests fail. See the portal's log.
      - alert: CommitsAreSlow
        expr: histogram_quantile(0.99, rate(sandbox_portal_commit_duration_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: Commits are slow, and so every revoke is.
      - alert: DescriptorsRunOut
        expr: sandbox_portal_connections / process_max_fds > 0.8
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: Connections take over 80% of the portal's descriptors.
      - alert: AgentsAreSilent
        expr: sandbox_portal_agents_silent > 0.05 * sandbox_portal_agents_in_contact
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: Agents are out of contact. See sandbox-admin vms list actual:unknown.
      - alert: CertificateEndsSoon
        expr: sandbox_portal_certificate_expiry_timestamp_seconds - time() < 21 * 86400
        labels: {severity: ticket}
        annotations:
          summary: The {{ $labels.certificate }} certificate ends within three weeks.
      - alert: LastAdminEndsSoon
        expr: sandbox_portal_last_admin_expiry_timestamp_seconds - time() < 14 * 86400
        labels: {severity: ticket}
        annotations:
          summary: No admin will have a certificate in two weeks. Run sandbox-admin admins renew.
      - alert: WebhookIsBehind
        expr: sandbox_portal_webhook_backlog_seconds > 600
        labels: {severity: ticket}
        annotations:
          summary: Security alerts are not reaching the chat service.
      - alert: GoogleFails
        expr: sandbox_portal_google_failing == 1
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: Google's {{ $labels.source }} keeps failing. See sandbox-admin google status.
