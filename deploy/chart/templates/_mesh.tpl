{{/*
Executors go around their pod's mesh proxy, or have none, and bring TLS of their own. So a mesh that
demands its own certificates must exempt the executors' port.
*/}}

{{/* Takes (list $ COMPONENT), and gives the annotations of its settings with those for meshes. */}}
{{- define "landfall.podAnnotations" -}}
{{- $annotations := (include "landfall.settings" . | fromJson).annotations | default dict }}
{{- if has (last .) (list "server" "collector") }}
{{- $key := "config.linkerd.io/skip-inbound-ports" }}
{{- $_ := set $annotations $key (append (get $annotations $key | toString | splitList ",") "2745" | compact | uniq | join ",") }}
{{- end }}
{{- /* A service opens its database as soon as it starts. */}}
{{- merge $annotations (dict "proxy.istio.io/config" "holdApplicationUntilProxyStarts: true") | toJson }}
{{- end }}

{{/* Takes a port, and gives a policy's list of it and of those by which Linkerd and Istio's ambient mode carry it. */}}
{{- define "landfall.meshedPorts" -}}
[{port: {{ . }}}, {port: 4143}, {port: 15008}]
{{- end }}
