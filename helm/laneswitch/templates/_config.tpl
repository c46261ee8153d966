{{/* The configuration file, and the volumes that hold it and what it names. */}}

{{- define "laneswitch.configFolder" -}}
/etc/laneswitch/config
{{- end }}

{{/* Takes a Secret's name. */}}
{{- define "laneswitch.secretFolder" -}}
/etc/laneswitch/secrets/{{ . }}
{{- end }}

{{/* Users' text goes through neither `tpl` nor `toString`, so braces stay, and 1000000 does not become 1e+06. */}}
{{- define "laneswitch.config" -}}
{{- $http := dict "listen" (include "laneswitch.listen" .) }}
{{- $tokens := list }}
{{- range include "laneswitch.tokens" . | fromJsonArray }}
{{- $file := printf "${file:%s/%s}" (include "laneswitch.secretFolder" .secret.name) .secret.key }}
{{- $tokens = append $tokens (set (pick . "name" "role" "pipelines") "token" $file) }}
{{- end }}
{{- if .Values.api.insecure }}
{{- $_ := set $http "insecure" true }}
{{- else }}
{{- $_ := set $http "tokens" $tokens }}
{{- end }}
{{- with .Values.api.tls.secretName }}
{{- $folder := include "laneswitch.secretFolder" . }}
{{- $_ := set $http "tls" (dict "certificate_file" (print $folder "/tls.crt") "key_file" (print $folder "/tls.key")) }}
{{- end }}
{{- set (.Values.config | default dict | deepCopy) "http" $http | toYaml }}
{{- end }}

{{/* It covers only what a reload refuses, so that any other change leaves the pods alone. */}}
{{- define "laneswitch.checksum" -}}
{{- $kafka := pick ((.Values.config).kafka | default dict) "brokers" "prefix" }}
{{- $fixed := list $kafka (include "laneswitch.listen" .) (include "laneswitch.scheme" .) -}}
checksum/restart: {{ $fixed | toJson | sha256sum | quote }}
{{- end }}

{{/* A JSON object from each volume's name to its Secret's, which may be too long for a volume's, or hold dots. */}}
{{- define "laneswitch.secretVolumes" -}}
{{- $names := append (.Values.secrets | default list) .Values.api.tls.secretName }}
{{- range include "laneswitch.tokens" . | fromJsonArray }}
{{- $names = append $names .secret.name }}
{{- end }}
{{- $volumes := dict }}
{{- range compact $names }}
{{- $_ := set $volumes (printf "laneswitch-secret-%s" (sha256sum . | trunc 8)) . }}
{{- end }}
{{- toJson $volumes }}
{{- end }}

{{- define "laneswitch.volumes" -}}
- name: laneswitch-config
  configMap:
    name: {{ include "laneswitch.fullname" . }}
{{- range $volume, $secret := include "laneswitch.secretVolumes" . | fromJson }}
- name: {{ $volume }}
  secret:
    secretName: {{ quote $secret }}
{{- end }}
{{- with .Values.extraVolumes }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* Whole folders, since the kubelet never updates a subPath. */}}
{{- define "laneswitch.volumeMounts" -}}
- name: laneswitch-config
  mountPath: {{ include "laneswitch.configFolder" . }}
  readOnly: true
{{- range $volume, $secret := include "laneswitch.secretVolumes" . | fromJson }}
- name: {{ $volume }}
  mountPath: {{ include "laneswitch.secretFolder" $secret }}
  readOnly: true
{{- end }}
{{- with .Values.extraVolumeMounts }}
{{ toYaml . }}
{{- end }}
{{- end }}
