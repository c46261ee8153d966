{{- /* The generated tokens. One that the cluster already has is kept. */ -}}
{{- $data := dict }}
{{- range include "laneswitch.tokens" . | fromJsonArray }}
{{- if .generated }}
{{- $present := (lookup "v1" "Secret" $.Release.Namespace .secret.name).data | default dict }}
{{- $_ := set $data .secret.key (get $present .secret.key | default (randAlphaNum 48 | b64enc)) }}
{{- end }}
{{- end }}
{{- if $data -}}
apiVersion: v1
kind: Secret
{{ include "laneswitch.metadata" (dict "context" . "suffix" "-tokens") }}
type: Opaque
data:
  {{- toYaml $data | nindent 2 }}
{{- end }}
