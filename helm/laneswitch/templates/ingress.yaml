{{- /* The console and the API, from outside the cluster. */ -}}
{{- if .Values.ingress.enabled -}}
{{- $annotations := .Values.ingress.annotations | default dict | deepCopy }}
{{- if .Values.api.tls.secretName }}
{{- /* Other controllers go by the name or the appProtocol of the Service's port. */}}
{{- $_ := merge $annotations (dict "nginx.ingress.kubernetes.io/backend-protocol" "HTTPS") }}
{{- end -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "laneswitch.metadata" (dict "context" . "annotations" $annotations) }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecretName }}
  tls:
    - secretName: {{ quote . }}
      hosts: [{{ quote $.Values.ingress.host }}]
  {{- end }}
  rules:
    - host: {{ quote .Values.ingress.host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "laneswitch.fullname" . }}
                port:
                  name: {{ include "laneswitch.scheme" . }}
{{- end }}
