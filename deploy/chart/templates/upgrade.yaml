{{- /*
The first release rendered the CA into the Secret NAME-authority, which Helm deletes in the upgrade that
no longer renders it. So a pod copies it first, unless that has been done. Only `helm upgrade` sees this hook:
for `helm template` and Argo CD, no rendering is an upgrade. The pod does no harm where `lookup` finds nothing.
*/ -}}
{{- define "landfall.hookMetadata" -}}
{{ include "landfall.metadata" (list . (print (include "landfall.name" .) "-upgrade")) }}
annotations:
  helm.sh/hook: pre-upgrade
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}

{{- $name := include "landfall.name" . }}
{{- if and .Release.IsUpgrade (not .Values.tls.existingSecret) (not (lookup "v1" "Secret" .Release.Namespace (print $name "-ca-key"))) }}
{{- $it := list . "pod-manager" }}
{{- $settings := include "landfall.settings" $it | fromJson }}
{{- $labels := merge (dict "app.kubernetes.io/component" "upgrade") (include "landfall.releaseSelector" . | fromYaml) }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "landfall.hookMetadata" . | nindent 2 }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "landfall.hookMetadata" . | nindent 2 }}
rules: {{- include "landfall.caRules" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "landfall.hookMetadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-upgrade}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}-upgrade, namespace: {{ quote .Release.Namespace }}}
{{- if and .Values.networkPolicy.enabled .Values.networkPolicy.egress }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "landfall.hookMetadata" . | nindent 2 }}
spec:
  podSelector: {matchLabels: {{ toJson $labels }}}
  policyTypes: [Egress]
  egress: {{ toJson .Values.networkPolicy.egress }}
{{- end }}
---
{{- $metadata := include "landfall.hookMetadata" . | fromYaml }}
{{- /* A mesh's proxy would keep the pod from ending. */}}
{{- $own := dict "labels" (merge (dict "sidecar.istio.io/inject" "false") $labels) "annotations" (dict "helm.sh/hook-weight" "1" "linkerd.io/inject" "disabled") }}
apiVersion: v1
kind: Pod
metadata: {{- merge $metadata $own (pick $settings "labels" "annotations") | toYaml | nindent 2 }}
spec:
  restartPolicy: Never
  serviceAccountName: {{ $name }}-upgrade
  automountServiceAccountToken: true
  {{- /* Anti-affinity could keep it off every node that has one of the services. */}}
  {{- $pod := include "landfall.podSettings" $it | fromYaml }}
  {{- with $pod.affinity }}{{ $_ := unset . "podAntiAffinity" }}{{ end }}
  {{- toYaml $pod | nindent 2 }}
  containers:
    - name: store-authority
      {{- include "landfall.containerSettings" $it | nindent 6 }}
      args: [store-authority, {{ print .Release.Namespace "/" $name | quote }}]
{{- end }}
