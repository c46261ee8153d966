{{- /*
`helm test`. `check` compares the file with Kafka as a new replica would, and `status` calls the API through the
Service. They are two pods, since `helm test --logs` shows one container of each.
*/ -}}
{{- if eq .Values.mode "deployment" }}
{{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation" }}
{{- $annotations := merge $hook (.Values.podAnnotations | default dict) }}
{{- $labels := include "laneswitch.podLabels" (list . "test") | fromYaml }}
{{- $metadata := dict "context" . "labels" $labels "annotations" $annotations }}
{{- range list "check" "status" }}
---
apiVersion: v1
kind: Pod
{{ include "laneswitch.metadata" (set $metadata "suffix" (print "-test-" .)) }}
spec:
  restartPolicy: Never
  containers:
    - {{ include "laneswitch.container" (list $ (include "laneswitch.serviceUrl" $)) | indent 6 | trim }}
      args: [{{ . }}]
  {{- include "laneswitch.podSpec" $ | nindent 2 }}
{{- end }}
{{- end }}
