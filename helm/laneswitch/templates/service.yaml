{{- /* The API, the console and the metrics. Any replica answers any request. */ -}}
{{- if eq .Values.mode "deployment" -}}
{{- $scheme := include "laneswitch.scheme" . -}}
apiVersion: v1
kind: Service
{{ include "laneswitch.metadata" (dict "context" . "annotations" .Values.service.annotations) }}
spec:
  type: {{ .Values.service.type }}
  {{- if .Values.service.publishNotReadyAddresses }}
  publishNotReadyAddresses: true
  {{- end }}
  selector:
    {{- include "laneswitch.selectorLabels" . | nindent 4 }}
  ports:
    - name: {{ $scheme }}
      appProtocol: {{ $scheme }}
      port: {{ int .Values.service.port }}
      targetPort: {{ $scheme }}
{{- end }}
