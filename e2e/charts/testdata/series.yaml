# For promtool test rules.
rule_files: [alerts.yaml, panels.yaml]
tests:
  - name: nothing fires while all is well, or is only slow, paused, or another release's
    interval: 1m
    input_series:
      - {series: 'leader_election_master_status{job="operators/release-psc", pod="a"}', values: 1x60}
      - {series: 'leader_election_master_status{job="operators/release-psc", pod="b"}', values: 0x60}
      - {series: 'microoperators_condition{job="operators/release-psc", name="slow", type="Ready", status="False"}', values: _x40 1x20}
      - {series: 'microoperators_condition{job="operators/release-psc", name="paused", type="Ready", status="False"}', values: 1x60}
      - {series: 'microoperators_condition{job="operators/release-psc", name="paused", type="Paused", status="True"}', values: 1x60}
      - {series: 'microoperators_condition{job="other/psc", name="web", type="Stalled", status="True"}', values: 1x60}
      - {series: 'microoperators_cloud_calls_total{job="operators/release-psc", result="notFound"}', values: 0+9x60}
      - {series: 'microoperators_cloud_calls_total{job="operators/release-psc", result="OK"}', values: 0+9x60}
      - {series: 'microoperators_cloud_calls_total{job="operators/release-psc", result="rateLimitExceeded"}', values: 0+1x60}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 60m, exp_samples: []}

  - name: each alert fires once, and each panel has data
    interval: 1m
    input_series:
      - {series: 'leader_election_master_status{job="operators/release-psc"}', values: 0x60}
      - {series: 'microoperators_condition{job="operators/release-psc", name="fine", type="Ready", status="True"}', values: 1x60}
      - {series: 'microoperators_condition{job="operators/release-psc", kind="K", namespace="shop", name="web", type="Stalled", status="True", reason="Quota", pod="a"}', values: 1x60}
      - {series: 'microoperators_condition{job="operators/release-psc", kind="K", namespace="shop", name="web", type="Stalled", status="True", reason="Quota", pod="b"}', values: 1x60}
      - {series: 'microoperators_condition{job="operators/release-psc", kind="K", namespace="shop", name="web", type="Ready", status="False"}', values: 1x60}
      - {series: 'microoperators_condition{job="operators/release-psc", name="restless", type="Ready", status="False", reason="A"}', values: 1x45 stale}
      - {series: 'microoperators_condition{job="operators/release-psc", name="restless", type="Ready", status="False", reason="B"}', values: _x45 1x15}
      - {series: 'controller_runtime_reconcile_total{job="operators/release-psc", controller="c", result="error"}', values: 0+1x60}
      - {series: 'controller_runtime_reconcile_errors_total{job="operators/release-psc", controller="c"}', values: 0+1x60}
      - {series: 'microoperators_cloud_calls_total{job="operators/release-psc", operation="Get", result="NoAnswer"}', values: 0+1x60}
      - {series: 'microoperators_cloud_call_duration_seconds_bucket{job="operators/release-psc", le="1"}', values: 0+1x60}
      - {series: 'microoperators_cloud_call_duration_seconds_bucket{job="operators/release-psc", le="+Inf"}', values: 0+1x60}
      - {series: 'workqueue_depth{job="operators/release-psc", name="c"}', values: 1x60}
      - {series: 'process_resident_memory_bytes{job="operators/release-psc"}', values: 1x60}
    alert_rule_test:
      - alertname: MicrooperatorObjectStalled
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: operators/release-psc, kind: K, namespace: shop, name: web, reason: Quota}
            exp_annotations: {summary: "K shop/web is stalled: Quota. Its Ready condition says what to do."}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="MicrooperatorHasNoLeader"}', value: 1}
          - {labels: '{alertname="MicrooperatorObjectStalled"}', value: 1}
          - {labels: '{alertname="MicrooperatorObjectNotReady"}', value: 1}
          - {labels: '{alertname="MicrooperatorPassesFailing"}', value: 1}
          - {labels: '{alertname="MicrooperatorCloudCallsFailing"}', value: 1}
      - {expr: count(count by (number) (panel)), eval_time: 60m, exp_samples: [{labels: "{}", value: 11}]}
      - {expr: 'sum(panel{number="3"})', eval_time: 60m, exp_samples: [{labels: "{}", value: 2}]}
