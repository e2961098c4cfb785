{{- /*
The pod that runs the pod-manager makes and renews the certificates. Their Secrets are not rendered,
so no upgrade, sync or uninstall changes them.
*/ -}}
{{- define "landfall.caRules" -}}
{{- $name := include "landfall.name" . -}}
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ $name }}-ca-key, {{ $name }}-certificate]
  verbs: [get, create, patch, update]
- apiGroups: [""]
  resources: [secrets] # an existing CA to start from
  resourceNames: [{{ $name }}-authority]
  verbs: [get]
{{- end }}

{{- if not .Values.tls.existingSecret }}
{{- $name := include "landfall.name" . }}
{{- $service := print $name "." .Release.Namespace }}
{{- $names := concat (list "localhost" "127.0.0.1" "::1" $name $service (print $service ".svc") (print $name "." (include "landfall.domain" .))) .Values.tls.extraNames }}
# For clients, who may read no Secret. Landfall adds ca.crt.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "landfall.metadata" (list . (print $name "-ca")) | nindent 2 }}
  annotations:
    landfall.io/names: {{ join "," $names | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "landfall.metadata" (list . (print $name "-certificates")) | nindent 2 }}
rules:
  {{- include "landfall.caRules" . | nindent 2 }}
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ $name }}-ca]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "landfall.metadata" (list . (print $name "-certificates")) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-certificates}
subjects:
  - kind: ServiceAccount
    name: {{ include "landfall.componentName" (list . "pod-manager") | quote }}
    namespace: {{ quote .Release.Namespace }}
{{- end }}
