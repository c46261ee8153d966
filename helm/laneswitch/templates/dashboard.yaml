{{- /* The Grafana dashboard. In another namespace, its name holds this one's, so that two releases do not clash. */ -}}
{{- if .Values.dashboard.enabled -}}
{{- $suffix := ternary "-dashboard" (printf "-%s-dashboard" .Release.Namespace) (empty .Values.dashboard.namespace) -}}
apiVersion: v1
kind: ConfigMap
{{ include "laneswitch.metadata" (merge (dict "context" . "suffix" $suffix) .Values.dashboard) }}
data:
  laneswitch.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
