# laneswitch beside two versions of a Flink job. docs/kubernetes.md has the steps, and switch/ asks for the switch.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - storage.yaml
  - blue.yaml
  - green.yaml
configMapGenerator:
  - name: laneswitch
    behavior: replace
    files: [laneswitch.yaml]
    # With a hash in the name, each change would replace the pods instead of being reloaded.
    options: { disableNameSuffixHash: true }
images:
  - { name: laneswitch, newName: registry.example.com/laneswitch }
