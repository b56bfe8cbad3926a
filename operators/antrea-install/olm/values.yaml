# The chart's values for the bundle.
securityContextConstraints: hostnetwork-v2
