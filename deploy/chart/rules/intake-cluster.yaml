# What the intake needs for `clusterTemplates`, in a ClusterRole.
- apiGroups: [argoproj.io]
  resources: [clusterworkflowtemplates]
  verbs: [get, list, watch, update]
- apiGroups: [""]
  resources: [namespaces] # this one's UID stands for the cluster
  resourceNames: [kube-system]
  verbs: [get]
