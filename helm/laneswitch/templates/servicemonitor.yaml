{{- /* Has Prometheus scrape each replica, ready or not. The series' job is the Service's name. */ -}}
{{- if .Values.serviceMonitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "laneswitch.metadata" (dict "context" . "labels" .Values.serviceMonitor.labels) }}
spec:
  selector:
    matchLabels:
      {{- include "laneswitch.releaseLabels" . | nindent 6 }}
  endpoints:
    - port: {{ include "laneswitch.scheme" . }}
      scheme: {{ include "laneswitch.scheme" . }}
      path: /metrics
      {{- with .Values.api.tls }}
      {{- if .secretName }}
      tlsConfig:
        serverName: {{ include "laneswitch.serviceHost" $ }}
        {{- if .caKey }}
        ca:
          secret:
            name: {{ quote .secretName }}
            key: {{ quote .caKey }}
        {{- end }}
      {{- end }}
      {{- end }}
      {{- range $key := list "interval" "relabelings" "metricRelabelings" }}
      {{- with get $.Values.serviceMonitor $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
{{- end }}
