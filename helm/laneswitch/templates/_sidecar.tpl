{{/*
laneswitch as a container in a parent chart's pod. Make this chart a dependency with `mode: sidecar`, and write:

  metadata:
    annotations:
      {{- include "laneswitch.checksum" .Subcharts.laneswitch | nindent 8 }}
  spec:
    terminationGracePeriodSeconds: 60
    initContainers:
      {{- include "laneswitch.sidecar" .Subcharts.laneswitch | nindent 8 }}
    volumes:
      {{- include "laneswitch.volumes" .Subcharts.laneswitch | nindent 8 }}

It has no readiness or startup probe, with which an outage of Kafka would hold back the whole pod.
*/}}
{{- define "laneswitch.sidecar" -}}
{{- if not (.Values).sidecar }}
{{- fail "laneswitch.sidecar needs the dependency's context. Pass it .Subcharts.laneswitch" }}
{{- else if ne .Values.mode "sidecar" }}
{{- fail "laneswitch.sidecar needs `mode: sidecar` in the dependency's values, or a Deployment would run as well" }}
{{- else -}}
- {{ include "laneswitch.container" (list . (include "laneswitch.ownUrl" .)) | indent 2 | trim }}
  args: [run]
  {{- if .Values.sidecar.native }}
  restartPolicy: Always
  {{- end }}
  {{- /* The kubelet probes the pod's address, and so cannot reach loopback. */}}
  {{- if not (include "laneswitch.onLoopback" .) }}
  ports:
    - name: laneswitch
      containerPort: {{ int .Values.api.port }}
  {{- include "laneswitch.probe" (list . "livenessProbe" "/healthz") | nindent 2 }}
  {{- end }}
{{- end }}
{{- end }}
