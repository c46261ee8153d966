# Generated from the chart by scripts/generate-k8s. Change it with an overlay.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - configmap.yaml
  - deployment.yaml
  - poddisruptionbudget.yaml
  - service.yaml
  - serviceaccount.yaml
