# The pod-manager's optional permissions, which only a ClusterRole can give.
- apiGroups: [""]
  resources: [nodes] # to name a node's Windows build in a message
  verbs: [get]
- apiGroups: [node.k8s.io]
  resources: [runtimeclasses] # to tell a Windows pod by its runtime class
  verbs: [get]
- apiGroups: [""]
  resources: [namespaces] # for the label workflows.argoproj.io/parallelism-limit
  verbs: [list]
