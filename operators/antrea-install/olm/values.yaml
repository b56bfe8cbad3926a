# The chart's values for the bundle.
securityContextConstraints: hostnetwork-v2
# A bundle cannot hold a ResourceQuota.
resourceQuota: {enabled: false}
