{{- /* Who may call the replicas, and perhaps whom they may call. */ -}}
{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "laneswitch.metadata" (dict "context" .) }}
spec:
  {{- /* The pods of `helm test` too, so that its check meets the same rules as a replica. */}}
  podSelector:
    matchLabels:
      {{- include "laneswitch.releaseLabels" . | nindent 6 }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  ingress:
    - ports:
        - port: {{ int .Values.api.port }}
      {{- /* The release's own pods keep this list from being empty, which would admit everybody. */}}
      from:
        - podSelector:
            matchLabels:
              {{- include "laneswitch.releaseLabels" . | nindent 14 }}
        {{- with .Values.networkPolicy.from }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  {{- with .Values.networkPolicy.egress }}
  egress:
    - ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
    - ports:
        - port: {{ int $.Values.api.port }}
      to:
        - podSelector:
            matchLabels:
              {{- include "laneswitch.selectorLabels" $ | nindent 14 }}
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
