{{- /* Has drains take one replica at a time. */ -}}
{{- if and (eq .Values.mode "deployment") .Values.podDisruptionBudget.enabled -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "laneswitch.metadata" (dict "context" .) }}
spec:
  maxUnavailable: {{ toJson .Values.podDisruptionBudget.maxUnavailable }}
  {{- /* No replica is ready while Kafka is down, which must not block the drain that may mend it. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "laneswitch.selectorLabels" . | nindent 6 }}
{{- end }}
