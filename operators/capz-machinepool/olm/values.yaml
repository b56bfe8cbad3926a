# The chart's values for the bundle. A Subscription can set variables, and not flags.
extraArgs:
  - --azure-authority-host=$(AUTHORITY_HOST)
  - --azure-resource-manager-endpoint=$(RESOURCE_MANAGER_ENDPOINT)
  - --azure-ca-file=$(CA_FILE)
extraEnv:
  - {name: AUTHORITY_HOST, value: ""}
  - {name: RESOURCE_MANAGER_ENDPOINT, value: ""}
  - {name: CA_FILE, value: ""}
