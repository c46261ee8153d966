{{- /* The replicas. */ -}}
{{- if eq .Values.mode "deployment" -}}
{{- $selector := dict "matchLabels" (include "laneswitch.selectorLabels" . | fromYaml) -}}
apiVersion: apps/v1
kind: Deployment
{{ include "laneswitch.metadata" (dict "context" .) }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ int .Values.replicaCount }}
  {{- end }}
  {{- /* A new replica joins the groups before an old one leaves, since Kafka makes a group that was empty wait. */}}
  minReadySeconds: 5
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    {{- toYaml $selector | nindent 4 }}
  template:
    metadata:
      labels:
        {{- include "laneswitch.podLabels" (list . "replica") | nindent 8 }}
      annotations:
        {{- $checksum := include "laneswitch.checksum" . | fromYaml }}
        {{- merge $checksum (.Values.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      containers:
        - {{ include "laneswitch.container" (list . (include "laneswitch.ownUrl" .)) | indent 10 | trim }}
          args: [run]
          ports:
            - name: {{ include "laneswitch.scheme" . }}
              containerPort: {{ int .Values.api.port }}
          {{- include "laneswitch.probe" (list . "livenessProbe" "/healthz") | nindent 10 }}
          {{- include "laneswitch.probe" (list . "readinessProbe" "/readyz") | nindent 10 }}
          {{- /* A hand-over is usually quicker than the news that the pod has left the Service. */}}
          {{- if semverCompare ">=1.30-0" .Capabilities.KubeVersion.Version }}
          lifecycle:
            preStop:
              sleep:
                seconds: 3
          {{- end }}
      terminationGracePeriodSeconds: {{ int .Values.terminationGracePeriodSeconds }}
      {{- include "laneswitch.podSpec" . | nindent 6 }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- /* The hash leaves out the pods that a rollout is about to stop. */}}
        {{- $own := dict "labelSelector" $selector "matchLabelKeys" (list "pod-template-hash") }}
        {{- range . }}
        {{- ternary . (merge (deepCopy .) $own) (hasKey . "labelSelector") | list | toYaml | nindent 8 }}
        {{- end }}
      {{- end }}
{{- end }}
