apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: platecount
resources:
  - ../../base
configMapGenerator:
  - name: triton-configs
    behavior: merge
    files: [surveyor.pbtxt, detector.pbtxt, classifier.pbtxt, teacher.pbtxt]
patches:
  - path: triton.yaml
  - target: {kind: HorizontalPodAutoscaler, name: triton}
    patch: |
      - {op: replace, path: /spec/maxReplicas, value: 4}
      - {op: replace, path: /spec/metrics/0/pods/target/averageValue, value: 20m}
