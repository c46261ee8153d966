# Apart from the rest, since applying it starts the switch.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - job.yaml
images:
  - { name: laneswitch, newName: registry.example.com/laneswitch, newTag: 0.1.0 }
