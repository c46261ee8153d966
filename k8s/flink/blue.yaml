# The job that serves first. The image stands for your own.
apiVersion: flink.apache.org/v1beta1
kind: FlinkDeployment
metadata:
  name: scorer-blue
spec:
  image: registry.example.com/scorer:1.0
  flinkVersion: v2_2
  serviceAccount: flink
  job:
    jarURI: local:///opt/flink/usrlib/scorer.jar
    parallelism: 2
    upgradeMode: last-state
    # The job hands these to its Kafka source and sink. docs/flink.md says why each matters.
    args:
      - --brokers=kafka:9092
      - --input=orders.blue.in
      - --output=orders.blue.out
      - --group=scorer-v1
      - --isolation-level=read_committed
      - --starting-offsets=committed-or-earliest
      - --delivery-guarantee=exactly-once
      - --transactional-id-prefix=scorer-v1
      - --transaction-timeout-ms=600000
  flinkConfiguration:
    # The job commits its offsets at each checkpoint, so a switch pauses the sink for about this long.
    execution.checkpointing.interval: 1s
    execution.checkpointing.mode: EXACTLY_ONCE
    execution.checkpointing.unaligned.enabled: "false"
    execution.checkpointing.dir: file:///state/blue/checkpoints
    execution.checkpointing.savepoint-dir: file:///state/blue/savepoints
    high-availability.type: kubernetes
    high-availability.storageDir: file:///state/blue/ha
    taskmanager.numberOfTaskSlots: "2"
  jobManager:
    resource: { cpu: 0.5, memory: 1024m }
  taskManager:
    resource: { cpu: 1, memory: 2048m }
  podTemplate:
    spec:
      securityContext: { fsGroup: 9999 }
      containers:
        - name: flink-main-container
          volumeMounts: [{ name: state, mountPath: /state }]
      volumes:
        - name: state
          persistentVolumeClaim: { claimName: scorer-state }
