# Asks for the switch to green, and succeeds when that has completed. Give each release its own name and key.
apiVersion: batch/v1
kind: Job
metadata:
  name: switch-orders-2-0
spec:
  # With the key, a pod that is tried again follows the same switch, and starts no other.
  backoffLimit: 4
  podFailurePolicy:
    rules:
      # Bad usage.
      - { action: FailJob, onExitCodes: { operator: In, values: [2] } }
      - { action: Ignore, onPodConditions: [{ type: DisruptionTarget, status: "True" }] }
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: switch
          image: laneswitch
          args:
            - switch
            - orders
            - green
            - --if-active=blue
            - --timeout=10m
            - --idempotency-key=scorer-2.0
            - --reason=release 2.0 of the scorer
          env:
            - name: LANESWITCH_URL
              value: http://laneswitch:8080
            - name: LANESWITCH_TOKEN
              valueFrom:
                secretKeyRef: { name: laneswitch-tokens, key: admin }
          resources:
            requests: { cpu: 10m, memory: 32Mi }
            limits: { memory: 64Mi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          terminationMessagePolicy: FallbackToLogsOnError
