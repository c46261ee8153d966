{{/* Where the API listens, who may call it, and how a client in the cluster does. */}}

{{- define "laneswitch.scheme" -}}
{{ if .Values.api.tls.secretName }}https{{ else }}http{{ end }}
{{- end }}

{{- define "laneswitch.address" -}}
{{ .Values.api.address | default (ternary "127.0.0.1" "0.0.0.0" (eq .Values.mode "sidecar")) }}
{{- end }}

{{/* Empty unless the API listens on loopback. */}}
{{- define "laneswitch.onLoopback" -}}
{{ regexFind "^(127\\.|::1$)" (include "laneswitch.address" .) }}
{{- end }}

{{- define "laneswitch.listen" -}}
{{- $address := include "laneswitch.address" . }}
{{- printf (ternary "[%s]:%d" "%s:%d" (contains ":" $address)) $address (int .Values.api.port) }}
{{- end }}

{{- define "laneswitch.serviceHost" -}}
{{ include "laneswitch.fullname" . }}.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "laneswitch.serviceUrl" -}}
{{ include "laneswitch.scheme" . }}://{{ include "laneswitch.serviceHost" . }}:{{ int .Values.service.port }}
{{- end }}

{{/* For a command in a replica's own container. With TLS, it must use a name that the certificate has. */}}
{{- define "laneswitch.ownUrl" -}}
{{- if not .Values.api.tls.secretName -}}
http://{{ include "laneswitch.listen" . | replace "0.0.0.0:" "127.0.0.1:" | replace "[::]" "[::1]" }}
{{- else if eq .Values.mode "sidecar" -}}
https://localhost:{{ int .Values.api.port }}
{{- else }}
{{- include "laneswitch.serviceUrl" . }}
{{- end }}
{{- end }}

{{/* A JSON list of the tokens in force. Each has its `secret`, and `generated` if the chart makes it. */}}
{{- define "laneswitch.tokens" -}}
{{- $default := ternary list (list (dict "name" "admin" "role" "operator")) .Values.api.insecure }}
{{- $tokens := .Values.api.tokens | default $default | deepCopy }}
{{- range $token := $tokens }}
{{- if not $token.secret }}
{{- $_ := set $token "secret" (dict "name" (printf "%s-tokens" (include "laneswitch.fullname" $)) "key" $token.name) }}
{{- $_ = set $token "generated" true }}
{{- end }}
{{- end }}
{{- toJson $tokens }}
{{- end }}

{{/* Takes the context and a URL, and gives the variables with which the commands call it, as the first token. */}}
{{- define "laneswitch.clientEnv" -}}
{{- $ := first . -}}
- name: LANESWITCH_URL
  value: {{ last . | quote }}
{{- with include "laneswitch.tokens" $ | fromJsonArray | first }}
- name: LANESWITCH_TOKEN
  valueFrom:
    secretKeyRef:
      name: {{ .secret.name | quote }}
      key: {{ .secret.key | quote }}
{{- end }}
{{- with $.Values.api.tls }}
{{- if and .secretName .caKey }}
- name: LANESWITCH_CA_FILE
  value: {{ include "laneswitch.secretFolder" .secretName }}/{{ .caKey }}
{{- end }}
{{- end }}
{{- end }}
