{{- /* The alerts of files/alerts.yaml, narrowed to this release. Each selector there has the matcher job!="". */ -}}
{{- if .Values.prometheusRule.enabled -}}
{{- $settings := .Values.prometheusRule }}
{{- $scraped := printf "job=%q,namespace=%q" (include "laneswitch.fullname" .) .Release.Namespace }}
{{- $matchers := $settings.matchers | default $scraped }}
{{- $disabled := $settings.disabledAlerts | default list }}
{{- $groups := list }}
{{- $alerts := list }}
{{- range $group := (.Files.Get "files/alerts.yaml" | fromYaml).groups }}
{{- $rules := list }}
{{- range $rule := $group.rules }}
{{- $_ := set $rule "expr" (replace "job!=\"\"" $matchers $rule.expr) }}
{{- if $rule.alert }}
{{- $alerts = append $alerts $rule.alert }}
{{- $_ = set $rule "labels" (merge dict ($settings.alertLabels | default dict) ($rule.labels | default dict)) }}
{{- with $settings.runbookUrl }}
{{- $_ = set $rule.annotations "runbook_url" (printf "%s#%s" . (lower $rule.alert)) }}
{{- end }}
{{- end }}
{{- if not (has $rule.alert $disabled) }}
{{- $rules = append $rules $rule }}
{{- end }}
{{- end }}
{{- $groups = append $groups (set $group "rules" $rules) }}
{{- end }}
{{- range $disabled }}
{{- if not (has . $alerts) }}
{{- fail (printf "prometheusRule.disabledAlerts: there is no alert %s. Choose from %s" . (join ", " $alerts)) }}
{{- end }}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "laneswitch.metadata" (dict "context" . "labels" $settings.labels) }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
