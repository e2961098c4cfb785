{{/* The names of the Secrets that the artifact store refers to, unless the config says where their files are. */}}
{{- define "landfall.storeSecrets" -}}
{{- $store := .Values.config.artifactStore | default dict }}
{{- $names := list }}
{{- if not $store.secretsFolder }}
{{- range regexFindAll `Secret":\{[^{}]*\}` (toJson $store) -1 }}
{{- $names = append $names (trimPrefix `Secret":` . | fromJson).name }}
{{- end }}
{{- end }}
{{- $names | compact | uniq | toJson }}
{{- end }}

{{- define "landfall.config" -}}
{{- $config := deepCopy .Values.config }}
{{- if include "landfall.storeSecrets" . | fromJsonArray }}
{{- $_ := set $config.artifactStore "secretsFolder" "/etc/landfall/secrets" }}
{{- end }}
{{- /* After `helm upgrade --reuse-values` the key may be missing. */}}
{{- if ne (toString (.Values.ownNamespace).guard) "false" }}
{{- $_ := set $config "reserved" (include "landfall.reserved" . | fromYaml) }}
{{- end }}
{{- toYaml $config }}
{{- end }}

{{/* Not empty if the gateway checks the cluster's tokens. `kubernetes: {}` turns them on, though it is empty. */}}
{{- define "landfall.reviewsTokens" -}}
{{- if kindIs "map" (get (.Values.config.auth | default dict) "kubernetes") }}true{{ end -}}
{{- end }}

{{/* The mistakes in the values for which the schema cannot give a clear message. */}}
{{- define "landfall.check" -}}
{{- $auth := .Values.config.auth | default dict }}
{{- $store := .Values.config.artifactStore | default dict }}
{{- if and .Values.split (not .Values.database.secret) }}
{{- fail "split needs PostgreSQL: set database.secret to the name of a Secret that holds its URL" }}
{{- else if and .Values.split (not (or $store.s3 $store.gcs $store.azure $store.folder)) }}
{{- fail "split needs a store that all collectors share: set config.artifactStore to a bucket" }}
{{- else if and .Values.services (not .Values.split) }}
{{- fail "services applies only with split: put the one pod's settings under pods" }}
{{- else if and .Values.restore .Values.database.secret }}
{{- fail "restore is for SQLite: use pg_restore for PostgreSQL" }}
{{- else if not (or (include "landfall.reviewsTokens" .) $auth.oidc $auth.tokens .Values.api.insecureNoAuth) }}
{{- fail "whoever reached the API could run pods: set config.auth, or accept that with api.insecureNoAuth" }}
{{- end }}
{{- end }}
