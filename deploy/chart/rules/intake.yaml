# What the intake needs in each namespace that it watches.
- apiGroups: [argoproj.io]
  resources: [workflows]
  verbs: [get, list, watch, update, delete]
- apiGroups: [argoproj.io]
  resources: [workflowtemplates, cronworkflows]
  verbs: [get, list, watch, update]
- apiGroups: [""]
  resources: [namespaces] # to tell an object that was deleted from one that was never in this cluster
  verbs: [get]
