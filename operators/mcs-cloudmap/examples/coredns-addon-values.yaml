# Configuration values for the EKS add-on coredns, 1.12.2 or later. Apply them after the chart is installed.
corefile: |
  .:53 {
      errors
      health {
          lameduck 5s
      }
      ready
      kubernetes cluster.local clusterset.local in-addr.arpa ip6.arpa {
          multicluster clusterset.local
          pods insecure
          fallthrough in-addr.arpa ip6.arpa
      }
      prometheus :9153
      forward . /etc/resolv.conf
      cache 30
      loop
      reload
      loadbalance
  }
