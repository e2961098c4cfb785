# These defaults give one pod, with SQLite and the artifacts on a volume. values-production.yaml has the other shape.

image:
  # As given to `make push REGISTRY=... TAG=...`.
  registry: localhost:5000
  tag: ""  # The chart's appVersion by default.
  # Whole references, such as by digest, in place of the two above.
  server: ""
  executor: ""
  pullPolicy: IfNotPresent
  # Names of Secrets, for the services' pods. Steps use those of their own service account.
  pullSecrets: []

# A Deployment and a service account for each service. This needs `database` and `config.artifactStore`.
split: false

# The whole config file. The chart reads these of its keys:
#   namespace        the pod-manager gets a Role there, and no ClusterRole
#   auth.kubernetes  the gateway may review tokens. Set it to null to turn them off
#   artifactStore    the Secrets that it names are mounted into the collector
#   intake           the intake runs, with permissions in its namespaces
config:
  auth:
    kubernetes: {}

# The Secret that holds a postgres:// URL. With no name, the database is SQLite.
database:
  secret: ""
  key: url

# The one pod's volume. It outlives `helm uninstall`.
volume:
  size: 10Gi
  storageClass: ""  # The cluster's default.
  existingClaim: ""

# Stops the one pod, and starts another that reads a backup from `kubectl attach`.
restore: false

api:
  service:
    type: ClusterIP
    annotations: {}
  # With a host, an Ingress carries the CLI's gRPC and the web UI. See docs/operate/ingress.md.
  ingress:
    host: ""
    className: nginx
    controller: ingress-nginx  # With `other`, there is one Ingress with only your annotations.
    tlsSecret: ""  # The host's certificate. The controller's own by default.
    annotations: {}
  # A Secret of type kubernetes.io/tls to show clients, in place of the services' certificate.
  tlsSecret: ""
  # Allows a config with no `auth`. Whoever reaches the API can then run pods.
  insecureNoAuth: false

tls:
  # A Secret with ca.crt, tls.crt and tls.key for landfall.internal, in place of a generated one.
  existingSecret: ""
  # More DNS names for the generated certificate.
  extraNames: []

# For workflows that are submitted to the namespace that Landfall itself runs in.
ownNamespace:
  # Refuses workflows that use Landfall's Secrets, config, volume, service accounts or labels.
  guard: true
  # Names of Secrets that Landfall uses, and that workflows may use too.
  sharedSecrets: []

networkPolicy:
  enabled: true
  # Who may call each port, as the peers of an ingress rule. Empty means anyone.
  from:
    api: []
    collector: []
    metrics: []
  # If set, the services may call only each other, DNS, and what these egress rules allow:
  # the API server, the database, the bucket, registries and so on.
  egress: []
  # Namespaces that deny egress by default. Their steps are allowed DNS and the collector.
  # List no other namespace: once an egress policy selects a pod, all egress that no policy allows is denied.
  lockedNamespaces: []

istio:
  # Where Istio is installed, lets executors reach the collector's port with their own TLS in place of the mesh's.
  peerAuthentication: true

metrics:
  enabled: true
  # For the Prometheus Operator.
  podMonitor:
    enabled: false
    labels: {}

log:
  level: info
  format: json

clusterDomain: cluster.local

# Settings for every pod.
pods:
  replicas: 2  # With `split`. Without, there is one.
  resources:
    requests: {cpu: 100m, memory: 128Mi}
  # By name. A value is text, or what `valueFrom` takes:
  #   OTEL_EXPORTER_OTLP_ENDPOINT: http://otel.monitoring:4318
  #   OTEL_EXPORTER_OTLP_HEADERS: {secretKeyRef: {name: otel, key: headers}}
  env: {}
  envFrom: []
  volumes: []
  volumeMounts: []
  labels: {}
  annotations: {}
  serviceAccountAnnotations: {}
  nodeSelector:
    kubernetes.io/os: linux
  tolerations: []
  affinity: {}
  priorityClassName: ""
  securityContext:
    runAsNonRoot: true
    # `auto` is 65532, except on OpenShift, which assigns these itself.
    runAsUser: auto
    runAsGroup: auto
    fsGroup: auto
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile: {type: RuntimeDefault}

# With `split`, what differs from `pods` for the gateway, orchestrator, pod-manager, collector, scheduler or intake.
services: {}
