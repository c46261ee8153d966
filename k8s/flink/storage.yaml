# Where both jobs keep their checkpoints, each in its own folder. An object store does as well.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: scorer-state
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 10Gi }
