# The chart's values for the bundle. To hold other kinds, bind a role for them to its service account.
applySet: solo-kube-clients
