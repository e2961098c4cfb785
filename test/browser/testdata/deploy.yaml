apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata: {name: deploy}
spec:
  entrypoint: trial
  arguments:
    parameters:
      - {name: version, value: v1}
  templates:
    - name: trial
      inputs: {parameters: [{name: version}, {name: target, default: dev, enum: [dev, test]}]}
      suspend: {}
    - name: release
      inputs: {parameters: [{name: version}, {name: target, default: staging, enum: [staging, prod]}]}
      suspend: {}
    - name: discover
      inputs: {parameters: [{name: version}, {name: target, default: unused, valueFrom: {configMapKeyRef: {name: targets, key: current}}}]}
      suspend: {}
