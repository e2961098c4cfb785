{{- /* Takes (list $ NAME ANNOTATIONS PATH_TYPE PATHS). The user's annotations go on top. */ -}}
{{- define "landfall.ingress" -}}
{{- $root := first . }}
{{- $ingress := $root.Values.api.ingress }}
{{- $pathType := index . 3 -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "landfall.metadata" (list $root (index . 1)) | nindent 2 }}
  annotations: {{ mergeOverwrite (index . 2) ($ingress.annotations | default dict) | toJson }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  rules:
    - host: {{ quote $ingress.host }}
      http:
        paths:
          {{- range last . }}
          - path: {{ . }}
            pathType: {{ $pathType }}
            backend: {service: {name: {{ include "landfall.name" $root | quote }}, port: {name: api}}}
          {{- end }}
{{- end }}

{{- $ingress := .Values.api.ingress | default dict }}
{{- if $ingress.host }}
{{- $name := include "landfall.name" . }}
{{- $web := dict }}
{{- if ne ($ingress.controller | default "") "other" }}
{{- /* Landfall limits requests itself, once it has checked their token. The buffers are for the cookies of a token with many groups. */}}
{{- $web = dict
  "nginx.ingress.kubernetes.io/backend-protocol" "HTTPS"
  "nginx.ingress.kubernetes.io/proxy-body-size" "0"
  "nginx.ingress.kubernetes.io/proxy-request-buffering" "off"
  "nginx.ingress.kubernetes.io/proxy-buffer-size" "32k"
  "nginx.ingress.kubernetes.io/proxy-busy-buffers-size" "64k" }}
{{- $grpc := dict
  "nginx.ingress.kubernetes.io/backend-protocol" "GRPCS"
  "nginx.ingress.kubernetes.io/proxy-body-size" "0" }}
---
# ingress-nginx takes one protocol for each Ingress. It serves this one with the other's certificate, so cert-manager makes only one.
{{ include "landfall.ingress" (list . (print $name "-grpc") $grpc "ImplementationSpecific" (list "/landfall.v1." "/grpc.")) }}
{{- end }}
---
{{ include "landfall.ingress" (list . $name $web "Prefix" (list "/")) }}
  tls:
    - hosts: [{{ quote $ingress.host }}]
      {{- with $ingress.tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
{{- end }}
