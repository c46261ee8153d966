# Generated from the chart by scripts/generate-k8s. Change it with an overlay.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: laneswitch
  labels:
    app.kubernetes.io/instance: laneswitch
    app.kubernetes.io/name: laneswitch
    app.kubernetes.io/version: 0.1.0
spec:
  replicas: 2
  minReadySeconds: 5
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/component: replica
      app.kubernetes.io/instance: laneswitch
      app.kubernetes.io/name: laneswitch
  template:
    metadata:
      labels:
        app.kubernetes.io/component: replica
        app.kubernetes.io/instance: laneswitch
        app.kubernetes.io/name: laneswitch
    spec:
      containers:
        - name: laneswitch
          image: "laneswitch:0.1.0"
          imagePullPolicy: IfNotPresent
          env:
            - name: LANESWITCH_URL
              value: http://127.0.0.1:8080
            - name: LANESWITCH_TOKEN
              valueFrom:
                secretKeyRef:
                  key: admin
                  name: laneswitch-tokens
            - name: LANESWITCH_CONFIG
              value: /etc/laneswitch/config/laneswitch.yaml
            - name: LANESWITCH_LOG
              value: info
            - name: LANESWITCH_LOG_FORMAT
              value: json
          volumeMounts:
            - name: laneswitch-config
              mountPath: /etc/laneswitch/config
              readOnly: true
            - name: laneswitch-secret-da140c5e
              mountPath: /etc/laneswitch/secrets/laneswitch-tokens
              readOnly: true
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 250m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
          terminationMessagePolicy: FallbackToLogsOnError
          args: [run]
          ports:
            - name: http
              containerPort: 8080
          livenessProbe:
            httpGet:
              path: /healthz
              port: 8080
              scheme: HTTP
            failureThreshold: 3
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: 8080
              scheme: HTTP
            failureThreshold: 3
            periodSeconds: 5
            timeoutSeconds: 8
          lifecycle:
            preStop:
              sleep:
                seconds: 3
      terminationGracePeriodSeconds: 30
      serviceAccountName: "laneswitch"
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      volumes:
        - name: laneswitch-config
          configMap:
            name: laneswitch
        - name: laneswitch-secret-da140c5e
          secret:
            secretName: "laneswitch-tokens"
      topologySpreadConstraints:
        - labelSelector:
            matchLabels:
              app.kubernetes.io/component: replica
              app.kubernetes.io/instance: laneswitch
              app.kubernetes.io/name: laneswitch
          matchLabelKeys:
          - pod-template-hash
          maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
        - labelSelector:
            matchLabels:
              app.kubernetes.io/component: replica
              app.kubernetes.io/instance: laneswitch
              app.kubernetes.io/name: laneswitch
          matchLabelKeys:
          - pod-template-hash
          maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
