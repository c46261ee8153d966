{{- /* The configuration file. Every mode has one, so the values are checked here. */ -}}
{{- include "laneswitch.validate" . -}}
apiVersion: v1
kind: ConfigMap
{{ include "laneswitch.metadata" (dict "context" .) }}
data:
  laneswitch.yaml: |
    {{- include "laneswitch.config" . | nindent 4 }}
