{{/* Names and labels. */}}

{{- define "laneswitch.name" -}}
{{ .Values.nameOverride | default .Chart.Name | lower | trunc 63 | trimSuffix "-" }}
{{- end }}

{{/* It names the Service too, which unlike a release may not hold a dot or start with a digit. */}}
{{- define "laneswitch.fullname" -}}
{{- $name := include "laneswitch.name" . }}
{{- $full := .Release.Name | replace "." "-" }}
{{- if regexMatch "^[0-9]" $full }}
{{- $full = printf "%s-%s" $name $full }}
{{- else if not (contains $name $full) }}
{{- $full = printf "%s-%s" $full $name }}
{{- end }}
{{- .Values.fullnameOverride | default $full | trunc 63 | trimAll "-" }}
{{- end }}

{{- define "laneswitch.serviceAccountName" -}}
{{- $account := .Values.serviceAccount }}
{{- $account.name | default (ternary (include "laneswitch.fullname" .) "default" $account.create) }}
{{- end }}

{{- define "laneswitch.releaseLabels" -}}
app.kubernetes.io/name: {{ include "laneswitch.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The component keeps the pods of `helm test` out of the Service and the disruption budget. */}}
{{- define "laneswitch.selectorLabels" -}}
{{ include "laneswitch.releaseLabels" . }}
app.kubernetes.io/component: replica
{{- end }}

{{/* Takes the context and a component. Users' labels cannot replace those that select. */}}
{{- define "laneswitch.podLabels" -}}
{{- $ := first . }}
{{- $own := set (include "laneswitch.releaseLabels" $ | fromYaml) "app.kubernetes.io/component" (last .) }}
{{- merge $own ($.Values.podLabels | default dict) ($.Values.commonLabels | default dict) | toYaml }}
{{- end }}

{{/* Takes `context`, and perhaps a name's `suffix`, a `namespace`, more `labels`, and `annotations`. */}}
{{- define "laneswitch.metadata" -}}
{{- $context := .context }}
{{- $labels := include "laneswitch.releaseLabels" $context | fromYaml }}
{{- $chart := printf "%s-%s" $context.Chart.Name $context.Chart.Version | replace "+" "_" | trunc 63 | trimAll "-_." }}
{{- $_ := set $labels "helm.sh/chart" $chart }}
{{- $_ = set $labels "app.kubernetes.io/version" ($context.Chart.AppVersion | replace "+" "_") }}
{{- $_ = set $labels "app.kubernetes.io/managed-by" $context.Release.Service -}}
metadata:
  name: {{ include "laneswitch.fullname" $context }}{{ .suffix }}
  namespace: {{ .namespace | default $context.Release.Namespace | quote }}
  labels:
    {{- merge $labels (.labels | default dict) ($context.Values.commonLabels | default dict) | toYaml | nindent 4 }}
  {{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
